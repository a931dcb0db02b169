"""Routes for bots. The lists are not paged: there are few bots, and each keeps twenty versions."""

from itertools import zip_longest
from typing import Annotated, Self

from aws_lambda_powertools.event_handler.openapi.params import Path, Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import Call, require_owner
from threadcrew.api.fields import Done, NameInPath, NumberInPath, RequestBody, Time, from_record
from threadcrew.api.routes.console.bot_fields import DIGEST, Definition, OutsideRules, Provenance
from threadcrew.console import bots, differences, materials
from threadcrew.domain.bots import bot as records
from threadcrew.domain.bots.bot import BotVersion
from threadcrew.domain.bots.built_in_tools import BUILT_IN_TOOLS, grantable
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.settings import BUILDER, BUILT_IN, Settings
from threadcrew.features.federation import directory
from threadcrew.tasks import bot_resolution

router = APIGatewayHttpRouter()


class Bot(BaseModel):
    name: str
    card: str
    built_in: bool
    provenance: Provenance
    enabled: bool
    host: str | None
    builds_on: list[str] = Field(description="The builder's hosts. Without one, it is not enabled.")
    model: str | None = Field(description="Null on a host, and for the demo model.")
    tools: list[str]
    rooms: list[str] | None = Field(description="Null for all.")
    people: list[str] | None = Field(description="With neither people nor roles, anyone may use it.")
    roles: list[str] | None
    approvers: list[str]
    outside: OutsideRules


class Bots(BaseModel):
    bots: list[Bot]


class WholeBot(BaseModel):
    name: str
    id: str = Field(description="A later bot of the same name has another.")
    version: int
    provenance: Provenance
    host: str | None
    lent: bool = Field(description="Whether the bot is limited to what its creator may use.")
    definition: Definition

    @classmethod
    def of(cls, bot_version: BotVersion) -> Self:
        card, is_lent = bot_version.card, bot_version.bot.lenders is not None
        return from_record(
            cls, card, provenance=Provenance.of(card), lent=is_lent, definition=Definition.of(bot_version)
        )


class NewBot(RequestBody):
    name: Annotated[str, Field(max_length=200)]
    definition: Definition


class SeenBot(RequestBody):
    id: Annotated[str, Field(max_length=200)]
    version: Annotated[int, Field(description="The version that you read. If there is a later one, you get 409.")]


class ChangedBot(SeenBot):
    definition: Definition


class Version(BaseModel):
    number: int
    at: Time
    by: str = Field(description="The name of who made the version. Empty for the configuration.")
    changed: list[differences.Aspect] = Field(description="Since the one before, if that is kept.")


class Versions(BaseModel):
    versions: list[Version] = Field(description="Newest first.")


class DifferingLine(BaseModel):
    mark: differences.Mark
    text: str


class Difference(BaseModel):
    aspect: differences.Aspect
    file: str = Field(description="The skill's file or the document that differs. Otherwise empty.")
    lines: list[DifferingLine]
    cut: bool


class Differences(BaseModel):
    differences: list[Difference]


class Contents(BaseModel):
    files: dict[str, str]


class ModelOption(BaseModel):
    name: str
    model: str | None = Field(description="Its provider's name for it. Null for the demo model.")


class ToolOption(BaseModel):
    name: str
    server: bool = Field(description="An MCP server. `SERVER.TOOL` grants one of its tools.")
    about: str
    read_only: list[str] = Field(description="A server's tools that need no approval. All its others do.")


class NewBotRules(BaseModel):
    people: list[str]
    roles: list[str]
    model: str
    tools: list[str]
    hosts: list[str]


class BotOptions(BaseModel):
    models: list[ModelOption]
    tools: list[ToolOption]
    new_bots: NewBotRules = Field(description="Who besides the owners may ask for a bot, and what it may be given.")


@router.get("/bots", summary="Owners: the bots, their cards, and where each comes from")
def list_bots() -> Bots:
    store = require_owner().store
    settings, known = store.settings(), {bot.name: bot for bot in store.bots.all()}
    builder = bot_resolution.builder(store, next(iter(settings.builds.hosts), "")).replace(host=None)
    stored = {card.name: card for card in store.bots.cards_with_concierge()}
    cards = ({name: Card(name) for name in BUILT_IN} | {BUILDER: builder} | stored).values()
    return Bots(bots=[_listed(card, known.get(card.name, records.Bot(card.name)), settings) for card in cards])


