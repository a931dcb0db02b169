"""Reads Telegram's updates. This is the ingress's hot path, which cannot afford to import python-telegram-bot."""

import hmac
import re
from collections.abc import Iterator, Mapping
from typing import Annotated

import msgspec

from threadcrew.domain.codes import CODE
from threadcrew.domain.commands import parse_button
from threadcrew.domain.inbound import Heard, Press
from threadcrew.domain.messages import Address, Attachment, Author, Message, Quote
from threadcrew.domain.people import ANONYMOUS, MEMBER
from threadcrew.domain.record import Record
from threadcrew.domain.settings import App, Credentials
from threadcrew.domain.wordlists import NATIVE
from threadcrew.platforms.events import Amended, Event, Left, Moved

GONE = ("left", "kicked")
"""Of our own membership. In a private chat, kicked means blocked."""

_COMMANDS = {f"/{verb}": verb for verb in (*NATIVE, "unlink")} | {"/ask": ""}
_FOR_ANY_BOT = ("/start", "/help")
_AFTER_OUR_NAME = re.compile(r"\A[:,：，]? ?")


class _User(Record, frozen=True):
    id: int
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""


class _Chat(Record, frozen=True):
    id: int
    type: str
    title: str = ""


class _Entity(Record, frozen=True):
    type: str
    offset: int
    length: int
    url: str = ""
    user: _User | None = None


class _File(Record, frozen=True):
    file_id: str
    file_name: str = ""
    mime_type: str = ""
    file_size: int = 0


class _Excerpt(Record, frozen=True):
    text: str


class _Media(Record, frozen=True, kw_only=True):
    """All that a reply tells of a message in another topic or chat."""

    message_id: int = 0
    photo: tuple[_File, ...] = ()
    document: _File | None = None
    audio: _File | None = None
    video: _File | None = None
    video_note: _File | None = None
    voice: _File | None = None
    sticker: _File | None = None
    location: dict[str, object] | None = None
    contact: dict[str, object] | None = None
    poll: dict[str, object] | None = None


class _Message(_Media, frozen=True, kw_only=True, rename={"sender": "from"}):
    message_id: int
    date: int
    chat: _Chat
    sender: _User | None = None
    sender_chat: _Chat | None = None
    edit_date: int = 0
    is_automatic_forward: bool = False
    media_group_id: Annotated[str, msgspec.Meta(max_length=64)] | None = None
    text: str = ""
    caption: str = ""
    entities: tuple[_Entity, ...] = ()
    caption_entities: tuple[_Entity, ...] = ()
    message_thread_id: int | None = None
    is_topic_message: bool = False
    forum_topic_created: dict[str, object] | None = None
    reply_to_message: "_Message | None" = None
    external_reply: _Media | None = None
    quote: _Excerpt | None = None
    migrate_to_chat_id: int | None = None
    migrate_from_chat_id: int | None = None


class _CallbackQuery(Record, frozen=True, rename={"sender": "from"}):
    id: Annotated[str, msgspec.Meta(max_length=64)]
    sender: _User
    message: _Message
    data: str


class _Member(Record, frozen=True):
    status: str


class _Membership(Record, frozen=True):
    chat: _Chat
    date: int
    new_chat_member: _Member


class _Update(Record, frozen=True):
    my_chat_member: _Membership | None = None
    edited_message: _Message | None = None
    callback_query: _CallbackQuery | None = None
    message: _Message | None = None


