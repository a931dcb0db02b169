"""What a task stores of its tool calls, for its checklist. It names the tools, and has none of their arguments."""

from threadcrew.domain.messages.posts import Mark
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.record import Record

_MOST_KEPT = 6


class LoggedCall(Record, frozen=True):
    words: Phrase
    mark: Mark
    times: int = 1


class CallLog(Record, frozen=True):
    """A step's latest tool calls. Calls in a row that are alike, and ended alike, share an entry."""

    calls: tuple[LoggedCall, ...] = ()
    earlier: int = 0
    """How many calls came before these."""

    def beginning(self, words: Phrase) -> "CallLog":
        calls = (*self.calls, LoggedCall(words, Mark.CURRENT))
        return CallLog(calls[-_MOST_KEPT:], self.earlier + sum(call.times for call in calls[:-_MOST_KEPT]))

    def ending(self, mark: Mark) -> "CallLog":
        """Ends the call that is under way, if there is one."""
        if not self.calls or self.calls[-1].mark is not Mark.CURRENT:
            return self
        *before, last = self.calls
        times = before.pop().times if before and (before[-1].words, before[-1].mark) == (last.words, mark) else 0
        return self.replace(calls=(*before, LoggedCall(last.words, mark, times + 1)))


class Worklog(Record, frozen=True):
    """A task has a worklog from its first tool call on, or from the first action of an agent on a host."""

    step: int
    bot: str
    attempt: int
    latest: CallLog = CallLog()
    shown: CallLog = CallLog()
    """What the checklist has while the attempt lasts. It follows `latest` at the platform's rate of edits."""
    shown_at: float = 0
    total: int = 0
    """Counts the calls of all steps."""
    host: str = ""
    """Set if the step's agent has acted on a host."""
