"""The post that asks for an approval, and what it becomes once there is a verdict."""

from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.record import Record
from threadcrew.domain.task.placements import Approval, ApprovalState, Deciders
from threadcrew.domain.task.questions import Question, slot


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
        key = f"approval.open_{approval.kind}" if approval.always_asks else "approval.open"
        asking = phrase("approval.open_repeat" if approval.may_repeat else key, kind=approval.kind, room=approval.room)
        if approval.cut:
            asking = phrase("approval.open_cut" if self.host else "approval.open_cut_call")
        return Question(
            "approval",
            approval.token,
            self._words(self._with_deciders(asking)),
            is_once=approval.always_asks,
            expires_at=approval.expires_at,
            afterwards=self._words(phrase("approval.withdrawn")),
            is_cut=approval.cut,
        )

    @property
    def verdict(self) -> Notice | None:
        """The notice that replaces the question's post. A host may also have decided without asking."""
        approval = self.approval
        if approval.verdict in (None, ApprovalState.COVERED):
            return None
        who = approval.by or phrase("approval.the_hosts_user")
        given = phrase(f"approval.{approval.verdict}", who=who, kind=approval.kind)
        return Notice(self._words(given), slot(approval.token))

    def _with_deciders(self, asking: Phrase) -> Phrase:
        if self.deciders is None:
            return asking
        names = ", ".join(self.deciders.names)
        who = phrase("approval.these_or_an_owner", names=names) if names else phrase("approval.an_owner")
        told = phrase("approval.asked_directly") if self.deciders.asked_in else ""
        return phrase("approval.with_deciders", who=who, told=told, asking=asking)

    def _words(self, closing: Phrase) -> Phrase:
        approval = self.approval
        return phrase(
            "approval.whole" if self.host else "approval.of_tool",
            bot=self.bot,
            host=self.host or "",
            task=self.task,
            command=approval.command,
            cut=phrase("approval.cut" if self.host else "approval.cut_call") if approval.cut else "",
            directory=approval.directory or phrase("approval.no_directory"),
            reason=approval.reason or "—",
            closing=closing,
        )


def without_reason(approval: Phrase) -> Phrase:
    """Hides the bot's reason from someone outside the conversation, which the reason may repeat."""
    return approval.replace(values=approval.values | {"reason": phrase("approval.reason_withheld")})
