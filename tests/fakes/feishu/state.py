"""What Feishu holds: chats, people and messages. A message is kept in the shape that its API returns."""

import json
import re
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import count

from tests.fakes.chat import FakeChat, Place


def made_up(prefix, seed):
    """An id of Feishu's form. Like the real ones, these do not sort by age."""
    return f"{prefix}_{sha256(str(seed).encode()).hexdigest()[:32]}"


APP, BOT = "cli_a1b2c3d4e5f60718", made_up("ou", "bot")
APP_SECRET = "feishuAppSecretOfTheTests0123456"
ENCRYPT_KEY, VERIFICATION_TOKEN = "feishuEncryptKeyOfTheTests012345", "feishuVerificationOfTheTests0123"
TENANT, OTHER_TENANT = "736588c9260f175e", "2ed263bf32cf1651"
PEOPLE = {name: made_up("ou", name) for name in ("alice", "bob", "carol", "olivia", "stranger")}
"""The stranger belongs to the other tenant."""
NAMES = {id_: name for name, id_ in PEOPLE.items()}
MEMBERS = ("alice", "bob", "carol", "olivia")
GENERAL, RANDOM, PRIVATE, TOPICS, SHARED = (made_up("oc", n) for n in range(5))
"""In `TOPICS` every post is a thread. `SHARED` is an external group, with the stranger in it."""
DIRECT_CHATS = {name: made_up("oc", name) for name in MEMBERS}
DIRECT = DIRECT_CHATS["alice"]
US = {"id": APP, "id_type": "app_id", "sender_type": "app", "tenant_key": TENANT}

ERRORS = {
    **dict.fromkeys((1663, 2200, 40003), (400, "internal error")),
    10014: (200, "app secret invalid"),
    41050: (400, "no user authority error"),
    99991400: (429, "request trigger frequency limit"),
    99991403: (429, "This month's API call quota has been exceeded"),
    99991662: (400, "app not in use"),
    99991663: (400, "Invalid access token for authorization. Please make a request with token attached."),
    99991672: (400, "Access denied. One of the following scopes is required."),
    99992354: (400, "these ids not existed"),
    99992402: (400, "field validation failed"),
    230001: (400, "Your request contains an invalid request parameter."),
    230002: (400, "The bot can not be outside the group."),
    230011: (400, "The message is recalled."),
    230013: (400, "Bot has NO availability to this user."),
    230020: (400, "This operation triggers the frequency limit."),
    230025: (400, "The length of the message content reaches its limit."),
    230026: (400, "No permission to recall this message."),
    230027: (400, "Lack of necessary permissions."),
    230028: (400, "The messages do NOT pass the audit."),
    230031: (400, "Message can only be modified within 14 days after sending."),
    230049: (400, "The message is being sent."),
    230050: (400, "The message is invisible to the operator."),
    230055: (400, "The type of file upload does not match the type of message being sent."),
    230071: (400, "The group to which the message belongs does not support reply in thread."),
    230099: (400, "Failed to create card content."),
    230110: (400, "Action unavailable as the message has been deleted."),
    231001: (400, "reaction type is invalid."),
    231003: (400, "The message is not found, maybe not exist or deleted."),
    231007: (400, "The operator has no permission to delete this reaction."),
    231008: (400, "The operator has no access to the message."),
    231011: (400, "The request has an invalid reaction_id."),
    232006: (400, "Your request specifies a chat_id which is invalid."),
    232009: (400, "Your request specifies a chat which has already been dissolved."),
    232011: (400, "Operator can NOT be out of the chat."),
    232027: (400, "There are no valid members in the ID list specified in your request."),
    232028: (400, "External members can Not be added to an internal group chat."),
    232029: (400, "There are no available candidates for chat owner."),
    232043: (400, "Your request contains unavailable ids."),
    234001: (400, "Invalid request param."),
    234003: (400, "File not in message."),
    234006: (400, "The file size exceed the max value."),
    234010: (400, "File's size can't be 0."),
    234011: (400, "Can't recognize the image format."),
    234040: (400, "The message is invisible to the operator."),
    234043: (400, "Unsupported message type."),
}
"""The HTTP status and the message of each code."""
ROUTES = {}


