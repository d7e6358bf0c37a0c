from random import Random

import numpy as np
import pytest
from scipy import stats

import cotloop
from cotloop.models.types import Reply, Usage
from cotloop.report.evidence import label_of
from cotloop.report.statistics import Estimate, across_seeds, share, sign_flip, t_test
from tests.simulated import carry_on, example_move, guesser, memoriser, simulate, skilled


def verdicts(gain, runs):
    """The default probe: 84 positions of uneven difficulty, four samples each way."""
    random = np.random.default_rng(0)
    difficulty = 0.8 * random.beta(0.5, 0.5, (runs, 84))
    differences = (random.binomial(4, difficulty + gain) - random.binomial(4, difficulty)) / 4
    return [label_of(sign_flip(row)) for row in differences]


def test_luck_is_rarely_called_a_result_and_a_real_gain_is_found():
    runs = 400
    false_alarms = runs - verdicts(0, runs).count("no-evidence")
    assert false_alarms <= stats.binom.ppf(0.975, runs, 0.05)
    assert verdicts(0.2, 100).count("improved") >= 80


def test_the_sign_flip_p_value_is_the_known_one():
    assert sign_flip([1] * 9 + [-1] * 3 + [0] * 20).p == pytest.approx(stats.binomtest(9, 12).pvalue, abs=0.015)
    assert sign_flip([0] * 84).p == 1


def test_intervals_keep_their_coverage_when_games_and_positions_repeat():
    random, covered, covered_naively = np.random.default_rng(0), 0, 0
    for _ in range(300):
        games, positions = np.repeat(np.arange(50), 4), random.integers(25, size=200)
        chance = 0.8 * random.integers(2, size=25)[positions] + 0.2 * random.integers(2, size=50)[games]
        correct = random.random(200) < chance
        ours, naive = share(correct, games, positions), share(correct)
        covered += ours.low <= 0.5 <= ours.high
        covered_naively += naive.low <= 0.5 <= naive.high
    assert covered >= 0.92 * 300 > 0.7 * 300 >= covered_naively


def test_a_perfect_record_still_has_an_interval():
    assert 0.2 < share([1] * 40, np.arange(40) % 5).low < 0.6


def test_the_papers_t_test():
    first, last = [5, 6, 4, 5.5], [7, 6.5, 8, 7]
    assert t_test(first, last) == pytest.approx(stats.ttest_ind(first, last).pvalue)
    assert t_test([1, 1], [1, 1]) is None


def verdict_on(path, policy, **settings):
    simulate(path / "run", policy, **settings)
    verdict = cotloop.findings(path / "run").verdict
    return verdict, " ".join(verdict.sentences)


def test_a_copier_improves_but_does_not_beat_copying(finished_run):
    verdict = cotloop.findings(finished_run).verdict
    assert verdict.label == "improved"
    assert "does not beat simply copying" in verdict.sentences[0]


@pytest.mark.parametrize(
    ("helped", "label", "words"), [(0.97, "improved", "it beats"), (0.1, "worse", "does worse than")]
)
def test_a_model_that_examples_help_or_harm(tmp_path, helped, label, words):
    verdict, text = verdict_on(tmp_path, skilled(lambda prompt: helped if example_move(prompt) else 0.5))
    assert verdict.label == label
    assert words in text


def test_a_model_that_only_remembers_is_described_as_that(tmp_path):
    verdict, text = verdict_on(tmp_path, memoriser, cycles=8, games=8)
    assert (verdict.label, verdict.memorised) == ("no-evidence", True)
    assert "confined to remembered positions" in text


def test_a_model_that_ignores_examples_gives_no_evidence_and_is_told_what_would(tmp_path):
    verdict, text = verdict_on(tmp_path, guesser, cycles=8, games=8)
    assert (verdict.label, verdict.memorised) == ("no-evidence", False)
    assert "would take about" in text


def test_more_samples_are_not_advised_for_a_model_that_always_answers_alike(tmp_path):
    _, text = verdict_on(tmp_path, lambda prompt, _: guesser(prompt, Random(prompt)))
    assert "more samples of these 84 would not do" in text


def test_too_few_positions_give_no_evidence(tmp_path):
    helped = skilled(lambda prompt: bool(example_move(prompt)))
    verdict, text = verdict_on(tmp_path, helped, probe__max_positions=4)
    assert verdict.label == "no-evidence"
    assert "at least 6 positions" in text


def test_extending_a_run_does_not_test_again(tmp_path):
    first, _ = verdict_on(tmp_path, guesser, cycles=2)
    carry_on(tmp_path / "run", cycles=4)
    found = cotloop.findings(tmp_path / "run")
    assert (found.verdict.label, found.verdict.test) == (first.label, first.test)
    assert [look.kind for look in found.looks] == ["before", "final", "follow-up"]


def test_a_server_that_cuts_prompts_is_a_symptom(tmp_path):
    def cut(prompt, random):
        return Reply(guesser(prompt, random), usage=Usage(min(4096, 9 * len(prompt)), 10))

    simulate(tmp_path, cut, model={"name": "compatible:x", "base_url": "http://127.0.0.1:1"})
    assert "exactly 4,096 tokens" in cotloop.findings(tmp_path).symptoms[0]


def test_ending_a_run_early_is_owned_up_to(tmp_path):
    class Impatient(cotloop.Observer):
        def cycle_done(self, row):
            raise cotloop.CotloopError("enough")

    with pytest.raises(cotloop.CotloopError):
        simulate(tmp_path / "run", observer=Impatient(), probe__every=1)
    carry_on(tmp_path / "run", cycles=1)
    found = cotloop.findings(tmp_path / "run")
    assert [look.kind for look in found.looks] == ["before", "final"]
    assert "moved from cycle 3 to 1" in found.verdict.sentences[-1]


def test_looks_before_the_end_are_interim(tmp_path):
    seen = []

    class Peeking(cotloop.Observer):
        def cycle_done(self, row):
            seen.append(cotloop.findings(tmp_path / "run").verdict)

    simulate(tmp_path / "run", observer=Peeking(), probe__every=2)
    assert [(verdict.interim, verdict.label) for verdict in seen] == [(True, "no-evidence")] * 2 + [(False, "improved")]
    assert "Interim look after cycle 2" in seen[1].sentences[1]


def test_seeds_that_agree_exactly_still_have_an_interval():
    narrow, wide = share([1] * 80), share([1] * 20)
    assert across_seeds([narrow, wide, narrow]) == Estimate(1, wide.low, wide.high, 3)
