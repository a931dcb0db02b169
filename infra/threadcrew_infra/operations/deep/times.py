"""Reports how long a first and a second answer took, and whether the first was cold."""

from threadcrew_infra.administration import Administration
from threadcrew_infra.findings import Finding, ok
from threadcrew_infra.operations.deep.requests import Answered

_COLD_STARTS = ("INIT_START", "RESTORE_START")
"""How Lambda logs the start of a new instance, without and with SnapStart."""


def compared(stack: Administration, first: Answered, second: Answered) -> Finding:
    since = first.events[0].at
    starts = (
        []
        if stack.is_local and not stack.is_emulated
        else [line for words in _COLD_STARTS for line in stack.logged(words, since)]
    )
    cold, again = (
        sorted({line.function or "a function" for line in starts if each.events[0].at <= line.at <= each.events[-1].at})
        for each in (first, second)
    )
    later = f"{_took(second)} with another cold start" if again else f"{_took(second)} warm"
    if cold:
        return ok("times", f"an answer took {_took(first)} cold, starting {', '.join(cold)}; and {later}")
    if stack.is_local:
        unknown = "On this machine there is no telling whether the first was cold, as it is only after a start"
    else:
        unknown = "The log shows no cold start, so the first may have been warm. Try after half an hour of quiet"
    return ok("times", f"an answer took {_took(first)} at first, and {later}. {unknown}")


def _took(answered: Answered) -> str:
    step_s = sum(each.seconds or 0 for each in answered.named("returned"))
    return f"{answered.seconds:.1f} s ({step_s:.1f} s in the model's step)"
