"""The real listener, between the fake's long connection and the real ingress."""

import asyncio
import time
from contextlib import contextmanager

import httpx2
import pytest

from tests.crews import BOTS, planned, question, will_plan
from tests.fakes.feishu.long_connection import LongConnectionFeishu
from tests.fakes.feishu.people import MONITOR
from tests.fakes.feishu.state import APP_SECRET, DIRECT, GENERAL, PEOPLE, RANDOM, TENANT, TOPICS
from tests.simulation import URL, Clock, Simulation
from tests.stack import until
from tests.triggers import section
from threadcrew import loop_thread
from threadcrew.domain.messages.message import Address
from threadcrew.platforms.feishu import places
from threadcrew_infra.listeners import catch_up_rules, ingress, supervisor
from threadcrew_infra.listeners.feishu import connection, direct_chats, frames, listen, missed
from threadcrew_infra.listeners.feishu.frames import DATA, Frame, Pieces
from threadcrew_infra.platforms import applied_setups
from threadcrew_infra.problem import Problem

ANSWER = ["concierge answers: hello"]


class Listener:
    def __init__(self, crew, feishu, folder):
        self._crew, self._feishu, self._folder = crew, feishu, folder
        self.fault = None
        """A status, or "lost" for a reply that does not arrive."""

    @contextmanager
    def running(self):
        with loop_thread.running(self._with_ingress(supervisor._keep_up), "listener"):
            self.catch_up()
            yield
        until(lambda: not self._feishu.sockets, every=0.01)

    def run_once(self):
        asyncio.run(self._with_ingress(listen))

    def catch_up(self):
        began = time.time()
        until(lambda: self.heard_until >= began, every=0.01)
        self._crew.settle()

    def hears(self, said, **how):
        self._feishu.push(said, **how)
        return self.has_stored(said)

    def has_stored(self, said):
        until(lambda: not self._feishu.pending, every=0.01)
        self._crew.settle()
        return said

    @property
    def heard_until(self):
        return self._crew.store.installations.listener("feishu").heard_until

    async def _with_ingress(self, run):
        async with httpx2.AsyncClient(base_url=URL, transport=httpx2.MockTransport(self._ingress)) as http:
            await run(applied_setups(self._crew.deployment)["feishu"], ingress.Ingress(http), self._folder, dict)

    def _ingress(self, request):
        if self.fault not in (None, "lost"):
            return httpx2.Response(self.fault)
        self._crew.clock.now = max(self._crew.clock.now, time.time())
        status, reply = self._crew.request(request.url.path, dict(request.headers), request.content)
        if self.fault:
            raise httpx2.ReadTimeout("the reply is lost")
        return httpx2.Response(status, text=reply)


@pytest.fixture
def crew():
    clock = Clock()
    clock.now = time.time() - 3600  # the listener signs with the real time, which the clock then joins
    crew = Simulation(clock)
    crew.configure(bots=BOTS)
    return crew


@pytest.fixture
def feishu(crew):
    with LongConnectionFeishu(crew.clock) as fake:
        crew.configure(feishu=fake.config)
        yield fake


@pytest.fixture
def listener(crew, feishu, tmp_path, monkeypatch, caplog):
    for module, name in ((supervisor, "FIRST_PAUSE_S"), (ingress, "FIRST_PAUSE_S"), (connection, "PROBE_EVERY_S")):
        monkeypatch.setattr(module, name, 0.02)
    monkeypatch.setattr(catch_up_rules, "CHECKPOINT_EVERY_S", 0.05)
    monkeypatch.setattr(missed, "PAUSE_S", 0)
    yield Listener(crew, feishu, tmp_path)
    logged = "".join(record.getMessage() for record in caplog.get_records("call"))
    assert APP_SECRET not in logged
    assert "ticket" not in logged


def test_a_message_in_pieces_is_answered_and_a_press_gets_the_ingresss_reply(crew, feishu, listener):
    with listener.running():
        will_plan(crew.model, planned("researcher", "writer"))
        said = listener.hears(feishu.say("写报告"), pieces=7)
        assert "写报告" in crew.model.last("planner").user
        plan = question(feishu, said)
        listener.hears(feishu.press(plan, plan.buttons["Run"]))
    assert (feishu.statuses(said)[-1], feishu.answers, feishu.pings) == ("done", [(200, None), (200, {})], 1)


@pytest.mark.parametrize("fault", [503, "lost"])
def test_only_what_the_ingress_has_stored_is_acknowledged_and_it_is_answered_once(feishu, listener, fault):
    with listener.running():
        listener.fault = fault
        said = feishu.push(feishu.say("hello"))
        assert until(lambda: feishu.answers, every=0.01) == [(500, None)]
        listener.fault = None
        feishu.retry()
        listener.has_stored(said)
        listener.catch_up()
    assert feishu.texts(said) == ANSWER


def test_a_message_that_feishu_stops_retrying_is_read_from_history(feishu, listener):
    with listener.running():
        listener.fault = 503
        said = feishu.push(feishu.say("hello"))
        until(lambda: feishu.answers, every=0.01)
        listener.fault = None
        listener.catch_up()
    assert feishu.texts(said) == ANSWER


