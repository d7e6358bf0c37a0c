"""How a trained model replies on a server, where nothing holds it to the legal moves."""

from dataclasses import dataclass, replace
from statistics import fmean

from cotloop.bank import View
from cotloop.models.types import Reply, Request
from cotloop.players.base import Key
from cotloop.tasks import together
from cotloop.training.policy import Policy, Sampler


@dataclass(frozen=True)
class _UnconstrainedSampler:
    sampler: Sampler

    async def sample(self, request: Request, temperature: float | None = None) -> Reply:
        return await self.sampler.sample(replace(request, is_unconstrained=True), temperature)


async def measure_legality(policy: Policy, sampler: Sampler, cycle: int) -> float:
    """Return the fraction of unconstrained replies at temperature 1, on the probe, that hold a legal move."""
    plan, player = policy.plan, policy.player(1.0, _UnconstrainedSampler(sampler))
    views = [View(plan.game.probed(position)) for position in plan.probe_positions]
    ballots = await together(
        player.sample(view, player.prompt(view), Key("probe", cycle, (index, "legality", sample_index)))
        for index, view in enumerate(views)
        for sample_index in range(plan.settings.probe.final_samples)
    )
    return fmean(ballot.move is not None for ballot in ballots)
