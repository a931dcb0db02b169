"""`threadcrew up` with no public address."""

import json

import pytest

from tests.fakes.polling import PollingTelegram
from tests.fakes.socket_mode import SocketModeSlack
from tests.simulation import BOTS
from tests.stack import Stack, processes_in, until


@pytest.fixture
def stack(tmp_path):
    with SocketModeSlack() as slack, PollingTelegram() as telegram, Stack(tmp_path) as stack:
        stack.slack, stack.telegram = slack, telegram
        stack.config |= {"slack": slack.config, "telegram": telegram.config, "discord": None, "bots": BOTS}
        yield stack


def refusal(stack, **sections):
    (stack.folder / "threadcrew.yaml").write_text(json.dumps(stack.config | sections))
    ran = stack.run("up", "--port", "0", timeout=90)
    assert (ran.returncode, ran.stdout, processes_in(stack.folder)) == (2, "", [])
    return ran.stderr.splitlines()[-1]


def test_it_dials_out_to_slack_and_telegram_and_leaves_nothing_behind(stack):
    slack, telegram = stack.slack, stack.telegram
    early = telegram.push(telegram.say("hello"))
    stack.start()
    for chat, said in ((telegram, early), (slack, slack.insist(slack.say("hello")))):
        assert (stack.outcome(chat, said), chat.texts(said)) == ("done", ["concierge answers: hello"])

    slack.push(slack.command("bots", "bob"))
    until(lambda: [text for person, text in slack.ephemeral_messages if person == "bob" and "researcher" in text])
    assert ("bots" in telegram.commands, telegram.hook["url"]) == (True, "")

    assert stack.stop() == 0
    until(lambda: not (processes_in(stack.folder) or slack.sockets))


def test_polling_is_refused_while_a_webhook_is_registered(stack):
    stack.telegram.hook["url"] = "https://another.invalid/telegram/webhook"
    assert refusal(stack).startswith("error: telegram.polling: this bot has a webhook")
    assert ("getUpdates" in stack.telegram.calls, "another" in stack.telegram.hook["url"]) == (False, True)


def test_a_bot_token_in_place_of_the_app_token_is_refused(stack):
    token = stack.slack.config["bot_token"]
    error = refusal(stack, slack=stack.slack.config | {"app_token": token})
    assert (error.startswith("error: slack.app_token: Slack refused it"), token in error) == (True, False)
