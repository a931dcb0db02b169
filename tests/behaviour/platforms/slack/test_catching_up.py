"""What was said in Slack while no socket was open. The real listener runs between the fake and the real ingress."""

import json
import time
from contextlib import contextmanager
from functools import partial

import httpx2
import pytest

from tests.fakes.chat import Sent
from tests.fakes.slack import BOT, MONITOR, TEAM, worded
from tests.fakes.socket_mode import SocketModeSlack
from tests.simulation import URL, Clock, Simulation
from tests.stack import until
from tests.triggers import section
from threadcrew import loop_thread
from threadcrew.platforms.slack.inbound import CHECKPOINT
from threadcrew_infra.listeners import catch_up_rules, ingress, pong_checkpoints, tokens
from threadcrew_infra.listeners import slack as socket_mode
from threadcrew_infra.listeners.slack import connection, history, web_api
from threadcrew_infra.platforms import applied_setups

HOUR, DAY = 3600, 24 * 3600


class Listener:
    def __init__(self, crew, slack):
        self._crew, self._slack = crew, slack
        self.read_tokens = tokens.stored_tokens
        self.is_ingress_up = True
        self.offered, self.stored = [], []
        self.began_at = None

    def stopped(self, seconds_ago):
        """The stack is at that time, and has a checkpoint of it. What is said next is missed."""
        self._crew.clock.now = time.time() - seconds_ago
        assert self._crew.deliver(self._slack, {"type": CHECKPOINT, "event_time": self._crew.clock()}) == 200
        self._crew.clock.now += 1

    def catch_up(self):
        with self.running():
            self.reach_a_checkpoint()

    def reach_a_checkpoint(self):
        until(lambda: self.heard_until >= self.began_at, every=0.01)
        self._crew.settle()

    def hears(self, said):
        self._slack.push(said)
        until(lambda: not self._slack.pending, every=0.01)

    @property
    def heard_until(self):
        return self._crew.store.installations.listener("slack").heard_until

    @contextmanager
    def running(self):
        self._crew.clock.now = self.began_at = time.time()  # the listener signs with the real time
        with loop_thread.running(self._listen(), "listener"):
            until(lambda: self._slack.sockets, every=0.01)
            yield
        until(lambda: not self._slack.sockets, every=0.01)
        self._crew.settle()

    async def _listen(self):
        deployment = self._crew.deployment
        async with httpx2.AsyncClient(base_url=URL, transport=httpx2.MockTransport(self._ingress)) as http:
            held = partial(self.read_tokens, deployment, "slack")
            await socket_mode.listen(applied_setups(deployment)["slack"], ingress.Ingress(http), None, held)

    def _ingress(self, request):
        self.offered.append(body := json.loads(request.content))
        if not self.is_ingress_up:
            raise httpx2.ConnectError("the ingress is down")
        self._crew.clock.now = max(self._crew.clock.now, time.time())
        status, reply = self._crew.request(request.url.path, dict(request.headers), request.content)
        self.stored += [body] * (status == 200)
        return httpx2.Response(status, text=reply)


@pytest.fixture
def crew():
    clock = Clock()
    clock.now = time.time() - 30 * DAY
    return Simulation(clock)


@pytest.fixture
def slack(crew):
    with SocketModeSlack(crew.clock) as fake:
        crew.configure(slack=fake.config)
        fake.secret = crew.deployment.credentials("slack").webhook_secret
        yield fake


@pytest.fixture
def listener(crew, slack, monkeypatch):
    monkeypatch.setattr(web_api, "PAUSE_S", 0)
    monkeypatch.setattr(ingress, "FIRST_PAUSE_S", 0.02)
    return Listener(crew, slack)


@pytest.fixture
def often(monkeypatch):
    """Each pong is a checkpoint, and they come quickly. A busy machine may then miss one, and lose the socket."""
    monkeypatch.setattr(socket_mode, "HEALTHY_AFTER_S", 0)
    monkeypatch.setattr(connection, "PING_EVERY_S", 0.5)
    monkeypatch.setattr(catch_up_rules, "CHECKPOINT_EVERY_S", 0)


def requests(crew):
    return [call.request for call in crew.model.calls]


def test_mentions_and_direct_messages_are_answered_once_and_other_talk_stays_in_slack(crew, slack, listener):
    listener.stopped(8 * HOUR)
    talk = slack.say("secret one", "bob", mention=False)
    slack.say("secret two", "carol", after=talk, mention=False)
    rooms = ["C0GENERAL", "C0PRIVATE", "D0ALICE", "C0A", "C0B", "C0C", "C0D"]
    said = {room: slack.say(room, room=room) for room in rooms}
    said["thread"] = slack.say("thread", after=slack.say("secret three", "bob", mention=False))
    listener.catch_up()
    assert "secret" not in str(listener.offered)
    assert {words: slack.texts(each) for words, each in said.items()} == {
        words: [f"concierge answers: {words}"] for words in said
    }