class TelegramInbound:
    def __init__(self, app: App, credentials: Credentials) -> None:
        self._user_id = int(app.user_id)
        self._username = app.username.lower()
        self._secret = credentials.webhook_secret.encode()

    def is_authentic(self, headers: Mapping[str, str], body: bytes, now: float) -> bool:
        return hmac.compare_digest(self._secret, headers.get("x-telegram-bot-api-secret-token", "").encode())

    def read(self, body: bytes) -> Event | None:
        update = msgspec.json.decode(body, type=_Update)
        if update.callback_query:
            return self._press(update.callback_query)
        if (ours := update.my_chat_member) and ours.new_chat_member.status in GONE:
            return Left(str(ours.chat.id), ours.date)
        if edited := update.edited_message:
            text = self._request(edited)[0] or edited.text or edited.caption
            return Amended(_address(edited), str(edited.message_id), edited.date, edited.edit_date, text)
        message = update.message
        if message is None:
            return None
        if message.migrate_to_chat_id or message.migrate_from_chat_id:
            chat = message.chat.id
            return Moved(str(message.migrate_from_chat_id or chat), str(message.migrate_to_chat_id or chat))
        return self._heard(message)

    def acknowledge(self, heard: Heard, *, in_private: bool) -> str:
        return ""

    def _heard(self, message: _Message) -> Heard | None:
        author, attachments = _author(message), _attachments(message)
        if author is None or not (message.text or message.caption or attachments):
            return None
        text, mentioned = self._request(message)
        replied = message.reply_to_message
        if replied and replied.forum_topic_created is not None:  # every message of a topic "replies" to this one
            replied = None
        reply_to_us = bool(replied and replied.sender and replied.sender.id == self._user_id)
        if text is None:
            return None
        return Heard(
            Message(
                key=self._key(message.chat.id, message.message_id),
                id=str(message.message_id),
                address=_address(message),
                author=author,
                text=text,
                sent_at=message.date,
                order=f"{message.message_id:020d}",
                quote=_quote(replied, message),
                attachments=attachments,
            ),
            addressed=mentioned or reply_to_us or message.chat.type == "private",
            for_another=True,  # a group is too busy for follow-ups without a mention
            album=message.media_group_id,
        )

    def locate(self, link: str) -> Iterator[Message]:
        """A public group's links name it by its username, which we do not keep."""
        if found := re.match(r"https://t\.me/c/(\d{1,16})/(?:\d+/)?(\d{1,16})\b", link):
            chat, id_ = str(-(10**12) - int(found[1])), found[2]
            yield Message(self._key(chat, id_), id_, Address("telegram", chat, chat), Author("", ""), "", 0, "")

    def _key(self, chat: object, message_id: object) -> str:
        return f"{self._user_id}:{chat}:{message_id}"

    def _press(self, query: _CallbackQuery) -> Heard:
        author, shown = Author(str(query.sender.id), _name(query.sender), roles=(MEMBER,)), query.message
        message = Message(f"{self._user_id}:press:{query.id}", "", _address(shown), author, "", shown.date, order="")
        return Heard(message, press=Press(query.id, parse_button(query.data)))

    def _request(self, message: _Message) -> tuple[str | None, bool]:
        """The text without our name, and whether it named us. No text if it is a command for another bot."""
        written = units = (message.text or message.caption).encode("utf-16-le")  # what entities count in
        mentioned = False
        for entity in sorted(message.entities or message.caption_entities, key=lambda entity: -entity.offset):
            start, end = 2 * entity.offset, 2 * (entity.offset + entity.length)
            word = written[start:end].decode("utf-16-le", "replace").lower()
            if entity.type == "text_link":
                units = units[:end] + f" ({entity.url})".encode("utf-16-le") + units[end:]
            elif self._is_our_name(entity, word):
                rest = _AFTER_OUR_NAME.sub("", units[end:].decode("utf-16-le"))
                mentioned, units = True, units[:start] + rest.encode("utf-16-le")
            elif entity.type == "bot_command" and entity.offset == 0:
                command, _, bot = word.partition("@")
                if bot not in ("", self._username):
                    return None, False
                if command in _FOR_ANY_BOT:  # a deep link comes as /start and its code
                    code = units[end:].decode("utf-16-le").strip()
                    return f"link {code}" if re.fullmatch(CODE, code) else "help", mentioned or bool(bot)
                mentioned = mentioned or bool(bot) or command in _COMMANDS
                units = _COMMANDS.get(command, command).encode("utf-16-le") + units[end:]
        return units.decode("utf-16-le").strip(), mentioned

    def _is_our_name(self, entity: _Entity, word: str) -> bool:
        if entity.type == "text_mention":
            return entity.user is not None and entity.user.id == self._user_id
        return entity.type == "mention" and word == f"@{self._username}"


def _address(message: _Message) -> Address:
    topic = message.message_thread_id if message.is_topic_message else None  # it also numbers plain reply chains
    return Address("telegram", str(message.chat.id), str(message.chat.id), str(topic or ""))


def _author(message: _Message) -> Author | None:
    """None for what no person wrote to us."""
    if message.is_automatic_forward:
        return None
    if message.sender_chat:  # an anonymous sender: `from` is a placeholder that all of them share
        return Author(f"chat{message.sender_chat.id}", message.sender_chat.title, roles=(ANONYMOUS,))
    if message.sender is None or message.sender.is_bot:
        return None
    return Author(str(message.sender.id), _name(message.sender), roles=(MEMBER,))


def _name(user: _User | None) -> str:
    return f"{user.first_name} {user.last_name}".strip() if user else ""


def _quote(replied: _Message | None, reply: _Message) -> Quote | None:
    excerpt = reply.quote
    if replied is None:
        files = _attachments(reply.external_reply) if reply.external_reply else ()
        return Quote(excerpt.text if excerpt else "", attachments=files) if excerpt or files else None
    text = excerpt.text if excerpt else replied.text or replied.caption
    return Quote(text, _name(replied.sender), str(replied.message_id), _attachments(replied), is_excerpt=bool(excerpt))


def _attachments(message: _Media) -> tuple[Attachment, ...]:
    largest, name = message.photo[-1] if message.photo else None, f"photo-{message.message_id}.jpg"
    files = {
        "photo": largest and largest.but(file_name=name, mime_type="image/jpeg"),
        "document": message.document,
        "audio": message.audio,
        "video": message.video or message.video_note,
        "voice message": message.voice,
        "sticker": message.sticker and _File(""),
        "location": _File("") if message.location else None,
        "contact": _File("") if message.contact else None,
        "poll": _File("") if message.poll else None,
    }
    return tuple(
        Attachment(file.file_id or kind, file.file_name or kind, file.mime_type, file.file_size, file.file_id)
        for kind, file in files.items()
        if file
    )


connect = TelegramInbound
