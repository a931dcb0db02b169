"""What a step on a host or at a peer shows of itself: one post for its progress."""

from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.task import Task


def updates(before: Task, after: Task) -> list[Notice]:
    return [*_progress(before, after), *_wait_at_peer(before, after)]


def _progress(before: Task, after: Task) -> list[Notice]:
    old, new = _activity(before, "host.working"), _activity(after, "host.working")
    words = new or _activity(before, "host.worked")
    return [Notice(words, "activity")] if words and new != old else []


def _activity(task: Task, key: str) -> Phrase | None:
    placement = task.placement
    if placement is None or not (placement.activity.actions or placement.activity.characters):
        return None
    activity = placement.activity
    counts = phrase("host.counts", actions=activity.actions, characters=activity.characters)
    doing = phrase("host.doing", doing=activity.doing) if activity.doing else ""
    return phrase(key, bot=task.bot, host=placement.host, counts=counts, doing=doing)


def _wait_at_peer(before: Task, after: Task) -> list[Notice]:
    """Keeps one post up to date on whether the call waits for an approval at the peer."""
    old, new = (task.call if task.call and task.call.awaits_approval else None for task in (before, after))
    if (call := new or old) is None or (old and new):
        return []
    key = "call.awaits_approval" if new else "call.awaited_approval"
    return [Notice(phrase(key, bot=before.bot, peer=call.peer), f"call-{call.key}")]