def test_an_unusable_frame_holds_up_no_other_and_a_closed_socket_is_replaced(feishu, listener, caplog):
    with listener.running():
        feishu.send(b"\xff\xff", "text", Frame(DATA, {"type": "card"}, b"{}", ()).encode())
        feishu.push(b"[not JSON")
        feishu.push(feishu.say("x" * 2**20).body | {"event": {"padding": "x" * 2**20}})
        assert feishu.texts(listener.hears(feishu.say("hello"))) == ANSWER
        feishu.send(b"x" * (frames.LARGEST_EVENT + 1))
        until(lambda: feishu.connections == 2, every=0.01)
        feishu.disconnect()
        until(lambda: feishu.connections == 3, every=0.01)
        assert feishu.texts(listener.hears(feishu.say("hello"))) == ANSWER
    assert all(words in caplog.text for words in ("unreadable", "not the JSON", "too large for", "larger than 4 MB"))


def test_a_full_app_and_a_silent_socket_are_explained(feishu, listener, monkeypatch):
    feishu.is_full = True
    with pytest.raises(Problem, match="50 connections"):
        listener.run_once()
    feishu.is_full = False
    monkeypatch.setattr(connection, "PONG_WITHIN_S", 0)
    with pytest.raises(Problem, match="gone silent"):
        listener.run_once()


def test_what_was_said_with_no_socket_is_answered_once_and_talk_is_not(crew, feishu, listener):
    before = feishu.say("from before the first listener", "carol")
    crew.clock.now += 600
    with listener.running():
        thread, direct = listener.hears(feishu.say("hello")), listener.hears(feishu.say("hello", room=DIRECT))
    talk = feishu.say("lunch?", "bob", room=RANDOM, mention=False)
    feishu.say("too early for us", "bob", after=talk, mention=False)
    later = [
        feishu.say("in a group", "bob"),
        feishu.say("in a topic", "carol", room=TOPICS),
        feishu.say("in our thread", after=thread),
        feishu.say("in private", after=direct),
        feishu.say("in their thread", "olivia", after=talk),
    ]
    feishu.delete(recalled := feishu.say("recalled", "bob"))
    feishu.fail("history", "500", "429")
    for _ in range(2):
        with listener.running():
            pass
    words = ["in a group", "in a topic", "in our thread", "in private", "in their thread"]
    assert [[text for text in feishu.texts(said) if text not in ANSWER] for said in later] == [
        [f"concierge answers: {each}"] for each in words
    ]
    assert (feishu.texts(before), feishu.texts(recalled), feishu.texts(thread).count(*ANSWER)) == ([], [], 1)


def test_catching_up_skips_what_bears_our_last_reaction_and_sets_off_a_trigger(crew, feishu, listener):
    place = {"room": f"feishu:{GENERAL}", "as": f"feishu:{PEOPLE['alice']}"}
    crew.configure(triggers={"alerts": section(webhook=None, messages={"from": [MONITOR]}, **place)})
    with listener.running():
        pass
    answered, alert = feishu.say("answered before the backup was restored"), feishu.app_says("The disk is full.")
    ours = {"operator_id": feishu.config["app_id"], "operator_type": "app"}
    feishu.reactions[answered.id] = [{"reaction_id": "1", "operator": ours, "reaction_type": {"emoji_type": "DONE"}}]
    with listener.running():
        pass
    assert (feishu.texts(answered), len(feishu.texts(alert))) == ([], 1)


def test_someone_who_joined_in_the_gap_counts_as_a_newcomer(crew, feishu, listener):
    with listener.running():
        pass
    notice = {"template": "{from_user} invited {to_chatters} to this chat.", "to_chatters": ["Carol"]}
    joined = feishu.say("", mention=False, kind="system", content=notice)
    with listener.running():
        pass
    notes = crew.deployment.notes("feishu")
    noted = [places.shared_since(notes, Address("feishu", TENANT, each)) for each in (GENERAL, RANDOM)]
    assert noted == [int(feishu.messages[joined.id]["create_time"]) / 1000, 0]


def test_a_chat_that_feishu_refuses_does_not_block_the_checkpoint(feishu, listener, caplog):
    with listener.running():
        pass
    feishu.denied.add("list_messages")
    with listener.running():
        assert f"not read from {GENERAL}" in caplog.text


def test_only_the_latest_direct_chats_are_kept_and_an_id_is_no_path(tmp_path, monkeypatch):
    monkeypatch.setattr(direct_chats, "MOST_CHATS", 2)
    chats = direct_chats.DirectChats(tmp_path / "chats")
    for id_ in ("oc_1", "oc_2", "oc_3", "../oc_4"):
        chats.add(id_)
    assert (len(chats.latest()), len(list(tmp_path.rglob("oc_*")))) == (2, 2)


def piece(id_, index, count, payload=b"x"):
    return Frame(DATA, {"message_id": str(id_), "seq": str(index), "sum": str(count)}, payload, ())


def test_pieces_are_limited_in_number_size_and_waiting_events():
    pieces, half = Pieces(), b"x" * (frames.LARGEST_EVENT // 2 + 1)
    assert not any(pieces.join(piece(id_, 0, 2)) for id_ in range(frames.MOST_UNFINISHED + 1))
    assert (pieces.join(piece(1, 1, 2)), pieces.join(piece(0, 1, 2))) == (b"xx", None)
    pieces.join(piece("large", 0, 3, half))
    for wrong in (piece("large", 1, 3, half), piece("a", 2, 2), piece("a", 0, frames.MOST_PIECES + 1)):
        with pytest.raises(ValueError, match=r"4 MB|no place"):
            pieces.join(wrong)
