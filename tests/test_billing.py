"""The budget against gateways and servers that bill in unexpected ways. Each test reads the server's own bill."""

from itertools import count
from zlib import crc32

import pytest

import cotloop
from cotloop import BadInput, BudgetReached, ModelFailure, Observer
from cotloop.loop import runner
from cotloop.models.hosted.billing import read_reported_cost
from cotloop.models.hosted.model import MAX_BILLED_ATTEMPTS
from tests.server import Raw, reply_body
from tests.simulated import copier
from tests.test_hosted import ask, run

LONG_RUN = {"cycles": 40, "probe__max_positions": 84, "probe__final_samples": 4}
PRICE = {"price": {"input": 1, "output": 10}}


class Gateway:
    """Bills $1 and $10 for each million input and output tokens, and reports it as `report` says."""

    def __init__(self, report=None, get_output_tokens=lambda _: 999, fails=lambda _: False, path="/chat"):
        self.report, self.get_output_tokens, self.fails, self.path = report, get_output_tokens, fails, path
        self.bill_usd, self._indices = 0.0, count()

    def __call__(self, prompt, rng):
        output_tokens = self.get_output_tokens(next(self._indices))
        cost_usd = (len(prompt) // 4 + 10 * output_tokens) / 1e6
        self.bill_usd += cost_usd
        if self.fails(prompt):
            return Raw(500, {"error": {"message": "failed after generating"}})
        body = reply_body(self.path, copier(prompt, rng), len(prompt) // 4, output_tokens)
        body["usage"] |= {"cost": cost_usd} if self.report == "usage" else {}
        return Raw(200, body, {"x-litellm-response-cost": cost_usd} if self.report == "header" else {})


@pytest.mark.parametrize("report", ["usage", "header"])
@pytest.mark.parametrize("price", [{}, {"input": 0, "output": 0}, {"input": 0.1, "output": 1}], ids=str)
def test_reported_cost_overrides_the_price_and_keeps_the_cap_across_resumes(tmp_path, serve, report, price):
    gateway = Gateway(report)
    model = serve(gateway, delay=0.01).model("compatible") | {"max_tokens": 1000, "price": price}
    with pytest.raises(BudgetReached) as stop:
        run(tmp_path / "run", model, budget=0.5, **LONG_RUN)
    assert "Finishing this run would take about" in stop.value.__notes__[0]
    with pytest.raises(BudgetReached):
        runner.resume(tmp_path / "run", {}, Observer())
    assert 0.45 < gateway.bill_usd <= 0.5
    assert cotloop.findings(tmp_path / "run").cost_usd == pytest.approx(gateway.bill_usd)


@pytest.mark.parametrize(("report", "price"), [("usage", {}), (None, PRICE)])
def test_cap_holds_when_one_prompt_in_ten_is_billed_and_then_fails(tmp_path, serve, report, price):
    gateway = Gateway(report, fails=lambda prompt: crc32(prompt.encode()) % 10 == 0)
    with pytest.raises((BudgetReached, ModelFailure)):
        run(tmp_path / "run", serve(gateway).model("compatible") | price | {"max_tokens": 1000}, budget=1, **LONG_RUN)
    found = cotloop.findings(tmp_path / "run")
    assert found.unconfirmed_usd > 0
    assert gateway.bill_usd <= found.cost_usd + found.unconfirmed_usd <= 1


def test_one_prompt_has_a_bounded_number_of_billed_attempts(serve):
    server = serve(Gateway(fails=lambda _: True))
    with pytest.raises(ModelFailure, match="kept failing: HTTP 500"):
        ask(server.model("compatible") | PRICE, retry={"max_wait": 0.001})
    assert len(server.seen) == MAX_BILLED_ATTEMPTS


def test_server_that_starts_ignoring_the_output_cap_costs_less_than_twice_the_budget(tmp_path, serve):
    gateway = Gateway(get_output_tokens=lambda index: 20 if index < 12 else 60_000)
    with pytest.raises(ModelFailure, match="against a cap"):
        run(tmp_path / "run", serve(gateway, delay=0.05).model("compatible") | PRICE, budget=5, **LONG_RUN)
    assert 0.6 < gateway.bill_usd < 10


def test_unpriced_paid_model_behind_a_silent_gateway_stops_after_one_request(tmp_path, serve):
    server = serve(Gateway(path="/responses"))
    with pytest.raises(BadInput, match="No price is known"):
        run(tmp_path / "zero", "openai:alias", budget=0)
    assert not server.seen
    with pytest.raises(BadInput, match="No price is known"):
        run(tmp_path / "run", "openai:alias")
    assert len(server.seen) == 1
    assert cotloop.resume(tmp_path / "run", {"model.price": {"input": 0, "output": 0}}).status == "finished"


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, 2.1),
        ({"cost": 0.1, "cost_details": {"upstream_inference_cost": 2}}, 0.1),
        *(({"cost": value}, None) for value in (0, -1, "free", None, float("nan"), {"total": 1})),
        ("text", None),
    ],
)
def test_reported_cost_is_read_only_if_it_is_a_positive_number(usage, expected):
    assert read_reported_cost({"usage": usage}, {}) == expected
