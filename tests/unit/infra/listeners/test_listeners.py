"""The real Socket Mode and polling listeners, between the fake platforms and the simulation's ingress."""

import logging
import threading
import time
from contextlib import ExitStack

import pytest

from tests.crews import BOTS, planned, question, will_plan
from tests.fakes import slack as slack_fake
from tests.fakes import telegram as telegram_fake
from tests.fakes.polling import PollingTelegram
from tests.fakes.server import Response, Server
from tests.fakes.socket_mode import APP_TOKEN, SocketModeSlack
from tests.simulation import Clock, Simulation
from tests.stack import until
from threadcrew_infra.listeners import ingress as forwarding
from threadcrew_infra.listeners import supervisor
from threadcrew_infra.listeners.slack import connection, web_api


class RunningClock(Clock):
    """A listener signs with the real time."""

    def __init__(self):
        self.now = time.time()

    def __call__(self):
        self.now = max(self.now, time.time())
        return super().__call__()


class Ingress(Server):
    def __init__(self, crew):
        super().__init__()
        self.crew, self.fault, self.statuses = crew, None, []

    def respond(self, request):
        """A fault is a status, "down", or "lost" for an answer that does not arrive."""
        fault, headers = self.fault, {name.lower(): value for name, value in request.headers.items()}
        status, text = self.crew.request(request.path, headers, request.raw) if fault in (None, "lost") else (fault, "")
        if b"threadcrew_checkpoint" not in request.raw:
            self.statuses.append(fault or status)
        return None if fault in ("down", "lost") else Response(text.encode(), status)


@pytest.fixture
def crew():
    crew = Simulation(RunningClock())
    crew.configure(bots=BOTS, limits={"refresh_s": 1})
    return crew


@pytest.fixture
def slack(crew):
    with SocketModeSlack(crew.clock) as fake:
        crew.configure(slack=fake.config)
        yield fake


@pytest.fixture
def telegram(crew):
    with PollingTelegram(crew.clock) as fake:
        crew.configure(telegram=fake.config)
        yield fake


