"""The tenant, its people and its conversations, which the other parts of the fake share."""

from itertools import count

from tests.fakes.chat import FakeChat, Place
from tests.fakes.server import Response

APP, SECRET = "0b8d4f2e-7a13-4c65-9e20-3f6a1d5c8b47", "teams~client.secret-of-the-tests"
TENANT, OTHER_TENANT = "7c1e9a54-2d86-4b3f-a0c7-5e48f1b2d963", "e3a07d19-64cb-4f52-8b1e-92d5c7f0a648"
BOT = f"28:{APP}"
GENERAL, RANDOM = "19:generalChannel0001@thread.tacv2", "19:randomChannel0002@thread.tacv2"
TEAM, GROUP = GENERAL, "19:5f0c2b7e41d94a638c1f@thread.v2"
PEOPLE = {
    name: f"{number}a2b3c4d-0000-4000-8000-00000000000{number}"
    for number, name in enumerate(["alice", "bob", "carol", "olivia", "stranger", "guest", "outsider"], 1)
}
"""Their object ids in Entra."""


def user_id(name):
    """The id that a person has for this bot alone."""
    return f"29:1{name}-for-this-bot"


def chat_id(name):
    return f"a:1{name}-with-this-bot"


def room_of(conversation):
    """Our id for a channel or group chat."""
    return conversation.removeprefix("19:")


class State(FakeChat):
    """A `Place` has Teams' own ids: a conversation's without `;messageid=`, and in a channel its thread's root."""

    def __init__(self, *args):
        super().__init__(*args)
        self.service_url = f"{self.url}/amer/{TENANT}/"
        self.conversations = {GENERAL, RANDOM, GROUP}
        """Those that the bot is in."""
        self.installed = set()
        """The names of those who have the app in their personal scope."""
        self.messages = {}
        """The place of each message, a person's or ours, by its id."""
        self._serial = count(1)
        self._last_id = 0

    def new_message(self, conversation, thread=None):
        """Its id, which is its time in milliseconds, and its place. In a channel, one without a thread begins one."""
        with self._lock:
            self._last_id = max(self._last_id + 1, int(self.clock() * 1000))
            id_ = str(self._last_id)
        self.messages[id_] = Place(conversation, (thread or id_) if conversation.endswith("@thread.tacv2") else None)
        return id_, self.messages[id_]

    def open_direct_chat(self, author):
        """The person adds the app for themselves."""
        self.installed.add(author)
        self.conversations.add(chat_id(author))
        return Place(chat_id(author))

    def refusal(self, status, code, headers=None):
        return Response({"error": {"code": code, "message": "The request was refused."}}, status, headers or {})
