import re

import pytest

from cotloop import BadInput, load_settings, settings_toml
from cotloop.settings import parse_assignments
from cotloop.settings.recipes import RECIPES
from cotloop.store.planning import make_plan, shows_examples


@pytest.mark.parametrize("recipe", RECIPES)
def test_written_settings_read_back(tmp_path, recipe):
    critic = {"model": {"name": "openai:x", "price": {"input": 0, "output": 1}}}
    for settings in (
        load_settings(None, {"recipe": recipe}),
        load_settings(None, {"recipe": recipe, "critic": critic}),
    ):
        (tmp_path / "s.toml").write_text(settings_toml(settings))
        assert load_settings("s.toml", trust=True) == settings


def test_every_commented_out_setting_works_when_switched_on(tmp_path):
    text = re.sub(r"^# (\w+ = .*|\[.*\])$", r"\1", settings_toml(load_settings()), flags=re.M)
    (tmp_path / "s.toml").write_text(text)
    no_training = {"train.data": None, "train.source": None, "train.teacher": None}
    assert load_settings("s.toml", {"model": "compatible:x", **no_training}, trust=True).model.price.output == 5


def test_flags_beat_the_file_which_beats_the_recipe_and_zero_survives(tmp_path):
    (tmp_path / "s.toml").write_bytes(
        b'\xef\xbb\xbfrecipe = "paper"\r\ngames = 4\r\ncycles = 9\r\nmodel = "openai:x"\r\n'
    )
    settings = load_settings("s.toml", parse_assignments(["cycles=2", "model.temperature=0", "bank.keep=won"]))
    assert (settings.cycles, settings.games, settings.critic.enabled) == (2, 4, True)
    assert (settings.model.name, settings.model.temperature, settings.bank.keep) == ("openai:x", 0, "won")


def test_a_recipe_flag_is_not_undone_by_a_file_that_spells_out_another_recipe(tmp_path):
    (tmp_path / "s.toml").write_text(settings_toml(load_settings(None, {"games": 3})))
    settings = load_settings("s.toml", {"recipe": "wins"})
    assert (settings.bank.keep, settings.repair.enabled, settings.games) == ("won", False, 3)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("cylces=3", "Did you mean 'cycles'"),
        ("temperature=1", "Did you mean 'model.temperature'"),
        ("bank.per_postion=1", "Did you mean 'bank.per_position'"),
        ("repair=false", "Did you mean 'repair.enabled'"),
        ("recipe=papers", "Did you mean 'paper'"),
        ("opponents=minmax", "Did you mean 'minimax'"),
        ("prompt.template=cheklist", "Did you mean 'checklist'"),
        ("bank.keep=wins", "'correct', 'won' or 'both'"),
        ("cycles=0", "greater than or equal to 1"),
        ("cycles=true", "not a switch"),
        ("budget=nan", "finite"),
        ("cycles", "KEY=VALUE"),
        ("model=gpt-6", "openai:NAME"),
        ("model=compatible:x", "--base-url"),
        ("opponents=random,random", "Two opponents"),
    ],
)
def test_a_bad_setting_names_the_cause(assignment, message):
    with pytest.raises(BadInput, match=message):
        make_plan(load_settings(None, parse_assignments([assignment])))


def test_files_named_in_a_settings_file_are_found_beside_it(tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    (folder / "s.toml").write_text('opponents = ["rival.toml"]')
    (folder / "rival.toml").write_text('kind = "model"\nprompt = "terse.jinja"\nmodel = "openai:x"')
    (folder / "terse.jinja").write_text("{{ position }}")
    plan = make_plan(load_settings(folder / "s.toml", trust=True))
    assert plan.templates[plan.opponents["rival"].prompt] == "{{ position }}"
    assert [model.provider for model in plan.models()] == ["local", "openai"]


@pytest.mark.parametrize("text", ["{{ positon }}", "{% if %}", "Play well.", "{{ position.__class__.__mro__ }}"])
def test_a_broken_template_is_met_before_the_run(tmp_path, text):
    (tmp_path / "t.jinja").write_text(text)
    with pytest.raises(BadInput, match=r"t\.jinja"):
        make_plan(load_settings(None, {"prompt.template": "t.jinja"}))


def test_a_partly_given_model_or_vote_starts_from_what_holds_without_it():
    learner = {"model": "openai:x", "model.temperature": 0.5}
    opponent = "model-analysis:model.effort=high,vote.attempts=5"
    plan = make_plan(load_settings(None, learner | {"critic.model.effort": "low", "opponents": opponent}))
    critic, theirs = plan.settings.critic_model, plan.opponents[opponent]
    assert (critic.name, critic.temperature, critic.effort) == ("openai:x", 0.5, "low")
    assert (theirs.model.name, theirs.model.effort, theirs.vote.k, theirs.vote.attempts) == ("openai:x", "high", 1, 5)


def test_a_folder_beside_the_file_does_not_hide_a_built_in_name(tmp_path):
    for name in ("analysis", "critic", "random"):
        (tmp_path / name).mkdir()
    (tmp_path / "s.toml").write_text(settings_toml(load_settings()))
    assert load_settings("s.toml") == load_settings()


def test_a_typed_value_beats_the_recipe_even_if_it_is_the_usual_one(tmp_path):
    (tmp_path / "s.toml").write_text("cycles = 12\ncritic.enabled = false")
    settings = load_settings("s.toml", {"recipe": "paper"})
    assert (settings.cycles, settings.critic.enabled, settings.games) == (12, False, 2)


def test_a_list_of_opponents_keeps_each_ones_options():
    assert parse_assignments(["opponents=random, minimax:depth=2,blunder_rate=0.1,heuristic"]) == {
        "opponents": ["random", "minimax:depth=2,blunder_rate=0.1", "heuristic"]
    }


def test_a_range_with_no_lower_end_is_explained():
    with pytest.raises(BadInput, match="A prediction looks like"):
        load_settings(None, {"predict": "probe=..80%"})


@pytest.mark.parametrize(("template", "shows"), [("analysis", True), ("bare", False)])
def test_a_template_with_no_place_for_examples_is_noticed(template, shows):
    assert shows_examples(make_plan(load_settings(None, {"prompt.template": template}))) == shows


def test_a_files_price_stays_with_the_model_that_it_names(tmp_path):
    (tmp_path / "s.toml").write_text('[model]\nname = "openai:a"\nprice = {input = 1, output = 5}')
    assert load_settings("s.toml", {"model": "openai:a"}, trust=True).model.price.output == 5
    assert load_settings("s.toml", {"model": "openai:b"}).model.price is None