@router.get("/bot-options", summary="Owners: the models and tools that a bot can be given, and who may create one")
def bot_options() -> BotOptions:
    settings = require_owner().store.settings()
    return BotOptions(
        models=[ModelOption(name=name, model=_model(settings, name)) for name in bots.models(settings)],
        tools=[_tool(settings, name) for name in grantable(settings)],
        new_bots=from_record(NewBotRules, settings.new_bots),
    )


@router.post("/bots", summary="Owners: make a bot that runs in Lambda")
def create_bot(body: NewBot) -> WholeBot:
    call, name, given = require_owner(), body.name.strip().removeprefix("@").lower(), body.definition
    return _published(call, bots.create(call.deployment, call.account, name, given.applied_to, given.written()))


@router.get("/bots/<bot>", summary="Owners: a bot as it is now")
def show_bot(bot: NameInPath) -> WholeBot:
    return WholeBot.of(bots.present(require_owner().store, bot))


@router.put(
    "/bots/<bot>",
    summary="Owners: save a new version of a bot. What is left out gets its default",
    description="Send the `id` and `version` that you have read, as for restoring and deleting. If the bot has "
    "changed since, the reply is 409 `stale_version`. A new id of a person, room or peer that matches "
    "none is 422 `unknown_person`, `unknown_room` or `unknown_peer`, or 503 if a platform does not say.",
)
def change_bot(bot: NameInPath, body: ChangedBot) -> WholeBot:
    call, seen, given = require_owner(), bots.ReadVersion(bot, body.id, body.version), body.definition
    return _published(call, bots.save(call.deployment, call.account, seen, given.applied_to, given.written()))


@router.delete("/bots/<bot>", summary="Owners: delete a bot that is not configured, with its memory and workspace")
def delete_bot(bot: NameInPath, id: Annotated[str, Query(max_length=200)], version: int) -> Done:
    call = require_owner()
    bots.delete(call.deployment, call.account, bots.ReadVersion(bot, id, version))
    directory.publish(call.deployment)
    return Done()


@router.get("/bots/<bot>/versions", summary="Owners: the versions of a bot that are kept")
def list_versions(bot: NameInPath) -> Versions:
    store = require_owner().store
    kept = list(store.bot_versions.of(bots.card_of(store, bot).id))
    return Versions(versions=[_version(new, old) for new, old in zip_longest(kept, kept[1:])])


@router.get("/bots/<bot>/versions/<version>/differences", summary="Owners: how a version differs from another")
def compare_versions(bot: NameInPath, version: NumberInPath, since: Annotated[int, Query(ge=1)]) -> Differences:
    store = require_owner().store
    card = bots.card_of(store, bot)
    found = differences.between(store, bots.earlier(store, card, since), bots.earlier(store, card, version))
    return Differences(differences=list(map(_difference, found)))


@router.post("/bots/<bot>/versions/<version>/restore", summary="Owners: make an earlier version the next one")
def restore_version(bot: NameInPath, version: NumberInPath, body: SeenBot) -> WholeBot:
    call = require_owner()
    seen = bots.ReadVersion(bot, body.id, body.version)
    return _published(call, bots.restore(call.deployment, call.account, seen, version))


@router.get("/contents/<digest>", summary="Owners: the text of a skill or a document")
def show_contents(digest: Annotated[str, Path(pattern=DIGEST)]) -> Contents:
    return Contents(files=materials.stored(require_owner().store, digest).files)


def _published(call: Call, bot_version: BotVersion) -> WholeBot:
    directory.publish(call.deployment)
    return WholeBot.of(bot_version)


def _listed(card: Card, bot: records.Bot, settings: Settings) -> Bot:
    return from_record(
        Bot,
        card,
        card=card.text,
        built_in=card.name in BUILT_IN,
        provenance=Provenance.of(card),
        builds_on=list(settings.builds.hosts) if card.name == BUILDER else [],
        model=None if card.host else _model(settings, bot.model),
        tools=bot.tools,
        outside=OutsideRules.of(card.outside),
    )


def _model(settings: Settings, name: str) -> str | None:
    return settings.models[name].name if name in settings.models else None


def _tool(settings: Settings, name: str) -> ToolOption:
    if server := settings.mcp.get(name):
        return ToolOption(name=name, server=True, about=server.about, read_only=list(server.read_only))
    return ToolOption(name=name, server=False, about=BUILT_IN_TOOLS[name].about, read_only=[])


def _version(bot_version: BotVersion, before: BotVersion | None) -> Version:
    changed = differences.changed(before, bot_version) if before else []
    return Version(number=bot_version.number, at=bot_version.bot.changed_at, by=bot_version.by, changed=changed)


def _difference(found: differences.Difference) -> Difference:
    return from_record(Difference, found, lines=[DifferingLine(mark=mark, text=text) for mark, text in found.lines])
