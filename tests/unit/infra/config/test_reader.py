import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from threadcrew_infra.cli import app
from threadcrew_infra.config import documents
from threadcrew_infra.config.reader import EXAMPLE, read_config
from threadcrew_infra.config.schema import Config
from threadcrew_infra.problem import Problem

CLEAN = """\
language: zh-CN
models:
  default: {provider: openai, name: Some-Model, api_key: "${KEY}"}
bots:
  writer:
    instructions: |
      写得简洁。
      Be plain.
    model: default
telegram:
  bot_token: 1:abc
  webhook_secret: abc
  chats: [111, -222]
"""
SLACK = "slack: {signing_secret: s3cret, bot_token: s3cret, "
OIDC = "web:\n  oidc:\n    client_id: a\n    client_secret: s3cret\n    issuer: "


class Environment(dict):
    """Has every variable."""

    def __missing__(self, name):
        return name

    def get(self, name, default=None):
        return self[name]


@pytest.fixture
def read(tmp_path):
    def read(content, environment=None):
        path = tmp_path / "threadcrew.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_config(path, {"KEY": "s3cret", "EMPTY": ""} if environment is None else environment)

    return read


def test_a_file_is_read_with_its_variables(read):
    config = read(CLEAN)
    assert config.models["default"].api_key == "s3cret"
    assert config.bots["writer"].instructions == "写得简洁。\nBe plain."
    assert config.telegram.chats == ("111", "-222")


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("bots:", "Bots:").replace("writer", "Writer").replace("openai", "OpenAI").replace("-CN", "_cn"),
        CLEAN.replace("model: default", "model: Default\n    card:\n    rooms:") + "slack:\nlimits:\n",
        CLEAN.replace("[111, -222]", '\n    - " 111"\n    -\n    - -222'),
    ],
    ids=["crlf", "byte order mark", "utf-16", "letter case", "empty keys", "empty entries"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, saved):
    assert read(saved) == read(CLEAN)


@pytest.mark.parametrize("content", ["", "# nothing yet\n", "bots:\n"])
def test_every_section_is_optional(read, content):
    assert read(content) == Config()


def test_values_that_yaml_would_guess_at_stay_as_written(read):
    config = read(
        "models: {default: {provider: openai, name: 3.10, api_key: 0123}}\nbots: {no: {card: '$${KEY}'}, 写手: }"
    )
    assert (config.models["default"].name, config.models["default"].api_key) == ("3.10", "0123")
    assert (list(config.bots), config.bots["no"].card) == (["no", "写手"], "${KEY}")


def test_ids_and_roles_are_read_as_people_write_them(read):
    config = read("""
        models: {default: {provider: bedrock, name: x, reads: [Text, PDF], streaming: no}}
        bots: {writer: {people: [u012ab3cd, 111, Owner, p01234567AB], roles: [Admins, anonymous, 500000000000000001]}}
        slack: {app_token: x, client_id: 1111.2220, client_secret: x, allow: [Guest, outsiders]}
        discord: {bot_token: x, guilds: [800000000000000001], allow: [guests]}
    """)
    model, writer = config.models["default"], config.bots["writer"]
    assert (model.reads, model.streaming) == (("text", "pdf"), False)
    assert writer.people == ("U012AB3CD", "111", "owner", "p01234567ab")
    assert writer.roles == ("admin", "anonymous", "500000000000000001")
    assert (config.slack.app.id, config.slack.app.allowed) == ("1111.2220", ("guest", "outsider"))
    assert (config.discord.app.installations, config.discord.app.allowed) == (("800000000000000001",), ("guest",))


def test_tools_are_read_as_people_write_them_and_a_servers_own_names_keep_their_case(read):
    config = read("""
        search: {provider: Tavily, api_key: x}
        mcp: {Wiki: {url: "https://wiki.example/mcp", header: authorization, read_only: [readPage]}}
        bots: {writer: {tools: [Search, search, WIKI.readPage]}}
    """)
    assert config.bots["writer"].tools == ("search", "wiki.readPage")
    assert (config.mcp["wiki"].header, config.mcp["wiki"].read_only) == ("Authorization", ("readPage",))
    assert config.search.settings.url == "https://api.tavily.com/search"


