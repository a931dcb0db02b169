"""The web chat's people, rooms, messages and files are all in the store, so the default lookups suffice."""

from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms.contract import Lookups


def connect(_app: App, _credentials: Credentials) -> Lookups:
    return Lookups()
