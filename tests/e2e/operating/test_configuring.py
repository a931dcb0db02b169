"""`apply`, `connect` and `doctor`."""

import textwrap

import pytest
import yaml

from tests.fakes import slack as slack_fake
from tests.fakes import telegram as telegram_fake
from tests.fakes.models import KEY
from tests.fakes.polling import PollingTelegram
from tests.fakes.socket_mode import SocketModeSlack
from tests.stack import until
from threadcrew.store.table import Delete, Key, Put

NEW = "the-new-secret-0123456789"
SECRETS = (KEY, slack_fake.TOKEN, slack_fake.SECRET, telegram_fake.TOKEN, telegram_fake.SECRET, NEW)


def problems(ran):
    return {found["check"]: found for found in ran.json["findings"] if found["status"] != "ok"}


def test_apply_shows_the_difference_asks_and_reaches_the_running_functions(stack, run):
    changes = {
        "bots": {name: bot for name, bot in stack.config["bots"].items() if name != "editor"} | {"poet": {}},
        "limits": stack.config["limits"] | {"task_hops": 1},
        "slack": stack.config["slack"] | {"signing_secret": NEW},
    }
    shown = run("apply", **changes)
    assert "Add --yes" in shown.error
    assert [line.strip() for line in shown.out.splitlines()[1:]] == [
        "- bots.editor",
        "+ bots.poet",
        "~ slack.signing_secret: changed",
        "~ limits.task_hops: 3 → 1",
    ]
    assert run("apply", "--dry-run", **changes).out == shown.out
    assert run("apply", "--yes", **changes).code == 0
    assert "has this configuration already" in run("apply", **changes).out

    said = stack.slack.say("@poet hello")
    until(lambda: stack.request(*stack.slack.webhook(said.body, secret=NEW))[0] == 200)
    assert stack.outcome(stack.slack, said) == "done"
    stored = b"".join(path.read_bytes() for path in stack.state.path.rglob("*") if path.is_file())
    assert not [secret for secret in SECRETS if secret in shown.out or secret.encode() in stored]


def test_apply_tries_an_unknown_model_once_and_stores_where_it_puts_its_reasoning(stack, run):
    models = stack.config["models"] | {"new": stack.models.config("openai") | {"name": "new", "opens_think": None}}
    assert "Trying the model new" in run("apply", "--yes", models=models).out
    assert stack.owner.store.opens_think(stack.owner.store.settings().models["new"]) is False
    assert "Trying" not in run("apply", "--yes", models=models).out


@pytest.mark.parametrize("platform", ["slack", "telegram", "discord"])
def test_a_bad_token_is_one_message_and_changes_nothing(stack, run, platform):
    bad = {platform: stack.config[platform] | {"bot_token": f"123:{NEW}"}, "language": "zh-CN"}
    error = run("apply", "--yes", **bad).error
    assert (f"{platform}.bot_token" in error, NEW in error) == (True, False)
    assert "has this configuration already" in run("apply").out


def test_connect_slack_prints_the_manifest_and_then_verifies_the_app(stack, run, monkeypatch):
    assert "Point a tunnel at" in run("connect", "slack").error
    guide = run("connect", "slack", "--url", "https://tunnel.invalid/", slack=None).out
    manifest = yaml.safe_load(textwrap.dedent(guide[guide.index("    display_information") : guide.index("2. ")]))
    assert manifest["settings"]["event_subscriptions"]["request_url"] == "https://tunnel.invalid/slack/events"
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == stack.slack.scopes

    connected = run("connect", "slack", "--url", stack.url, "-y", slack=stack.config["slack"] | {"signing_secret": NEW})
    assert (connected.code, "accepts a signed event" in connected.out) == (0, True)
    monkeypatch.setattr(stack.slack, "scopes", stack.slack.scopes - {"files:write"})
    lacking = run("connect", "slack", "--url", stack.url, "-y")
    assert (lacking.code, "lacks files:write" in lacking.out, "reinstall" in lacking.out) == (1, True, True)


def test_connect_telegram_registers_the_webhook_and_takes_anothers_only_when_told(stack, run):
    assert "@BotFather" in run("connect", "telegram", "--url", stack.url, telegram=None).out
    stack.telegram.hook["url"] = "https://another.invalid/telegram/webhook"
    assert (run("connect", "telegram", "--url", stack.url).code, "another" in stack.telegram.hook["url"]) == (1, True)
    assert "https url must" in run("connect", "telegram", "--url", "http://plain.invalid", "--take-over").error
    assert run("connect", "telegram", "--url", stack.url, "--take-over").code == 0
    assert (stack.telegram.hook["url"], stack.telegram.hook_secret) == (
        f"{stack.url}/telegram/webhook",
        telegram_fake.SECRET,
    )
    assert {"ask", "help", "bots"} <= set(stack.telegram.commands)


