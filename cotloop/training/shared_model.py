"""The leader's view of a model that every process holds: probes and the loop's games are sampled by all of them."""

from collections.abc import Awaitable, Callable, Sequence

from cotloop.errors import CotloopError
from cotloop.models.batching import RequestBatcher
from cotloop.models.types import Reply, Request
from cotloop.tasks import together
from cotloop.training.policy import Sampler
from cotloop.training.team import Team

SampleJob = tuple[Request, float | None]
"""A request and its temperature."""


class SharedModel:
    def __init__(self, sample_batch: Callable[[Sequence[SampleJob]], Awaitable[Sequence[Reply | Exception]]]) -> None:
        self._batcher = RequestBatcher(sample_batch)

    async def sample(self, request: Request, temperature: float | None = None) -> Reply:
        return await self._batcher.submit(request.seed, (request, temperature))

    async def close(self) -> None:
        self._batcher.cancel()


async def sample_shard(model: Sampler, team: Team, jobs: Sequence[SampleJob]) -> list[Reply | Exception]:
    """A collective: sample this process's share of `jobs`, and return every result. One prompt goes to one process."""

    async def sample_job(index: int) -> tuple[int, Reply | Exception]:
        try:
            return index, await model.sample(*jobs[index])
        except CotloopError as error:
            return index, error

    prompts = set(team.share(sorted({request.prompt.text for request, _ in jobs})))
    own = await together(sample_job(index) for index, (request, _) in enumerate(jobs) if request.prompt.text in prompts)
    results = dict(pair for shard in team.gathered(own) for pair in shard)
    return [results[index] for index in range(len(jobs))]
