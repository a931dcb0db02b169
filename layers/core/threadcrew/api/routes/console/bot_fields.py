"""The API's representation of a bot's definition."""

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from threadcrew.api.fields import Id, OneLine, RequestBody
from threadcrew.api.routes.console.fields import PastedRoom
from threadcrew.console import bots
from threadcrew.domain.bots import bot as records
from threadcrew.domain.bots.bot import BotVersion, Contents
from threadcrew.domain.bots.catalog import Card, Outside
from threadcrew.domain.bots.facts import flattened
from threadcrew.domain.federation import peers
from threadcrew.domain.messages.message import ROOM_ID
from threadcrew.domain.people.person import ADMIN, ANONYMOUS, GUEST, MEMBER, OUTSIDER
from threadcrew.domain.settings import DEFAULT_MODEL

DIGEST = r"^[0-9a-f]{32}$"
_MOST_LISTED = 200

FileName = Annotated[str, Field(max_length=200)]
Ids = Annotated[list[Id], Field(max_length=_MOST_LISTED)]
RoomIds = Annotated[list[Annotated[str, Field(pattern=f"^{ROOM_ID}$"), PastedRoom]], Field(max_length=_MOST_LISTED)]
PeerName = Annotated[str, Field(pattern=rf"^({peers.NAME}|\*)$", description='"*" stands for all.')]
AtPeer = Annotated[str, Field(pattern=rf"^{peers.NAME}/[A-Za-z0-9_-]{{1,100}}$", description="Such as acme/U012AB3CD.")]
AtPeers = Annotated[list[AtPeer], Field(max_length=_MOST_LISTED)]
RoomAtPeer = Annotated[
    str, Field(pattern=rf"^{peers.NAME}/{ROOM_ID}$", description="Such as acme/C012AB3CD."), PastedRoom
]
RoomsAtPeers = Annotated[list[RoomAtPeer], Field(max_length=_MOST_LISTED)]
RoleName = Annotated[str, Field(pattern=rf"^({MEMBER}|{ADMIN}|{GUEST}|{OUTSIDER}|{ANONYMOUS}|[1-9][0-9]{{0,19}})$")]
ToolName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}(\.[A-Za-z0-9_./-]{1,128})?$")]


class Material(RequestBody):
    name: Annotated[FileName, OneLine]
    description: Annotated[str, Field(max_length=1024, description="For a skill."), AfterValidator(flattened)] = ""
    digest: Annotated[str | None, Field(pattern=DIGEST, description="Identifies contents that are stored.")] = None
    files: Annotated[
        dict[FileName, str] | None, Field(max_length=_MOST_LISTED, description="New contents, by their paths.")
    ] = None

    @model_validator(mode="after")
    def _has_contents(self) -> Self:
        if (self.digest is None) == (self.files is None):
            raise ValueError("give either a digest or files")
        return self

    @property
    def record(self) -> records.Material:
        return records.Material(self.name, self.digest or Contents(self.files or {}).digest, self.description)


class OutsideRules(RequestBody):
    """What other deployments may do with a bot. Only peers that one of the lists names may call it."""

    discoverable: bool = False
    callable: bool = False
    peers: Annotated[list[PeerName], Field(max_length=_MOST_LISTED)] | None = None
    people: AtPeers | None = None
    rooms: RoomsAtPeers | None = None

    @classmethod
    def of(cls, rules: Outside) -> Self:
        return cls.model_construct(
            discoverable=rules.discoverable,
            callable=rules.callable,
            peers=_listed(rules.peers),
            people=_listed(rules.people),
            rooms=_listed(rules.rooms),
        )

    @property
    def record(self) -> Outside:
        return Outside(self.discoverable, self.callable, *map(_deduplicated, (self.peers, self.people, self.rooms)))


