"""Classifies a provider's errors by cause: by pydantic-ai's exception type, or else by the provider's message."""

import re
from collections.abc import Mapping
from math import isfinite

from pydantic_ai import exceptions as errors

from threadcrew.agents.models.event_streams import NoFirstToken, NotAStream
from threadcrew.agents.models.request import Cause, ModelFailure
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.domain.phrases import phrase
from threadcrew.domain.settings import ModelKey
from threadcrew.domain.text.redaction import redact
from threadcrew.prompts.truncation import TOO_LONG_WORDS

_LONGEST_DETAIL, _LONGEST_MESSAGE = 300, 4_000
_LONGEST_WAIT_S = 24 * 3600
_GATEWAY_TIMEOUTS = (504, 524)

_BY_WORDS = (
    (Cause.TOO_LONG, (0, 400, 413, 422, 500), TOO_LONG_WORDS),
    (Cause.STALE_REASONING, (400, 404), r"different conversation|signature.*thinking|encrypted content|'rs_\w+'"),
    (Cause.WRONG_API, (400, 404), r"(tools|reasoning|only supported).{0,200}v1/responses"),
    (
        Cause.NO_STREAM,
        (400, 422, 501),
        r"stream\S{0,10} (is |are )?(not |un)supported|(not support|verified to) stream",
    ),
    (Cause.CANNOT_FORCE, (0, 400, 404, 422), r"tool_?choice|thinking and output tools"),
    (Cause.BAD_KEY, (400,), r"api key not valid|(invalid|incorrect) api key"),
    # Some servers report a model that takes no tools or images as missing, or as a fault of their own.
    (Cause.OTHER, (404, 500, 501), r"(support|require).{0,20}(tool|image)|(tool|image).{0,30}(support|require)"),
    (
        Cause.UNKNOWN_MODEL,
        (400,),
        r"(invalid|unknown|not a valid) model|model\S* not (found|exist)|inference profile|model identifier",
    ),
)
"""A cause, the statuses that it comes with, and what servers then say. An error inside a stream may have 0."""
_BY_TYPE = (
    (Cause.TOO_LONG, errors.ModelContextWindowExceededError),
    (Cause.UNPAID, errors.ModelQuotaExceededError),
    (Cause.BAD_KEY, errors.ModelAuthenticationError),
    (Cause.UNKNOWN_MODEL, errors.ModelNotFoundError),
    (Cause.UNAVAILABLE, errors.ModelRateLimitError | errors.ModelUnavailableError | errors.ModelServerError),
    (Cause.UNAVAILABLE, errors.ModelConnectionError | errors.ModelEmptyResponseError),
)


def failure(error: Exception, key: ModelKey) -> ModelFailure:
    if isinstance(error, NoFirstToken):
        return ModelFailure(phrase("reason.model_silent", seconds=error.seconds), Cause.UNAVAILABLE, was_cut_off=True)
    if ours := _our_refusal(error):
        cause = Cause.NO_STREAM if isinstance(ours, NotAStream) else Cause.OTHER
        return ModelFailure(phrase("reason.model_failed", detail=str(ours)), cause)
    status = error.status_code if isinstance(error, errors.ModelHTTPError) else 0
    said = _message(error.body) if isinstance(error, errors.ModelHTTPError) else str(error) or type(error).__name__
    message = cleaned(said, key)[:_LONGEST_MESSAGE]
    detail = message[:_LONGEST_DETAIL]
    if status:
        reason = phrase("reason.model_refused", status=status, detail=detail)
    else:
        reason = phrase("reason.model_failed", detail=detail)
    failed = ModelFailure(reason, _cause(error, status, message), status, message, _retry_after_s(error))
    return failed._replace(was_cut_off=status in _GATEWAY_TIMEOUTS or _broke_off(error))


def cleaned(text: str, key: ModelKey) -> str:
    """A provider's text without secrets, and without the half of a surrogate pair that JSON can carry."""
    return redact(text.encode(errors="replace").decode(), key.secrets)


def _cause(error: Exception, status: int, message: str) -> Cause:
    for cause, statuses, words in _BY_WORDS:
        if status in statuses and re.search(words, message, re.IGNORECASE):
            return cause
    for cause, kind in _BY_TYPE:
        if isinstance(error, kind):
            return cause
    return Cause.UNAVAILABLE if status >= 500 else Cause.OTHER


def _retry_after_s(error: Exception) -> float:
    seconds = (error.retry_after if isinstance(error, errors.ModelAPIError) else None) or 0
    return min(max(seconds, 0), _LONGEST_WAIT_S) if isfinite(seconds) else 0


def _broke_off(error: BaseException | None) -> bool:
    """Whether the request was sent and its response did not come. Each SDK has classes of its own for that."""
    if error is None:
        return False
    is_in_reading = re.match("Read(Timeout|Error)|RemoteProtocolError|ConnectionClosedError", type(error).__name__)
    return bool(is_in_reading) or _broke_off(error.__cause__)


def _our_refusal(error: BaseException | None) -> BaseException | None:
    """Find our own error (too large, or not a stream) in the chain. An SDK wraps it as a connection error."""
    return error if error is None or isinstance(error, ToolFailure | NotAStream) else _our_refusal(error.__cause__)


def _message(body: object) -> str:
    """Extract the message from an error's body, which each provider nests differently."""
    if isinstance(body, Mapping):
        for name in ("error", "Error", "message", "Message"):
            if name in body:
                return _message(body[name])
    return str(body)
