"""A policy's attempts at a puzzle, to measure it. Nothing is stored or learnt."""

from collections.abc import Mapping, Sequence

from cotloop.games import State
from cotloop.judge import Judge
from cotloop.loop.play import Played, play
from cotloop.players.base import Key
from cotloop.tasks import together
from cotloop.training.mover import Mover, mover_for
from cotloop.training.policy import Policy, Sampler


async def _attempt(mover: Mover, judge: Judge, starts: Sequence[State]) -> list[Played]:
    return await together(play(judge, start, [mover], [Key("probe", 0, (n,))]) for n, start in enumerate(starts))


async def attempt_each(
    policy: Policy,
    judge: Judge,
    starts: Mapping[str, Sequence[State]],
    temperature: float = 0.0,
    sampler: Sampler | None = None,
) -> dict[str, list[Played]]:
    """All at once, so that they share their batches."""
    mover = mover_for(policy, temperature, sampler)
    played = iter(await _attempt(mover, judge, [start for each in starts.values() for start in each]))
    return {name: [next(played) for _ in each] for name, each in starts.items()}
