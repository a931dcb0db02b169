"""Task rooms. One is made at most once: where nobody can tell whether it was, the crew does without."""

from contextlib import suppress
from functools import partial

from threadcrew.delivery.attempt import Errand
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


def open_room(errand: Errand, wanted: OpenRoom) -> None:
    task = errand.deployment.store.task(errand.post.task)
    if task and task.unfinished and task.opening_room:
        room = _open(errand, wanted)
        transition(errand.deployment, task.id, lambda task, at: lifecycle.room_opened(task, room, at.now))
    errand.finish()


def close_room(errand: Errand, closing: CloseRoom) -> None:
    """Closes only a task room, and only while it is free: a task may have begun there since the confirmation."""
    store = errand.deployment.store
    if (room := store.task_room(as_task_room(closing.room))) is None:
        errand.give_up(Refused("not_a_task_room"), Notice(phrase("refusal.not_our_room")))
    if user := next((task for task in store.unfinished_in_room(room.address) if task.occupies(room.address)), None):
        errand.give_up(Refused("room_in_use"), Notice(phrase("refusal.room_in_use", task=user.id)))
    try:
        errand.call(lambda: errand.outbound.close_room(room.address))
    except Refused as refusal:
        errand.give_up(refusal, Notice(phrase("room.not_closed", detail=str(refusal))))
    errand.finish(Audit("task_room_closed"))


def _open(errand: Errand, wanted: OpenRoom) -> Address | None:
    room = errand.deployment.store.room_of_task(errand.post.task)
    try:
        room = room or _create(errand, wanted)
        errand.call(partial(errand.outbound.invite, room, wanted.author))
    except Refused as refusal:
        log.warning("no task room", task=errand.post.task, reason=str(refusal))
        if room:  # its author cannot get in, even to have it deleted
            with suppress(Exception):
                errand.outbound.close_room(room)
        return None
    return room


def _create(errand: Errand, wanted: OpenRoom) -> Address:
    post, store, topic = errand.post, errand.deployment.store, errand.filter.clean(wanted.topic)

    def look() -> Address | None:
        return next((room for room in errand.outbound.find_rooms(post, topic) if not store.task_room(room)), None)

    room = errand.call(lambda: errand.outbound.open_room(post, topic), look)
    errand.batch.add_task_room(TaskRoom(room, post.task, wanted.author, wanted.scope))
    return room
