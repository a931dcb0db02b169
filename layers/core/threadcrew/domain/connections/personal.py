"""When a person's own connection may serve a task, and how using it makes the task private."""

from threadcrew.domain.audit import SYSTEM, Audit
from threadcrew.domain.connections.usage import NeedConnection, Usage
from threadcrew.domain.messages.message import Author
from threadcrew.domain.phrases import Refusal
from threadcrew.domain.task import read_marks
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.task import Task


def usage_of(task: Task) -> Usage:
    return task.features.connections or Usage()


def with_usage(task: Task, usage: Usage) -> Task:
    return task.replace(features=task.features.replace(connections=usage))


def is_private(task: Task) -> bool:
    """Whether the task's words may repeat what its author's own account has returned."""
    return bool(usage_of(task).used)


def serves_its_author(task: Task) -> bool:
    """Whether the step carries out its author's own request, and no peer will get its result."""
    is_own = task.sees_conversation and not (task.author.home or usage_of(task).is_anothers)
    return is_own and not read_marks.is_for_a_peer(task)


def directed_by(task: Task, person: Author) -> Task:
    """Notes who has continued the task or added to its request. After anyone else, it is no longer the author's own."""
    return task if person.id == SYSTEM or is_same_person(task.author, person) else as_anothers(task)


def is_same_person(author: Author, person: Author) -> bool:
    return person.is_among((author.id, *author.linked))


def taken_over(redo: Task, crew: Task) -> Task:
    """Makes a redo as private as the crew whose private results it reuses. Only their author may reuse them."""
    used = usage_of(crew).used if read_marks.is_marked(redo) else ()
    if used and is_same_person(crew.author, redo.author):
        redo = with_usage(redo, usage_of(redo).replace(used=used))
    elif used and (redo.features.read_beyond_at or 0) < redo.step:
        raise Refusal("redo_of_own_account", task=crew.id, person=crew.author.name)
    return as_anothers(redo) if usage_of(crew).is_anothers else directed_by(redo, crew.author)


def needing(task: Task, need: NeedConnection | None) -> Task:
    return with_usage(task, usage_of(task).replace(need=need, asked=""))


def use(task: Task, server: str) -> Change:
    """Records that the task uses its author's account at a server, before the step calls that server."""
    usage = usage_of(task)
    audit = [] if server in usage.used else [Audit("connection_used", reason=server)]
    used = usage.replace(used=tuple(dict.fromkeys((*usage.used, server))))
    return change(read_marks.after_reading(with_usage(task, used)), *audit)


def as_anothers(task: Task) -> Task:
    return with_usage(task, usage_of(task).replace(is_anothers=True))
