"""Answers an approval or a budget question from the console, by the same rules as in the chat."""

from typing import Literal

from threadcrew.console import tasks
from threadcrew.deployment import Deployment
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.phrases import Refusal
from threadcrew.domain.task import approvals, user_actions
from threadcrew.domain.task.effects import Change
from threadcrew.domain.task.questions import VERDICTS, Kind
from threadcrew.domain.task.task import Task
from threadcrew.store import Store
from threadcrew.tasks.commands import answers
from threadcrew.tasks.commits import transition
from threadcrew.tasks.transaction import Transaction

Verb = Literal["approve", "allow", "deny", "yes"]

_VERBS: dict[Kind, tuple[Verb, ...]] = {"approval": ("approve", "allow", "deny"), "budget": ("yes",)}
"""The answers that the console can give. Other questions are answered in the chat, which can also ask for changes."""


def verbs_of(store: Store, viewer: Account, task: Task, now: float) -> list[Verb]:
    """The answers that the viewer may give to the task's open question."""
    if (question := task.open_question) is None:
        return []
    verbs = (verb for verb in _VERBS.get(question.kind, ()) if verb in question.verbs)
    return [
        verb for verb in verbs if question.takes(verb, None, now) and not tasks.objection(store, viewer, task, verb)
    ]


def give(deployment: Deployment, by: Account, task_id: str, verb: Verb, digest: str) -> Task:
    """Answers the task's question. `digest` identifies the question that the person saw."""
    store = deployment.store

    def rule(task: Task, transaction: Transaction) -> Change:
        if refusal := tasks.objection(store, by, task, verb):
            raise refusal
        if verb not in _VERBS.get(answers.still_open(task, verb, digest, transaction.now).kind, ()):
            raise Refusal("answered_in_the_chat")
        if verb != "deny" and not (by.owner or tasks.is_awaited(store, by, task)):
            tasks.check_is_in_room(deployment, by, task)
        if verb in VERDICTS:
            return approvals.answer(task, VERDICTS[verb], by.author, transaction.now)
        return user_actions.agree(task, by.author, transaction.now)

    before = tasks.visible(store, by, task_id)
    return transition(deployment, before.id, rule) or before
