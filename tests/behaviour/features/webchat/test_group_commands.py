"""In a group, what a notice tells people to type works as it stands, and talk between colleagues starts nothing."""

import pytest

from tests.crews import BOTS, planned, will_plan
from tests.fakes.models import BROKEN, Use
from tests.schedules import ASKING, scheduled, will_draft
from threadcrew.domain.task.effects import Dispatch


@pytest.fixture
def paused(crew, alice, room):
    crew.configure(limits={"step_attempts": 1})
    crew.model.queue("writer", BROKEN)
    return alice.send(room, "@writer a haiku")["task"]


@pytest.fixture
def schedule(crew, alice, room):
    will_draft(crew.model, scheduled())
    id_ = alice.send(room, f"@concierge {ASKING}")["task"]
    alice.press(room, alice.card(room, "schedule"), "Schedule")
    return id_


@pytest.mark.parametrize(("words", "state"), [("continue", "done"), ("继续", "done"), ("Stop!", "stopped")])
def test_a_bare_command_is_one_from_the_tasks_author_alone(crew, alice, bob, room, paused, words, state):
    assert not bob.send(room, words)["task"]
    assert (crew.store.tasks.get(paused).state, bob.texts(room)[-1]) == ("paused", words)
    assert alice.send(room, words)["task"]
    assert crew.store.tasks.get(paused).state == state
    assert not alice.send(room, words)["task"]


def test_a_bare_command_is_talk_as_a_reply_to_a_colleague_or_in_another_room(crew, alice, bob, room, paused):
    alice.send(room, "continue", quote=bob.send(room, "shall I tell you more?")["id"])
    alice.send(alice.group(bob), "continue")
    assert crew.store.tasks.get(paused).state == "paused"


def test_a_bare_continue_is_talk_while_nothing_is_paused(crew, alice, room):
    alice.send(room, "@writer an essay", hold=Dispatch)
    assert not alice.send(room, "continue", hold=Dispatch)["task"]


def test_a_pause_has_buttons_for_its_author_until_it_is_over(crew, alice, bob, room, paused):
    card = alice.card(room, "paused")
    assert "is not yours" in bob.press(room, card, "Stop")
    assert "continues" in alice.press(room, card, "Continue")
    over = next(message for message in alice.messages(room) if message["id"] == card["id"])
    assert (over["card"], over["buttons"], crew.store.tasks.get(paused).state) == (None, [], "done")


def test_a_schedule_is_paused_by_its_authors_bare_command(crew, alice, bob, room, schedule):
    bob.send(room, f"schedules pause {schedule}")
    assert crew.store.schedules.get(schedule).state == "active"
    alice.send(room, f"schedules pause {schedule}")
    assert crew.store.schedules.get(schedule).state == "paused"
    alice.send(room, "schedules")
    assert alice.texts(room)[-1].startswith("Schedules:")


def test_a_schedules_notices_have_buttons_and_the_room_sees_what_they_did(crew, alice, bob, room, schedule):
    assert "Only its author" in bob.press(room, bob.card(room, "notice"), "Pause")
    alice.press(room, alice.card(room, "notice"), "Pause")
    assert (crew.store.schedules.get(schedule).state, "is paused" in bob.texts(room)[-1]) == ("paused", True)
    alice.press(room, alice.card(room, "notice"), "Resume")
    assert crew.store.schedules.get(schedule).state == "active"
    alice("DELETE", f"/rooms/{room}/messages/{alice.card(room, 'notice')['id']}")


def test_a_yes_to_a_colleague_runs_nothing_and_one_to_the_concierge_needs_no_model(crew, alice, room):
    will_plan(crew.model, planned("researcher", "writer"))
    alice.send(room, "@concierge the report")
    alice.send(room, "yes")
    assert crew.model.bots == ["concierge", "planner"]
    alice.send(room, "@concierge yes")
    assert crew.model.bots[2] == "researcher"


@pytest.mark.parametrize("text", ["use @editor for the second step", "@editor should do the second step"])
def test_a_reply_to_a_plan_is_its_change_whichever_bots_it_names(crew, alice, room, text):
    crew.configure(bots=BOTS)
    will_plan(crew.model, planned("researcher", "writer"))
    task = alice.send(room, "@concierge the report")["task"]
    crew.model.queue("concierge", Use("answer_question", task=task, answer="change"))
    crew.model.queue("planner", planned("researcher", "editor"))
    alice.send(room, text, quote=alice.card(room, "plan")["id"], mentions=[{"kind": "bot", "id": "editor"}])
    assert ("version 2" in alice.card(room, "plan")["text"], text in crew.model.calls[-1].user) == (True, True)


def test_a_reply_to_a_schedule_is_its_change(crew, alice, room):
    will_draft(crew.model, scheduled())
    task = alice.send(room, f"@concierge {ASKING}")["task"]
    crew.model.queue("concierge", Use("answer_question", task=task, answer="change"), scheduled("0 10 * * 1-5"))
    alice.send(room, "at ten", quote=alice.card(room, "schedule")["id"])
    assert "at 10:00" in alice.card(room, "schedule")["text"]


@pytest.mark.parametrize("where", ["everywhere", "here"])
def test_a_disabled_bot_that_is_named_in_mid_sentence_is_refused(crew, alice, room, where):
    if where == "here":
        alice("PUT", f"/rooms/{room}/bots/writer", {"action": "disable"})
    else:
        crew.configure(bots={"writer": {"enabled": False}})
    alice.send(room, "a poem, @writer, please", mentions=[{"kind": "bot", "id": "writer"}])
    assert alice.texts(room)[-1].startswith("That cannot start: @writer is disabled.")


@pytest.mark.parametrize(
    ("text", "claimed", "bot"),
    [("@写手写一首诗", None, "写手"), ("@管家你好", None, "concierge"), ("请@管家看看", "concierge", "concierge")],
)
def test_a_chinese_name_calls_its_bot_in_a_group_and_stays_as_typed(crew, alice, room, text, claimed, bot):
    crew.configure(bots={"写手": {}})
    alice.send(room, text, mentions=[{"kind": "bot", "id": claimed}] if claimed else [])
    assert (alice.texts(room)[0], alice.messages(room)[1]["sender"]["id"]) == (text, bot)
