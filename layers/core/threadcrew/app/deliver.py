"""The deliver function: flushes a conversation's outbox, after it has accepted a direct task's result if one waits."""

from collections.abc import Callable

from threadcrew.delivery.outbox import flush_outbox
from threadcrew.deployment import Deployment
from threadcrew.domain.task import basic_rules, lifecycle
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.effects import Advance, FlushOutbox, ForDeliver
from threadcrew.log import log
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction

_AGAIN_AFTER_S = 2


def handle(deployment: Deployment, signal: ForDeliver, receipt: str, seconds_left: Callable[[], float]) -> bool:
    """Returns True if done, or False after scheduling the signal to come again."""
    try:
        flush = advance(deployment, signal) if isinstance(signal, Advance) else signal
    except Exception:
        log.exception("task not advanced", conversation=signal.conversation)
        deployment.signals.repeat(signal, receipt, _AGAIN_AFTER_S)
        return False
    return flush_outbox(deployment, flush, receipt, seconds_left)


def advance(deployment: Deployment, signal: Advance) -> FlushOutbox:
    """Accepts a result, and starts an execution if the task goes on. Returns the flush that the caller still owes.

    A result that gives a command is left for that execution to accept, since a command may need the task's role.
    """

    def work(transaction: Transaction) -> None:
        if (task := transaction.task(signal.task)) and task.run == signal.run:
            advanced = lifecycle.advance(task, transaction.now, transaction.limits)
            has_command = any(isinstance(effect, Command) for effect in advanced.effects)
            transaction.apply(basic_rules.restart(task) if has_command else advanced.then(basic_rules.restart))

    flush = FlushOutbox(signal.conversation)
    with deployment.store.expecting_result(signal.task, signal.conversation):
        signals = commit(deployment, work)[1]
    deployment.send(each for each in signals if each != flush)
    return flush
