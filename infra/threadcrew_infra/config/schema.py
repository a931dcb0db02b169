"""The schema of `threadcrew.yaml`. `make docs` writes the keys' docstrings into `docs/configuration.md`."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import available_timezones

import msgspec
from pydantic import AfterValidator, Field, PrivateAttr, ValidationInfo, create_model, field_validator, model_validator

from threadcrew.domain import settings as records
from threadcrew.domain.bots.bot import MAX_CARD_CHARS, MAX_INSTRUCTIONS_CHARS, Bot, Contents
from threadcrew.domain.bots.built_in_tools import BUILT_IN_TOOLS, FETCH
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.hosts import host as hosts
from threadcrew.domain.messages.message import ROOM_ID
from threadcrew.domain.messages.routing import NAME
from threadcrew.domain.settings import BUILT_IN, CONCIERGE, DEFAULT_MODEL, MCP_KEY, SEARCH_KEY, TRANSCRIPTION, Settings
from threadcrew.platforms import EXTERNAL, with_our_room_id
from threadcrew_infra.config import materials
from threadcrew_infra.config.crews import CrewSection
from threadcrew_infra.config.crews import check as check_crews
from threadcrew_infra.config.federation import FederationSection, OutsideSection
from threadcrew_infra.config.fields import LowerCase, Mistake, Secret, Section, Url, any_case, matching
from threadcrew_infra.config.limits import LARGEST, checked_limits, checked_retention
from threadcrew_infra.config.materials import Loaded, Unusable
from threadcrew_infra.config.people import PersonId, Role
from threadcrew_infra.config.platforms import PlatformSection, section_type
from threadcrew_infra.config.tools import SERVER_NAME, FetchHost, McpSection, SearchSection, Tools
from threadcrew_infra.config.triggers import TriggerSection
from threadcrew_infra.config.triggers import check as check_triggers
from threadcrew_infra.config.web import WebSection


def _time_zone(name: str) -> str:
    zones = {zone.lower(): zone for zone in (*available_timezones() - {"localtime", "Factory"}, "UTC")}
    if (spelt := name.lower().replace(" ", "_")) not in zones:
        close = [zone for zone in zones if zone.endswith(f"/{spelt}")] or get_close_matches(spelt, zones, 1, 0.8)
        raise ValueError(f"unknown time zone. Write one such as {zones[min(close)] if close else 'Europe/Berlin'}")
    return zones[spelt]


def objection_to_name(name: str) -> str | None:
    if name in BUILT_IN:
        return "this is a built-in bot's name. Choose another"
    return None if re.fullmatch(NAME, name) else "a bot's name is one word of up to 40 letters, digits, _ and -"


def check_model(model: str, models: Collection[str], *path: str) -> None:
    if model not in (known := dict.fromkeys([DEFAULT_MODEL, *models])):
        advice = f"Add it under models, or use one of: {', '.join(known)}"
        raise Mistake(f"there is no model named {model!r}. {advice}", *path, "model")


def check_tools(tools: Iterable[str], config: "Config | Settings", *path: str) -> None:
    for index, tool in enumerate(tools):
        if (built_in := BUILT_IN_TOOLS.get(tool)) and not built_in.is_configured(config):
            raise Mistake(f"{tool} needs a provider. Add the section `{built_in.section}`", *path, "tools", str(index))
        if not built_in and (server := tool.partition(".")[0]) not in config.mcp:
            advice = f"Add it under mcp, or use one of: {', '.join([*BUILT_IN_TOOLS, *config.mcp])}"
            raise Mistake(f"there is no tool or server named {server!r}. {advice}", *path, "tools", str(index))


RoomId = Annotated[
    str,
    AfterValidator(with_our_room_id),
    matching(ROOM_ID, "write the channel's or chat's id, such as C012AB3CD, not a name"),
]
HostName = Annotated[
    LowerCase, matching(hosts.NAME, "a host's name is one word of up to 40 letters a to z, digits, _ and -")
]
TimeOfDay = Annotated[str, matching("([01][0-9]|2[0-3]):[0-5][0-9]", "write a time of day such as 09:00 or 17:30")]
ModelName = LowerCase
Price = Annotated[float, Field(ge=0, le=10_000)]
Wake = Literal["ec2", "webhook"]


class ModelSection(Section):
    provider: Annotated[records.Provider, any_case(records.Provider)]
    """The provider whose API is called. `openai` also stands for any other server with that API. Bedrock is called with
    the model function's role, or by `threadcrew up` with your own AWS credentials, which it never stores."""
    name: str
    """The provider's name for the model. On Bedrock it is the id of a model or an inference profile."""
    base_url: Url | None = None
    """The address of a proxy or of your own server, in place of the provider's."""
    api_key: Secret | None = None
    """The provider's key. It is needed unless there is a `base_url`, and Bedrock takes none."""
    region: str | None = None
    """Bedrock's region. The default is the stack's, or on one machine your AWS profile's."""
    max_tokens: Annotated[int, Field(gt=0)] | None = None
    """The longest answer, with its reasoning. One that reaches it is posted with a note. Unset, the server decides, and
    Anthropic gets the model's maximum. Bedrock reserves quota for the longest answer, so it gets 4,096, or for a model
    that reasons 16,000, 24,000 at the effort `high`, and 48,000 above that."""
    structured_output: Literal["tool", "json_schema"] = "tool"
    """How plans and reports are asked for. `json_schema` suits a server that constrains output but calls no tools."""
    input_price: Price | None = None
    """The dollars for a million input tokens, where no published price applies. Give both prices. 0 makes the model
    free, while the tokens of a model without a price count against `limits.monthly_tokens`."""
    output_price: Price | None = None
    """The dollars for a million output tokens."""
    reads: tuple[Annotated[records.Kind, any_case(records.Kind)], ...] = get_args(records.Kind)
    """The kinds of file that the model is given. Without `pdf`, a PDF goes as text. The answer names unread files."""
    streaming: bool = True
    """Turn this off for a server that cannot stream. Its answers then appear whole, and `first_token_s` is not used."""
    api: Annotated[records.OpenAIApi, any_case(records.OpenAIApi)] | None = None
    """Which of its APIs `openai` is called by. The default is `responses` at OpenAI, and `chat` elsewhere."""
    reasoning_effort: Annotated[records.Effort, any_case(records.Effort)] | None = None
    """How long the model reasons. The default is the model's own."""
    context_tokens: Annotated[int, Field(ge=1_000, le=LARGEST)] | None = None
    """The size of the model's context. History gets a quarter of it, up to 400,000 characters, and files three eighths.
    A longer request is shortened before it is sent. Unset, it is shortened after a refusal, or by Ollama's report. Set
    it if a proxy hides Ollama's `/api/ps`, or an old Ollama reports no size there."""
    fallback: ModelName | None = None
    """The name of another model, which answers while this one's provider fails or has no credit left."""
    first_token_s: Annotated[int, Field(ge=1, le=840)] = 120
    """The seconds without a first token after which a request counts as failed."""
    cached_input_price: Price | None = None
    """The dollars for a million tokens that are read from a cache. The default is a tenth of `input_price`."""
    opens_think: bool | None = None
    """Whether the chat template opens `<think>` itself. Unset, a trial, the provider or the model's name decides."""

    @property
    def settings(self) -> records.Model:
        return msgspec.convert(self.model_dump(), records.Model)

    @model_validator(mode="after")
    def _has_the_right_key(self) -> Self:
        if self.provider == "bedrock" and self.api_key:
            raise Mistake("Bedrock is called with AWS credentials. Remove this key", "api_key")
        if self.provider != "bedrock" and not (self.api_key or self.base_url):
            raise Mistake(f"{self.provider} needs a key. Add one, or a base_url for a server of your own", "api_key")
        if (self.input_price is None) != (self.output_price is None):
            raise Mistake("give both input_price and output_price, or neither", "output_price")
        if self.cached_input_price is not None and self.input_price is None:
            raise Mistake("give input_price and output_price too, or remove this key", "cached_input_price")
        if self.api and self.provider != "openai":
            raise Mistake("only the provider openai has two APIs. Remove this key", "api")
        return self


