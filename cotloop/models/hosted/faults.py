"""Sort a failed attempt: try again, stop the run, or count it as a refusal."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from math import inf
from typing import Any, Literal

_NO_MONEY = re.compile(
    r"insufficient_quota|credit.balance|spend.limit|usage.limit|billing_error|billing_hard_limit|insufficient.credit"
    r"|budget_exceeded",
    re.I,
)
_REFUSAL_CODE = re.compile(r"invalid_prompt|content_filter.*|\w+_policy(?:_violation)?")
_PERMANENT_CODE = re.compile(r"data_residency_mismatch|invalid_request_error|authentication_error|permission_error")
_CAP_TOO_LARGE = re.compile(
    r"maximum context length|max_model_len|max_(?:completion_)?tokens\W.*(?:too large|less than)"
)
_STATUS_OF_CODE = {"rate_limit_exceeded": 429, "rate_limit_error": 429, "overloaded_error": 529}
DETAIL_CHARACTERS = 400
BRIEF_SECONDS = 120


@dataclass(eq=False)
class Fault(Exception):
    reason: str
    fatal: bool = False
    maybe_billed: bool = False
    congested: bool = False
    wrong_address: bool = False
    """Likely, at least, if the address has never answered properly."""
    retry_after: float | None = None
    refusal: str | None = None
    rejected_option: Literal["cap", "stream"] | None = None


def status_fault(status: int, body: Any, headers: Mapping[str, str], key_variable: str | None) -> Fault:
    """The fault behind an error status, or behind an error that came under status 200."""
    body = body[0] if isinstance(body, list) and body else body  # Gemini wraps its errors in a list.
    error = body.get("error") or body if isinstance(body, dict) else body
    fields = error if isinstance(error, dict) else {"message": error}
    codes = [str(fields.get(name)) for name in ("code", "type")]
    if status == 200:
        status = next((int(code) for code in codes if re.fullmatch(r"[45]\d\d", code)), 0) or next(
            (_STATUS_OF_CODE[code] for code in codes if code in _STATUS_OF_CODE),
            400 if any(map(_PERMANENT_CODE.fullmatch, codes)) else 500,
        )
    detail = f"HTTP {status}: {' '.join(str(fields.get('message') or 'no message').split())}"
    # A limit that lifts in a moment may be described in the same words, so then only its codes count.
    described = (
        str([*codes, fields.get("details")])
        if status >= 500 or (_retry_after(headers) or inf) <= BRIEF_SECONDS
        else str(fields)
    )
    if "in_flight_budget_exhausted" in str(fields):
        return Fault(detail, congested=True, retry_after=_retry_after(headers))
    if status == 429 and "PerDay" in str(fields.get("details")):
        return Fault(f"the daily quota is used up ({detail})", fatal=True)
    if status == 402 or _NO_MONEY.search(described):
        return Fault(f"the account is out of credit or at its spending limit ({detail})", fatal=True)
    if _REFUSAL_CODE.fullmatch(codes[0]):
        return Fault(
            detail, fatal=True, refusal=codes[0], maybe_billed=isinstance(body, dict) and bool(body.get("usage"))
        )
    if status == 403 and re.search(r"flagged|moderation", str(fields)):
        return Fault(detail, fatal=True, refusal="moderation")
    if status in (401, 403) and key_variable is None:
        return Fault(f"the server wants a key; name its variable in the model's api_key_env ({detail})", fatal=True)
    if status in (401, 403):
        return Fault(f"the key in {key_variable} was refused ({detail})", fatal=True)
    if status == 404 or codes[0] == "model_not_found":
        return Fault(f"the server does not know this model or address ({detail})", fatal=True)
    is_transient = status in (408, 409, 429) or (status >= 500 and status not in (501, 505))
    if is_transient and headers.get("x-should-retry") != "false":
        is_congested = status in (429, 503, 529)
        # Only a refusal for lack of capacity precedes the work. Any other server error can follow a billed reply.
        maybe_billed = status >= 500 and not is_congested
        delay = re.search(r"'retryDelay': '(\d+(?:\.\d+)?)s'", str(fields.get("details")))
        retry_after = _retry_after(headers) or (float(delay[1]) if delay else None)
        return Fault(detail, congested=is_congested, maybe_billed=maybe_billed, retry_after=retry_after)
    fault = Fault(f"the server rejected the request ({detail})", fatal=True)
    if status in (400, 422):
        names_stream = re.search(r"(?i)\bstream", f"{detail} {fields.get('param')} {fields.get('detail')}")
        fault.rejected_option = "cap" if _CAP_TOO_LARGE.search(detail) else "stream" if names_stream else None
    return fault


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    except ValueError:
        return None
