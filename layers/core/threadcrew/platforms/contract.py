"""What a platform provides: a manifest and three adapters. `tests/contract/` checks every platform against it.

An adapter must implement the abstract methods. Every other method is optional, and its default is the fallback.

Keys, the configuration and peers' calls hold ids. So the id of a person or an installation is up to 64 ASCII letters,
digits, `_` and `-`. That of a room or a thread is up to 100 of these, `.` and `@`. An adapter converts any other.
"""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Literal, NamedTuple, Protocol

from threadcrew.domain.files.file import MAX_FILE_BYTES, File
from threadcrew.domain.messages.inbound import InboundMessage, Overheard
from threadcrew.domain.messages.message import Address, Attachment, Author, Mention, Message
from threadcrew.domain.messages.notes import Note
from threadcrew.domain.messages.posts import Echo, EphemeralMessage, PartialAnswer, PlainChecklist, Post, Slot, Status
from threadcrew.domain.people.audience import Audience
from threadcrew.domain.people.installations import Ending
from threadcrew.domain.record import Record
from threadcrew.domain.settings import App
from threadcrew.domain.task.attempt_results import Privacy
from threadcrew.domain.task.effects import Signal
from threadcrew.domain.webchat.rooms import GuestView
from threadcrew.platforms.events import Amended, Event

if TYPE_CHECKING:
    from threadcrew.platforms.notes import Notes
    from threadcrew.store import Store  # the command line reads the manifests at every start

_UNSUPPORTED = "not_supported"


class Platform(Record, frozen=True):
    """A platform's manifest: its routes, the forms of its ids, its abilities and its limits."""

    title: str
    own_app: App | None = None
    """Set only for the built-in chat, which needs no configuration and whose rooms are records in the store."""
    webhooks: tuple[str, ...] = ()
    """The paths that the platform posts its events to. Each needs a route in `template.yaml`, with its own throttle."""
    replies_in: str = "text/plain; charset=utf-8"
    extra_wait_s: float = 0
    """How much longer than three seconds the platform waits for a webhook's response. The ingress has ten in all."""
    oauth_path: str | None = None
    """Where an OAuth install returns. A platform that has one also has a `grants` module."""
    person_ids: str = ""
    """A pattern that fits its people's ids and no other platform's. The configuration names people by id alone."""
    typed_person_ids: str = ""
    """A looser pattern, which catches mistakes where an owner types a person's id."""
    typed_room_ids: str = ""
    """A pattern for a room's id that an owner types. The console runs both, so they must be valid JavaScript too."""
    pasted_room_ids: str = ""
    """A pattern for a room's id or link as the platform shows it, if that is not our id. Its one group is ours,
    perhaps percent-encoded. It must be valid JavaScript too."""
    example_person_id: str = ""
    anonymous_prefix: str = ""
    """The prefix of the id of an author who writes in a chat's name."""
    direct_chat_prefix: str = ""
    """This prefix and a person's id make the room id of their direct chat with us."""
    direct_rooms: str = ""
    """A pattern that fits the ids of direct chats, where those are not made of their person's id."""
    task_rooms_are_threads: bool = False
    closes_rooms_by: Literal["deleting", "leaving", "nothing"] = "deleting"
    """How a bot ends a task room. If it only leaves, the members keep it. If it can do nothing, people are told so."""
    threads_are_replies: bool = False
    """A thread hangs under one message, where nobody would see a post that comes days later."""
    threads_are_topics: bool = False
    """A thread is a lasting place like a room, and is about no one message."""
    has_private_threads: bool = False
    links_single_chats: bool = False
    """Each chat is an installation of its own, with the chat's id."""
    has_chat_moves: bool = False
    """A chat can get a new id. Such a platform has a `chat_moves` module."""
    reaches_strangers: bool = False
    """We can post in a chat that is not linked, to say that it is not."""
    keeps_notes: bool = False
    """The adapters share the notes that `Inbound.notes` returns. The `connect` of `lookups` then gets a `Notes`."""
    largest_download: int = MAX_FILE_BYTES
    largest_upload: int = 0
    uploads_on_consent: bool = False
    """A person can accept a file that `Outbound.upload` has only offered. `Outbound.hand_over` then sends it."""
    shows_kept_files: bool = False
    """A post can refer to a file in our bucket, whatever its size."""
    has_history: bool = False
    """`Lookups.history` works. Otherwise we store every message that we receive from a linked room."""
    message_links: str = ""
    """A pattern that fits a whole link to a message. Such a platform has an `archive` module, which follows it."""
    hears_everything: bool = True
    """We get every event of a conversation that we take part in. Otherwise the platform has a `deletions` module."""
    reports_edits: bool = True
    """An edit reaches us as an event. Otherwise each later request of its thread or direct chat reads the history."""
    steers_in_threads: bool = False
    """It has no follow-ups without a mention, but in a thread such a message can answer a step or be a hint."""
    splits_within_s: float = 0
    """How long to wait for the next piece, where clients split one long message into several."""
    edit_every_s: float = 5
    """How often one task may edit its checklist. This leaves some of the rate limit to other tasks."""
    stream_every_s: float = 0
    """How often a streamed answer is updated. 0 turns streaming off."""
    typing_lasts_s: float = 0
    press_lasts_s: float = 900
    """How long a button or a native command can still be answered in private."""
    quoting: Literal["reply", "mention", "ask"] = "reply"
    """The sure way for people to respond to one of our posts. Unless it is a reply, they add the task's id."""
    has_ephemeral_links: bool = True
    """An ephemeral message can hold a link. Where it cannot, the link goes to the person's direct chat."""
    app_ids: str = ""
    """A pattern that fits the ids by which a trigger names an app. Empty if no app's post reaches us."""
    example_app_id: str = ""
    example_room_id: str = ""
    emoji: str = ""
    """A pattern that fits the emoji that people can react with, in plain form. Empty if no reaction reaches us."""
    example_emoji: str = ""

    def is_direct_chat(self, room: str, person: str) -> bool:
        """Whether a room in which this person has written to us is their direct chat."""
        return room == self.direct_chat_prefix + person or re.fullmatch(self.direct_rooms, room) is not None

    def can_write_to(self, person: str) -> bool:
        return re.fullmatch(self.person_ids, person) is not None


