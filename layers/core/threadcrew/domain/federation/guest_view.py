"""Decides which parts of our posts a shared room's guests see.

A notice stays at the home unless a rule here lets it out, since notices can name hosts, hold links that need no
sign-in, show a call's arguments, or answer one person's command.
"""

from collections.abc import Iterable

from threadcrew.domain.messages.posts import Answer, Button, EphemeralMessage, Notice, Section
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task import guest_rights
from threadcrew.domain.task.effects import Effect
from threadcrew.domain.task.task import Task

_FOR_ALL = ("task.paused", "question.budget", "progress.of_steps", "progress.ended")
"""The beginnings of the keys of the notices that guests see of anyone's task, besides its plan."""
_OF_THEIR_TASKS = ("task.", "progress.", "question.", "step.", "plan.", "report.", "hand_over.", "command.", "refusal.")
_APPROVALS = ("approval.whole", "approval.of_tool")
_OF_ONE_PERSON = ("memory.kept_for_author", "memory.kept_to_follow")
_PLAIN_REASONS = tuple(
    f"reason.{name}" for name in ("budget_", "may_have_acted", "permission", "busy", "slow", "loan_")
)
_REASONS = {"host": "guest.machine", "build": "guest.build", "model": "guest.model"}
"""What guests are told in place of a reason, by the first word of its name."""
_PRIVATE_VALUES = ("detail", "model")


def of_notice(notice: Notice) -> Notice | None:
    """Returns a notice as guests see it, or None if they do not. Only a guest's own task keeps its buttons."""
    key, is_theirs = notice.phrase.key, notice.is_of_a_guest
    if key.startswith(_APPROVALS) and is_theirs:
        return Notice(phrase("guest.approval" if notice.digest else "guest.decided", bot=notice.phrase.values["bot"]))
    is_shown = notice.kind == "plan" or key.startswith(_FOR_ALL + _OF_THEIR_TASKS if is_theirs else _FOR_ALL)
    if not is_shown or (_is_of_a_plain_answer(notice.phrase) and not is_theirs):
        return None
    buttons = tuple(button for button in notice.buttons if is_theirs and _may_press(notice, button))
    steps = tuple(item for item in notice.items if item.words.key == "progress.step")
    return Notice(scrubbed(notice.phrase), notice.slot, buttons, items=steps)


def of_answer(answer: Answer) -> Answer:
    """Returns an answer or a delivery as guests see it. Only our labels and notes differ."""
    sections = (each for each in answer.sections if not (each.label and each.label.key in _OF_ONE_PERSON))
    return answer.replace(sections=tuple(Section(each.text, each.label and scrubbed(each.label)) for each in sections))


def with_private_refusal(task: Task, effects: Iterable[Effect]) -> list[Effect]:
    """Turns the notice that refuses a guest's task into a message for them alone."""
    return [
        EphemeralMessage(scrubbed(each.phrase, in_private=True), task.author.id, "")
        if isinstance(each, Notice) and each.phrase == task.reason
        else each
        for each in effects
    ]


def scrubbed(words: Phrase, *, in_private: bool = False) -> Phrase:
    """Rewords a phrase without what it says of our set-up. `in_private` is for the guest whom it concerns."""
    key = words.key
    if key == "reason.guest_cap" and in_private:
        return words
    if key.endswith("_cap"):
        return phrase("guest.cap")
    if key == "reason.attempts" and isinstance(last := words.values["last"], Phrase):
        return scrubbed(last, in_private=in_private) if last.key.startswith("reason.") else phrase("guest.failed")
    if key.startswith("reason.") and not key.startswith(_PLAIN_REASONS):
        return phrase(_REASONS.get(key.removeprefix("reason.").partition("_")[0], "guest.failed"))
    if key == "build.results":
        return phrase("guest.results", results=_value("results", words.values["results"], in_private))
    if key == "progress.ended":
        words = words.replace(values=words.values | {"summary": ""})
    if "host" in words.values or words.sealed:
        return phrase("guest.withheld")
    return Phrase(key, {name: _value(name, value, in_private) for name, value in words.values.items()})


def _value(
    name: str, value: str | int | Phrase | tuple[Phrase, ...], in_private: bool
) -> str | int | Phrase | tuple[Phrase, ...]:
    if name in _PRIVATE_VALUES:
        return "…"
    if name == "reason" and isinstance(value, Phrase) and not value.key.startswith(("reason.", "objection.")):
        return phrase("guest.failed")
    if isinstance(value, tuple):
        return tuple(scrubbed(each, in_private=in_private) for each in value)
    return scrubbed(value, in_private=in_private) if isinstance(value, Phrase) else value


def _is_of_a_plain_answer(words: Phrase) -> bool:
    """Whether this is the last line of a checklist that had only tool calls, which guests have not seen."""
    heading = words.values.get("heading")
    return isinstance(heading, Phrase) and heading.key == "progress.of_bot"


def _may_press(notice: Notice, button: Button) -> bool:
    verb = button.value.partition(":")[0]
    return verb in ("stop", "continue") or guest_rights.may_answer(notice.kind, verb)
