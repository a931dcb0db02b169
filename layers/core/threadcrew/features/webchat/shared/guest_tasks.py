"""At a room's home: hands a guest's request to intake. A refusal is not posted, but goes to the guest alone."""

from threadcrew.delivery.phrasebook import say_plainly
from threadcrew.domain.audit import Audit
from threadcrew.domain.denials import Denial
from threadcrew.domain.federation import guest_view
from threadcrew.domain.messages.inbound import InboundMessage
from threadcrew.domain.messages.message import Message
from threadcrew.domain.task.commands import parse_bare
from threadcrew.domain.task.task import State, task_id
from threadcrew.domain.webchat.rooms import LONGEST_REFUSAL, Entry, Loan
from threadcrew.intake import bare_commands, reception
from threadcrew.tasks.transaction import Transaction


def receive(transaction: Transaction, incoming: InboundMessage) -> str:
    """Returns the id of the task that the message has opened or joined. Raises `Denial` before any write.

    Intake records a refusal as a task with a post, so it first runs in a transaction that is never committed.
    """
    trial, message = Transaction(transaction.deployment), incoming.message
    reception.decide(trial, incoming)
    task = trial.task(task_id(message)) if trial.has_changed(task_id(message)) else None
    if task and task.state is State.REFUSED and task.reason:
        transaction.note(message.address.room_key, Audit("guest_refused", message.author.id, reason=task.reason.key))
        words = say_plainly(guest_view.scrubbed(task.reason, in_private=True), transaction.settings.language)
        raise Denial("forbidden", "refused_by_home", words[:LONGEST_REFUSAL])
    reception.decide(transaction, incoming)
    return transaction.task_asked_by(message)


def is_reply_to_theirs(transaction: Transaction, quoted: Entry, guest: str, loan: Loan) -> bool:
    """Whether a guest has quoted a bot that was lent to them, or a post of a task of their own."""
    if quoted.sender == "bot" and quoted.author in loan.bots:
        return True
    task = transaction.store.tasks.get(quoted.task) if quoted.task and quoted.sender != "person" else None
    return task is not None and task.author.id == guest


def is_bare_command(transaction: Transaction, said: Message) -> bool:
    """Whether the message is a `stop` or `continue` that fits a task of the guest's, and so needs no slash."""
    command, installation = parse_bare(said.text), transaction.installation(said.address)
    if not (command and installation and command.verb in ("stop", "continue")):
        return False
    return bare_commands.fitting(transaction, installation, said, said.text) is not None