class Home(NamedTuple):
    """What an outbound adapter may use of the deployment."""

    store: "Store"
    send: Callable[[Iterable[Signal]], None]
    clock: Callable[[], float]
    sleep: Callable[[float], None] = time.sleep

    def notes(self, platform: str) -> "Notes":
        from threadcrew.platforms.notes import Notes

        return Notes(self.store, platform, self.clock)


class Part(Record, frozen=True):
    """One message, in its platform's markup."""

    text: str
    mention: Author | None = None
    buttons: tuple[tuple[str, str], ...] = ()
    """Each button's label and value."""
    file: File | None = None
    may_ping: tuple[str, ...] = ()
    """The ids of the people whom its text may mention."""
    checklist: PlainChecklist | None = None
    """Set if the text is a checklist, which a platform may draw in its own way instead."""
    guest_view: "GuestView | None" = None
    """What a shared room's guests see of it. Without one they see no notice, and an answer as it is."""


class Upload(NamedTuple):
    name: str
    media_type: str
    size: int
    content: IO[bytes]
    button: str = ""
    """For a file that we keep, the value of a button that asks for it."""


class Sent(NamedTuple):
    """A new message of ours, on a platform whose ids do not sort."""

    id: str
    order: str
    """Comparable with `Message.order`."""


class OAuthToken(Record, frozen=True):
    """The token that a workspace has granted to an app."""

    token: str
    refresh_token: str = ""
    lasts_s: float | None = None
    installation: str = ""
    name: str = ""
    installer: str = ""


class Inbound(ABC):
    """Verifies and parses a platform's webhooks."""

    @abstractmethod
    def is_authentic(self, headers: Mapping[str, str], body: bytes, now: float) -> bool:
        """Whether the platform sent this request. Raises if that cannot be told just now, and the webhook gets 503."""

    @abstractmethod
    def read(self, body: bytes) -> Event | None:
        """The event in a webhook's body, or None if we ignore its kind. Raises `ValueError` if it is malformed."""

    def acknowledge(self, incoming: InboundMessage, *, in_private: bool) -> str:
        """The body of our 200 response to a message or a press. Default: empty."""
        return ""

    def acknowledge_other(self, body: bytes) -> str:
        """The body of any other 200 response without a reply, even to a malformed request. Default: empty."""
        return ""

    def notes(self, body: bytes) -> Sequence[Note]:
        """What to remember of a body that `read` has taken or ignored. Needs `Platform.keeps_notes`. Default: nothing.

        The notes of linked installations are stored before the event is.
        """
        return ()

    def locate(self, link: str) -> Iterator[Message]:
        """The messages that a link may lead to, with only their key, id and address. Default: none."""
        return iter(())