def test_a_provider_is_read_as_people_write_it_and_checked_without_its_secret(read, tmp_path):
    config = read(OIDC + "https://id.example/.well-known/openid-configuration\n    allow: ['*@Example.com', A@B.org]")
    oidc, issuer = config.web.settings.oidc, config.web.credentials.api_url
    assert (oidc.name, oidc.allow, issuer) == ("id.example", ("@example.com", "a@b.org"), "https://id.example")
    shown = CliRunner().invoke(app, ["check", "--json", "--config", str(tmp_path / "threadcrew.yaml")]).output
    assert ("@example.com" in shown, "s3cret" in shown) == (True, False)


def test_an_app_that_only_a_listener_hears_gets_a_secret_of_its_own_that_is_not_its_token(read):
    config = read("""
        slack: {app_token: first, bot_token: a, apps: {Dev: {app_token: second, bot_token: b}}}
        telegram: {bot_token: third, polling: true}
    """)
    secrets = {key: section.credentials.webhook_secret for key, section in config.platforms.items()}
    assert set(secrets) == {"slack", "slack@dev", "telegram"}
    assert len(set(secrets.values()) - {"", "first", "second", "third"}) == 3
    assert all(section.app.dials_out for section in config.platforms.values())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("bot: {}", "bot: unknown key. Write bots"),
        ("bots: {writer: {instruction: x}}", "bots.writer.instruction: unknown key. Write instructions"),
        ("slack: {bot_token: x, secret: y}", "slack.secret: unknown key. Write signing_secret or client_secret"),
        ("slack: {signing_secret: s3cret}", "slack.bot_token: this key is needed. Add it, or a client_id"),
        (SLACK + "client_id: 1.2}", "slack.client_secret: give both"),
        (SLACK + "allow: [everyone]}", "slack.allow.0: write guests or outsiders"),
        (SLACK + "allow: guests}", "slack.allow: write a list"),
        (SLACK + "apps: {dev: {signing_secret: s3cret, bot_token: b}}}", "dev.signing_secret: another app has the"),
        (SLACK + "apps: {dev: {signing_secret: b, bot_token: s3cret}}}", "slack.apps.dev.bot_token: another app has"),
        (SLACK + "apps: {dev: {token: x}}}", "slack.apps.dev.token: unknown key. Write bot_token or app_token"),
        (SLACK + "apps: {a@b: {app_token: a, bot_token: b}}}", "slack.apps.a@b: an app's name is one word"),
        ("telegram: {bot_token: s3cret}", "telegram.webhook_secret: this key is needed. Add it, or `polling: true`"),
        ("telegram: {bot_token: x, polling: true, allow: [guests]}", "telegram.allow.0: write anonymous"),
        ("discord: {guilds: [1]}", "discord.bot_token: this key is needed"),
        ("discord: {bot_token: s3cret, guilds: [My Server]}", "discord.guilds.0: write the numeric id"),
        (OIDC + "https://id.example", "web.oidc.allow: nobody could sign in"),
        (OIDC + "http://id.example", "web.oidc.issuer: write an address that starts with https://"),
        (OIDC + "https://a:s3cret@id.example", "web.oidc.issuer: write the issuer alone"),
        (OIDC + "https://id.example\n    allow: [example.com]", 'web.oidc.allow.0: write an address, "@example.com"'),
        (OIDC + "https://id.example\n    allow: [@example.com]", "Put a value that starts with @ or * in quotes"),
        (OIDC + "https://id.example\n    allow: [*]", "Put a value that starts with @ or * in quotes"),
        (OIDC + "https://id.example\n    allow:\n      - *\n", "Put a value that starts with @ or * in quotes"),
        (OIDC + "https://id.example\n    owners: ['@example.com']", "web.oidc.owners.0: write one person's address"),
        (OIDC + "https://id.example\n    owner: [a@example.com]", "web.oidc.owner: unknown key. Write owners"),
        (
            "bots: {writer: {people: ['@alice']}}",
            "bots.writer.people.0: write a person's id, such as U012AB3CD on Slack",
        ),
        ("bots: {writer: {roles: [Moderators]}}", "bots.writer.roles.0: write member, admin"),
        ("bots: {writer: {rooms: ['#general']}}", "bots.writer.rooms.0: write the channel's or chat's id"),
        ("bots:\n  writer:\n    people:\n    # - U012AB3CD", "bots.writer.people: this is empty. List some"),
        ("bots:\n  writer:\n    outside:\n      peers:\n      # - acme", "bots.writer.outside.peers: this is empty"),
        ("bots: {writer: {outside: {people: [U012AB3CD]}}}", "bots.writer.outside.people.0: write a peer, a slash"),
        ("federation: {name: a, hub: true, peers: {b: {reaches: }}}", "federation.peers.b.reaches: this is empty"),
        ("federation: {name: a, peers: {b: {reaches: [c]}}}", "federation.peers.b.reaches: only a hub has routes"),
        ("federation: {name: acme.com}", "federation.name: a deployment's name is a letter"),
        ("models: {a: {provider: bedrock, name: x, reads: [video]}}", "models.a.reads.0: it should be 'text', 'image'"),
        ("slack: {bot_token: x}", "slack.signing_secret: this key is needed"),
        ("limits: {colour: 3}", "limits.colour: unknown key. Write one of: waiting_per_bot, "),
        ("slack: {bot_token: '${NOPE}'}", "slack.bot_token: the environment variable NOPE is not set. Set it"),
        ("slack: {bot_token: '${EMPTY}'}", "slack.bot_token: the environment variable EMPTY is not set"),
        ("bots: {writer: {model: fast}}", "bots.writer.model: there is no model named 'fast'. Add it under models"),
        ("models: {a: {provider: s3cret, name: x}}", "models.a.provider: it should be 'openai', 'anthropic' or"),
        ("models: {a: {provider: openai, name: x}}", "models.a.api_key: openai needs a key"),
        ("models: {a: {provider: openai, name: x, base_url: localhost}}", "models.a.base_url: write a whole address"),
        ("models: {a: {provider: openai, name: x, api_key: s3cret key}}", "models.a.api_key: this holds a space"),
        ("bots:\n a:\n  tools:\n  - fetch\n  - web", "line 5: bots.a.tools.1: there is no tool or server named 'web'"),
        ("bots: {a: {tools: [wiki.read]}}", "named 'wiki'. Add it under mcp, or use one of: search, fetch"),
        ("bots: {a: {tools: [fetch.page]}}", "bots.a.tools.0: there is no tool or server named 'fetch'"),
        ("bots: {a: {tools: [Search]}}", "bots.a.tools.0: search needs a provider"),
        ("bots: {a: {tools: [fetch], host: laptop}}", "bots.a.tools: a bot on a host has what its agent there has"),
        ("new_bots: {tools: [wiki]}", "new_bots.tools.0: there is no tool or server named 'wiki'"),
        ("builds: {hosts: [my laptop]}", "builds.hosts.0: a host's name is one word"),
        ("builds: {host: laptop}", "builds.host: unknown key. Write hosts"),
        ("builds:\n  roles:\n  # - admin", "line 2: builds.roles: this is empty. List some"),
        ("bots: {builder: }", "bots.builder: this is a built-in bot's name"),
        ("new_bots: {model: fast}", "new_bots.model: there is no model named 'fast'"),
        ("language: en\nsearch:\n  provider: brave", "line 2: search.api_key: brave needs a key"),
        ("search: {provider: SearXNG}", "search.url: searxng needs its address"),
        ("mcp: {wiki: }", "mcp.wiki.url: give the server's address"),
        ("mcp: {wiki: {token: s3cret}}", "mcp.wiki.token: unknown key. Write one of: url, command, env, host"),
        ("mcp: {fetch: {url: 'https://a.example'}}", "mcp.fetch: this is a built-in tool's name"),
        ("mcp: {a.b: {url: 'https://a.example'}}", "mcp.a.b: a server's name is one word"),
        ("mcp: {a: {url: 'https://a.example', header: 'Key: s3cret'}}", "mcp.a.header: write a header's name alone"),
        ("models: {'mcp:a': {provider: bedrock, name: x}}", "a tool's key is stored under this name"),
        ("time_zone: New York", "time_zone: unknown time zone. Write one such as America/New_York"),
        ("time_zone: ../../etc/passwd", "time_zone: unknown time zone"),
        ("bots: {concierge: }", "bots.concierge: this is a built-in bot's name"),
        ("bots: {my bot: }", "bots.my bot: a bot's name is one word"),
        ("bots: {a: , A: }", "bots.a: this key is given twice"),
        ("bots: [writer]", "bots: write names under this one"),
        ("limits: {step_attempts: 0}", "limits.step_attempts: write a whole number from 1"),
        ("limits: {step_attempts: three}", "limits.step_attempts: write a whole number"),
        ("limits: {reminders_s: [9, 5]}", "limits.reminders_s: list one or more times"),
        ("telegram: {bot_token: x, webhook_secret: x, chats: ['@a']}", "telegram.chats.0: write the numeric id"),
        ("language:\xa0en\nbots: {}", "no-break spaces"),
        ("just words", "the top level: write keys"),
        ("a: 1\n\tb: s3cret", "line 2: this is not valid YAML"),
        ("slack: {bot_token: ${KEY}}", "put a ${NAME} between braces or brackets in quotes"),
        ("card: 写得简洁".encode("gbk"), "Save it as UTF-8"),
        ("a: " + "[" * 50_000, "levels deep"),
        ('a: 1\nb: "\\U00110000"', "line 2: this is not valid YAML (a \\U in double quotes names no character"),
        ("#" * (5 * 2**20 + 1), "larger than 5 MB"),
        ("a: &a [*a]", "levels deep"),
        ("0: &0 [x]\n" + "".join(f"{n + 1}: &{n + 1} [{f'*{n},' * 9}]\n" for n in range(8)), "at most 100,000 values"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_gets_one_message_with_its_path_and_what_to_do(read, content, message):
    with pytest.raises(Problem) as problem:
        read(content)
    assert message in str(problem.value)
    assert "\n" not in str(problem.value)
    assert "s3cret" not in str(problem.value)


def test_too_many_values_are_refused_before_the_rest_is_read(read, monkeypatch):
    monkeypatch.setattr(documents, "MOST_VALUES", 3)
    with pytest.raises(Problem, match="at most 3 values"):
        read("a: [b, c, d]\ne: f\n\tnot YAML")


def test_init_writes_a_valid_file_and_never_overwrites_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(app, ["init"]).exit_code == 0
    assert list(read_config(Path("threadcrew.yaml"), {}).bots) == ["researcher", "writer", "editor"]
    Path("threadcrew.yaml").write_text("mine")
    assert "File exists" in str(CliRunner().invoke(app, ["init"]).exception)
    assert Path("threadcrew.yaml").read_text() == "mine"


def test_what_init_leaves_commented_out_is_valid_and_shows_the_defaults(read):
    config = read(re.sub(r"^( *)# (?=\w+:$|  )", r"\1", EXAMPLE.read_text(), flags=re.MULTILINE), Environment())
    assert set(config.platforms) == {"slack", "telegram", "discord", "feishu", "teams"}
    assert config.models
    assert config.bots["coder"].people
    assert config.bots["analyst"].tools
    assert config.limits == Config().limits


def test_check_prints_no_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "s3cret")
    (path := tmp_path / "c.yaml").write_text(
        CLEAN.replace("abc", "s3cret")
        + "discord: {bot_token: s3cret}\n"
        + SLACK
        + "apps: {dev: {app_token: s3cret, client_id: 1.2, client_secret: s3cret}}}"
    )
    output = CliRunner().invoke(app, ["check", "--config", str(path)]).output
    assert "Some-Model" in output
    assert "s3cret" not in output


