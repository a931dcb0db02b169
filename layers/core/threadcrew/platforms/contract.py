"""What every platform's adapter provides. `tests/contract/` holds each one to it."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO, Literal, NamedTuple, Protocol

from threadcrew.domain.files.file import MAX_FILE_BYTES, File
from threadcrew.domain.messages.inbound import InboundMessage
from threadcrew.domain.messages.message import Address, Attachment, Author, Mention, Message
from threadcrew.domain.messages.posts import Echo, EphemeralMessage, PartialAnswer, Post, Slot, Status
from threadcrew.domain.people.installations import Ending
from threadcrew.domain.record import Record
from threadcrew.domain.settings import App
from threadcrew.domain.task.attempt_results import Privacy
from threadcrew.domain.task.effects import Signal
from threadcrew.platforms.events import Event
from threadcrew.store import Store


class Platform(Record, frozen=True):
    title: str
    own_app: App | None = None
    """For one that needs no configuration."""
    webhooks: tuple[str, ...] = ()
    replies_in: str = "text/plain; charset=utf-8"
    oauth_path: str | None = None
    task_rooms_are_threads: bool = False
    threads_are_replies: bool = False
    """A thread hangs under one message, where nobody would see a post that comes days later."""
    has_private_threads: bool = False
    direct_chat_prefix: str = ""
    """A person's id, after this prefix, names their direct chat with us as a room."""
    person_ids: str = ""
    """What a person's id looks like, if it can be told apart. The configuration names people without their platform."""
    reaches_strangers: bool = False
    """We can post where we are not linked, to say so."""
    largest_download: int = MAX_FILE_BYTES
    largest_upload: int = 0
    shows_kept_files: bool = False
    """A post can refer to a file in our bucket, whatever its size."""
    has_history: bool = False
    """Without it, all that we hear in a linked room is kept."""
    hears_everything: bool = True
    """In a conversation that we have a part in."""
    splits_within_s: float = 0
    """If its clients split what a person sends at once into several messages, how long we wait for the next."""
    edit_every_s: float = 5
    """How often one task may edit its progress post, and leave room for others."""
    stream_every_s: float = 0
    """The same for a preview. 0 for no previews."""
    typing_lasts_s: float = 0
    press_lasts_s: float = 900
    """How long a button or a native command can still be answered in private."""
    quoting: Literal["reply", "mention", "ask"] = "reply"
    """How people can always get words about one of our posts to us. Where that is no reply, they add the task's id."""
    has_ephemeral_links: bool = True
    """A private answer to a button can hold a link. Where it cannot, the link goes to the person's direct chat."""

    def can_write_to(self, person: str) -> bool:
        return re.fullmatch(self.person_ids, person) is not None


class Home(NamedTuple):
    """What an outbound adapter may use of the deployment."""

    store: Store
    send: Callable[[Iterable[Signal]], None]
    clock: Callable[[], float]
    sleep: Callable[[float], None] = time.sleep


class Part(Record, frozen=True):
    """One message, in its platform's markup."""

    text: str
    mention: Author | None = None
    buttons: tuple[tuple[str, str], ...] = ()
    """Labels and values."""
    file: File | None = None
    may_ping: tuple[str, ...] = ()
    """The ids of the people whom its text may mention."""


class Upload(NamedTuple):
    name: str
    media_type: str
    size: int
    content: IO[bytes]


class OAuthToken(Record, frozen=True):
    """What a workspace has given an app."""

    token: str
    refresh_token: str = ""
    lasts_s: float | None = None
    installation: str = ""
    name: str = ""
    installer: str = ""


class Inbound(Protocol):
    def is_authentic(self, headers: Mapping[str, str], body: bytes, now: float) -> bool: ...

    def read(self, body: bytes) -> Event | None:
        """None if it is nothing to us. Raises `ValueError` for a body that we cannot use."""

    def acknowledge(self, incoming: InboundMessage, *, in_private: bool) -> str:
        """The body of our 200."""

    def locate(self, link: str) -> Iterator[Message]:
        """What a link tells of the message that it may lead to: its identity, id and room."""


