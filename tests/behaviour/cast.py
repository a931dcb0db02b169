"""Who is who and where is where on each fake platform."""

from tests.fakes import discord, slack, telegram
from tests.fakes.feishu import state as feishu
from tests.fakes.teams import state as teams

ROOM = {"slack": "C0GENERAL", "telegram": telegram.FORUM, "discord": discord.GENERAL}
ROOM |= {"feishu": feishu.GENERAL, "teams": teams.room_of(teams.GENERAL)}
OTHER_ROOM = {"slack": "C0RANDOM", "telegram": telegram.GROUP, "discord": discord.RANDOM}
OTHER_ROOM |= {"feishu": feishu.RANDOM, "teams": teams.room_of(teams.RANDOM)}
INSTALLATION = {
    "slack": f"slack:{slack.TEAM}",
    "telegram": f"telegram:{telegram.FORUM}",
    "discord": f"discord:{discord.GUILD}",
    "feishu": f"feishu:{feishu.TENANT}",
    "teams": f"teams:{teams.TENANT}",
}
NEW_GROUP = -4000000777
ANONYMOUSLY = {"sender_chat": {"id": telegram.FORUM, "type": "supergroup", "title": "The Group"}}
ALICES_DM = {"slack": "D0ALICE", "telegram": telegram.PEOPLE["alice"]}


def id_of(chat, name):
    fake = {"telegram": telegram, "discord": discord, "feishu": feishu, "teams": teams}.get(chat.name)
    return str(fake.PEOPLE[name]) if fake else f"U0{name.upper()}"


def mention_of(chat, name):
    """As a person types it for the fake. A mention in Telegram names no id, and is not made here."""
    return {"feishu": f"<@{name}>", "teams": f"<at>{name.title()}</at>"}.get(chat.name, f"<@{id_of(chat, name)}>")


def identity(chat, name):
    return f"{chat.name}:{id_of(chat, name)}"


def reply(crew, chat, *words, **details):
    """Our last words in the conversation of a new message, if it has got any."""
    posts = len(chat.posts)
    said = crew.tell(chat, *words, **details)
    return chat.texts(said)[-1] if any(post.place == said.place for post in chat.posts[posts:]) else None


def take(crew, chat, event, hold=()):
    assert crew.deliver(chat, event) == 200
    crew.settle(hold)


def direct_chat(chat, name):
    """A person's room with the bot, on a platform that has no commands of its own."""
    return {"feishu": feishu.DIRECT_CHATS.get, "teams": teams.chat_id}[chat.name](name)


def native(crew, chat, text, author="alice", **where):
    """What whoever uses the platform's own command is shown. Where there is none, they write in their direct chat."""
    ephemeral_messages, posts = len(chat.ephemeral_messages), len(chat.posts)
    if hasattr(chat, "command"):
        take(crew, chat, chat.command(text, author, **where))
    else:
        crew.tell(chat, text, author, room=direct_chat(chat, author))
    shown_privately = [words for person, words in chat.ephemeral_messages[ephemeral_messages:] if person == author]
    return "\n".join(shown_privately or [post.text for post in chat.posts[posts:]])


def is_stored(crew, text):
    return any(text.encode() in row.body for row in crew.table.rows.values())