def test_a_mention_that_slack_also_repeats_is_answered_once(crew, slack, listener):
    listener.stopped(120)
    said = slack.push(slack.say("hello"))
    with listener.running():
        until(lambda: not slack.pending)
        listener.reach_a_checkpoint()
    assert ([each["event"]["ts"] for each in listener.stored if "event" in each], slack.texts(said)) == (
        [said.id] * 2,
        ["concierge answers: hello"],
    )


def test_the_first_listener_answers_nothing_old(crew, slack, listener):
    crew.clock.now = time.time() - 5
    slack.say("before our time")
    listener.catch_up()
    assert (requests(crew), "conversations.history" in slack.calls) == ([], False)


def test_a_follow_up_in_an_old_thread_under_a_busy_channel_is_answered(crew, slack, listener, monkeypatch):
    monkeypatch.setattr(web_api, "PAGE", 2)
    old = crew.tell(slack, "a month ago")
    for _ in range(6):
        slack.say("chatter", "bob", mention=False)
    listener.stopped(HOUR)
    slack.say("follow-up", after=old, mention=False)
    slack.say("in the channel")
    for _ in range(12):
        slack.say("chatter", "bob", mention=False)
    listener.catch_up()
    assert requests(crew) == ["a month ago", "follow-up", "in the channel"]


def test_a_thread_too_far_up_is_found_only_by_a_reply_that_was_also_sent_to_the_channel(
    crew, slack, listener, monkeypatch
):
    monkeypatch.setattr(web_api, "PAGE", 2)
    lost, found = (slack.say("root", mention=False) for _ in range(2))
    for _ in range(2 * history.EARLIER_PAGES):
        slack.say("chatter", "bob", mention=False)
    listener.stopped(HOUR)
    slack.say("plain", after=lost)
    slack.say("broadcast", after=found, subtype="thread_broadcast")
    listener.catch_up()
    assert requests(crew) == ["broadcast"]


def test_a_long_thread_is_read_to_its_end(crew, slack, listener):
    root = crew.tell(slack, "first")
    listener.stopped(HOUR)
    for _ in range(55):
        slack.say("chatter", "bob", after=root, mention=False)
    slack.say("last", after=root)
    listener.catch_up()
    assert requests(crew) == ["first", "last"]


def test_what_someone_said_before_they_mentioned_us_is_no_follow_up(crew, slack, listener):
    listener.stopped(HOUR)
    root = slack.say("thinking aloud", mention=False)
    slack.say("still aloud", after=root, mention=False)
    crew.tell(slack, "heard live", after=root)
    listener.catch_up()
    assert requests(crew) == ["heard live"]


def test_a_missed_message_has_its_present_words_and_its_files(crew, slack, listener):
    listener.stopped(HOUR)
    said = slack.say("typo", files=[Sent("notes.txt", b"THE-NOTES")])
    said.body["event"] |= worded(f"<@{BOT}> mended") | {"edited": {"ts": said.id}}
    listener.catch_up()
    assert [word in crew.model.last("concierge").user for word in ("mended", "THE-NOTES", "typo")] == [
        True,
        True,
        False,
    ]


def test_of_a_channel_that_we_joined_meanwhile_only_the_inviting_mention_is_from_before(crew, slack, listener):
    listener.stopped(HOUR)
    slack.say("not invited", "bob")
    slack.say("inviting")
    slack.say("has joined", "bot", mention=False, subtype="channel_join", inviter="U0ALICE")
    slack.say("afterwards", "carol")
    listener.catch_up()
    assert requests(crew) == ["inviting", "afterwards"]


def test_a_restored_backup_answers_nothing_again(crew, slack, listener):
    listener.stopped(HOUR)
    backup = dict(crew.table.rows)
    for words in ("answered", "help", "@nobody refused"):
        crew.tell(slack, words)
    crew.tell(slack, "answered directly", room="D0ALICE")
    received = slack.say("only received")
    slack.reactions["C0GENERAL", received.id].add("eyes")
    posts, crew.table.rows = len(slack.posts), backup
    listener.catch_up()
    assert [post.text for post in slack.posts[posts:]] == ["concierge answers: only received"]


def test_what_is_over_a_week_old_is_named_as_lost(crew, slack, listener, caplog):
    listener.stopped(8 * DAY)
    slack.say("stale")
    crew.clock.now += 2 * DAY
    slack.say("fresh")
    listener.catch_up()
    assert (requests(crew), "nothing listened to Slack for over a week" in caplog.text) == (["fresh"], True)