class Lookups(Protocol):
    """Questions to a platform. They need no SDK, are tried once, and raise what `Outbound`'s calls raise."""

    def describe(self, author: Author, address: Address, within_s: float = ...) -> Author:
        """The author with their present name and roles, and their time zone if the platform has one."""

    def name(self, mention: Mention, address: Address, within_s: float = ...) -> str:
        """What to call it in that conversation. Empty if not everyone there may know."""

    def find_member(self, author: Author, address: Address) -> Author | None:
        """What an event of theirs would say of them now. None if we know that they, or the room, have gone."""

    def roles_in(self, installation: str, person: str, within_s: float = ...) -> tuple[str, ...]:
        """Someone's roles in a workspace, server or chat just now. Empty only if they are certainly not in it."""

    def id_at(self, moment: float) -> str:
        """Of a message that was written then. Empty where ids do not tell the time."""

    def privacy(self, address: Address, within_s: float = ...) -> Privacy: ...

    def room_name(self, address: Address, within_s: float = ...) -> str | None:
        """Empty unless the room is public and has a name of its own. None if the installation shows us no such room."""

    def history(self, before: Message, count: int) -> list[Message]:
        """What others than we have written, among the last `count` earlier messages of its conversation.

        The oldest comes first, and mentions are names. A thread's first message is there even if it is older.
        """

    def download(self, attachment: Attachment) -> tuple[Attachment, Iterator[bytes]]:
        """Also gives what the platform now says about it."""

    def ending(self, installation: str) -> Ending | None:
        """Only if it is gone for certain."""


class Deletions(Protocol):
    """For a platform from which we do not hear everything. It raises what `Lookups` raises."""

    def is_deleted(self, address: Address, message_id: str) -> bool:
        """True only if the platform says that it has no such message."""


class Grants(Protocol):
    """OAuth, for a platform that gives each installation a token of its own."""

    def link(self, state: str, redirect_url: str, scopes: Sequence[str]) -> str: ...

    def exchange(self, code: str, redirect_url: str) -> OAuthToken: ...

    def renew(self) -> OAuthToken:
        """Raises `Unauthorized` if it never can be."""


class Outbound(Protocol):
    """Each call is tried once. It raises `RateLimited` or `Refused`; any other error leaves the outcome unknown."""

    def render(self, markdown: str, *, live: bool, people: Sequence[Mention] = ()) -> list[str]:
        """In parts that each fit a message, with a mention, and with buttons if `live`. Always the same parts.

        The names of `people` become mentions, and nothing else pings anyone.
        """

    def send(self, post: Post, part: Part) -> str:
        """Sends the post's next part. Returns the new message's id."""

    def upload(self, post: Post, upload: Upload) -> str:
        """The same, for a part that is a file."""

    def order(self, message_id: str) -> str:
        """Where a message of ours falls among the orders of people's messages."""

    def find(self, post: Post, part: Part | Upload) -> str | None:
        """The id of the post's next part if it is there after all. None if it is not, or if nobody can tell."""

    def add_reaction(self, post: Post, status: Status) -> None:
        """Safe to repeat."""

    def remove_reaction(self, post: Post, status: Status) -> None:
        """Safe to repeat. It does nothing where a new reaction replaces the old one."""

    def edit(self, post: Post, message_id: str, part: Part) -> None:
        """Safe to repeat."""

    def delete(self, post: Post, message_id: str) -> None: ...

    def send_ephemeral(self, post: Post, ephemeral: EphemeralMessage, markdown: str) -> None: ...

    def echo(self, post: Post, echo: Echo, part: Part) -> str:
        """Makes this part the response to a native command, for all to see. Returns its id."""

    def show_typing(self, address: Address, words: str) -> None: ...

    def stream(self, post: Post, preview: PartialAnswer, slot: Slot | None) -> Slot | None:
        """Begins or extends a preview in the platform's own way. None where there is none, and edits have to do."""

    def end_stream(self, post: Post, slot: Slot) -> None:
        """Safe to repeat."""

    def open_room(self, post: Post, topic: str) -> Address: ...

    def find_rooms(self, post: Post, topic: str) -> list[Address]:
        """The rooms that an earlier `open_room` for this post may have made. `Refused` if nobody can tell."""

    def invite(self, room: Address, person: str) -> None:
        """Safe to repeat."""

    def close_room(self, room: Address) -> None:
        """Safe to repeat."""


class RateLimited(Exception):
    """Nothing was sent."""

    def __init__(self, retry_after_s: float) -> None:
        self.retry_after_s = retry_after_s


class Refused(Exception):
    """Nothing was sent. The message is the platform's reason, and holds no secret."""


class Unauthorized(Refused):
    """Our credentials were refused. Once they are mended, the same call can succeed."""
