"""What settings make this machine do that needs consent, if the user did not type them."""

from collections.abc import Collection, Iterator, Mapping
from os import environ
from typing import NamedTuple

from cotloop.consent import Effect, list_code_effects
from cotloop.files import PROMPTS, user_path
from cotloop.settings.keys import select_key_variable
from cotloop.settings.model import ModelSettings
from cotloop.settings.opponent import Opponent
from cotloop.settings.schema import Settings


class _Role(NamedTuple):
    model: ModelSettings
    prefix: str | None
    """Of the model's settings. None for an opponent's, which all come from `opponents`."""

    @property
    def destination(self) -> str:
        return self.model.base_url or f"{self.model.provider}'s API"

    @property
    def destination_keys(self) -> tuple[str, ...]:
        return self.list_keys("base_url" if self.model.base_url else "name")

    def list_keys(self, *names: str) -> tuple[str, ...]:
        return tuple(self.prefix + name for name in names) if self.prefix else ("opponents",)


def list_effects(
    settings: Settings, opponents: Mapping[str, Opponent], stored_templates: Collection[str] | None = None
) -> list[Effect]:
    """With `stored_templates`, the settings are a run's, which holds those templates' text and its own bank."""
    roles = [_Role(settings.model, "model.")]
    roles += [_Role(settings.critic.model, "critic.model.")] if settings.critic.model else []
    roles += [_Role(opponent.model, None) for opponent in opponents.values() if opponent.model]
    destinations = [(role.destination, role.destination_keys) for role in roles if not role.model.is_local]
    spending = _list_spending_effects(settings) if destinations else []
    destinations += [(url, ("train.rl.servers",)) for url in settings.train.rl.servers]
    disclosures = [
        Effect(f"send text from {user_path(name).resolve()} to {destination}", (key, *keys))
        for key, name in _list_input_files(settings, opponents, stored_templates)
        for destination, keys in destinations
    ]
    return [*_list_model_effects(roles, settings), *disclosures, *spending, *_list_program_effects(settings)]


def select_effects(effects: list[Effect], received_keys: Collection[str]) -> list[Effect]:
    """Return the effects that depend on a setting that the user did not type."""
    return [effect for effect in effects if any(key in received_keys for key in effect.keys)]


def _list_model_effects(roles: list[_Role], settings: Settings) -> Iterator[Effect]:
    # Without a critic that is switched on, another server may be the only one, and get the default key.
    models = [role.model for role in roles if settings.critic.enabled or role.prefix != "critic.model."]
    for role in roles:
        model = role.model
        if model.is_local:
            if model.trust_remote_code:
                description = f"run the Python code that comes with {model.model_id}"
                yield Effect(description, role.list_keys("name", "trust_remote_code"), runs_code=True)
            continue
        if variable := select_key_variable(model, models if model in models else [*models, model]):
            description = f"send the key in {variable} to {role.destination}, to use {model.model_id}"
            keys = (*role.destination_keys, *role.list_keys("api_key_env"))
            yield Effect(description, keys, is_active=bool(environ.get(variable)))
        if model.price:
            prices = model.price.model_dump(exclude_none=True)
            listed = ", ".join(f"${price:g} {name.replace('_', ' ')}" for name, price in prices.items())
            description = f"count a million tokens of {model.name} against the budget as {listed}"
            yield Effect(description, role.list_keys(*(f"price.{name}" for name in prices)))


def _list_spending_effects(settings: Settings) -> list[Effect]:
    effects = []
    if settings.budget > Settings.model_fields["budget"].default:
        effects.append(Effect(f"spend up to ${settings.budget:,.2f}", ("budget",)))
    if settings.max_total_tokens:
        description = f"use up to {settings.max_total_tokens:,} tokens, even at an unknown price"
        effects.append(Effect(description, ("max_total_tokens",)))
    return effects


def _list_input_files(
    settings: Settings, opponents: Mapping[str, Opponent], stored_templates: Collection[str] | None
) -> list[tuple[str, str]]:
    """Return the key and path of each file whose text can enter a prompt."""
    templates = [("prompt.template", settings.prompt.template), ("critic.template", settings.critic.template)]
    templates += [("opponents", opponent.prompt) for opponent in opponents.values()]
    files = [(key, name) for key, name in templates if name not in (*PROMPTS.names(), *(stored_templates or ()))]
    files += [("game", option.partition("=")[2].strip()) for option in settings.game.partition(":")[2].split(",")]
    if stored_templates is None:
        files += [("bank.start_from", settings.bank.start_from or ""), ("train.source", settings.train.source or "")]
    return [(key, name) for key, name in files if name and _is_existing_path(name)]


def _is_existing_path(name: str) -> bool:
    try:
        return user_path(name).exists()
    except (OSError, ValueError):
        return False


def _list_program_effects(settings: Settings) -> Iterator[Effect]:
    yield from list_code_effects(settings.game, "game")
    for spec in settings.train.reward.custom:
        yield from list_code_effects(spec, "train.reward.custom")
    if program := settings.judge.stockfish:
        location = user_path(program).resolve() if "/" in program else program
        yield Effect(f"run the program {location}", ("judge.stockfish",), runs_code=True)
    if settings.train.tracker == "wandb":
        yield Effect("send your Weights & Biases key and the run's measures to that service", ("train.tracker",))
    for url in settings.train.rl.servers:
        yield Effect(f"train on rollouts from {url}", ("train.rl.servers",))