@pytest.fixture(params=["slack", "telegram"])
def chat(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def ingress(crew):
    with Ingress(crew) as server:
        yield server


@pytest.fixture
def listen(crew, ingress, tmp_path, monkeypatch, caplog):
    """Starts the listeners, and returns what stops them."""
    caplog.set_level(logging.INFO, "threadcrew_infra")
    for module, name in ((supervisor, "LOOK_EVERY_S"), (supervisor, "FIRST_PAUSE_S"), (forwarding, "FIRST_PAUSE_S")):
        monkeypatch.setattr(module, name, 0.02)
    with ExitStack() as running:

        def listen():
            running.enter_context(supervisor.listening(crew.deployment, ingress.url, tmp_path))
            return running.close

        yield listen
    said = "".join(record.getMessage() for record in caplog.get_records("call"))
    assert not [secret for secret in (APP_TOKEN, slack_fake.TOKEN, telegram_fake.TOKEN, "ticket=") if secret in said]


def tell(crew, chat, said):
    chat.push(said)
    return settled(crew, chat, said)


def settled(crew, chat, said):
    until(lambda: not chat.pending, every=0.01)
    crew.settle()
    return said


def is_answered_once(crew, chat, said):
    return chat.texts(settled(crew, chat, said)) == ["concierge answers: hello"]


def test_a_message_is_answered_and_a_button_runs_its_plan(crew, chat, listen):
    listen()
    assert is_answered_once(crew, chat, chat.push(chat.say("hello")))
    will_plan(crew.model, planned("researcher", "writer"))
    said = tell(crew, chat, chat.say("报告 & more"))
    assert "报告 &" in crew.model.last("planner").user
    plan = question(chat, said)
    tell(crew, chat, chat.press(plan, plan.buttons["Run"]))
    assert (crew.model.bots[-3:], chat.statuses(said)[-1]) == (["researcher", "writer", "report"], "done")


@pytest.mark.parametrize("fault", [503, 401, "down", "lost"])
def test_only_what_the_ingress_has_stored_is_acknowledged_and_it_is_answered_once(crew, chat, ingress, listen, fault):
    ingress.fault = fault
    stop = listen()
    said = chat.push(chat.say("hello"))
    until(lambda: ingress.statuses)
    getattr(chat, "retry", list)()  # Telegram's listener does that by itself
    until(lambda: len(ingress.statuses) > 1)
    stop()
    assert len(chat.pending) == 1

    ingress.fault = None
    listen()
    assert is_answered_once(crew, chat, said)


def test_an_event_that_can_never_be_stored_holds_up_no_other(crew, chat, listen, caplog):
    listen()
    chat.push(chat.say("x" * 1024 * 1024))
    unusable = chat.say("what?")
    next(part for part in unusable.body.values() if isinstance(part, dict))["text"] = 7
    chat.push(unusable)
    assert is_answered_once(crew, chat, chat.push(chat.say("hello")))
    assert "An event is lost, because it is too large" in caplog.text


def test_an_edit_and_our_removal_arrive_too(crew, chat, listen):
    listen()
    said = tell(crew, chat, chat.say("hello"))
    tell(crew, chat, chat.edit(said, "EDITED"))
    tell(crew, chat, chat.say("again", after=said))
    assert "EDITED" in crew.model.last("concierge").user
    tell(crew, chat, chat.leave())
    assert [each.ended_by for each in crew.store.installations.all() if each.ended_by] == ["left"]


def test_listeners_come_and_go_with_the_configuration(crew, slack, telegram, listen):
    crew.configure(slack=None)
    listen()
    assert is_answered_once(crew, telegram, telegram.push(telegram.say("hello")))
    assert slack.connections == 0
    crew.configure(slack=slack.config)
    assert is_answered_once(crew, slack, slack.push(slack.say("hello")))
    crew.configure(slack=None)
    until(lambda: not slack.sockets)


def test_an_unreadable_configuration_stops_no_listener_and_is_said_once(crew, slack, listen, monkeypatch, caplog):
    listen()
    until(lambda: slack.sockets)
    tries = []
    monkeypatch.setattr(supervisor, "applied_setups", lambda _: tries.append(1) or 1 / 0)
    until(lambda: len(tries) > 2)
    assert is_answered_once(crew, slack, slack.push(slack.say("hello")))
    assert caplog.text.count("Going on with the configuration as it was") == 1


def test_stopping_closes_the_socket_and_leaves_no_thread(slack, telegram, listen):
    before, stop = threading.enumerate(), listen()
    until(lambda: slack.sockets and telegram.offsets)
    stop()
    until(lambda: not slack.sockets)
    until(lambda: set(threading.enumerate()) <= set(before))


# Socket Mode


def test_a_slash_command_is_answered_to_its_author(crew, slack, listen):
    listen()
    until(lambda: slack.sockets)
    for text in ("bots", ""):
        tell(crew, slack, slack.command(text))
    assert ([person for person, _ in slack.ephemeral_messages], "researcher" in slack.ephemeral_messages[0][1]) == (
        ["alice"] * 2,
        True,
    )


def test_a_button_that_is_not_stored_is_not_acknowledged_so_slack_says_that_it_failed(crew, slack, ingress, listen):
    stop = listen()
    will_plan(crew.model, planned("researcher", "writer"))
    plan = question(slack, tell(crew, slack, slack.say("a report")))
    ingress.fault = 503
    slack.push(slack.press(plan, plan.buttons["Run"]))
    until(lambda: 503 in ingress.statuses)
    ingress.fault = None
    slack.push(slack.say("hello"))
    until(lambda: ingress.statuses[-1] == 200 and len(slack.pending) == 1)
    stop()
    assert [envelope["type"] for envelope in slack.pending.values()] == ["interactive"]


@pytest.mark.parametrize("ending", ["refresh_requested", "closed"])
def test_when_slack_ends_a_socket_a_new_one_gets_what_came_meanwhile(crew, slack, listen, ending):
    listen()
    (old,) = until(lambda: slack.sockets[:])
    old.close() if ending == "closed" else slack.disconnect(ending)
    until(lambda: old not in slack.sockets)
    assert is_answered_once(crew, slack, slack.push(slack.say("hello")))
    assert (slack.connections, len(slack.sockets)) == (2, 1)


def test_a_socket_that_does_not_open_is_said_and_tried_at_a_new_address(crew, slack, listen, monkeypatch, caplog):
    monkeypatch.setattr(connection, "CONNECT_WITHIN_S", 0.2)
    slack.is_blocked = True
    listen()
    until(lambda: "Not listening to Slack for now. Its socket did not open." in caplog.text)
    monkeypatch.setattr(connection, "CONNECT_WITHIN_S", 5)
    slack.is_blocked = False
    assert is_answered_once(crew, slack, slack.push(slack.say("hello")))


def test_a_revoked_app_token_is_named_and_its_successor_is_taken_up(crew, slack, listen, caplog):
    listen()
    until(lambda: slack.sockets)
    slack.app_tokens = {"xapp-1-the-new-one"}
    slack.disconnect("link_disabled")
    until(lambda: "slack.app_token: Slack refused it (invalid_auth)" in caplog.text)
    crew.configure(slack=slack.config | {"app_token": "xapp-1-the-new-one"})
    assert is_answered_once(crew, slack, slack.push(slack.say("hello")))


def test_each_of_two_apps_has_its_own_socket_installation_and_checkpoint(crew, slack, listen, monkeypatch):
    monkeypatch.setattr(web_api, "PAUSE_S", 0)
    with SocketModeSlack(crew.clock, app="-dev") as other:
        crew.configure(slack=slack.config | {"apps": {"dev": other.config}})
        stop = listen()
        assert is_answered_once(crew, other, other.push(other.say("hello")))
        first = until(lambda: crew.store.installations.listener("slack@dev").heard_until)
        stop()
        missed = other.say("hello")
        stop = listen()
        until(lambda: crew.store.installations.listener("slack@dev").heard_until > first)
        assert is_answered_once(crew, other, missed)
        stop()
    assert slack.posts == []


# Polling


def test_the_commands_are_registered_and_work(crew, telegram, listen):
    listen()
    said = tell(crew, telegram, telegram.say("/bots", mention=False))
    assert ({"ask", "help", "bots"} <= set(telegram.commands), "researcher" in telegram.texts(said)[0]) == (True, True)


def test_updates_are_stored_in_order_after_an_outage(crew, telegram, ingress, listen):
    ingress.fault = 503
    first = telegram.push(telegram.say("one"))
    telegram.push(telegram.say("two", after=first))
    listen()
    until(lambda: len(ingress.statuses) > 2)
    assert telegram.offsets == [0]
    ingress.fault = None
    assert telegram.texts(settled(crew, telegram, first)) == ["concierge answers: one\ntwo"]


def test_an_update_is_heard_when_the_ids_have_begun_again(crew, telegram, listen):
    listen()
    tell(crew, telegram, telegram.say("first"))
    until(lambda: telegram.offsets[-1] == 0)
    said = telegram.say("hello")
    said.body["update_id"] = 5
    assert is_answered_once(crew, telegram, telegram.push(said))


def test_polling_goes_on_after_telegram_has_failed(crew, telegram, listen, caplog):
    telegram.fail("poll", "500", "cut", "lost")
    said = telegram.push(telegram.say("hello"))
    listen()
    assert is_answered_once(crew, telegram, said)
    assert "Not listening to Telegram for now. It answered a poll with status 500." in caplog.text


def test_a_webhook_that_appears_is_named_and_left_alone_until_it_goes(crew, telegram, listen, caplog):
    listen()
    until(lambda: telegram.offsets)
    telegram.hook["url"] = "https://another.invalid/telegram/webhook"
    until(lambda: "telegram.polling: this bot has a webhook" in caplog.text)
    assert "deleteWebhook" not in telegram.calls
    telegram.hook["url"] = ""
    assert is_answered_once(crew, telegram, telegram.push(telegram.say("hello")))


def test_a_revoked_bot_token_is_named(telegram, listen, monkeypatch, caplog):
    listen()
    until(lambda: telegram.offsets)
    monkeypatch.setattr(telegram, "call", lambda *_: telegram.failure("Unauthorized"))
    until(lambda: "telegram.bot_token: Telegram refused it" in caplog.text)
