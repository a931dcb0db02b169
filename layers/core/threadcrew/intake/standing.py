"""Who an author is, and whether they may ask."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from threadcrew.aws.log import log
from threadcrew.deployment import Deployment
from threadcrew.domain import access, people
from threadcrew.domain.installations import Installation
from threadcrew.domain.messages import Address, Author, Message
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.results import Privacy
from threadcrew.platforms import PLATFORMS

T = TypeVar("T")


class Standing(NamedTuple):
    author: Author
    objection: Phrase | None


def of_author(deployment: Deployment, installation: Installation | None, message: Message) -> Standing:
    """Where we are not linked, an event's own word is all that there is."""
    author, app = message.author, deployment.app(message.address.app)
    assert app
    if installation:
        described = _asking(lambda: deployment.lookups(installation).describe(message.author, message.address))
        is_appointed = author.appointed or author.id in app.owners
        is_owner = is_appointed or author.id in installation.owners
        author = (described or author.but(roles=())).but(owner=is_owner, appointed=is_appointed)
    person = deployment.store.person(people.identity(message.address.platform, author.id))
    author = author.but(linked=person.linked_ids)
    return Standing(author, access.objection(author, person, app))


def of_absent_author(deployment: Deployment, installation: Installation, message: Message) -> Standing | None:
    """For a message that is made in their name, and that no event vouches for. None if they are not in its room."""
    store, author, address = deployment.store, message.author, message.address
    if PLATFORMS[address.platform].own_app:
        account, room = store.accounts.get(author.id), store.rooms.get(address.room)
        is_member = account and room and room.has(account.id)
        member = account.author.but(time_zone=author.time_zone) if account and is_member else None
    else:
        where = address.but(room=installation.moved_to or address.room)
        try:
            member = deployment.lookups(installation).find_member(author, where)
        except Exception as error:
            _note_silence(error)
            return Standing(author, phrase("refusal.unidentified"))
    return of_author(deployment, installation, message.but(author=member)) if member else None


def of_room(deployment: Deployment, installation: Installation, address: Address) -> Privacy | None:
    return _asking(lambda: deployment.lookups(installation).privacy(address))


def _asking(question: Callable[[], T]) -> T | None:
    try:
        return question()
    except Exception as error:
        _note_silence(error)
        return None


def _note_silence(error: Exception) -> None:
    log.warning("platform did not say", error=type(error).__name__)  # its words could hold a token
