"""What a bot is made of, and what it has learnt."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase

import msgspec

from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.messages.message import Author
from threadcrew.domain.record import Record
from threadcrew.domain.settings import DEFAULT_MODEL

SKILL_FILE = "SKILL.md"
VERSIONS_KEPT = 20
MAX_CARD_CHARS = 2_000
MAX_INSTRUCTIONS_CHARS = 100_000
MAX_SKILLS, MAX_DOCUMENTS = 50, 200
MAX_MATERIAL_CHARS = 1_000_000
MAX_KNOWLEDGE_CHARS = 5_000_000
MAX_MEMORY_CHARS = 500
MAX_MEMORIES = 200
"""That a bot may keep for one room."""


class Contents(Record, frozen=True):
    """The text files of a skill's folder by their paths in it, or one document by its name."""

    files: dict[str, str]

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self, order="sorted")).hexdigest()[:32]


class Material(Record, frozen=True):
    """A skill, or a document of knowledge. Its contents are stored once, by their digest, and never change."""

    name: str
    digest: str
    description: str = ""


class Bot(Record, frozen=True):
    name: str
    instructions: str = ""
    model: str = DEFAULT_MODEL
    tools: tuple[str, ...] = ()
    """Each is the name of a built-in tool or of an MCP server, or `server.tool`."""
    skills: tuple[Material, ...] = ()
    knowledge: tuple[Material, ...] = ()
    memory: bool = True
    lenders: tuple[str, ...] | None = None
    """The bots whose tools, materials, model or host its creator has passed on to it. None if an owner gave them."""
    changed_at: float = 0
    fetch_hosts: tuple[str, ...] = ()
    """Where it may fetch addresses of its own making. "*." before a name stands for all hosts under it."""


class BotVersion(Record, frozen=True):
    """One version of a bot. Its number is its card's."""

    bot: Bot
    card: Card
    by: str = ""
    """The name of who made it. Empty for the configuration."""

    @property
    def number(self) -> int:
        return self.card.version

    def with_contents_of(self, other: "BotVersion") -> "BotVersion":
        """A way back restores what a bot is, and leaves where it runs and who may use it as they are."""
        return self.replace(bot=other.bot, card=self.card.replace(text=other.card.text))


class Memory(Record, frozen=True, tag="memory"):
    bot: str
    """Its card's id."""
    id: str
    text: str
    room: str = ""
    """The key of the room that it stays with. Empty once an owner has shared it."""
    person: str = ""
    """The id of whom it is about, for whose requests alone it is read."""
    at: float = 0

    def is_for(self, author: Author) -> bool:
        return not self.person or author.is_among((self.person,))


class Forget(Record, frozen=True, tag="forget"):
    memory: Memory


def is_on_a_host(url: str, hosts: Iterable[str]) -> bool:
    """Only a plain name counts, about which no two parsers can differ."""
    found = re.match(r"https?://([a-z0-9.-]+)(?::[0-9]+)?(?:[/?#]|\Z)", url, re.IGNORECASE | re.ASCII)
    return found is not None and any(fnmatchcase(found[1].lower(), each) for each in hosts)


def covers(granted: Iterable[str], tool: str) -> bool:
    """A server's name stands for all of its tools."""
    return not {tool, tool.partition(".")[0]}.isdisjoint(granted)


def as_of(moment: float, present: Bot, bot_versions: Callable[[], Iterator[BotVersion]]) -> Bot:
    """The version that a task began with. A tool that has been taken away is gone at once, and so is a model."""
    if present.changed_at <= moment:
        return present
    then = next((bot_version.bot for bot_version in bot_versions() if bot_version.bot.changed_at <= moment), present)
    kept = (tool for tool in then.tools + present.tools if covers(then.tools, tool) and covers(present.tools, tool))
    return then.replace(model=present.model, tools=tuple(dict.fromkeys(kept)))
