"""Gives a person words that nobody else may see: a sign-in link, or the list of their connections."""

from threadcrew.domain.connections.pending import LINK_LASTS_S
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.effects import Elsewhere
from threadcrew.domain.task.task import Task
from threadcrew.platforms import PLATFORMS
from threadcrew.tasks import connections, consents, direct_notices
from threadcrew.tasks.transaction import Transaction


def link(transaction: Transaction, task: Task, holder: str, server: str) -> Phrase:
    """Makes a sign-in link for the task's author. It is no credential: only they can complete what it begins."""
    url = connections.begin(transaction, server, holder, task.author.name, task.id).url
    return phrase("own.link", server=server, minutes=LINK_LASTS_S // 60, url=url)


def send(transaction: Transaction, task: Task, words: Phrase) -> None:
    """Posts to the direct chat of the task's author."""
    if _is_private(transaction, task):
        transaction.send(Elsewhere(task.address, Notice(words)))
    else:
        transaction.send(direct_notices.for_person(task.address, task.author.id, words))


def where(transaction: Transaction, task: Task) -> Phrase:
    """Says where `send` posts."""
    if _is_private(transaction, task):
        return phrase("own.sent_here")
    return phrase("own.sent_to_own_room" if PLATFORMS[task.address.platform].own_app else "own.sent_directly")


def respond(transaction: Transaction, asker: Task, words: Phrase) -> Phrase:
    """Returns the response to a command or a button: the words themselves, if only the asker will see that."""
    platform = PLATFORMS[asker.address.platform]
    can_whisper = platform.has_ephemeral_links and not platform.own_app
    if _is_private(transaction, asker) if asker.press is None else can_whisper:
        return words
    send(transaction, asker, words)
    return where(transaction, asker)


def _is_private(transaction: Transaction, task: Task) -> bool:
    """Whether only the author reads the task's conversation. One that an agent began is also read by that agent."""
    return not task.author.via_agent and consents.is_alone(transaction.store, task.address, task.author.id)