class Refusal(Exception):
    """Its argument is a code of `ERRORS`."""


def route(operation):
    """Marks the method that serves an operation, such as "GET im/v1/chats/{}".

    It gets the request's fields and the path's ids, and returns the response's `data`, or a whole `Response`. Its name
    without the underscore is what `calls` and `METHODS` know it by.
    """

    def register(method):
        ROUTES[re.compile(operation.replace(" ", " /open-apis/").replace("{}", "([^/]+)"))] = method.__name__[1:]
        return method

    return register


@dataclass
class Chat:
    id: str
    name: str = "talk"
    mode: str = "group"
    """One of group, topic and p2p."""
    is_public: bool = False
    is_external: bool = False
    members: list = field(default_factory=lambda: list(MEMBERS))
    """People's names, in the order in which they joined."""
    owner: str = "olivia"
    """A person's name, or "bot"."""
    has_bot: bool = True
    has_threads: bool = True
    is_dissolved: bool = False


class State(FakeChat):
    def __init__(self, *args):
        super().__init__(*args)
        self.secret, self.activate_status = APP_SECRET, 2
        chats = [Chat(GENERAL, "general", is_public=True), Chat(RANDOM, "random", is_public=True), Chat(PRIVATE)]
        chats += [Chat(TOPICS, mode="topic"), Chat(SHARED, is_external=True, members=list(PEOPLE))]
        chats += [Chat(id_, "", "p2p", members=[name]) for name, id_ in DIRECT_CHATS.items()]
        self.chats = {chat.id: chat for chat in chats}
        self.messages = {}
        """By id, the oldest first. A card of ours has its content as it was sent."""
        self.reactions = {}
        """Each message's reactions, as the API lists them."""
        self._serial, self._last_ms = count(), 0

    def _id(self, prefix):
        return made_up(prefix, f"{prefix} {next(self._serial)}")

    def _now_ms(self):
        self._last_ms = max(self._last_ms + 1, int(self.clock() * 1000))
        return str(self._last_ms)

    def _message(self, chat, sender, kind, content, parent=None, *, in_thread=False):
        """Adds a message. A reply is a quote, unless it starts a thread or its parent is in one."""
        now = self._now_ms()
        message = {"message_id": self._id("om"), "chat_id": chat.id, "msg_type": kind, "sender": sender}
        message |= {"create_time": now, "update_time": now, "deleted": False, "updated": False}
        message["body"] = {"content": content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)}
        if parent and in_thread and "thread_id" not in parent:
            parent["thread_id"] = self._id("omt")[:20]
        if parent and "thread_id" in parent:
            root = next(each for each in self.messages.values() if each.get("thread_id") == parent["thread_id"])
            message |= {"root_id": root["message_id"], "parent_id": root["message_id"], "thread_id": root["thread_id"]}
        elif parent:
            message |= {"root_id": parent.get("root_id", parent["message_id"]), "parent_id": parent["message_id"]}
        elif chat.mode == "topic":
            message["thread_id"] = self._id("omt")[:20]
        self.messages[message["message_id"]] = message
        return message

    def _place_of(self, message):
        """A thread is named by its first message."""
        thread = message.get("root_id", message["message_id"]) if "thread_id" in message else None
        return Place(message["chat_id"], thread)

    def _known(self, message_id):
        if message_id not in self.messages:
            raise Refusal(99992354)
        return self.messages[message_id]

    def _joined(self, chat_id, otherwise=230002):
        """A chat that the bot is in."""
        if not ((chat := self.chats.get(chat_id)) and chat.has_bot):
            raise Refusal(otherwise)
        if chat.is_dissolved:
            raise Refusal(232009)
        return chat


def sender_named(name):
    tenant = TENANT if name in MEMBERS else OTHER_TENANT
    return {"id": PEOPLE[name], "id_type": "open_id", "sender_type": "user", "tenant_key": tenant}