def test_a_rate_limit_holds_up_the_checkpoint_and_no_live_mention(crew, slack, listener):
    listener.stopped(HOUR)
    before = listener.heard_until
    slack.say("missed")
    slack.fail("room_history", *["429"] * 100)
    with listener.running():
        until(lambda: "conversations.history" in slack.calls, every=0.01)
        listener.hears(live := slack.say("live", room="C0RANDOM"))
        assert (bool(crew.task(live)), listener.heard_until) == (True, before)
        slack.recover()
        listener.reach_a_checkpoint()
    assert (sorted(requests(crew)), time.time() - listener.began_at >= 3) == (["live", "missed"], True)


@pytest.mark.parametrize(("action", "fault"), [("rooms", "500"), ("room_history", "cut"), ("check", "token_expired")])
def test_what_slack_fails_to_list_is_read_before_the_next_checkpoint(
    crew, slack, listener, often, caplog, action, fault
):
    listener.stopped(HOUR)
    slack.say("one")
    slack.say("two", room="C0RANDOM")
    slack.fail(action, fault)
    listener.catch_up()
    assert (sorted(requests(crew)), "Missed messages wait" in caplog.text) == (["one", "two"], True)


def test_a_closed_room_and_a_missing_scope_hold_up_nothing(crew, slack, listener, caplog):
    listener.stopped(HOUR)
    for room in ("D0ALICE", "C0PRIVATE", "C0CLOSED", "C0GENERAL"):
        slack.say(room, room=room)
    slack.scopes -= {"im:read", "groups:history"}
    slack.closed.add("C0CLOSED")
    listener.catch_up()
    assert (requests(crew), caplog.text.count("lacks a scope")) == (["C0GENERAL"], 2)


def test_an_event_that_slack_gave_up_on_while_the_ingress_was_down_is_read(crew, slack, listener, often):
    with listener.running():
        listener.reach_a_checkpoint()
        listener.is_ingress_up = False
        slack.push(slack.say("hello"))
        until(lambda: any("event" in each for each in listener.offered), every=0.01)
        slack.pending.clear()
        listener.is_ingress_up = True
        until(lambda: any("event" in each for each in listener.stored), every=0.01)
    assert requests(crew) == ["hello"]


def test_a_replaced_socket_is_no_gap_but_a_long_silence_is(crew, slack, listener, often, monkeypatch):
    with listener.running():
        listener.reach_a_checkpoint()
        slack.say("said during a sleep")
        slack.disconnect("refresh_requested")
        until(lambda: slack.connections > 1, every=0.01)
        replaced_at = time.time()
        until(lambda: listener.heard_until > replaced_at, every=0.01)
        assert "users.conversations" not in slack.calls
        monkeypatch.setattr(pong_checkpoints, "_RETRIED_WITHIN_S", 0)
        until(lambda: any("event" in each for each in listener.stored), every=0.01)
    assert requests(crew) == ["said during a sleep"]


def test_each_workspace_is_read_with_its_token_from_its_install_on(crew, slack, listener, install):
    install("T0NORTH")
    install("T0LEFT")
    listener.stopped(HOUR)
    slack.say("before the install", team="T0SOUTH", room="C0SOUTH")
    crew.clock.now += 10
    install("T0SOUTH")
    crew.clock.now += 10
    for team in (TEAM, "T0NORTH", "T0SOUTH", "T0LEFT"):
        slack.say(team, team=team, room=f"C0{team[2:]}")
    slack.revoke("T0LEFT")
    listener.catch_up()
    assert sorted(requests(crew)) == ["T0NORTH", "T0SOUTH", TEAM]


def test_a_listener_that_reads_only_the_settings_reads_the_configured_workspace(crew, slack, listener, install):
    install("T0NORTH")
    listener.stopped(HOUR)
    slack.say("configured")
    slack.say("by link", team="T0NORTH", room="C0NORTH")
    listener.read_tokens = tokens.configured_tokens
    listener.catch_up()
    assert requests(crew) == ["configured"]


def test_an_alert_that_was_missed_is_answered_if_a_trigger_watches_its_room(crew, slack, listener):
    crew.configure(triggers={"alerts": section(webhook=None, messages={"from": [MONITOR]})})
    listener.stopped(HOUR)
    alert = slack.app_says("the disk is full")
    slack.app_says("secret", room="C0RANDOM")
    listener.catch_up()
    assert [post.place for post in slack.posts] == [alert.place]
    assert "secret" not in str(listener.offered)