class AgentSection(Section):
    instructions: Annotated[str, Field(max_length=MAX_INSTRUCTIONS_CHARS)] = ""
    """The bot's persona, which goes into its system prompt."""
    model: ModelName = DEFAULT_MODEL
    """The bot's model, by its name under `models`."""
    approvers: tuple[PersonId, ...] = ()
    """Who answers the bot's approvals in place of the author, who cannot approve publishing. Owners always may."""
    tools: Tools = ()
    """The bot's [tools](tools.md): `search`, `fetch`, a server under `mcp`, or one of its tools as `server.tool`."""
    fetch_hosts: tuple[FetchHost, ...] = ()
    """The hosts, such as `*.example.com`, on which the bot may fetch any address without an approval. List only hosts
    whose logs strangers cannot read."""
    skills: tuple[str, ...] = ()
    """The bot's skills, as folders with a `SKILL.md`, or folders of such folders. A bot takes 50, each with 1,000,000
    characters in all, 20,000 of front matter and 1,024 of description. A skill without a `name` has its folder's. Its
    files must be UTF-8, or UTF-16 with a byte order mark, so a PDF or an image is an error."""
    knowledge: tuple[str, ...] = ()
    """The [documents](documents.md), or folders of them, that the bot can search and cite. A bot takes 10,000 files of
    1,000,000 characters, and 50,000,000 in all. A file is cited as `runbooks/db.md` if the entry is the folder
    `runbooks`, and as `db.md` if it is that file. An unreadable file in a folder is skipped with a warning, and as an
    entry of its own is an error."""
    memory: bool = True
    """Whether the bot keeps a long-term memory."""

    _skills: tuple[Loaded, ...] = PrivateAttr(())
    _knowledge: tuple[Loaded, ...] = PrivateAttr(())
    _skipped: list[str] = PrivateAttr(default_factory=list)

    @property
    def skipped(self) -> list[str]:
        """Each file in a folder of knowledge that cannot be read, with the cause."""
        return self._skipped

    @property
    def contents(self) -> list[Contents]:
        return [each.contents for each in self._skills] + materials.for_the_record(self._knowledge)[1]

    def named(self, name: str) -> tuple[Bot, Card]:
        skills, knowledge = tuple(each.material for each in self._skills), materials.for_the_record(self._knowledge)[0]
        bot = Bot(name, self.instructions, self.model, self.tools, skills, knowledge, self.memory)
        return bot.replace(fetch_hosts=self.fetch_hosts), Card(name, approvers=self.approvers)

    @model_validator(mode="after")
    def _reads_its_files(self, info: ValidationInfo) -> Self:
        """Loads the skills and knowledge. The validation context is the configuration file's folder."""
        self._check_keys()
        folder = info.context or Path()
        self._skills = self._load("skills", folder, materials.skills_at, materials.objection_to_skill)
        documents_at = partial(materials.documents_at, on_unreadable=lambda file: self._skipped.append(str(file)))
        self._knowledge = self._load("knowledge", folder, documents_at, materials.objection_to_document)
        return self

    def _check_keys(self) -> None:
        if self.fetch_hosts and FETCH not in self.tools:
            raise Mistake("only a bot with the tool fetch takes this key. Add that to its tools", "fetch_hosts")

    def _load(
        self,
        key: str,
        folder: Path,
        read: Callable[[Path], Iterator[Loaded]],
        objection: materials.Objection,
    ) -> tuple[Loaded, ...]:
        loaded = materials.Admitted()
        for index, entry in enumerate(getattr(self, key)):
            path = folder / os.path.expanduser(entry.replace("\\", "/"))  # noqa: PTH111 (pathlib's raises for ~name)
            try:
                for each in (each for each in read(path) if each != loaded.namesake(each)):
                    if why := objection(each, loaded):
                        raise Unusable(path, why)
                    loaded.add(each)
            except Unusable as unusable:
                raise Mistake(str(unusable), key, str(index)) from None
        return tuple(loaded.by_name.values())


