"""What a task asks a person: to confirm a plan or another draft, or to approve an action."""

import hmac
from typing import Literal, NamedTuple

from threadcrew.domain.messages.message import Author
from threadcrew.domain.messages.posts import Button, Notice
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.record import Record
from threadcrew.domain.task.placements import ApprovalState
from threadcrew.domain.webchat.rooms import CardKind

Kind = Literal[
    "plan",
    "planner",
    "next_bot",
    "budget",
    "delete_room",
    "design",
    "revision",
    "delete_bot",
    "schedule",
    "trigger",
    "contract",
    "approval",
    "step",
    "connect",
    "share",
    "wait",
    "files",
]
Fate = Literal["cancelled", "replaced"]
"""What has become of a question that got no yes."""
VERDICTS = {"approve": ApprovalState.APPROVED, "allow": ApprovalState.ALLOWED, "deny": ApprovalState.DENIED}
"""The verbs that answer an approval. They answer nothing else, and no other verb answers one."""
CHOICES = tuple(f"choice{number}" for number in range(1, 6))
"""The verbs of the buttons under a step's question. Discord shows at most five in a row."""
OF_WAITS: tuple[Kind, ...] = ("connect", "share", "wait")
"""The questions that a step waits at. Only a button or its words answer them, and no model interprets a reply."""
VERBS = ("yes", "change", "no", "always", "resend", *VERDICTS, *CHOICES)


class Form(NamedTuple):
    """How a kind of question is put: the answers that it offers, and its card in the web chat."""

    verbs: tuple[str, ...]
    card: CardKind


FORMS: dict[Kind, Form] = {
    "plan": Form(("yes", "change", "no"), "plan"),
    "planner": Form(("no",), "question"),
    "next_bot": Form(("yes", "no"), "question"),
    "budget": Form(("yes", "no"), "budget"),
    "delete_room": Form(("yes", "no"), "deletion"),
    "design": Form(("yes", "change", "no"), "design"),
    "revision": Form(("yes", "change", "no"), "revision"),
    "delete_bot": Form(("yes", "no"), "deletion"),
    "schedule": Form(("yes", "change", "no"), "schedule"),
    "trigger": Form(("yes", "change", "no"), "question"),
    "contract": Form(("yes", "change", "no"), "contract"),
    "approval": Form(tuple(VERDICTS), "approval"),
    "step": Form((), "question"),
    "connect": Form(("resend", "no"), "question"),
    "share": Form(("yes", "always", "no"), "question"),
    "wait": Form(("yes", "no"), "question"),
    "files": Form(("yes", "no"), "question"),
}


def offering(verb: str) -> tuple[Kind, ...]:
    return tuple(kind for kind, form in FORMS.items() if verb in form.verbs)


CHANGEABLE = offering("change")


class Question(Record, frozen=True):
    kind: Kind
    digest: str
    """Identifies this version of the question. A button that carries another digest does nothing."""
    text: Phrase
    subject: str = ""
    """The bot that is called for, what the planner or a step asked, a server, or an intent's outline."""
    is_once: bool = False
    """An approval of this action cannot cover later ones."""
    expires_at: float | None = None
    afterwards: Phrase | None = None
    """The post's text once the question is closed, if that differs."""
    is_cut: bool = False
    """The action is too long to show whole, so it can only be denied."""
    choices: tuple[str, ...] = ()
    """The answers that a step offers as buttons."""
    mention: Author | None = None
    """The person whose reply a step waits for."""

    @property
    def can_be_changed(self) -> bool:
        return self.kind in CHANGEABLE

    @property
    def verbs(self) -> list[str]:
        if self.is_cut:
            return ["deny"]
        return [verb for verb in FORMS[self.kind].verbs if not (verb == "allow" and self.is_once)]

    def takes(self, verb: str, digest: str | None, now: float) -> bool:
        is_meant = digest is None or hmac.compare_digest(digest.encode(), self.digest.encode())
        is_in_time = self.expires_at is None or now < self.expires_at
        if self.kind == "step" or verb in CHOICES:
            return is_meant and verb in CHOICES[: len(self.choices)]
        return is_meant and is_in_time and (self.kind == "approval") == (verb in VERDICTS)

    def buttons(self, task: str) -> tuple[Button, ...]:
        labels = {verb: phrase(f"button.{self.kind}_{verb}") for verb in self.verbs}
        labels |= {verb: phrase("step.choice", choice=each) for verb, each in zip(CHOICES, self.choices, strict=False)}
        return tuple(Button(label, f"{verb}:{task}:{self.digest}") for verb, label in labels.items())

    def opening(self, task: str) -> Notice:
        return Notice(self.text, slot(self.digest), self.buttons(task), self.digest, self.mention, self.kind)

    def closing(self, fate: Fate | None) -> Notice:
        """Returns the edit that closes the post. The fate comes last, since only a long post's last part is edited."""
        words = phrase(f"question.{fate}", question=self.text) if fate else self.text
        return Notice(self.afterwards or words, slot(self.digest), kind=self.kind)


def slot(digest: str) -> str:
    return f"question-{digest}"


def is_about_one(notice: Notice) -> bool:
    return (notice.slot or "").startswith(slot(""))
