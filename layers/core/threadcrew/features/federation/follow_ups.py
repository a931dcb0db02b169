"""The earlier files that a request to a peer's bot may mean, as in "make the file more formal"."""

from itertools import islice
from typing import NamedTuple

from threadcrew.agents.context import window
from threadcrew.domain.federation import clearance
from threadcrew.domain.files.file import File
from threadcrew.domain.messages.lines import MOST_CAUGHT_UP, Line
from threadcrew.domain.messages.message import Message
from threadcrew.domain.task.task import Task
from threadcrew.files import storage
from threadcrew.store import Store

_GO_AGAIN_FOR_S = 24 * 3600
"""A direct chat never ends, so its files must not go with every request for ever."""


class EarlierFiles(NamedTuple):
    going: tuple[File, ...] = ()
    """What the peer returned with its last answer here, or was given for it."""
    staying: tuple[File, ...] = ()
    """The files of which the bot and the room are told that they were not sent."""


def earlier_files(store: Store, task: Task, asked: Message, peer: str) -> EarlierFiles:
    """A request with files of its own begins a new subject, and a confirmed plan has listed all that leaves."""
    if task.is_unattended:
        return EarlierFiles()
    known: list[File] = []
    newer: list[File] = []
    is_continued = False
    for line in filter(window.visible_to(task, asked), store.history.recent(task.address)):
        if line.order is None and line.speaker.endswith(f".{peer}"):
            known = _of_an_answer(store, task, line, peer)
            is_continued = task.created_at - line.stored_at < _GO_AGAIN_FOR_S
            break
        newer = newer or _files(task, line)
    if asked.all_attachments:
        return EarlierFiles(staying=tuple(known))
    if task.plan or not is_continued:
        return EarlierFiles(staying=(*known, *newer))
    return EarlierFiles(tuple(known), tuple(newer))


def _of_an_answer(store: Store, task: Task, answer: Line, peer: str) -> list[File]:
    """The files that are still kept. Of several with one name, such as a draft's versions, only the newest counts."""
    answered = store.tasks.get(answer.owner)
    given = clearance.allowed_ids(answered, peer) if answered else []
    # A deleted message loses its files at once, and their records only at the sweeper's next pass.
    lines = islice(store.history.newest_first(task.address), MOST_CAUGHT_UP) if given else ()
    standing = {file.id for line in lines for file in _files(task, line)}
    ids = (*(id_ for id_ in given if id_ in standing), *(file.id for file in _files(task, answer)))
    return list({file.name: file for id_ in ids if (file := storage.readable(store, task, id_))}.values())


def _files(task: Task, line: Line) -> list[File]:
    return [File.of(attachment, task.address.conversation) for attachment in line.files]
