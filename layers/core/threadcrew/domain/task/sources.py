"""The ways in which a task can start. Each goes through `intake/opening.py`."""

from typing import NamedTuple


class TaskSource(NamedTuple):
    has_message: bool = False
    """A person wrote the request in one of our rooms. Otherwise code made up the task's `Message`."""
    is_unattended: bool = False
    """The task runs in its author's name, though they have not just asked for it."""
    answers_repeats: bool = False
    """A repeated request is answered from its task. Otherwise it raises `DuplicateWrite`."""


SOURCES = {
    "message": TaskSource(has_message=True),
    "schedule": TaskSource(is_unattended=True),
    "call": TaskSource(answers_repeats=True),
}


def source_of(route: str) -> TaskSource:
    """A task's route is its source's name, except that a message's route is the rule that chose its bot."""
    return SOURCES.get(route, SOURCES["message"])
