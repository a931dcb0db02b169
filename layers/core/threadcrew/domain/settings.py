"""The applied configuration, as the functions read it."""

from dataclasses import dataclass, field
from typing import Literal

from threadcrew.domain.bots.stdio import Program
from threadcrew.domain.record import Record
from threadcrew.domain.text.redaction import is_secret_setting
from threadcrew.domain.webchat.web_settings import Web

Language = Literal["en", "zh-CN"]
Provider = Literal["openai", "anthropic", "bedrock"]
OpenAIApi = Literal["responses", "chat"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
SearchProvider = Literal["brave", "tavily", "searxng"]
Kind = Literal["text", "image", "pdf"]
"""The kinds of file that a model may be able to read."""

CONCIERGE = "concierge"
PLANNER = "planner"
DESIGNER = "designer"
BUILDER = "builder"
BUILT_IN = (CONCIERGE, PLANNER, DESIGNER, BUILDER)
SEARCH_KEY, MCP_KEY = "tool:search", "mcp:"
DEFAULT_MODEL = "default"
TRANSCRIPTION = "transcription"
"""The name of the model that transcribes audio. No bot can use it."""
EMBEDDINGS = "embeddings"
"""The name of the model by which knowledge is searched by meaning. No bot can use it."""
NOT_FOR_CHAT = (TRANSCRIPTION, EMBEDDINGS)


@dataclass(frozen=True)  # not a Record, so that pydantic can read it from the configuration file too
class Limits:
    waiting_per_bot: int = 20
    """How many requests may wait for a turn with one bot, over all conversations. Running, paused and unconfirmed tasks
    do not count, nor does a request whose conversation is free. This limit never refuses a command or a button, nor a
    message that arrives over two minutes late. Conversations share no counter, so simultaneous requests can pass it by
    a few."""
    waiting_per_author: int = 2
    """How many requests of one author may wait for a turn. They are counted as for `waiting_per_bot`."""
    requests_per_author_per_minute: int = 30
    """How many requests one author may make in a minute. Refusals do not count, and `stop` is never refused."""
    reminders_s: tuple[int, ...] = (480, 720, 960)
    """The times without progress at which a task gets reminders. It pauses one more interval after the last."""
    step_attempts: int = 3
    """How often a step is tried before its task pauses. Attempts during a provider's outage do not count."""
    retry_delay_s: int = 1
    """The wait before a step's next attempt, times its failures so far. An outage's backoff starts from it too."""
    lease_s: int = 30
    """How long a silent worker keeps its attempt, and how late a task may be before the sweeper steps in."""
    planning_reminders_s: tuple[int, ...] = (900, 1200, 1500)
    """The times that replace `reminders_s` while the planner works."""
    report_reminders_s: tuple[int, ...] = (900, 1200, 1500)
    """The times that replace `reminders_s` while the report is written."""
    task_tokens: int = 500_000
    """The tokens in a task's budget."""
    task_steps: int = 20
    """The steps in a task's budget."""
    task_rounds: int = 5
    """The rounds in a task's budget."""
    task_hops: int = 3
    """How many steps bots may add to one task by calling each other, and how many bots may pass one request on."""
    step_tool_calls: int = 20
    """How many tool calls a step may make, except on a host. The model then has to answer with what it has."""
    waits_per_author: int = 20
    """How many of one person's tasks may wait at once, on one platform, for a time, a reply or an event. Tasks share no
    counter, so waits that begin together can pass it by a few."""
    waits_per_task: int = 10
    """How often the bots of one task may wait."""
    wait_days: int = 90
    """How far ahead a wait's deadline may be."""
    schedules_per_author: int = 10
    """How many schedules one person may have on one platform. Paused and suspended ones count, but no finished one."""
    reminders_per_author: int = 50
    """How many reminders for one time one person may have pending on one platform, besides their schedules."""
    bots_per_author: int = 20
    """How many bots one person may create by asking."""
    build_rounds: int = 3
    """How often a build may fail its check before its task pauses. `continue` gives it as many rounds again."""
    build_round_s: int = 7200
    """The time for one round of a build, with its check. After it the round is stopped, and the task pauses."""
    build_reminders_s: tuple[int, ...] = (1800, 2700, 3600)
    """The times that replace `reminders_s` during a build."""
    preview_days: int = 7
    """How long a built site's preview stays open. A change applies to later previews."""
    wake_window_s: int = 600
    """How long work waits for a host that is away, before its task pauses."""
    host_lease_s: int = 60
    """How long a silent host keeps its attempt. The task pauses after twice this time."""
    host_idle_s: int = 900
    """The time without work after which a host under `hosts` is put to sleep."""
    approval_s: int = 600
    """The time to answer an approval on a host, whose agent waits for it. No answer counts as a denial."""
    tool_approval_s: int = 86_400
    """The time to [approve a bot's tool calls](approvals.md), except on a host, or to [connect an
    account](personal-connections.md). No answer counts as a denial. A scheduled run waits only until the next is due,
    and a peer's call at most `call_s`."""
    call_window_s: int = 600
    """How soon a peer has to begin a call, and how long it may stay silent about it before the task pauses."""
    call_s: int = 7200
    """The longest wait for one attempt at a peer. The task then pauses, and a later result is kept."""
    call_retry_s: int = 20
    """The wait before a busy peer is called again, times its refusals so far."""
    calls_per_peer: int = 10
    """How many calls from one peer may be under way here."""
    refresh_s: int = 30
    """How long a function keeps using the settings and secrets that it has read."""
    monthly_dollars: float | None = None
    """The [cap](spending.md) on what all models cost in a month."""
    monthly_tokens: int | None = None
    """The cap on the tokens of models without a price in a month."""
    person_daily_share: float = 0.25
    """The share of both monthly caps that one person may use in a day, under all their linked identities."""
    bot_monthly_dollars: dict[str, float] = field(default_factory=dict)
    """The monthly caps of single bots, as in `{auditor: 20}`."""
    room_monthly_dollars: dict[str, float] = field(default_factory=dict)
    """The monthly caps of single rooms, as in `{C012AB3CD: 20}`."""
    free_hosts: tuple[str, ...] = ()
    """The hosts whose steps cost you nothing, and count against no cap."""


@dataclass(frozen=True)
class Retention:
    messages_days: int | None = None
    """How long ended tasks, history, and the web chat's messages and their files are kept. Unset means for good."""
    audit_days: int | None = None
    """How long audit events are kept. Unset, they stay for good. Their log lines follow `deploy --log-days`."""
    files_days: int = 35
    """How long copies of platforms' files, renditions, unsent uploads and replaced bodies of records over 32 KB are
    kept. A file stays while an unfinished task or a message of the web chat has it. An undelivered build round's files
    go after this time too. An upload is deleted once it is taken. An unfinished one, and a reply too large for a host's
    socket, go after a day."""

    @property
    def events_days(self) -> int | None:
        """A trigger's event is both a request and an entry of the audit, so it goes with the first of them."""
        return min(filter(None, (self.messages_days, self.audit_days)), default=None)


class Model(Record, frozen=True):
    provider: Provider
    name: str
    base_url: str | None = None
    region: str | None = None
    max_tokens: int | None = None
    structured_output: Literal["tool", "json_schema"] = "tool"
    input_price: float | None = None
    output_price: float | None = None
    """Prices are in dollars for a million tokens, and override the published ones."""
    reads: tuple[Kind, ...] = ("text", "image", "pdf")
    streaming: bool = True
    api: OpenAIApi | None = None
    reasoning_effort: Effort | None = None
    context_tokens: int | None = None
    fallback: str | None = None
    """The name of the model that answers while this one's provider is failing."""
    first_token_s: int = 120
    cached_input_price: float | None = None
    opens_think: bool | None = None
    """Whether the model's chat template opens `<think>`, so that a reply begins inside the reasoning."""

    @property
    def destination(self) -> str:
        return f"{self.provider} {self.base_url or ''}"

    @property
    def is_at_its_provider(self) -> bool:
        """Whether the model is at its provider's own API. A proxy or local server may run any model under any name."""
        own = {"openai": "https://api.openai.com", "anthropic": "https://api.anthropic.com"}.get(self.provider)
        return own is None or self.base_url is None or f"{self.base_url}/".startswith(f"{own}/")


class ModelKey(Record, frozen=True):
    """An API key. Bedrock has none: it is called with the function's role, or the user's own AWS credentials."""

    api_key: str | None = None
    destination: str = ""
    """The only address that may get the key. Keys and settings are stored separately, and can be out of step."""
    headers: tuple[tuple[str, str], ...] = ()
    """The names and values of an MCP server's further headers."""
    program: Program | None = None
    """The command and environment of a stdio server on this machine. Either may hold secrets."""

    @property
    def secrets(self) -> list[str]:
        """What to redact. A header that only holds a setting, such as a team's name, may appear in a result."""
        in_headers = (value.split()[-1] for name, value in self.headers if is_secret_setting(name, value))
        return [*([self.api_key] if self.api_key else []), *in_headers]


class HostKeys(Record, frozen=True):
    tickets: str
    """Random text, from which the key that signs tickets is derived."""
    webhooks: dict[str, str] = {}
    """The secret of each host's wake webhook."""


class Search(Record, frozen=True):
    provider: SearchProvider
    url: str
    """The provider's address. Its API key is stored with the models' keys, under `SEARCH_KEY`."""


class OAuth(Record, frozen=True):
    """How to sign in to an MCP server. Whatever is unset is discovered."""

    scopes: tuple[str, ...] | None = None
    issuer: str = ""
    client_id: str = ""
    sealed_credentials: str = ""
    """The client's secret, with the issuer that may get it."""
    metadata_document: bool = True


class SigV4(Record, frozen=True):
    """How an MCP server's requests are signed for AWS."""

    role: str
    service: str
    region: str


class McpServer(Record, frozen=True):
    url: str
    about: str = ""
    read_only: tuple[str, ...] = ()
    """The tools that need no approval. A server's own read-only hints are not trusted."""
    header: str = "Authorization"
    """The header for the server's API key, which is stored with the models' keys under `MCP_KEY` and its name."""
    oauth: OAuth | None = None
    per_person: bool = False
    """Whether each person signs in with their own account. Otherwise the team shares one."""
    sigv4: SigV4 | None = None
    host: str = ""
    """The host that runs the server, over stdio."""
    program: str = ""
    """The digest of a stdio server's command. Such a server has no `url`."""

    @property
    def destination(self) -> str:
        return self.url or f"stdio:{self.host}:{self.program}"


class NewBots(Record, frozen=True):
    """Who may create bots besides the owners, and the model, tools and hosts that every creator may use."""

    people: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    model: str = DEFAULT_MODEL
    tools: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()


class Builds(Record, frozen=True):
    """The hosts that build software, and the builder's access rules, which work like any bot's."""

    hosts: tuple[str, ...] = ()
    rooms: tuple[str, ...] | None = None
    people: tuple[str, ...] | None = None
    roles: tuple[str, ...] | None = None
    approvers: tuple[str, ...] = ()


class PeerRules(Record, frozen=True):
    requests_per_minute: int = 600
    request_bytes: int = 1_000_000
    monthly_dollars: float = 10
    monthly_tokens: int = 5_000_000
    """The cap for models whose prices are unknown."""
    reaches: tuple[str, ...] | None = None
    """On a hub, the only peers that this peer may exchange messages with."""


class Federation(Record, frozen=True):
    name: str = ""
    """The name by which peers know this deployment. Without one, it accepts no peer messages."""
    hub: bool = False
    searchers: tuple[str, ...] = ()
    searching_roles: tuple[str, ...] = ()
    """With `searchers`, who may search the directory besides the owners."""
    rules: PeerRules = PeerRules()
    peers: dict[str, PeerRules] = {}

    def rules_for(self, peer: str) -> PeerRules:
        return self.peers.get(peer, self.rules)

    def has_route(self, one: str, other: str) -> bool:
        pairs = (self.rules_for(one).reaches, other), (self.rules_for(other).reaches, one)
        return one != other and all(reaches is None or name in reaches for reaches, name in pairs)


class Preferences(Record, frozen=True):
    """The name and instructions that one person has given their concierge."""

    name: str = ""
    instructions: str = ""


class App(Record, frozen=True):
    """Our identity on one platform."""

    user_id: str
    username: str = ""
    installations: tuple[str, ...] = ()
    """The ids of the installations that the configuration links."""
    owners: tuple[str, ...] = ()
    sealed_credentials: str = ""
    id: str = ""
    """The id that an invitation links a workspace or chat to. It stays the same when a token is replaced."""
    public_key: str = ""
    name: str = ""
    """Distinguishes a further app on a platform. The first app has no name."""
    allowed: tuple[str, ...] = ()
    """The roles that may ask, besides full members."""
    needs_roles: bool = False
    """Whether some bot has a rule by role, so that authors' roles must be looked up."""
    dials_out: bool = False
    """Whether a listener fetches the app's events, instead of a webhook receiving them."""

    def installation(self, place: str) -> str:
        return f"{place}@{self.name}" if self.name else place


class Credentials(Record, frozen=True):
    """An app's secrets, stored encrypted. They include the API's URL, so editing settings cannot divert a token."""

    token: str = ""
    webhook_secret: str = ""
    api_url: str = ""
    app_token: str = ""
    client_secret: str = ""
    refresh_token: str = ""
    encryption_key: str = ""
    """A second secret of the webhook, with which the platform encrypts or signs its events."""
    client_id: str = ""
    token_url: str = ""
    """Where `client_id` and `client_secret` are exchanged for a short-lived token, on a platform without `token`."""
    keys_url: str = ""
    """Where the platform publishes the keys that sign its events."""

    @property
    def can_post(self) -> bool:
        return bool(self.token or (self.token_url and self.client_secret))

    @property
    def secrets(self) -> list[str]:
        tokens = self.token, self.app_token, self.refresh_token
        return [*tokens, self.webhook_secret, self.client_secret, self.encryption_key]


class Settings(Record, frozen=True):
    language: Language = "en"
    limits: Limits = Limits()
    models: dict[str, Model] = {}
    apps: dict[str, App] = {}
    """The apps, keyed by platform, or by "platform@name" for a further app on one."""
    retention: Retention = Retention()
    url: str = ""
    """The deployment's own address."""
    web: Web = Web()
    search: Search | None = None
    mcp: dict[str, McpServer] = {}
    new_bots: NewBots = NewBots()
    builds: Builds = Builds()
    preview_url: str = ""
    """An origin that serves previews and nothing else."""
    time_zone: str = "UTC"
    """The time zone for an author whose profile or browser gives none."""
    federation: Federation = Federation()
    defaults: int = 0
    """The revision of the defaults that these settings were applied with. A release that changes defaults raises it."""
    daily_summary: str = ""
    """The time of day, as HH:MM in `time_zone`, at which the owners are posted the summary. Empty for never."""

    def model_name(self, name: str) -> str:
        """The name under `models` that `name` stands for. The only model is the default, whatever its name."""
        return next(iter(self.chat_models)) if name == DEFAULT_MODEL and len(self.chat_models) == 1 else name

    @property
    def chat_models(self) -> dict[str, Model]:
        return {name: model for name, model in self.models.items() if name not in NOT_FOR_CHAT}

    @property
    def transcription(self) -> Model | None:
        return self.models.get(TRANSCRIPTION)

    @property
    def embeddings(self) -> Model | None:
        return self.models.get(EMBEDDINGS)

    @property
    def has_default_model(self) -> bool:
        return self.model_name(DEFAULT_MODEL) in self.models