def test_a_token_that_the_platform_refuses_names_its_key(crew, chat):
    with pytest.raises(Problem, match=rf"{chat.name}.bot_token: \w+ refused it"):
        crew.configure(**{chat.name: chat.config | {"bot_token": "1:wrong"}})


def test_every_key_is_documented():
    page = (Path(__file__).parents[4] / "docs/configuration.md").read_text()
    keys = {key for section in Config.model_json_schema()["$defs"].values() for key in section["properties"]}
    assert {key for key in keys if not re.search(rf"[`.]{key}`", page)} == set()


def test_check_says_in_a_few_lines_that_all_is_well_and_what_it_found(read, tmp_path):
    model = "{provider: openai, name: big-one, api_key: a-key-of-some-length, fallback: Small}"
    read(f"models:\n  big: {model}\n  small: {{provider: bedrock, name: nova}}\nbots: {{writer: }}")
    shown = CliRunner().invoke(app, ["check", "--config", str(tmp_path / "threadcrew.yaml")]).output
    assert all(words in shown for words in ("is valid", "big (openai: big-one, then small)", "writer", "demo model"))
    assert ("a-key" in shown, len(shown.splitlines()) < 10) == (False, True)


@pytest.mark.parametrize(
    ("keys", "mistake"),
    [
        ("fallback: other", "models.default.fallback: there is no other model named 'other'"),
        ("fallback: default", "there is no other model named 'default'"),
        ("api: responses", "models.default.api: only the provider openai"),
        ("reasoning_effort: lots", "models.default.reasoning_effort"),
        ("context_tokens: 8", "models.default.context_tokens"),
        ("cached_input_price: 1", "give input_price and output_price too"),
    ],
)
def test_a_mistake_in_a_models_keys_is_named(read, keys, mistake):
    with pytest.raises(Problem, match=mistake):
        read(f"models:\n  default: {{provider: bedrock, name: nova, {keys}}}")