class Lookups:
    """Questions to a platform. They import no SDK, are tried once, and raise the same errors as `Outbound`."""

    def describe(self, author: Author, address: Address, within_s: float = 0) -> Author:
        """The author with their current name, roles and time zone. Default: as the event gave them."""
        return author

    def complete(self, message: Message, within_s: float = 0) -> Message:
        """A partial message with all its text, quotations, files and mentions. Default: as the event gave it.

        Its key, id, address and order stay. What cannot be read is marked so, in the event's message too, since that
        is used if the platform refuses. The platform worker completes a request, and the ingress anything else.
        """
        return message

    def complete_overheard(self, heard: Overheard, within_s: float = 0) -> Overheard | None:
        """A partial post or reaction with its room and content, or None to ignore it. Default: as the event gave it."""
        return heard

    def complete_amended(self, amended: Amended, within_s: float = 0) -> Amended | None:
        """A partial edit or deletion with all that it lacked, or None to ignore it. Default: as the event gave it."""
        return amended

    def is_anothers_thread(self, message: Message, within_s: float = 0) -> bool:
        """Whether another person began this reply's thread, if its event cannot set `others_present`. Default: no."""
        return False

    def name(self, mention: Mention, address: Address, within_s: float = 0) -> str:
        """A mention's name, or "" if some in the conversation may not know it. Default: as the event gave it."""
        return mention.name

    def find_member(self, author: Author, address: Address) -> Author | None:
        """The author as an event would give them now, or None if they or the room have gone.

        Default: refused, so nothing runs in their name without a new message, such as a schedule.
        """
        raise Refused(_UNSUPPORTED)

    def roles_in(self, installation: str, person: str, within_s: float = 0) -> tuple[str, ...]:
        """A person's current roles, empty only if they are certainly no member. Default: refused, so unverified."""
        raise Refused(_UNSUPPORTED)

    def id_at(self, moment: float) -> str:
        """The id that a message written at `moment` would have. Default: "", for ids that do not encode the time."""
        return ""

    def privacy(self, address: Address, within_s: float = 0) -> Privacy:
        """Who can read a room. Default: it is private."""
        return "private"

    def audience(self, address: Address) -> Audience:
        """Who can read a conversation, without listing them. Default: as `privacy` says, perhaps with outsiders."""
        return Audience(address, is_public=self.privacy(address) == "public")

    def with_members(self, audience: Audience) -> Audience:
        """An audience with its members, and whether any is an outsider. Default: nothing more is known."""
        return audience

    def hides_history(self, room: Address) -> bool:
        """Whether someone who sees a room's new messages may be kept from its earlier ones. Default: no.

        Nothing is fetched from such a room. A platform without history needs no answer: what reached us in a
        conversation is its own, which guarantee 5 allows.
        """
        return False

    def room_name(self, address: Address, within_s: float = 0) -> str | None:
        """A public room's name, "" for any other room, or None if there is no such room. Default: refused."""
        raise Refused(_UNSUPPORTED)

    def history(self, before: Message, count: int) -> list[Message]:
        """Other people's messages among the last `count` before this one. Needed with `Platform.has_history`.

        The oldest comes first, and mentions are names. A thread's first message is included even if it is older.
        """
        raise Refused(_UNSUPPORTED)

    def thread_under(self, message: Message, title: str) -> Address:
        """The conversation in which to answer a message, made now if need be. Idempotent. Default: its own."""
        return message.address

    def download(self, attachment: Attachment) -> tuple[Attachment, Iterator[bytes]]:
        """An attachment's current description and its content. Default: refused, so the file counts as unread."""
        raise Refused(_UNSUPPORTED)

    def ending(self, installation: str) -> Ending | None:
        """How an installation ended, if it certainly has. Default: None."""
        return None


class Deletions(Protocol):
    """Checks for deletions, on a platform that may not report them. Raises the same errors as `Lookups`."""

    def is_deleted(self, address: Address, message_id: str) -> bool:
        """True only if the platform says that it has no such message."""


class Grants(Protocol):
    """OAuth, for a platform that gives each installation a token of its own."""

    def link(self, state: str, redirect_url: str, scopes: Sequence[str]) -> str: ...

    def exchange(self, code: str, redirect_url: str) -> OAuthToken: ...

    def renew(self) -> OAuthToken:
        """Refreshes the token. Raises `Unauthorized` if that can never succeed."""


