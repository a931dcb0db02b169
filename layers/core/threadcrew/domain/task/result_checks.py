"""Whether a result counts. A short or repetitive answer that ended normally does."""

from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.attempt_results import Command, PassOn, Result
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.task import Task

MAX_RESULT_CHARS = 200_000
LARGEST_COMPLETION = 64_000_000
"""Bytes of a model server's response. In a stream, each token takes some 300."""

_MODELS_MAY_GIVE = ("stop", "continue", "status", "part", "delete_room", "yes", "no", "change")
"""Any other command, such as an approval or a sign-in, counts only from a person's own message."""


def is_checked(task: Task) -> bool:
    """Whether a second model call checks the step's result against its duty."""
    return (task.plan is not None and task.is_chain) or task.current.role is Role.TRIAL


def bounded(result: Result) -> Result:
    """Turns a result that is too long to store into an error."""
    if len(result.text) > MAX_RESULT_CHARS:
        return Result(error=phrase("reason.too_long", limit=MAX_RESULT_CHARS), tokens=result.tokens)
    return result


def judge(result: Result) -> Result | Phrase:
    """The result with only what people may read, or why it fails."""
    # Their patterns stay out of the ingress's cold start.
    from threadcrew.domain.text.literal_text import with_code_closed
    from threadcrew.domain.text.protocol import strip_protocol

    if result.error:
        return result.error
    if result.fault is not None:
        return phrase("reason.off_duty", detail=result.fault)
    if isinstance(result.decision, Command) and result.decision.verb not in _MODELS_MAY_GIVE:
        return phrase("reason.malformed", detail="a command that only a person can give")
    text = strip_protocol(result.text)
    has_files = result.files or result.at_peer
    if text or has_files or result.denied or (result.decision and not isinstance(result.decision, PassOn)):
        return result.replace(text=with_code_closed(text) if result.cut_off else text)
    return phrase("reason.only_protocol" if result.text.strip() else "reason.empty")