class Definition(RequestBody):
    """All that an owner can change about a bot."""

    card: Annotated[str, Field(max_length=records.MAX_CARD_CHARS)] = ""
    instructions: Annotated[str, Field(max_length=records.MAX_INSTRUCTIONS_CHARS)] = ""
    model: Annotated[str, Field(max_length=200, description="Its name in the configuration.")] = DEFAULT_MODEL
    tools: Annotated[list[ToolName], Field(max_length=_MOST_LISTED)] = []
    skills: Annotated[list[Material], Field(max_length=records.MAX_SKILLS)] = []
    knowledge: Annotated[list[Material], Field(max_length=records.MAX_DOCUMENTS)] = []
    memory: bool = True
    enabled: bool = True
    rooms: RoomIds | None = Field(None, description="Null for all.")
    people: Ids | None = Field(
        None, description="With neither people nor roles, anyone may use it, or on a host owners."
    )
    roles: Annotated[list[RoleName], Field(max_length=_MOST_LISTED)] | None = None
    approvers: Ids = []
    outside: OutsideRules = OutsideRules()

    @classmethod
    def of(cls, bot_version: BotVersion) -> Self:
        """Skips validation, because a bot from the configuration or an import may break the form's rules."""
        bot, card = bot_version.bot, bot_version.card
        return cls.model_construct(
            card=card.text,
            instructions=bot.instructions,
            model=bot.model,
            tools=list(bot.tools),
            skills=list(map(_material, bot.skills)),
            knowledge=list(map(_material, bot.knowledge)),
            memory=bot.memory,
            enabled=card.enabled,
            rooms=_listed(card.rooms),
            people=_listed(card.people),
            roles=_listed(card.roles),
            approvers=list(card.approvers),
            outside=OutsideRules.of(card.outside),
        )

    def applied_to(self, bot_version: BotVersion) -> BotVersion:
        bot = bot_version.bot.replace(
            instructions=self.instructions,
            model=self.model,
            tools=_deduplicated(self.tools) or (),
            skills=_records(self.skills, bot_version.bot.skills),
            knowledge=_records(self.knowledge, bot_version.bot.knowledge),
            memory=self.memory,
        )
        card = bot_version.card.replace(
            text=self.card,
            enabled=self.enabled,
            rooms=_deduplicated(self.rooms),
            people=_deduplicated(self.people),
            roles=_deduplicated(self.roles),
            approvers=_deduplicated(self.approvers) or (),
            outside=self.outside.record,
        )
        return bot_version.replace(bot=bot, card=card)

    def written(self) -> list[Contents]:
        return [Contents(each.files) for each in (*self.skills, *self.knowledge) if each.files is not None]


class Provenance(BaseModel):
    source: bots.Source = Field(description="`owner` is an import, or the console.")
    by: str | None = Field(description="The name of who made it, or asked for it.")
    task: str | None = Field(description="The task in which someone asked for the bot.")
    installation: str | None = Field(description="The installation that the bot was asked for in, and is limited to.")

    @classmethod
    def of(cls, card: Card) -> Self:
        origin = card.origin
        task, installation = (origin.serial, origin.scope.installation) if origin and origin.scope else (None, None)
        by = (origin.author.name or origin.author.id) if origin else None
        return cls(source=bots.source(card), by=by, task=task, installation=installation)


def _listed(names: tuple[str, ...] | None) -> list[str] | None:
    return None if names is None else list(names)


def _deduplicated(names: list[str] | None) -> tuple[str, ...] | None:
    return None if names is None else tuple(dict.fromkeys(names))


def _records(given: list[Material], had: tuple[records.Material, ...]) -> tuple[records.Material, ...]:
    """Converts materials to records. One that differs from one in `had` only by normalisation is that one."""
    shown = {each.replace(name=flattened(each.name), description=flattened(each.description)): each for each in had}
    return tuple(shown.get(record := each.record, record) for each in given)


def _material(material: records.Material) -> Material:
    return Material.model_construct(name=material.name, description=material.description, digest=material.digest)
