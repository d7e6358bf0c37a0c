"""A run's settings.toml, with copies of the templates and presets that it names, so that it reproduces the run."""

from pathlib import Path, PurePath

from cotloop.files import PROMPTS, write_text
from cotloop.fingerprints import fingerprint_text
from cotloop.settings import amend, settings_toml
from cotloop.settings.loading import is_preset_file
from cotloop.settings.writing import format_preset
from cotloop.store.plan import Plan, get_opponent_label

COPIES = "inputs"


def write_copies(directory: Path, plan: Plan) -> None:
    """Only for a new run: in a directory from someone else, `inputs` could be a link to anywhere."""
    template_paths = _list_template_paths(plan)
    texts = {path: plan.templates[name] for name, path in template_paths.items()}
    for label, path in _list_preset_paths(plan).items():
        opponent = plan.opponents[label]
        prompt = f"../{template_paths[opponent.prompt]}" if opponent.prompt in template_paths else opponent.prompt
        texts[path] = format_preset(opponent.model_copy(update={"prompt": prompt}))
    for path, text in texts.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        write_text(directory / path, text)


def format_run_settings(directory: Path, plan: Plan) -> str:
    settings = plan.settings
    templates, presets = (
        {name: path for name, path in paths.items() if (directory / path).is_file()}
        for paths in (_list_template_paths(plan), _list_preset_paths(plan))
    )
    changes = {
        "prompt.template": templates.get(settings.prompt.template, settings.prompt.template),
        "critic.template": templates.get(settings.critic.template, settings.critic.template),
        "opponents": [presets.get(get_opponent_label(name), name) for name in settings.opponents],
    }
    return settings_toml(amend(settings, changes))


def _list_template_paths(plan: Plan) -> dict[str, str]:
    return {
        name: f"{COPIES}/{fingerprint_text(text)[:8]}/{PurePath(name).stem}.jinja"
        for name, text in plan.templates.items()
        if name not in PROMPTS.names()
    }


def _list_preset_paths(plan: Plan) -> dict[str, str]:
    labels = (get_opponent_label(name) for name in plan.settings.opponents if is_preset_file(name))
    return {label: f"{COPIES}/{label}.toml" for label in labels if label in plan.opponents and "/" not in label}
