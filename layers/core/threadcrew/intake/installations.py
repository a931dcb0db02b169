"""What a platform's events do to its installations, and to their people."""

from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.inbound import InboundMessage
from threadcrew.domain.messages.message import Address, Message, platform_of
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.people.person import MEMBER, identity
from threadcrew.domain.task.effects import CheckAbsent
from threadcrew.domain.task.questions import VERDICTS
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.events import Checkpoint, CheckpointQuery, Deactivated, Left, Moved, Roll
from threadcrew.tasks import chat_moves, revocation
from threadcrew.tasks.transaction import Transaction


class JustMoved(Exception):
    """The chat's id changed while its message was being handled. The platform's retry goes to the right address."""


def of_message(transaction: Transaction, message: Message) -> Installation | None:
    """The installation that a message belongs to, if it is linked or the message brings it back."""
    address = message.address
    if installation := transaction.installation(address):
        if installation.keeps_its_address and installation.id != address.installation:
            raise JustMoved
        return installation
    ended, app = transaction.store.installations.get(address.installation_key), transaction.app(address.app)
    if not (ended and app and ended.comes_back(app, message.sent_at)):
        return None
    back = ended.linked(message.sent_at)
    transaction.also(lambda batch: batch.put_installation(back))
    transaction.note(back.key, Audit("installed", reason="heard again"))
    return back


def with_approval_readdressed(transaction: Transaction, incoming: InboundMessage) -> InboundMessage:
    """Moves a press on an approval in a direct chat that is not linked into the installation through which we asked."""
    message, command = incoming.message, incoming.press and incoming.press.command
    if not (command and command.verb in VERDICTS and command.task) or transaction.installation(message.address):
        return incoming
    task, author = transaction.task(command.task), message.author
    theirs = message.address.app, PLATFORMS[message.address.platform].direct_chat_prefix + author.id
    for place in task.deciders.asked_in if task and task.deciders else ():
        if (place.app, place.room) == theirs:
            member = author.replace(roles=author.roles or (MEMBER,))  # Discord gives no roles outside a server
            return incoming.replace(message=message.replace(address=place, author=member), refusal=None)
    return incoming


def take(
    transaction: Transaction, app: str, event: Moved | Left | Deactivated | Roll | Checkpoint | CheckpointQuery
) -> str:
    """Returns the reply to the event."""
    platform = platform_of(app)
    match event:
        case Moved():
            chat_moves.record(transaction, platform, event)
        case Left(id_, at, by):
            installation = transaction.store.installations.get(f"{platform}:{id_}")
            if installation and installation.is_ended_by_word_from(id_, at):
                revocation.end(transaction, installation, by, at=at + 1)  # it is given in whole seconds
        case Deactivated(id_, who) if transaction.installation(Address(platform, id_, "")):
            if not (person := transaction.store.people.get(identity(platform, who))).removed:
                revocation.remove(transaction, person, "deactivated")
        case Roll(present):
            transaction.signal(CheckAbsent(app, present))
            return str(transaction.store.installations.listener(app).heard_until)
        case CheckpointQuery():
            return str(transaction.store.installations.listener(app).heard_until)
        case Checkpoint(at) if (listener := transaction.store.installations.listener(app)).heard_until < at:
            transaction.also(lambda batch: batch.put_listener(listener.replace(heard_until=min(at, transaction.now))))
    return ""