class Outbound(ABC):
    """Posts to a platform. Each call is tried once.

    It raises `RateLimited` or `Refused` if nothing was sent. Any other error leaves the outcome unknown.
    """

    @abstractmethod
    def render(self, markdown: str, *, live: bool, people: Sequence[Mention] = ()) -> list[str]:
        """Splits Markdown, always alike, into parts that each fit a message with a mention, and buttons if `live`.

        The names of `people` become mentions, and nothing else pings anyone.
        """

    @abstractmethod
    def send(self, post: Post, part: Part) -> str | Sent:
        """Sends the post's next part. Returns the new message's id, or where ids do not sort, a `Sent`."""

    @abstractmethod
    def edit(self, post: Post, message_id: str, part: Part) -> None:
        """Replaces one of our messages. Idempotent."""

    def delete(self, post: Post, message_id: str) -> None:
        """Deletes one of our messages. Default: refused, so a partial answer that is withdrawn stays visible."""
        raise Refused(_UNSUPPORTED)

    def can_upload(self, address: Address, media_type: str, size: int) -> bool:
        """Whether this room takes such a file, if it is within `largest_upload`. It makes no call. Default: yes."""
        return True

    def upload(self, post: Post, upload: Upload) -> str | Sent:
        """Sends a file as the post's next part. Default: refused, so a download button is posted instead.

        With `Platform.uploads_on_consent` it may post an offer instead, whose acceptance is a press of `upload.button`.
        """
        raise Refused(_UNSUPPORTED)

    def hand_over(self, post: Post, press: str, upload: Upload) -> None:
        """Sends a file to the person who asked for it by this press. Default: refused, so they get a link instead."""
        raise Refused(_UNSUPPORTED)

    def order(self, message_id: str) -> str:
        """The `Message.order` of a message of ours that came without one. Default: the id, padded with zeros."""
        return message_id.zfill(20)

    def find(self, post: Post, part: Part | Upload) -> str | Sent | None:
        """The id of a part that was posted although its response was lost. Default: None, so it is sent again.

        Where `send` gives `post.part_id` as an idempotency key, None is right while that key lasts. No part is sent
        before `post.created_at`.
        """
        return None

    def add_reaction(self, post: Post, status: Status) -> None:
        """Marks the request with a status. Idempotent. Default: no mark."""

    def remove_reaction(self, post: Post, status: Status) -> None:
        """Removes an old status. Idempotent. Default: nothing, as where a new reaction replaces the old one."""

    def send_ephemeral(self, post: Post, ephemeral: EphemeralMessage, markdown: str) -> None:
        """Shows a message to one person alone. Default: it goes to their direct chat."""
        raise NotPrivateHere(_UNSUPPORTED)

    def echo(self, post: Post, echo: Echo, part: Part) -> str | Sent:
        """Posts the public response to a native command, and returns its id. Default: an ordinary message."""
        return self.send(post, part)

    def show_typing(self, address: Address, words: str) -> None:
        """Shows a typing indicator. Default: none."""

    def stream(self, post: Post, partial: PartialAnswer, slot: Slot | None) -> Slot | None:
        """Begins or extends a native stream. Default: None, so the answer is streamed by editing a message."""
        return None

    def end_stream(self, post: Post, slot: Slot) -> None:
        """Ends what `stream` began. Idempotent."""

    def open_room(self, post: Post, topic: str) -> Address:
        """Creates a task room. Default: refused, so the crew works in the conversation that asked."""
        raise Refused(_UNSUPPORTED)

    def find_rooms(self, post: Post, topic: str) -> list[Address]:
        """The rooms that an `open_room` with a lost response may have made. Default: refused, so none is made twice."""
        raise Refused(_UNSUPPORTED)

    def invite(self, room: Address, person: str) -> None:
        """Lets a person into a task room. Idempotent. Default: nothing, for rooms that are open to all."""

    def close_room(self, room: Address) -> None:
        """Deletes or archives a task room. Idempotent. Needed with `open_room`, if the platform has a way."""
        raise Refused(_UNSUPPORTED)


class RateLimited(Exception):
    """Nothing was sent, and the call can be repeated after `retry_after_s`."""

    def __init__(self, retry_after_s: float) -> None:
        self.retry_after_s = retry_after_s


class Refused(Exception):
    """Nothing was sent. The message is the platform's reason, and holds no secret."""


class NotPrivateHere(Refused):
    """This room cannot show a message to one person alone, so the message goes to their direct chat."""


class Unauthorized(Refused):
    """Our credentials were refused. Once they are mended, the same call can succeed."""
