"""Posts the answers to a trigger's events with the same key under the first such answer."""

from threadcrew.delivery.attempt import DeliveryAttempt
from threadcrew.domain.messages.posts import HEAD_SLOT
from threadcrew.domain.triggers.event import Firing


def awaited_by(attempt: DeliveryAttempt) -> str | None:
    """The trigger whose later events may be waiting to go under this answer."""
    firing = _firing(attempt)
    return firing.trigger if firing and firing.heads_thread else None


def head(attempt: DeliveryAttempt, message_id: str) -> None:
    """Records the message under which the thread will hang, unless the task has answered before."""
    if attempt.slot(HEAD_SLOT) is None:
        attempt.batch.put_slot(attempt.post.task, HEAD_SLOT, attempt.slot_at(message_id))


def reply_to_head(attempt: DeliveryAttempt) -> None:
    """Makes an echo a reply to the first answer of its key, on a platform without threads."""
    if (firing := _firing(attempt)) and firing.replies_to:
        attempt.post = attempt.post.replace(request_id=firing.replies_to)


def _firing(attempt: DeliveryAttempt) -> Firing | None:
    task = attempt.deployment.store.tasks.get(attempt.post.task) if attempt.post.echoed else None
    return task.features.firing if task and task.address == attempt.post.address else None