class BotSection(AgentSection):
    card: Annotated[str, Field(max_length=MAX_CARD_CHARS)] = ""
    """What the bot is good at, for the planner. Aim for 60–120 English words or 100–200 Chinese characters."""
    host: HostName | None = None
    """The host that runs the bot, which is then bound to all configured installations. Its name has up to 40 of a–z,
    digits, `_` and `-`. The bot has what its agent there has, and takes no `tools`, `skills` or `knowledge`."""
    enabled: bool = True
    """Whether the bot works. A request for a disabled bot is refused."""
    rooms: tuple[RoomId, ...] | None = None
    """The rooms that the bot is in, by default all. An owner can add or remove it in any room."""
    people: tuple[PersonId, ...] | None = None
    """Who may use the bot. With this key or `roles`, even an owner has to match one of the two. With neither, everyone
    may use it, or on a host only owners."""
    roles: tuple[Role, ...] | None = None
    """The roles that may use the bot, besides `people`."""
    outside: OutsideSection = OutsideSection()
    """What peers may do with the bot. Only a peer that one of the three lists names can call it."""

    def named(self, name: str) -> tuple[Bot, Card]:
        card = Card(name, self.card, self.enabled, self.rooms, self.host, self.approvers, self.people, self.roles)
        return super().named(name)[0], card.replace(outside=self.outside.settings)

    def _check_keys(self) -> None:
        for key in ("tools", "skills", "knowledge"):
            if self.host and getattr(self, key):
                raise Mistake("a bot on a host has what its agent there has. Remove this key, or `host`", key)
        super()._check_keys()


