"""Who an author is, and whether they may ask."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from threadcrew.deployment import Deployment
from threadcrew.domain.messages.message import Address, Author, Message
from threadcrew.domain.people import access
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.people.person import identity
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.attempt_results import Privacy
from threadcrew.domain.task.task import Task
from threadcrew.log import log
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.contract import RateLimited, Refused
from threadcrew.platforms.http import USUAL_S, Unavailable


class LookupFailed(Exception):
    """The platform did not answer a look-up, which may be retried. `what` names it."""

    def __init__(self, what: Phrase, error: Exception) -> None:
        self.what = what
        self.detail = str(error) if isinstance(error, Refused) else type(error).__name__  # others could hold a token
        self.retry_after_s = error.retry_after_s if isinstance(error, RateLimited) else 0


class Authorization(NamedTuple):
    author: Author
    objection: Phrase | None
    failure: LookupFailed | None = None
    """Set if the only objection is that the platform did not say who the author is."""


def of_author(
    deployment: Deployment, installation: Installation | None, message: Message, within_s: float = USUAL_S
) -> Authorization:
    """Looks up an author's roles and checks their access. Without an installation, only the event says who it is."""
    author, app, failure = message.author, deployment.app(message.address.app), None
    assert app
    if installation:
        is_appointed = author.appointed or author.id in app.owners
        try:
            with asking(phrase("lookup.author")):
                author = deployment.lookups(installation).describe(author, message.address, within_s)
        except LookupFailed as error:
            author, failure = author.replace(roles=()), error
        author = author.replace(owner=is_appointed or author.id in installation.owners, appointed=is_appointed)
    person = deployment.store.people.get(identity(message.address.platform, author.id))
    author = author.replace(linked=person.linked_ids)
    return Authorization(author, access.objection(author, person, app), None if person.removed else failure)


def of_absent_author(deployment: Deployment, installation: Installation, message: Message) -> Authorization | None:
    """Authorizes a request that code makes in a person's name. Returns None if they have left its room."""
    store, author, address = deployment.store, message.author, message.address
    if PLATFORMS[address.platform].own_app:
        account, room = store.accounts.get(author.id), store.rooms.get(address.room)
        is_member = account and room and room.has(account.id)
        return _of_account(deployment, installation, message, account) if account and is_member else None
    where = address.replace(room=installation.moved_to or address.room)
    try:
        with asking(phrase("lookup.author")):
            member = deployment.lookups(installation).find_member(author, where)
    except LookupFailed as failure:
        return Authorization(author, phrase("refusal.unidentified"), failure)
    return of_author(deployment, installation, message.replace(author=member)) if member else None


def of_task(deployment: Deployment, task: Task) -> Authorization | None:
    """Authorizes a task's author anew. Returns None if they, or we, have left its room."""
    return _in_room(deployment, task.address, task.author)


def is_still_in_room(deployment: Deployment, task: Task) -> bool | None:
    """Whether a task's author could still ask where they asked for it. None if their platform does not say."""
    member = as_member(deployment, task.address, task.author)
    return None if member is None else bool(member)


def as_member(deployment: Deployment, address: Address, person: Author) -> Author | Literal[False] | None:
    """Returns a person with their roles, or False if they may not ask in this room. None if that is not known."""
    found = _in_room(deployment, address, person)
    if found and not found.objection:
        return found.author
    return None if found and found.failure else False


def _in_room(deployment: Deployment, address: Address, person: Author) -> Authorization | None:
    installation = deployment.installation(address)
    message = Message("", "", address, person, "", deployment.clock(), "")
    return of_absent_author(deployment, installation, message) if installation else None


def _of_account(
    deployment: Deployment, installation: Installation, message: Message, account: Account
) -> Authorization:
    from threadcrew.accounts import verification  # a request's cold start does without it

    status = verification.verify(deployment, account.origin) if account.origin else "valid"
    if status == "unknown":
        failure = LookupFailed(phrase("lookup.author"), Unavailable())
        return Authorization(message.author, phrase("refusal.unidentified"), failure)
    if status != "valid":
        return Authorization(message.author, phrase("refusal.removed"))
    member = verification.as_configured(deployment, account).author.replace(time_zone=message.author.time_zone)
    return of_author(deployment, installation, message.replace(author=member))


def of_room(deployment: Deployment, installation: Installation, address: Address, within_s: float) -> Privacy:
    """Looks up a room's privacy, or raises `LookupFailed`."""
    with asking(phrase("lookup.room")):
        return deployment.lookups(installation).privacy(address, within_s)


@contextmanager
def asking(what: Phrase) -> Iterator[None]:
    """Turns any error of a look-up into `LookupFailed`."""
    try:
        yield
    except Exception as error:
        failure = LookupFailed(what, error)
        log.warning("platform did not say", error=failure.detail)
        raise failure from None
