"""What a run would ask and cost, worked out without loading a model or sending anything."""

from dataclasses import dataclass
from math import ceil
from random import Random
from statistics import fmean

from cotloop.models.pricing import tariff_for
from cotloop.models.types import Prompt, Usage
from cotloop.players.scripted import ScriptedPlayer
from cotloop.players.vote import votes_needed
from cotloop.prompting.templates import Example
from cotloop.settings import ModelSettings, VoteSettings
from cotloop.store.plan import Plan

ASSUMED_ACCURACY = 0.75
ASSUMED_REPLY_TOKENS = 400
ASSUMED_HIDDEN_TOKENS = {
    "none": 0,
    "minimal": 100,
    "low": 300,
    "medium": 1000,
    "high": 3000,
    "xhigh": 6000,
    "max": 12_000,
}
MOVE_ONLY_TOKENS = 10
CHARACTERS_PER_TOKEN = 3
REQUESTS_PER_REPAIR = 2.5
ASSUMED_DECISIVE = 0.7
PLAYOUTS, FEW_PLAYOUTS = 200, 8


@dataclass(frozen=True)
class Part:
    requests: int
    cost_usd: float | None
    """With replies of the assumed length."""
    cost_at_cap_usd: float | None
    """If every reply ran to its output cap."""

    def __add__(self, other: "Part") -> "Part":
        def both(first: float | None, second: float | None) -> float | None:
            return None if first is None or second is None else first + second

        costs = both(self.cost_usd, other.cost_usd), both(self.cost_at_cap_usd, other.cost_at_cap_usd)
        return Part(self.requests + other.requests, *costs)


NOTHING = Part(0, 0.0, 0.0)


def estimate(plan: Plan) -> dict[str, Part]:
    """Parts named games, repair, critic and probe, and their total."""
    parts, limit, cycles = _parts(plan), plan.settings.requests, plan.settings.cycles
    if limit and (asked := parts["total"].requests - parts["probe"].requests) > limit:
        ended = plan.settings.model_copy(update={"cycles": ceil(cycles * limit / asked)})
        return _parts(plan.model_copy(update={"settings": ended}))
    return parts


def _parts(plan: Plan) -> dict[str, Part]:
    settings, start = plan.settings, plan.game.draw_start(plan.game.variants[-1], Random(0))
    analysis = "x" * (ASSUMED_REPLY_TOKENS * CHARACTERS_PER_TOKEN)
    example = Example(start.describe(), analysis if settings.prompt.reasoning else "", start.legal_moves[0])
    bare, helped = (plan.prompter().prompt(start, [example] * count) for count in (0, settings.bank.examples))
    games_each = settings.cycles * settings.games

    def learner(requests: float, prompt: Prompt) -> Part:
        return _part(requests, settings.model, prompt, settings.prompt.reasoning)

    games, decisions, written = NOTHING, 0.0, 0.0
    for matchup in plan.matchups:
        own, theirs, decisive = _turns_per_game(plan, matchup)
        games += learner(games_each * own * _samples_per_turn(settings.vote), helped)
        decisions += games_each * decisive
        if (opponent := plan.opponents.get(matchup)) and opponent.kind == "model":
            requests = games_each * theirs * _samples_per_turn(plan.vote_of(opponent))
            games += _part(requests, plan.model_of(opponent), plan.prompter(opponent).prompt(start), opponent.reasoning)
            written += games_each * decisive * (settings.bank.from_opponents and opponent.reasoning)

    bankable = (1 - settings.probe.share * settings.probe.enabled) * bool(settings.bank.examples)
    written += decisions * (_samples_per_turn(settings.vote) if settings.bank.candidates == "all" else 1)
    repairs, reviews = decisions * (1 - ASSUMED_ACCURACY) * bankable / 2, written * ASSUMED_ACCURACY * bankable
    critic = NOTHING
    if settings.critic.enabled:
        critic = _part(
            reviews, settings.critic_model, plan.critic_prompter().prompt(start, analysis, start.legal_moves[0]), True
        )
    looks = [len(plan.probe_positions) * settings.probe_samples(cycle) for cycle in range(settings.cycles + 1)]
    with_example = sum(looks[0 if settings.bank.start_from else 1 :]) * bool(settings.bank.examples)
    parts = {
        "games": games,
        "repair": learner(repairs * REQUESTS_PER_REPAIR * settings.repairs, bare),
        "critic": critic,
        "probe": learner(sum(looks), bare) + learner(with_example, helped),
    }
    return parts | {"total": sum(parts.values(), NOTHING)}


def estimate_hidden_tokens(model: ModelSettings) -> int:
    """Return the reasoning tokens assumed for each reply. An effort that is not listed counts as medium."""
    effort = model.effort or ("medium" if model.thinks_by_default else "none")
    return ASSUMED_HIDDEN_TOKENS.get(effort, ASSUMED_HIDDEN_TOKENS["medium"])


def _part(requests: float, model: ModelSettings, prompt: Prompt, reasoning: bool) -> Part:
    count = round(requests)
    if model.is_local or not count:
        return Part(count, 0.0, 0.0)
    visible_tokens = ASSUMED_REPLY_TOKENS if reasoning else MOVE_ONLY_TOKENS
    reply = min(model.output_cap, visible_tokens + estimate_hidden_tokens(model))
    tokens, tariff = ceil(len(prompt.text) / CHARACTERS_PER_TOKEN), tariff_for(model)
    costs = (tariff.cost(Usage(tokens, output)) for output in (reply, model.output_cap))
    return Part(count, *(None if cost is None else count * cost for cost in costs))


def _samples_per_turn(vote: VoteSettings) -> float:
    """A unanimous vote, and a quarter more for disagreements."""
    unanimous = votes_needed([], vote)
    return 1.25 * unanimous if unanimous > 1 else 1


def _turns_per_game(plan: Plan, matchup: str) -> tuple[float, float, float]:
    """The learner's turns, the opponent's, and the learner's decisive ones, if models play at the assumed accuracy."""
    game, judge, random = plan.game, plan.judge, Random(0)
    playouts = PLAYOUTS if not game.is_puzzle and game.positions else FEW_PLAYOUTS
    starts = [game.draw_start(matchup, random) for _ in range(playouts)]
    if game.is_puzzle:
        distances = [judge(start).distance or 0 for start in starts]
        turns = fmean(min(2 * each, game.move_cap(start, each)) for start, each in zip(starts, distances, strict=True))
        return turns, 0, turns
    opponent, own, theirs, decisive = plan.opponents[matchup], 0, 0, 0.0
    for number, state in enumerate(starts):
        seat = game.learner_seat(state, number)
        for _ in range(game.move_cap(state, None)):
            if state.outcome is not None:
                break
            is_own = state.to_move == seat
            own, theirs = own + is_own, theirs + (not is_own)
            # A large game's judge is too slow to ask at every move, so its rule of thumb stands in.
            decisive += is_own * (judge(state).decisive if game.positions else ASSUMED_DECISIVE)
            if is_own or opponent.kind == "model":
                good = judge(state).correct_moves if game.positions else state.heuristic_moves()
                moves = good if random.random() < ASSUMED_ACCURACY else state.legal_moves
            elif game.positions or opponent.kind == "random":
                moves = ScriptedPlayer(opponent, 0, judge).preferred_moves(state)
            else:
                moves = state.heuristic_moves()
            state = state.after(random.choice(moves))
    return own / playouts, theirs / playouts, decisive / playouts
