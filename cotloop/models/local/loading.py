"""Loading a model, its tokenizer and its adapter."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import torch
import transformers
from transformers import AutoConfig, AutoTokenizer, BitsAndBytesConfig, PreTrainedConfig, PreTrainedModel
from transformers.utils import logging
from transformers.utils.hub import cached_file
from transformers.utils.peft_utils import find_adapter_config_file

from cotloop.errors import BadInput, CotloopError, ModelFailure
from cotloop.files import read_text
from cotloop.fingerprints import fingerprint_model
from cotloop.models.local.devices import choose_device, choose_dtype
from cotloop.models.local.lora import patch_lora_forwards
from cotloop.models.local.vocabulary import Vocabulary
from cotloop.settings import ModelSettings
from cotloop.settings.card import read_card
from cotloop.text import summarize_error

if TYPE_CHECKING:
    from peft import PeftModel

Purpose = Literal["sampling", "training", "merging"]
DEQUANTIZED_FORMATS = ("mxfp4", "fp8")
"""Weight formats that have no backward pass, and that transformers can expand as it loads them."""
LANGUAGE_MODEL = "language_model"
"""The name of the text decoder inside a multimodal model."""


@dataclass(frozen=True)
class Checkpoint:
    network: PreTrainedModel
    vocabulary: Vocabulary
    context: int | None
    base_id: str
    adapter: "PeftModel | None" = None
    """Unmerged, with its layers inside `network`. A merge in half precision rounds away much of a small update."""
    has_own_tokenizer: bool = False
    has_own_embeddings: bool = False
    """Whether the adapter replaces those of its base."""


def load_checkpoint(settings: ModelSettings, purpose: Purpose = "sampling", *, on_host: bool = False) -> Checkpoint:
    """Load a whole model, or a PEFT adapter and the model that it names. Only an adapter for training is unfrozen.

    With `on_host`, the weights stay in host memory, in the precision that suits the device.
    """
    device = choose_device(settings.device)
    _configure_libraries(device)
    if on_host:
        dtype_name = str(choose_dtype(settings.dtype, device)).removeprefix("torch.")
        settings, device = settings.model_copy(update={"dtype": dtype_name}), torch.device("cpu")
    with explain_loading_errors(settings):
        base_id = get_base_model_id(settings.model_id)
        adapter_id = None if base_id == settings.model_id else settings.model_id
        if adapter_id and Path(base_id).is_absolute() and not Path(base_id).is_dir():
            raise BadInput(
                f"The adapter {adapter_id} was trained on {base_id}, which is not there. "
                "Put it back, or give its new path as base_model_name_or_path in the adapter's adapter_config.json."
            )
        network = _load_network(base_id, adapter_id, settings, device, purpose).requires_grad_(False)
        if adapter_id:
            _check_base(adapter_id, base_id)
        has_own_tokenizer = adapter_id is not None and has_tokenizer(adapter_id)
        tokenizer = load_tokenizer(settings.model_id if has_own_tokenizer else base_id, settings)
        has_own_embeddings = adapter_id is not None and _resize_for_stored_embeddings(network, adapter_id)
        adapter = None if adapter_id is None else _attach_adapter(network.requires_grad_(False), adapter_id, purpose)
        ends = network.generation_config.eos_token_id
        end_tokens = [*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id]
        vocabulary = Vocabulary(
            tokenizer,
            [end for end in end_tokens if end is not None],
            settings.enable_thinking,
            has_encoder=bool(network.config.is_encoder_decoder),
        )
    context = getattr(network.config.get_text_config(), "max_position_embeddings", None)
    return Checkpoint(network.eval(), vocabulary, context, base_id, adapter, has_own_tokenizer, has_own_embeddings)


@contextmanager
def explain_loading_errors(settings: ModelSettings) -> Iterator[None]:
    try:
        yield
    except CotloopError:
        raise
    except torch.OutOfMemoryError as error:
        raise ModelFailure(
            f"{settings.name} does not fit in the device's memory. Set model.load_in_4bit=true, or use a smaller model."
        ) from error
    except Exception as error:  # The hub, the file formats and each architecture raise their own types.
        if "trust_remote_code" in str(error):
            raise BadInput(
                f"{settings.name} comes with Python code of its own. If you trust it, set model.trust_remote_code=true."
            ) from error
        raise ModelFailure(f"Cannot load {settings.name} as a language model: {summarize_error(error)}") from error


def get_base_model_id(model_id: str) -> str:
    """Return the model that an adapter names, or `model_id` if it is not an adapter."""
    config = find_adapter_config_file(model_id)
    return model_id if config is None else str(json.loads(read_text(Path(config)))["base_model_name_or_path"])


def has_tokenizer(model_id: str) -> bool:
    return cached_file(model_id, "tokenizer_config.json", _raise_exceptions_for_missing_entries=False) is not None


def load_tokenizer(model_id: str, settings: ModelSettings) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(model_id, trust_remote_code=settings.trust_remote_code)
    if not settings.chat:
        tokenizer.chat_template = None
    elif not tokenizer.chat_template:
        # Some multimodal models store the template only for their processor.
        path = cached_file(model_id, "chat_template.json", _raise_exceptions_for_missing_entries=False)
        tokenizer.chat_template = path and json.loads(read_text(Path(path)))["chat_template"]
    return tokenizer


def select_model_class(config: PreTrainedConfig, adapter_id: str | None = None) -> Any:
    """Return the class that the model was published as, which servers use, unless an adapter needs the text class."""
    if config.is_encoder_decoder:
        return transformers.AutoModelForSeq2SeqLM
    if type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        return transformers.AutoModelForCausalLM
    if adapter_id is not None and type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        from peft import load_peft_weights

        if not any(LANGUAGE_MODEL in name for name in load_peft_weights(adapter_id, device="cpu")):
            return transformers.AutoModelForCausalLM
    return transformers.AutoModelForImageTextToText


def get_stored_quantization(config: PreTrainedConfig) -> str | None:
    quantization = getattr(config, "quantization_config", None)
    return quantization.get("quant_method") if isinstance(quantization, dict) else None


def _check_base(adapter_id: str, base_id: str) -> None:
    card = read_card(f"local:{adapter_id}")
    if card and card.base_fingerprint and fingerprint_model(base_id) not in (card.base_fingerprint, None):
        raise BadInput(
            f"The base model {base_id} has changed since the adapter {adapter_id} was trained on it. "
            "Put the earlier one back, or give its path as base_model_name_or_path in adapter_config.json."
        )


def _configure_libraries(device: torch.device) -> None:
    # On a CPU, torch keeps a compiled kernel for each shape it meets. A tree's shapes seldom recur, so the default
    # of 1,024 kernels costs most of a gigabyte and saves no time.
    for cache in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")
    if device.type == "cuda":
        # Triton and CUDA graphs use the current device.
        torch.cuda.set_device(device)
        # cuDNN's masked attention plans again for every new shape, and gives NaN gradients at some lengths.
        torch.backends.cuda.enable_cudnn_sdp(False)
    logging.set_verbosity_error()
    if not sys.stderr.isatty():
        logging.disable_progress_bar()


def _load_network(
    base_id: str, adapter_id: str | None, settings: ModelSettings, device: torch.device, purpose: Purpose
) -> PreTrainedModel:
    config = AutoConfig.from_pretrained(base_id, trust_remote_code=settings.trust_remote_code)
    # A merged export keeps the precision that the model was published in, whatever suits this processor.
    dtype = "auto" if purpose == "merging" else choose_dtype(settings.dtype, device)
    options: dict[str, Any] = {"dtype": dtype, "trust_remote_code": settings.trust_remote_code}
    model_class = select_model_class(config, adapter_id)
    if settings.random_weights is not None:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(settings.random_weights)
            network: PreTrainedModel = model_class.from_config(config, **options).to(device)
        return network
    stored_format = get_stored_quantization(config)
    if settings.load_in_4bit:
        options["quantization_config"] = _build_4bit_config(settings, stored_format, device)
    elif purpose != "sampling" and stored_format in DEQUANTIZED_FORMATS:
        config.quantization_config["dequantize"] = True
        options["config"] = config
    elif purpose != "sampling" and stored_format not in (None, "bitsandbytes"):
        raise BadInput(
            f"{settings.name} is quantized with {stored_format}, which cannot be trained. "
            "Use its unquantized release, with model.load_in_4bit=true if memory is short."
        )
    network, loading = model_class.from_pretrained(base_id, device_map=device, output_loading_info=True, **options)
    assert isinstance(network, PreTrainedModel)
    if missing := sorted(loading["missing_keys"]):
        raise ModelFailure(f"{settings.name} lacks weights that a language model needs, such as {missing[0]}.")
    # An adapter that was trained on 4-bit weights is merged into those weights, not into the ones they approximate.
    if purpose == "merging" and getattr(network, "is_loaded_in_4bit", False):
        network.dequantize()
    return network


def _build_4bit_config(settings: ModelSettings, stored_format: str | None, device: torch.device) -> BitsAndBytesConfig:
    if stored_format not in (None, "bitsandbytes"):
        raise BadInput(f"model.load_in_4bit needs unquantized weights, and {settings.name} has {stored_format}.")
    if not find_spec("bitsandbytes"):
        raise BadInput(
            'model.load_in_4bit needs the qlora extra. In the cotloop folder, run: pip install ".[local,qlora]"'
        )
    return BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=choose_dtype(settings.dtype, device),
    )


def _resize_for_stored_embeddings(network: PreTrainedModel, adapter_id: str) -> bool:
    """Return whether the adapter stores a whole embedding matrix, which is larger if it added tokens."""
    from peft import load_peft_weights

    embeddings_name = next(name for name, module in network.named_modules() if module is network.get_input_embeddings())
    for name, weight in load_peft_weights(adapter_id, device="cpu").items():
        if name.removesuffix(".weight").removesuffix(".base_layer").endswith(embeddings_name):
            network.resize_token_embeddings(len(weight), mean_resizing=False)
            return True
    return False


def _attach_adapter(network: PreTrainedModel, adapter_id: str, purpose: Purpose) -> "PeftModel":
    from peft import PeftModel

    # For merging, the adapter is read in float32, so that the sum is rounded only once.
    options: dict[str, Any] = {"is_trainable": purpose == "training", "autocast_adapter_dtype": purpose == "merging"}
    adapter = PeftModel.from_pretrained(network, adapter_id, torch_device="cpu", **options)
    config = adapter.peft_config["default"]
    if config.is_prompt_learning or getattr(config, "alora_invocation_tokens", None):
        raise BadInput(f"The adapter {adapter_id} depends on extra prompt tokens, which cotloop does not support.")
    # peft only warns if the stored weights match no layer, and the model then behaves as its base.
    result = adapter.load_adapter(adapter_id, "default", torch_device="cpu", **options)
    if mismatches := [*result.unexpected_keys, *result.missing_keys]:
        raise BadInput(f"The adapter {adapter_id} does not match the layers of its base model, as at {mismatches[0]}.")
    patch_lora_forwards(network)
    return adapter