class NewBotsSection(Section):
    people: tuple[PersonId, ...] = ()
    """Who may create bots besides the owners."""
    roles: tuple[Role, ...] = ()
    """The roles that may create bots."""
    model: ModelName = DEFAULT_MODEL
    """The model of a created bot."""
    tools: Tools = ()
    """The tools that a created bot may be given, written as for a bot."""
    hosts: tuple[HostName, ...] = ()
    """The hosts that created bots may run on. Each is bound like a bot's `host`, and needs `new_bots` in its file."""

    @property
    def settings(self) -> records.NewBots:
        return records.NewBots(self.people, self.roles, self.model, self.tools, self.hosts)


class BuildsSection(Section):
    hosts: tuple[HostName, ...] = ()
    """The hosts that may build. Each is bound like a bot's `host`, and needs `builder` in its `host.yaml`."""
    rooms: tuple[RoomId, ...] | None = None
    """The rooms in which a build may be asked for, by default all."""
    people: tuple[PersonId, ...] | None = None
    """Who may ask for a build. Without this key and `roles`, only owners may."""
    roles: tuple[Role, ...] | None = None
    """The roles that may ask for a build."""
    approvers: tuple[PersonId, ...] = ()
    """Who answers a build's approvals in place of the author. Owners always may, and so may the host's user."""

    @property
    def settings(self) -> records.Builds:
        return records.Builds(tuple(dict.fromkeys(self.hosts)), self.rooms, self.people, self.roles, self.approvers)


class HostSection(Section):
    wake: Annotated[Wake, any_case(Wake)]
    """How the host is woken and put to sleep. `ec2` starts and stops the instances in the stack's account and region
    whose tag `threadcrew-host` is `STACK/HOST`. A disk under your own KMS key needs that key to allow the stack's wake
    role `kms:CreateGrant`. On one machine, `STACK` is `threadcrew`, and your AWS credentials are used."""
    url: Url | None = None
    """The webhook's address. It is posted `{"host": "NAME", "action": "wake"}`, or `"sleep"`, and has 5 s to answer
    with a 2xx. A failed call is repeated, so make it idempotent."""
    secret: Secret | None = None
    """The key that signs the webhook's calls. `X-Threadcrew-Signature` is `v1=` and the hex HMAC-SHA256 of
    `X-Threadcrew-Timestamp`, a dot and the body. Refuse old timestamps."""

    @model_validator(mode="after")
    def _has_the_right_keys(self) -> Self:
        for key in ("url", "secret"):
            if self.wake == "webhook" and not getattr(self, key):
                raise Mistake("a webhook needs this key. Add it", key)
            if self.wake == "ec2" and getattr(self, key):
                raise Mistake("only a webhook takes this key. Remove it", key)
        return self


_PLATFORM_FIELDS: dict[str, Any] = {
    name: (section_type(name) | None, Field(None, description=f"Connects {each.title}."))
    for name, each in EXTERNAL.items()
}
_PlatformSections = create_model("PlatformSections", __base__=Section, **_PLATFORM_FIELDS)


