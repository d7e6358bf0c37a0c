"""The inputs that a run reads from outside its directory, identified by content."""

from typing import NamedTuple

from cotloop.errors import BadInput
from cotloop.files import user_path
from cotloop.fingerprints import find_base_model_id, fingerprint_code, fingerprint_file, fingerprint_model
from cotloop.games.catalogue import fingerprint_game
from cotloop.settings import Settings
from cotloop.store.plan import Plan

WEIGHTS_SUFFIX = " weights"


class Input(NamedTuple):
    location: str
    fingerprint: str | None
    """None if it is missing."""


def inspect_files(settings: Settings) -> dict[str, Input]:
    """Return the game's code and files, the training data and the reward functions, by label."""
    inputs = {label: Input(settings.game, digest) for label, digest in fingerprint_game(settings.game).items()}
    if data := settings.train.data:
        inputs["train.data content"] = Input(data, fingerprint_file(user_path(data)))
    for index, spec in enumerate(settings.train.reward.custom, 1):
        inputs[f"reward {index} code"] = Input(spec, fingerprint_code(spec))
    return inputs


def inspect_models(plan: Plan) -> dict[str, Input]:
    """Return each local model and each adapter's base, by label. One from the hub is missing until it is loaded."""
    critic = plan.settings.critic
    roles = {"model": plan.settings.model, "critic": critic.model if critic.enabled else None}
    roles |= {f"opponent {label}": opponent.model for label, opponent in plan.opponents.items()}
    model_ids = {role: model.model_id for role, model in roles.items() if model and model.is_local}
    model_ids |= {
        f"{role} base": base for role, model_id in model_ids.items() if (base := find_base_model_id(model_id))
    }
    return {role + WEIGHTS_SUFFIX: Input(model_id, fingerprint_model(model_id)) for role, model_id in model_ids.items()}


def add_inputs(plan: Plan, inputs: dict[str, Input]) -> Plan:
    fingerprints = {label: item.fingerprint for label, item in inputs.items() if item.fingerprint}
    return plan.model_copy(update={"inputs": plan.inputs | fingerprints})


def check_inputs(plan: Plan, *, are_models_loaded: bool = False) -> None:
    """Raise BadInput if an input differs from the plan's record. No code is run."""
    inputs = inspect_files(plan.settings) | inspect_models(plan)
    for label, expected in plan.inputs.items():
        location, fingerprint = inputs.get(label, Input(plan.settings.game, None))
        # Loading may download, or update, a model that is named by its hub id.
        may_be_downloaded = label.endswith(WEIGHTS_SUFFIX) and not location.startswith("/")
        if fingerprint != expected and (are_models_loaded or not may_be_downloaded):
            change = "changed" if fingerprint else "gone missing"
            raise BadInput(
                f"An input has {change} since this run began: the {label} ({location}). "
                "Put back what it began with, or start a new run; --bank carries this one's bank over."
            )
