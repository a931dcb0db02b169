"""A hint as a model is told of it, in the model function or on a host."""

from datetime import tzinfo
from itertools import islice

from threadcrew.agents.context import window
from threadcrew.domain.messages.lines import LONGEST_PAGE
from threadcrew.domain.messages.message import Message
from threadcrew.domain.task.hints import Hint, HintState
from threadcrew.domain.task.task import Task
from threadcrew.prompts import prompt
from threadcrew.prompts.fences import fenced, joined
from threadcrew.prompts.history import History
from threadcrew.prompts.texts import TEXTS
from threadcrew.store import Store

_WORDS = TEXTS["hints"]
_HISTORY_CHARS = 12_000


def told_hint(
    store: Store, task: Task, hint: Hint, message: Message, since: str, zone: tzinfo | None, attached: str = ""
) -> str:
    """Returns the hint's words as an order, after its context: its quotations, and what others wrote since `since`."""
    return joined(
        _said_between(store, task, since, message, zone) if message.address == task.address else "",
        attached,
        prompt.quotes(message),
        fenced("hint", message.text) if message.text else "",
        _WORDS["without_words" if not message.text else "answer" if hint.question else "hint"],
        hint.state is HintState.TAKEN and not task.placement and _WORDS["may_set_aside"],  # a host has no such tool
    )


def _said_between(store: Store, task: Task, since: str, hint: Message, zone: tzinfo | None) -> str:
    newest = islice(store.history.newest_first(task.address), LONGEST_PAGE)
    later = (line for line in newest if line.order is not None and since < line.order)
    between = (line for line in later if line.precedes(hint) and line.is_for(task.author))
    lines, left_out = window.fitting(between, _HISTORY_CHARS)
    return joined(left_out and TEXTS["history"]["left_out"], lines and History(tuple(reversed(lines)), zone).text)
