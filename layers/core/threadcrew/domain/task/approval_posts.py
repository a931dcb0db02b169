"""The post that asks for an approval, and what it becomes once there is a verdict."""

from collections.abc import Iterator, Sequence
from functools import reduce

from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.record import Record
from threadcrew.domain.task.placements import Approval, ApprovalState, Deciders
from threadcrew.domain.task.questions import Question, slot

_WITHOUT_A_REASON = {
    "approval.whole": "approval.whole_unexplained",
    "approval.of_tool": "approval.of_tool_unexplained",
    "approval.of_tools": "approval.of_tools_unexplained",
}


class ApprovalPost(Record, frozen=True):
    """An approval, with the task, the bot and the host that ask for it."""

    approval: Approval
    task: str
    bot: str
    host: str | None
    deciders: Deciders | None

    @property
    def question(self) -> Question:
        approval = self.approval
        return Question(
            "approval",
            approval.token,
            self._words(self._with_deciders(reduce(_followed, self._cautions))),
            is_once=approval.always_asks,
            expires_at=approval.expires_at,
            afterwards=self._words(phrase("approval.withdrawn")),
            is_cut=approval.cut,
        )

    def receipt(self, outcomes: Sequence[Phrase]) -> Notice | None:
        """The notice that replaces the question's post: the verdict, and what came of each call.

        A host may also have decided without asking.
        """
        approval = self.approval
        if approval.verdict in (None, ApprovalState.COVERED):
            return None
        who = approval.by or phrase("approval.the_hosts_user")
        given = phrase(f"approval.{approval.verdict}", who=who, kind=approval.kind)
        closing = _followed(given, tuple(outcomes)) if outcomes else given
        return Notice(self._words(closing), slot(approval.token))

    @property
    def _cautions(self) -> Iterator[Phrase]:
        """What a person has to know before answering. There is always something."""
        approval = self.approval
        if approval.cut:
            yield phrase("approval.open_cut" if self.host else "approval.open_cut_call")
        elif approval.always_asks:
            kinds = ("repeat",) * approval.may_repeat + approval.sensitive_kinds
            yield from (phrase(f"approval.open_{kind}", room=approval.room) for kind in kinds)
        else:
            yield phrase("approval.open", kind=approval.kind)
        if approval.calls_left:
            yield phrase("approval.calls_left", count=approval.calls_left)

    def _with_deciders(self, asking: Phrase) -> Phrase:
        if self.deciders is None:
            return asking
        names = ", ".join(self.deciders.names)
        who = phrase("approval.these_or_an_owner", names=names) if names else phrase("approval.an_owner")
        told = phrase("approval.asked_directly") if self.deciders.asked_in else ""
        return phrase("approval.with_deciders", who=who, told=told, asking=asking)

    def _words(self, closing: Phrase) -> Phrase:
        approval = self.approval
        of_tools = "approval.of_tools" if len(approval.calls) > 1 else "approval.of_tool"
        key = "approval.whole" if self.host else of_tools
        return phrase(
            key if approval.reason else _WITHOUT_A_REASON[key],
            bot=self.bot,
            host=self.host or "",
            task=self.task,
            command=approval.command,
            cut=phrase("approval.cut" if self.host else "approval.cut_call") if approval.cut else "",
            directory=approval.directory or phrase("approval.no_directory"),
            reason=approval.reason,
            closing=closing,
        )


def without_reason(approval: Phrase) -> Phrase:
    """Hides the bot's reason from someone outside the conversation, which the reason may repeat."""
    return approval.replace(values=approval.values | {"reason": phrase("approval.reason_withheld")})


def _followed(first: Phrase, then: Phrase | tuple[Phrase, ...]) -> Phrase:
    return phrase("approval.followed", first=first, then=then)
