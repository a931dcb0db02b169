"""The two things that the state machine asks of a task. An execution whose run is stale changes nothing."""

from collections.abc import Mapping
from typing import Any

from threadcrew.app.dispatch import dispatch
from threadcrew.deployment import Deployment
from threadcrew.domain.messages import bursts
from threadcrew.domain.task import basic_rules, lifecycle
from threadcrew.domain.task.deadlines import Next, next_move
from threadcrew.domain.task.effects import Change, Wake, change
from threadcrew.domain.task.task import State, Task
from threadcrew.log import log
from threadcrew.tasks.commits import commit, transition
from threadcrew.tasks.transaction import Transaction


def handle(deployment: Deployment, event: Mapping[str, Any]) -> dict[str, Any]:
    """Handles a state's call: stores the token of one that waits, and tells any other the next move."""
    task, run = event["task"], event["run"]
    if "token" in event:
        wait(deployment, task, run, event["token"], event.get("timeout_s", 0))
        return {}
    move = advance(deployment, task, run, closes="closes" in event)
    return {"move": move.move, "wait_s": move.wait_s}


def advance(deployment: Deployment, task_id: str, run: int, *, closes: bool = False) -> Next:
    """Accept and Remind: act on what has happened, and say what comes next. `closes` if this execution ends anyway."""

    def rule(task: Task, transaction: Transaction) -> Change:
        if task.run != run:
            return change(task)
        advanced = lifecycle.advance(task, transaction.now, transaction.limits)
        return advanced.then(basic_rules.restart) if closes else advanced

    task = transition(deployment, task_id, rule)
    move = (
        next_move(task, deployment.clock(), deployment.settings.limits) if task and task.run == run else Next("stale")
    )
    log.info("advanced", task=task_id, run=run, move=move.move)
    return move


def wait(deployment: Deployment, task_id: str, run: int, token: str, timeout_s: int = 0) -> None:
    """Admit, AwaitTurn, RunStep and AwaitStep: leave the token with the task, for whoever has news."""

    def work(transaction: Transaction) -> float:
        """Returns how long the task is still held for the rest of a burst."""
        if (task := transaction.task(task_id)) is None:
            return 0
        if task.run != run:
            transaction.apply(change(task, Wake(token)))
        elif bursts.is_held(task, transaction.now) and task.state is State.RUNNING:
            return task.held_until - transaction.now
        else:
            outcome = lifecycle.wait(task, token, transaction.now, transaction.limits, timeout_s)
            if isinstance(outcome, lifecycle.StepReady):
                outcome = dispatch(transaction, outcome.task)
            transaction.apply(outcome)
        return 0

    while True:
        held_s, signals = commit(deployment, work)
        if not held_s:
            return deployment.send(signals)
        deployment.sleep(held_s)  # the state machine can wait only in whole seconds
