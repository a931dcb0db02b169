"""Where the owners are told what concerns the whole deployment."""

from collections.abc import Iterator

from threadcrew.domain.messages.message import Address
from threadcrew.domain.people import person
from threadcrew.domain.people.accounts import OWNER
from threadcrew.domain.settings import Settings
from threadcrew.platforms import PLATFORMS, direct_chat
from threadcrew.platforms.web import inbound as web
from threadcrew.store import Store


def direct_chats(store: Store, settings: Settings) -> Iterator[Address]:
    """Yields the first owner's web chat, and the direct chats of the owners whom the configuration names."""
    yield web.address(OWNER.id)
    for platform, app in settings.apps.items():
        for owner in app.owners if platform in PLATFORMS else ():
            if not store.people.get(person.identity(platform, owner)).removed:
                yield direct_chat(platform, app, owner)
