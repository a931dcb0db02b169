"""Takes one protection out of the running code, to show that the schedules notice."""

import inspect
from contextlib import contextmanager
from pkgutil import resolve_name
from textwrap import dedent
from types import CodeType
from typing import NamedTuple


class Protection(NamedTuple):
    guarantee: int
    function: str
    code: str
    without: str
    needs: str = ""
    """What a schedule must have to be worth trying, in the words of `Stage.has`."""


PROTECTIONS = {
    "503 on a storage fault": Protection(1, "intake.webhooks:handle_webhook", "Reply(503", "Reply(200"),
    "an envelope is written once": Protection(1, "store.batch:Batch.add_envelope", "claim=True", "claim=False"),
    "an attempt is claimed once": Protection(2, "domain.transitions:claim", "task.attempt.claimed", "False"),
    "looking for a post in doubt": Protection(2, "delivery.errand:Errand.call", "look() if was_in_doubt else ", ""),
    "a host's step is not run again": Protection(
        2, "domain.hosting:withdraw", "elsewhere.fail(task, why)", "moves.wake(task.but(attempt=None))"
    ),
    "the notice of a pause": Protection(
        3,
        "tasks.transaction:Transaction._write_task",
        "isinstance(effect, Content)",
        "isinstance(effect, Content) and not (task.reason and isinstance(effect, Notice))",
    ),
    "a conversation's write condition": Protection(4, "store.batch:Batch.put_conversation", "._replace(", "._put("),
    "a worker's attempt number": Protection(4, "domain.transitions:holds", "task.attempt.number == number", "True"),
    "the sweeper's recovery of tasks": Protection(4, "running.sweeper:sweep", "in overdue.tasks:", "in ():"),
    "the sweeper's nudge of posts": Protection(4, "running.sweeper:sweep", "*map(Nudge, overdue.conversations), ", ""),
    "the sweeper's sending of letters": Protection(4, "running.sweeper:sweep", "map(Mail, overdue.peers)", "()"),
    "a lease's end": Protection(
        4, "domain.outcomes:outcome", "attempt.lease_until <= now", "attempt.peer and attempt.lease_until <= now"
    ),
    "a conversation's turn": Protection(
        4, "domain.conversations:Conversation.following", "queue.pop(0)", "queue.pop()"
    ),
    "history by conversation": Protection(5, "store.keys:line", "address.conversation", "address.room_key"),
    "a task obeys its author": Protection(6, "domain.access:is_master", "person.id == author", "True"),
    "approvals are the author's": Protection(
        6, "domain.access:may_answer", "is_master(person, None if approvers else author)", "True"
    ),
    "tokens taken out of messages": Protection(
        7, "domain.redaction:redact_platform_tokens", "_PLATFORM_TOKENS.sub(REDACTED, text)", "text"
    ),
    "pings defused": Protection(8, "delivery.filter:_defuse", '"@\\u200b"', '"@"'),
}


@contextmanager
def removed(protection):
    function = resolve_name(f"threadcrew.{protection.function}")
    source, original = dedent(inspect.getsource(function)), function.__code__
    assert source.count(protection.code) == 1, f"{protection.function} has changed"
    compiled = compile(source.replace(protection.code, protection.without), original.co_filename, "exec")
    (function.__code__,) = (
        each for each in compiled.co_consts if isinstance(each, CodeType) and each.co_name == original.co_name
    )
    try:
        yield function
    finally:
        function.__code__ = original
