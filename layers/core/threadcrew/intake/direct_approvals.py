"""An approval's buttons work in a direct chat that is not linked, if we have asked that person there."""

from threadcrew.domain.messages.inbound import InboundMessage
from threadcrew.domain.people.person import MEMBER
from threadcrew.domain.task.questions import VERDICTS
from threadcrew.platforms import PLATFORMS
from threadcrew.tasks.transaction import Transaction


def readdressed(transaction: Transaction, incoming: InboundMessage) -> InboundMessage:
    """Moves such a press into the installation through which we asked. Other messages stay as they are."""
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
