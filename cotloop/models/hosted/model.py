"""One retry policy for every hosted model. It ends in a reply or stops the run; it never invents one."""

import asyncio
import time
from dataclasses import dataclass, replace
from functools import partial
from ipaddress import ip_address
from os import environ
from urllib.parse import urlsplit

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_random_exponential

from cotloop.errors import BadInput, CotloopError, ModelFailure
from cotloop.models.budget import Spend
from cotloop.models.hosted.billing import CostEstimator
from cotloop.models.hosted.endpoint import Endpoint
from cotloop.models.hosted.faults import DETAIL_CHARACTERS, Fault
from cotloop.models.pricing import most_tokens, tariff_for
from cotloop.models.traffic import Traffic
from cotloop.models.types import Prompt, Reply, Request, Usage
from cotloop.settings import ModelSettings, Settings
from cotloop.settings.keys import select_key_variable

LOSSES_THAT_MEAN_AN_OUTAGE = 4
ATTEMPTS_AT_A_SILENT_ADDRESS = 5
MAX_BILLED_ATTEMPTS = 8
SECONDS_BETWEEN_NOTICES = 30


@dataclass
class _Clock:
    """Time a request has spent on the wire and in backoff. Queueing behind others does not count."""

    used: float = 0.0
    billed_attempts: int = 0
    """Failed attempts that may have been billed."""


