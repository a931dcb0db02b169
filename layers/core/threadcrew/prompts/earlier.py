"""The history tool: more of a step's own conversation, for a bot in Lambda or on a host."""

import msgspec

from threadcrew.aws.log import log
from threadcrew.deployment import Deployment
from threadcrew.domain.changes import CatchUp
from threadcrew.domain.lines import MAX_EARLIER_MESSAGES, MAX_HISTORY_CHARS
from threadcrew.domain.messages import Message
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.results import CaughtUp
from threadcrew.domain.tasks import Task
from threadcrew.domain.time_zones import zone_of
from threadcrew.platforms import platform_at
from threadcrew.prompts import history
from threadcrew.prompts.fences import joined
from threadcrew.prompts.texts import TEXTS

_ROOM = 5 * MAX_HISTORY_CHARS


def longer_history(
    deployment: Deployment, task: Task, message: Message, count: int, *, has_read: int | None = None
) -> tuple[str, Phrase | None]:
    """The history with `count` more messages, and what the room should be told about it.

    For a model that still sees what it was given, `has_read` is how many more it has asked for before. It then gets
    only the messages that are new to it.
    """
    store, zone = deployment.store, zone_of(message.author, deployment.settings)
    more = min((has_read or 0) + max(count, 1), MAX_EARLIER_MESSAGES)
    shown = history.latest(store.history(task.address), message, zone).whole_lines
    note = _catch_up(deployment, task, more)
    longer = history.latest(store.history(task.address), message, zone, _ROOM, shown + more)
    is_full = len(longer.lines) == shown + more  # the platform was asked for no more, and may have them
    is_furthest = more == MAX_EARLIER_MESSAGES or not is_full
    if has_read is not None:
        longer = longer._replace(lines=longer.lines[: max(len(longer.lines) - shown - has_read, 0)])
    texts = TEXTS["history"]
    end = texts["whole"] if not (longer.has_more or is_full) else texts["furthest"] if is_furthest else ""
    return joined(longer.text, texts[note.key].format_map(note.values) if note else end), note


def _catch_up(deployment: Deployment, task: Task, count: int) -> Phrase | None:
    platform = platform_at(task.address)
    if not platform.has_history:
        return None if platform.own_app else phrase("history.only_seen", platform=platform.title)
    try:
        reply = deployment.signals.call_courier(CatchUp(task.id, task.attempts, count))
        caught = msgspec.json.decode(reply, type=CaughtUp)
    except Exception:
        log.exception("courier not reached", task=task.id)
        caught = CaughtUp(failed=True)
    return caught.note(platform.title)
