from collections.abc import Iterator

from threadcrew.domain.messages.message import Address, Attachment, Author, Mention, Message
from threadcrew.domain.people.installations import Ending
from threadcrew.domain.settings import App, Credentials
from threadcrew.domain.task.attempt_results import Privacy
from threadcrew.platforms.contract import Refused


class WebLookups:
    def __init__(self, _app: App, _credentials: Credentials) -> None:
        pass

    def describe(self, author: Author, address: Address, within_s: float = 0) -> Author:
        """Each request has read their account."""
        return author

    def name(self, mention: Mention, address: Address, within_s: float = 0) -> str:
        """Its messages have names in their text."""
        return mention.name

    def find_member(self, author: Author, address: Address) -> Author | None:
        raise Refused("we have all of its members")

    def roles_in(self, installation: str, person: str, within_s: float = 0) -> tuple[str, ...]:
        raise Refused("we have all of its members")

    def id_at(self, moment: float) -> str:
        return ""

    def privacy(self, address: Address, within_s: float = 0) -> Privacy:
        return "private"

    def room_name(self, address: Address, within_s: float = 0) -> str | None:
        raise Refused("we have all of its rooms")

    def history(self, before: Message, count: int) -> list[Message]:
        raise Refused("we have all of it")

    def download(self, attachment: Attachment) -> tuple[Attachment, Iterator[bytes]]:
        raise Refused("we have all of its files")

    def ending(self, installation: str) -> Ending | None:
        return None


connect = WebLookups