class HostedModel:
    def __init__(self, model: ModelSettings, settings: Settings, traffic: Traffic) -> None:
        self._model = model
        self._retry = settings.retry
        self._traffic = traffic
        self._tariff = tariff_for(model)
        self._counts_tokens = settings.max_total_tokens is not None
        tables = {settings.critic.model: "--set critic.model.", settings.model: "--set model."}
        self._set = tables.get(model, "model.")
        """How the user gives this model a setting; an opponent's go in its preset."""
        self._needs_price = self._tariff.price is None and settings.max_total_tokens is None
        if self._needs_price:
            # A server on this machine is either free or a gateway, whose first reply shows which.
            if not (_is_on_loopback(model) and settings.budget):
                raise self._build_price_error()
            traffic.notify(f"No price is known for {model.name}. The budget counts any cost that its server reports.")
        key_variable = select_key_variable(model, traffic.models or [model])
        self._endpoint = Endpoint(model, key_variable, self._retry.timeout, traffic.notify)
        self._backoff = wait_random_exponential(self._retry.first_wait, self._retry.max_wait)
        self._estimator = CostEstimator(model, self._tariff)
        self._is_calibrated = self._has_read_ledger = False
        self._calibration_lock = asyncio.Lock()
        self._losses = 0
        self._next_notice = 0.0

    async def close(self) -> None:
        await self._endpoint.close()

    async def sample(self, request: Request) -> Reply:
        try:
            return await self._calibrate_costs(request.prompt) or await self._with_retries(request.prompt)
        except CotloopError as error:
            self._traffic.halt(error)
            raise

    def _build_price_error(self) -> BadInput:
        return BadInput(
            f"No price is known for {self._model.name}, so the budget cannot protect you. Check the name, or give "
            f"dollars per million tokens ({self._set}price.input=1 {self._set}price.output=5; zero is "
            "allowed), or a cap (--set max_total_tokens=2000000)."
        )

    async def _calibrate_costs(self, prompt: Prompt) -> Reply | None:
        """With no price to reserve, send one request at a time until a bill is seen. Returns such a request's reply."""
        if not self._has_read_ledger:
            self._has_read_ledger = True
            for usage, cost_usd in (costs := self._traffic.budget.ledger.get_recent_costs(self._model.name)):
                self._estimator.record_cost(usage, cost_usd)
            self._is_calibrated = self._estimator.has_listed_price or bool(costs)
        if self._is_calibrated:
            return None
        async with self._calibration_lock:
            if self._is_calibrated:
                return None
            was_streaming = self._endpoint.is_streaming
            reply = await self._with_retries(prompt)
            hides_cost = reply.cost_usd is None and was_streaming != self._endpoint.is_streaming
            self._is_calibrated = reply.finish != "refused" and not hides_cost
        # openai: and anthropic: name paid APIs, so a loopback address is a gateway to them.
        if (
            self._needs_price
            and self._is_calibrated
            and reply.cost_usd is None
            and self._model.provider != "compatible"
        ):
            self._traffic.halt(self._build_price_error())
        return reply

    async def _with_retries(self, prompt: Prompt) -> Reply:
        clock = _Clock()

        def out_of_patience(attempt: RetryCallState) -> bool:
            clock.used += attempt.upcoming_sleep
            wrong_address = _fault_of(attempt).wrong_address and not self._endpoint.has_answered
            if clock.billed_attempts >= MAX_BILLED_ATTEMPTS:
                return True
            return clock.used >= self._retry.deadline or (
                wrong_address and attempt.attempt_number >= ATTEMPTS_AT_A_SILENT_ADDRESS
            )

        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, Fault) and not error.fatal),
            wait=self._wait,
            stop=out_of_patience,
            before_sleep=self._tell_of_retry,
            reraise=True,
        )
        try:
            return await retrying(self._attempt, prompt, clock)
        except Fault as fault:
            if fault.refusal:
                text = self._describe(fault)
                return Reply(text, "refused", refusal=fault.refusal, usage=Usage(0, 0), cost_usd=0.0)
            verb = "failed" if fault.fatal else "kept failing"
            raise ModelFailure(f"{self._model.name} {verb}: {self._describe(fault)}.") from None

    def _wait(self, attempt: RetryCallState) -> float:
        asked = _fault_of(attempt).retry_after or 0.0
        return min(self._retry.max_wait, max(asked, 0.0) + self._backoff(attempt))

    def _tell_of_retry(self, attempt: RetryCallState) -> None:
        self._traffic.check()
        if time.monotonic() >= self._next_notice:
            self._next_notice = time.monotonic() + SECONDS_BETWEEN_NOTICES
            self._traffic.notify(f"Retrying {self._model.name}: {self._describe(_fault_of(attempt))}")

    async def _attempt(self, prompt: Prompt, clock: _Clock) -> Reply:
        traffic, budget = self._traffic, self._traffic.budget
        async with traffic.limiter.slot() as stamp:
            traffic.check()
            hold, worst = await budget.reserve(partial(self._estimator.build_reservation, most_tokens(prompt)))
            began = time.monotonic()
            traffic.on_the_wire.add(asyncio.current_task())
            try:
                traffic.check()
                reply = await self._endpoint.send_prompt(prompt, self._retry.deadline - clock.used)
            except BaseException as error:
                unbilled = isinstance(error, CotloopError) or (isinstance(error, Fault) and not error.maybe_billed)
                (budget.release if unbilled else budget.write_off)(hold)
                self._losses += not unbilled
                clock.billed_attempts += not unbilled
                # In an outage every attempt costs the budget its worst case, so fewer are risked.
                if isinstance(error, Fault) and (error.congested or self._losses >= LOSSES_THAT_MEAN_AN_OUTAGE):
                    traffic.limiter.throttled(stamp)
                raise
            finally:
                traffic.on_the_wire.discard(asyncio.current_task())
                clock.used += time.monotonic() - began
            traffic.limiter.succeeded()
            self._losses = 0
        if reply.usage is None and reply.cost_usd is None:
            budget.write_off(hold)
            return reply
        if reply.usage is None:
            self._estimator.record_cost(Usage(len(prompt.text) // 4, len(reply.text) // 4), reply.cost_usd or 0.0)
            budget.settle(hold, Spend(reply.cost_usd or 0.0, worst.tokens))
            return replace(reply, hold=hold)
        if reply.cost_usd:
            self._estimator.record_cost(reply.usage, reply.cost_usd)
        cost = reply.cost_usd or self._tariff.cost(reply.usage)
        budget.settle(hold, spent := Spend(cost or 0.0, reply.usage.input + reply.usage.output))
        overran = spent.usd > worst.usd or (self._counts_tokens and spent.tokens > worst.tokens)
        if overran and reply.usage.output > self._model.output_cap:
            traffic.halt(
                ModelFailure(
                    f"{self._model.name} wrote {reply.usage.output:,} tokens against a cap of "
                    f"{self._model.output_cap:,}, so the budget cannot hold. "
                    f"The server may want {self._set}cap_field=max_completion_tokens."
                )
            )
        return replace(reply, cost_usd=cost, hold=hold)

    def _describe(self, fault: Fault) -> str:
        return self._endpoint.mask_key(fault.reason)[:DETAIL_CHARACTERS]


def _is_on_loopback(model: ModelSettings) -> bool:
    host = urlsplit(model.base_url or environ.get(f"{model.provider.upper()}_BASE_URL", "")).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _fault_of(attempt: RetryCallState) -> Fault:
    fault = attempt.outcome.exception() if attempt.outcome else None
    assert isinstance(fault, Fault)
    return fault