class Config(_PlatformSections):  # type: ignore[misc, valid-type]
    language: Annotated[records.Language, any_case(records.Language)] = "en"
    """The language of what Threadcrew itself says in a chat. Bots answer in the request's language."""
    time_zone: Annotated[str, Field(max_length=100), AfterValidator(_time_zone)] = "UTC"
    """The zone, such as `Europe/Berlin`, for the prompts and schedules of an author whose platform gives none."""
    daily_summary: TimeOfDay | None = None
    """The time, such as `09:00` in `time_zone`, at which the owners get the day's [summary](summary.md) in the chats
    that get alarms. Unset, none is posted."""
    models: dict[str, ModelSection] = {}
    """The planner, the report and the check of planned results use the model named `default`, or the only one, or
    else a built-in demo model. The model named `transcription` transcribes audio, and the one named
    `embeddings` lets bots search their [knowledge](knowledge.md) by meaning. No bot can use these two."""
    concierge: AgentSection | None = None
    """The [concierge](bots.md#the-concierge) gets the requests that name no bot. Without this section, it has the
    default model and a memory."""
    bots: dict[str, BotSection] = {}
    """A bot's name is one word of up to 40 letters, digits, `_` and `-`. `concierge`, `planner`, `designer` and
    `builder` are taken, and so are the names of created and imported bots."""
    crews: dict[str, CrewSection] = {}
    """Each [saved crew](saved-crews.md) is a plan that `@NAME` runs. Its name is like a bot's, and is no bot's. It
    works in every room that has its bots, and only `threadcrew apply` changes it."""
    triggers: dict[str, TriggerSection] = {}
    """Each [trigger](triggers.md) makes a request when an event comes. A name has up to 40 of a–z, digits, `_` and
    `-`. A deployment takes 200."""
    search: SearchSection | None = None
    """The section `search` names the provider behind the tool `search`. A search has 20 s, and gives 8 results."""
    mcp: dict[str, McpSection] = {}
    """The section `mcp` lists MCP servers. A name has up to 24 of a–z, digits, `_` and `-`. A server may have
    1,000 tools, and has 15 s to list them and 120 s for a call, which may return 10 files. A stdio
    server has 60 s to start and list them. Each task gets its own process, of 16 on a machine, until it is idle for two
    minutes, hangs, or prints over 5,000 lines or 30 MB in 10 s."""
    new_bots: NewBotsSection = NewBotsSection()
    """These keys say who may [create bots](bots.md), and what those may get beyond what their creator's bots have."""
    builds: BuildsSection = BuildsSection()
    """These keys say where software is [built](builds.md), and for whom. Without a host here, nothing is built."""
    hosts: dict[str, HostSection] = {}
    """Only a [host](hosts.md) that sleeps between requests needs an entry."""
    web: WebSection = WebSection()
    """The web chat works without this section, which chooses how people sign in to it."""
    federation: FederationSection | None = None
    """Without this section, a deployment has no [peers](federation.md) and accepts no messages from any."""
    limits: Annotated[records.Limits, AfterValidator(checked_limits)] = records.Limits()
    """A key that ends in `_s` is in seconds. Days and months are in UTC."""
    retention: Annotated[records.Retention, AfterValidator(checked_retention)] = records.Retention()
    """The sweeper deletes what is older than these periods, so a change also applies to what is stored already. A
    deleted message is erased whatever they say. On AWS that also deletes the replaced bodies that were written since it
    was sent, so a restored table may lack those."""

    @property
    def settings(self) -> Settings:
        """The stack's settings, with each app as far as it is known without asking its platform."""
        apps = {
            key: section.app.replace(name=key.partition("@")[2], needs_roles=self.needs_roles)
            for key, section in self.platforms.items()
        }
        return Settings(
            self.language,
            self.limits,
            {name: model.settings for name, model in self.models.items()},
            apps,
            self.retention,
            web=self.web.settings,
            search=self.search.settings if self.search else None,
            mcp={name: server.settings for name, server in self.mcp.items()},
            new_bots=self.new_bots.settings,
            builds=self.builds.settings,
            time_zone=self.time_zone,
            daily_summary=self.daily_summary or "",
            federation=self.federation.settings if self.federation else records.Federation(),
        )

    @property
    def platforms(self) -> dict[str, PlatformSection]:
        """Each app's section, by its key."""
        first = {name: section for name, section in self if isinstance(section, PlatformSection)}
        return first | {f"{key}@{name}": app for key in first for name, app in first[key].further_apps.items()}

    @property
    def every_bot(self) -> dict[str, AgentSection]:
        """The sections under `bots`, and the concierge's if there is one."""
        return {**({CONCIERGE: self.concierge} if self.concierge else {}), **self.bots}

    @property
    def hosts_in_use(self) -> list[str]:
        of_bots = (bot.host for bot in self.bots.values() if bot.host)
        of_servers = (server.host for server in self.mcp.values() if server.host)
        return list(dict.fromkeys([*of_bots, *of_servers, *self.new_bots.hosts, *self.builds.hosts]))

    @property
    def needs_roles(self) -> bool:
        of_sections = self.new_bots.roles or self.builds.roles or (self.federation and self.federation.search.roles)
        return bool(of_sections) or any(bot.roles for bot in self.bots.values())

    @field_validator("models", "bots", "crews", "mcp", "hosts", mode="before")
    @classmethod
    def _a_bare_name_is_an_empty_entry(cls, entries: object) -> object:
        return {name: entry or {} for name, entry in entries.items()} if isinstance(entries, dict) else entries

    @field_validator("models")
    @classmethod
    def _no_model_takes_a_tools_key(cls, models: dict[str, ModelSection]) -> dict[str, ModelSection]:
        for name in (name for name in models if name.startswith((SEARCH_KEY, MCP_KEY))):
            raise Mistake("a tool's key is stored under this name. Choose another", name)
        return models

    @field_validator("models")
    @classmethod
    def _fallbacks_exist(cls, models: dict[str, ModelSection]) -> dict[str, ModelSection]:
        for name, model in models.items():
            others = [other for other in models if other not in (name, *records.NOT_FOR_CHAT)]
            if model.fallback is not None and model.fallback not in others:
                advice = f"Use one of: {', '.join(others)}" if others else "Add one under models"
                raise Mistake(f"there is no other model named {model.fallback!r}. {advice}", name, "fallback")
        return models

    @field_validator("models")
    @classmethod
    def _transcription_can_hear(cls, models: dict[str, ModelSection]) -> dict[str, ModelSection]:
        if (model := models.get(TRANSCRIPTION)) and model.provider != "openai":
            raise Mistake("audio goes to an OpenAI-compatible endpoint. Write openai", TRANSCRIPTION, "provider")
        if model and model.fallback:
            raise Mistake("the model for audio has no fallback. Remove this key", TRANSCRIPTION, "fallback")
        return models

    @field_validator("models")
    @classmethod
    def _embeddings_can_embed(cls, models: dict[str, ModelSection]) -> dict[str, ModelSection]:
        if (model := models.get(name := records.EMBEDDINGS)) and model.provider == "anthropic":
            raise Mistake("Anthropic has no embeddings. Write openai or bedrock", name, "provider")
        if model and model.fallback:
            raise Mistake("another model's vectors would not match. Remove this key", name, "fallback")
        return models

    @property
    def chat_models(self) -> dict[str, ModelSection]:
        return {name: model for name, model in self.models.items() if name not in records.NOT_FOR_CHAT}

    @field_validator("mcp")
    @classmethod
    def _servers_can_be_granted(cls, servers: dict[str, McpSection]) -> dict[str, McpSection]:
        for name in servers:
            if name in BUILT_IN_TOOLS:
                raise Mistake("this is a built-in tool's name. Choose another", name)
            if not re.fullmatch(SERVER_NAME, name):
                raise Mistake("a server's name is one word of up to 24 letters a to z, digits, _ and -", name)
        return servers

    @model_validator(mode="after")
    def _bots_can_be_called(self) -> Self:
        for name, bot in self.bots.items():
            if why := objection_to_name(name):
                raise Mistake(why, "bots", name)
            self._check_grants(bot, "bots", name)
        if self.concierge:
            self._check_grants(self.concierge, CONCIERGE)
        self._check_grants(self.new_bots, "new_bots")
        check_crews(self.crews, self.bots)
        apps = {key: section.app for key, section in self.platforms.items()}
        check_triggers(self.triggers, apps, [*self.bots, *self.crews])
        for name in set(self.limits.free_hosts) - set(self.hosts_in_use):
            raise Mistake(
                f"no bot runs on a host named {name!r}. Correct the name, or remove it", "limits", "free_hosts"
            )
        for name in self.hosts.keys() - set(self.hosts_in_use):
            raise Mistake(
                "no bot runs on this host. Name it as a bot's host or in builds, or remove it",
                "hosts",
                name,
            )
        return self

    def _check_grants(self, section: AgentSection | NewBotsSection, *path: str) -> None:
        check_model(section.model, self.chat_models, *path)
        check_tools(section.tools, self, *path)
