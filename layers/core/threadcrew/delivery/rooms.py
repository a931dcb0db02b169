"""Opens and closes task rooms. A room is made at most once: if the outcome is unknown, the crew works without one."""

from contextlib import suppress
from functools import partial

from threadcrew.delivery.attempt import DeliveryAttempt
from threadcrew.domain.audit import Audit
from threadcrew.domain.bots.catalog import TaskRoom
from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.posts import CloseRoom, Notice, OpenRoom
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task import lifecycle
from threadcrew.log import log
from threadcrew.platforms import as_task_room
from threadcrew.platforms.contract import Refused
from threadcrew.tasks.commits import transition


def open_room(attempt: DeliveryAttempt, wanted: OpenRoom) -> None:
    task = attempt.deployment.store.tasks.get(attempt.post.task)
    if task and task.unfinished and task.opening_room:
        room = _open(attempt, wanted)
        transition(attempt.deployment, task.id, lambda task, tx: lifecycle.room_opened(task, room, tx.now))
    attempt.finish()


def close_room(attempt: DeliveryAttempt, closing: CloseRoom) -> None:
    """Close a task room, unless a task has begun there since the confirmation."""
    store = attempt.deployment.store
    if (room := store.conversations.task_room(as_task_room(closing.room))) is None:
        attempt.give_up(Refused("not_a_task_room"), Notice(phrase("refusal.not_our_room")))
    unfinished = store.tasks.unfinished_in_room(room.address)
    if user := next((task for task in unfinished if lifecycle.occupies(task, room.address)), None):
        attempt.give_up(Refused("room_in_use"), Notice(phrase("refusal.room_in_use", task=user.id)))
    try:
        attempt.call(lambda: attempt.outbound.close_room(room.address))
    except Refused as refusal:
        attempt.give_up(refusal, Notice(phrase("room.not_closed", detail=str(refusal))))
    attempt.finish(Audit("task_room_closed"))


def _open(attempt: DeliveryAttempt, wanted: OpenRoom) -> Address | None:
    room = attempt.deployment.store.tasks.room_of(attempt.post.task)
    try:
        room = room or _create(attempt, wanted)
        attempt.call(partial(attempt.outbound.invite, room, wanted.author))
    except Refused as refusal:
        log.warning("no task room", task=attempt.post.task, reason=str(refusal))
        if room:  # its author cannot get in, even to have it deleted
            with suppress(Exception):
                attempt.outbound.close_room(room)
        return None
    return room


def _create(attempt: DeliveryAttempt, wanted: OpenRoom) -> Address:
    post, store, topic = attempt.post, attempt.deployment.store, attempt.filter.clean(wanted.topic)

    def look() -> Address | None:
        candidates = attempt.outbound.find_rooms(post, topic)
        return next((room for room in candidates if not store.conversations.task_room(room)), None)

    room = attempt.call(lambda: attempt.outbound.open_room(post, topic), look)
    attempt.batch.add_task_room(TaskRoom(room, post.task, wanted.author, wanted.scope))
    return room
