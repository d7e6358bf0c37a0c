"""The settings of one model, with the descriptions that `cotloop init` prints."""

import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from cotloop.settings.section import Section

DEFAULT_MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
PROVIDERS = ("local", "openai", "anthropic", "compatible")
LOCAL_TEMPERATURE = 0.3
LOCAL_OUTPUT_CAP = 256
HOSTED_OUTPUT_CAP = 8192


class Price(Section):
    """Dollars per million tokens, in place of the listed price. Zero is allowed."""

    input: float = Field(ge=0, examples=[1.0])
    """Input tokens."""
    output: float = Field(ge=0, examples=[5.0])
    """Output tokens, reasoning included."""
    cache_read: float | None = Field(default=None, ge=0, examples=[0.1])
    """Input read from the cache. Unset: the input price."""
    cache_write: float | None = Field(default=None, ge=0, examples=[1.25])
    """Input written to the cache. Unset: the input price."""


class ModelSettings(Section):
    """A model and how it is sampled. Hosted models are sent only the options that are set."""

    name: str = DEFAULT_MODEL
    """local:HUB_ID_OR_FOLDER, openai:NAME, anthropic:NAME, or compatible:NAME with base_url."""
    base_url: str | None = Field(default=None, examples=["http://127.0.0.1:8080/v1"])
    """Where a compatible: model is served."""
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$", examples=["OPENROUTER_API_KEY"])
    """Hosted: the environment variable that holds the key. Unset: the provider's usual one."""
    temperature: float | None = Field(default=None, ge=0, le=10, examples=[0.7])
    """Unset: 0.3 for a local model, the provider's default for a hosted one."""
    max_tokens: int | None = Field(default=None, ge=1, examples=[8192])
    """Cap on one reply, reasoning included. Unset: 8192 hosted; 256 local with constrain off."""
    effort: str | None = Field(default=None, examples=["low"])
    """Hosted: reasoning effort, in the provider's words."""
    summaries: bool = False
    """openai: and anthropic: ask for a summary of the hidden reasoning."""
    cache: bool = True
    """openai: and anthropic: mark the rules and examples for prompt caching."""
    cap_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    """compatible: the name the server expects for the cap."""
    reasoning_tokens: int = Field(default=16, ge=0)
    """Local: room for free reasoning before the answer line."""
    constrain: bool = True
    """Local: hold the final move to prompt.choices."""
    chat: bool = True
    """Local: wrap the prompt in the model's chat template, if it has one."""
    enable_thinking: bool | None = Field(default=None, examples=[False])
    """Local: switch the chat template's thinking mode on or off. Unset: the template's default."""
    load_in_4bit: bool = False
    """Local: quantize the linear layers to 4 bits with bitsandbytes. Training an adapter on them is QLoRA."""
    random_weights: int | None = Field(default=None, ge=0, examples=[0])
    """Local: take the architecture alone, and draw its weights from this seed."""
    device: str = "auto"
    """Local: auto, cpu, mps, cuda or cuda:N."""
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    """Local: precision; auto suits the hardware."""
    pack: bool = True
    """Local: compute a prefix that several sequences share only once, where the architecture allows."""
    trust_remote_code: bool = False
    """Local: run Python code that comes with the model."""
    price: Price | None = None

    @property
    def provider(self) -> str:
        return self.name.partition(":")[0]

    @property
    def model_id(self) -> str:
        return self.name.partition(":")[2]

    @property
    def is_local(self) -> bool:
        return self.provider == "local"

    @property
    def version(self) -> tuple[int, int] | None:
        """Of an OpenAI or Anthropic model, such as (4, 8) for claude-opus-4-8. None if the name does not say."""
        match = re.match(r"(?:gpt|claude(?:-[a-z]+)?)-(\d+)(?:[.-](\d{1,2})(?!\d))?", self.model_id)
        return (int(match[1]), int(match[2] or 0)) if match and self.provider in ("openai", "anthropic") else None

    @property
    def thinks_by_default(self) -> bool | None:
        """Both providers' models do from version 5. None if that is unknown."""
        return None if self.version is None else self.version >= (5, 0)

    @property
    def accepts_temperature(self) -> bool:
        if self.provider == "anthropic":
            return self.version is None or self.version < (4, 7)
        return not self.thinks_by_default or self.effort == "none"

    @property
    def local_temperature(self) -> float:
        return LOCAL_TEMPERATURE if self.temperature is None else self.temperature

    @property
    def output_cap(self) -> int:
        return self.max_tokens or (LOCAL_OUTPUT_CAP if self.is_local else HOSTED_OUTPUT_CAP)

    @model_validator(mode="before")
    @classmethod
    def _accept_a_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check_address(self) -> Self:
        if self.provider not in PROVIDERS or not self.model_id:
            raise ValueError(f"'{self.name}' should be local:HUB_ID, openai:NAME, anthropic:NAME or compatible:NAME")
        if self.base_url is None:
            if self.provider == "compatible":
                raise ValueError("a compatible: model needs --base-url, such as http://127.0.0.1:8080/v1")
            return self
        if self.provider != "compatible":
            raise ValueError(
                "base_url is only for compatible: models. So that a settings file cannot redirect your key, "
                "openai: and anthropic: are moved only by OPENAI_BASE_URL and ANTHROPIC_BASE_URL"
            )
        check_server_url("base_url", self.base_url, "; use COTLOOP_API_KEY")
        return self


def check_server_url(name: str, url: str, key_advice: str = "") -> None:
    address = urlsplit(url)
    if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
        raise ValueError(f"{name} should look like http://127.0.0.1:8080/v1")
    if "@" in address.netloc or address.query:
        raise ValueError(f"{name} is saved with the run, so it may hold no password or query{key_advice}")
