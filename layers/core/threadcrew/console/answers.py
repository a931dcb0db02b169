"""Deciding on an approval or raising a budget outside the chat, by the same rules as in it."""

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
"""Any other question is answered in its conversation, where it can also be changed."""


def verbs_of(store: Store, viewer: Account, task: Task, now: float) -> list[Verb]:
    """The answers that are theirs to give."""
    if (question := task.open_question) is None:
        return []
    verbs = (verb for verb in _VERBS.get(question.kind, ()) if verb in question.verbs)
    return [
        verb for verb in verbs if question.takes(verb, None, now) and not tasks.objection(store, viewer, task, verb)
    ]


def give(deployment: Deployment, by: Account, task_id: str, verb: Verb, digest: str) -> Task:
    """`digest` names the question that they have seen."""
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
