"""Chooses the files of a step that goes to a peer's bot, and names those that the bot did not read."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from threadcrew.agents.context import window
from threadcrew.domain.federation import call_files, call_notes, clearance
from threadcrew.domain.federation import call_messages as wire
from threadcrew.domain.files.file import File
from threadcrew.domain.messages.lines import MOST_CAUGHT_UP, Line
from threadcrew.domain.messages.message import Message
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.task import FinishedStep, Task
from threadcrew.files import storage
from threadcrew.store import Store

_GO_AGAIN_FOR_S = 24 * 3600
"""A direct chat never ends, so its files must not go with every request for ever."""


class _EarlierFiles(NamedTuple):
    """The earlier files that a request may mean, as in "make the file more formal"."""

    going: tuple[File, ...] = ()
    """What the peer returned with its last answer here, or was given for it."""
    staying: tuple[File, ...] = ()
    """The files of which the bot and the room are told that they were not sent."""


def eligible(store: Store, task: Task, asked: Message, peer: str) -> list[File]:
    """The only files that may leave: the request's, those that earlier steps have posted, and a follow-up's."""
    made = (file for step in _finished(store, task) for file in step.files)
    again = _earlier_files(store, task, asked, peer).going
    return list({file.id: file for file in (*clearance.of_request(task, asked), *made, *again)}.values())


def relevant(store: Store, task: Task, asked: Message, peer: str) -> list[File]:
    """All the files that a step may be about, whether they leave or not."""
    going, staying = _earlier_files(store, task, asked, peer)
    return list({file.id: file for file in (*staying, *going, *storage.for_step(store, task))}.values())


def needing_no_consent(store: Store, task: Task, asked: Message, peer: str) -> set[str]:
    """The ids of the files that need no yes: the author's own for a bot that they chose, and those the peer has."""
    own = clearance.attached(task, asked) if task.bot in store.tasks.envelope(task.id).target else []
    theirs = (file for step in _finished(store, task) if step.bot.endswith(f".{peer}") for file in step.files)
    return {file.id for file in (*own, *theirs, *_earlier_files(store, task, asked, peer).going)}


def notes_of_unread(store: Store, task: Task, asked: Message, answer: wire.Answered) -> Iterator[Phrase]:
    assert task.call
    peer = task.call.peer
    files, may_leave = relevant(store, task, asked, peer), eligible(store, task, asked, peer)
    why = {file.id: "call.file_kept" for file in may_leave}
    why |= {file.id: "call.file_over_limit" for file in clearance.allowed(task, peer, may_leave)}
    why |= dict.fromkeys(task.call.files, "call.file_not_taken")
    crossed = [file for file in files if file.id in task.call.files and answer.saw_files]
    for file in (file for file in files if file not in crossed):
        yield phrase(why.get(file.id, "call.file_not_sent"), name=file.name, peer=peer)
    yield from (
        each.note for each in call_notes.unread(answer.notes, {each.name for each in call_files.offered(crossed)})
    )


def _finished(store: Store, task: Task) -> list[FinishedStep]:
    return store.tasks.finished_steps(task.id) if task.has_results else []


def _earlier_files(store: Store, task: Task, asked: Message, peer: str) -> _EarlierFiles:
    """A request with files of its own begins a new subject, and a confirmed plan has listed all that leaves."""
    if task.is_unattended:
        return _EarlierFiles()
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
        return _EarlierFiles(staying=tuple(known))
    if task.plan or not is_continued:
        return _EarlierFiles(staying=(*known, *newer))
    return _EarlierFiles(tuple(known), tuple(newer))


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