def test_connect_with_no_public_address_sets_up_socket_mode_and_polling(stack, run):
    guide = run("connect", "slack", slack=None).out
    assert ("socket_mode_enabled: true" in guide, "url:" in guide) == (True, False)
    with SocketModeSlack() as slack, PollingTelegram() as telegram:
        wrong = slack.config | {"app_token": f"xapp-{NEW}"}
        assert "slack.app_token: Slack refused it" in run("apply", "--yes", slack=wrong).error
        telegram.hook["url"] = "https://tunnel.invalid/telegram/webhook"
        assert "this bot has a webhook" in run("apply", "--yes", telegram=telegram.config).error
        assert "has this configuration already" in run("apply").out

        dialling = {"slack": slack.config, "telegram": telegram.config}
        assert "Slack accepts the app-level token" in run("connect", "slack", "--yes", **dialling).out
        assert run("connect", "telegram", "--take-over", **dialling).code == 0
        until(lambda: slack.sockets and telegram.offsets)
        slack.app_tokens = set()
        assert "connections:write" in problems(run("doctor", "--json"))["slack token"]["fix"]


def test_connect_discord_registers_the_commands_and_takes_anothers_address_only_when_told(stack, run, monkeypatch):
    assert "DISCORD_BOT_TOKEN" in run("connect", "discord", discord=None).out
    assert "they go to the listener" in run("connect", "discord").out
    monkeypatch.setattr(stack.discord, "endpoint", "https://another.invalid/discord/interactions")
    refused = run("connect", "discord", "--url", stack.url)
    assert (refused.code, "--take-over" in refused.out, "another" in stack.discord.endpoint) == (1, True, True)
    assert run("connect", "discord", "--url", stack.url, "--take-over").code == 0
    assert stack.discord.endpoint == f"{stack.url}/discord/interactions"
    monkeypatch.setattr(stack.discord, "reads_content", False)
    assert "Message Content Intent" in run("connect", "discord", "--url", stack.url).out


def test_a_bot_token_that_slack_rotates_is_warned_of(stack, run, monkeypatch):
    monkeypatch.setitem(stack.slack.tokens, token := "xoxe.xoxb-1-lasts-twelve-hours", slack_fake.BOT)
    connected = run("connect", "slack", "--url", stack.url, "-y", slack=stack.config["slack"] | {"bot_token": token})
    assert "the bot_token lasts 12 hours" in connected.out


def test_doctor_finds_nothing_wrong_with_a_sound_stack(stack, run):
    stack.telegram.hook["url"] = f"{stack.url}/telegram/webhook"
    run("apply", "--yes", bots={"writer": {}})
    examined = run("doctor")
    assert examined.code == 0, examined.out
    # Other tests have sent webhooks before their new secret had reached the ingress. Teams needs a public address.
    assert set(problems(run("doctor", "--json"))) - {"signatures"} == {"teams endpoint"}
    trial = [(), ("look_up_tide",), ("look_up_tide",), ("sum",)]
    assert sorted(call.tools for call in stack.model.calls) == sorted(trial * 2 * len(stack.config["models"]))


def test_doctor_gives_the_fix_for_each_failure(stack, run, monkeypatch):
    run(
        "apply",
        "--yes",
        models=stack.config["models"] | {"anthropic": stack.models.config("anthropic") | {"api_key": NEW}},
    )
    monkeypatch.setattr(stack.slack, "tokens", {})
    monkeypatch.setattr(stack.telegram, "privacy_mode", True)
    monkeypatch.setitem(stack.telegram.hook, "url", "")
    stack.request(*stack.slack.webhook({}, secret="the-client-secret"))
    stack.owner.storage.table.write([Put(stuck := Key("TASK#stuck", "STATE"), b"null", due_at=1)])

    examined = until(lambda: "model anthropic" in problems(ran := run("doctor", "--json")) and ran)
    stack.owner.storage.table.write([Delete(stuck)])
    monkeypatch.setattr(stack.slack, "tokens", {slack_fake.TOKEN: slack_fake.BOT})

    fixes = {
        "slack token": "Check the token",
        "telegram webhook": "connect telegram",
        "telegram privacy mode": "/setprivacy",
        "teams endpoint": "tunnel",
        "signatures": "signing_secret",
        "model anthropic": "api_key",
        "host laptop": "hosts add laptop",
        "overdue work": "SweeperSilent",
    }
    assert {
        check: fixes.get(check, "?") in found["fix"] for check, found in problems(examined).items()
    } == dict.fromkeys(fixes, True)
    assert (examined.code, [secret for secret in SECRETS if secret in examined.out]) == (1, [])


def test_after_a_change_of_the_platform_key_doctor_says_so_and_apply_mends_it(stack, run):
    stack.owner.write_secret("PLATFORM_KEY", "another key")
    assert "threadcrew apply" in problems(run("doctor", "--json"))["slack token"]["fix"]
    assert "~ slack.bot_token: changed" in run("apply", "--yes").out
    assert stack.outcome(stack.slack, stack.tell(stack.slack, "hello")) == "done"


def test_a_bot_that_is_taken_out_of_the_configuration_loses_its_webhook(stack, run):
    stack.telegram.hook["url"] = f"{stack.url}/telegram/webhook"
    assert ("- telegram" in run("apply", "--yes", telegram=None).out, stack.telegram.hook["url"]) == (True, "")
