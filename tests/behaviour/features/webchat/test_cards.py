"""Plans, approvals, progress, streamed answers and reports, as messages that change."""

import pytest

from tests.behaviour.agents.tools.conftest import running_tracker, tracker  # noqa: F401
from tests.crews import BOTS, planned, will_plan
from tests.designs import about, change, create, will_design
from tests.fakes.host import FakeHost
from tests.fakes.models import Slowly, Use
from tests.schedules import ASKING, scheduled, will_draft
from threadcrew.domain.task.effects import Dispatch


@pytest.fixture
def plan(crew, alice, room):
    def plan(*bots, **fields):
        crew.configure(bots=BOTS | {"coder": {"host": "laptop", "roles": ["member"]}})
        will_plan(crew.model, planned(*bots, **fields))
        alice.send(room, "@concierge the report")
        return alice.card(room, "plan")

    return plan


def test_a_plan_is_confirmed_by_its_author_alone_and_ends_in_a_report(crew, alice, bob, room, plan):
    card = plan("researcher", "writer")
    assert "is not yours" in bob.press(room, card, "Run")
    assert alice.denied("DELETE", f"/rooms/{room}/messages/{card['id']}") == "still_open"
    assert "Confirmed" in alice.press(room, card, "Run")
    assert [message["card"] for message in bob.messages(room)] == [None, "plan", "progress", None, None, "report"]
    assert (bob.card(room, "plan")["buttons"], bob.card(room, "report")["mentions"]) == ([], ["alice"])
    assert "2 of 2 steps finished" in bob.card(room, "progress")["text"]
    alice.press(room, card, "Run")
    assert crew.model.bots.count("writer") == 1


def test_a_reply_to_a_plan_answers_it(crew, alice, room, plan):
    alice.send(room, "yes", quote=plan("researcher", "writer")["id"])
    assert crew.model.bots[-1] == "report"


def test_a_button_of_another_rooms_task_does_nothing(crew, alice, room, plan):
    card = plan("researcher", "writer")
    assert "There is no task" in alice.press("alice", card | {"id": alice.send("alice", "hello")["id"]}, "Run")
    press = {"client_id": "a", "value": "sudo:a:b"}
    assert alice.denied("POST", f"/rooms/{room}/messages/{card['id']}/presses", press) == "no_such_button"


def test_a_task_room_is_for_its_author_who_can_add_others_and_it_links_to_its_source(
    crew, alice, bob, carol, room, plan
):
    alice.press(room, plan("researcher", "writer", place="room"), "Run")
    inside = alice.rooms()[bob.card(room, "room")["room"]]
    assert (inside["kind"], inside["name"], inside["source"]) == ("task", "Spring Sales", room)
    assert {member["id"]: member["role"] for member in inside["members"]} == {"alice": "admin"}
    assert bob.denied("GET", f"/rooms/{inside['id']}/messages") == "no_such_room"
    alice("PUT", f"/rooms/{inside['id']}/members/bob", {"role": "member"})
    assert [message["sender"]["id"] for message in bob.messages(inside["id"])] == ["researcher", "writer"]
    assert (bool(bob.card(room, "report")), list(carol.rooms())) == (True, ["carol"])

    alice.send(inside["id"], "/delete this room")
    alice.press(inside["id"], alice.card(inside["id"], "deletion"), "Delete")
    crew.wait(120)
    assert (inside["id"] in bob.rooms(), crew.unfinished()) == (False, [])
    assert "undeliverable" not in [event.event for event in crew.store.audit.between()]


def test_a_task_room_is_made_once_whatever_is_lost(crew, alice, room, plan):
    card, lost = plan("researcher", "writer", place="room"), set()

    def lose_each_once(writes):
        if (kind := tuple(write.key for write in writes)) not in lost and kind[0].partition.startswith(
            "ROOM#web:home:t"
        ):
            lost.add(kind)
            raise TimeoutError

    crew.table.after_write = lose_each_once
    alice.press(room, card, "Run")
    crew.wait(300)
    assert [message["card"] for message in alice.messages(room)].count("room") == 1
    assert (len(alice.messages(alice.card(room, "room")["room"])), len(alice.rooms())) == (2, 3)


def test_an_approval_is_a_card_for_its_author(crew, alice, bob, room):
    crew.configure(bots={"coder": {"host": "laptop", "roles": ["member"]}})
    host = FakeHost(crew)
    host.pair()
    host.connect()
    alice.send(room, "@coder clean up")
    host.ask("rm -r build")
    bob.press(room, bob.card(room, "approval"), "Approve")
    assert host.held[0].verdicts == {}
    alice.press(room, alice.card(room, "approval"), "Approve")
    assert (host.held[0].verdicts, bob.card(room, "approval")["buttons"]) == ({1: True}, [])


def test_a_slow_answer_streams_in_one_message(crew, alice):
    def look():
        seen.extend((each["sender"]["id"], each["text"], each["growing"]) for each in alice.messages("alice")[1:])

    seen, crew.model.reply = [], Slowly("One ", 3, "two. ", look, 3, "Three.")
    alice.send("alice", "@writer count")
    look()
    assert seen == [("writer", "One two.", True), ("writer", "One two. Three.", False)]


def test_a_request_that_is_recalled_while_it_runs_is_not_answered(crew, alice):
    alice.send("alice", "hello", hold=Dispatch)
    alice("POST", "/rooms/alice/messages/1/recall")
    assert alice.texts("alice") == [""]


def test_a_bot_is_created_changed_and_deleted_by_cards_and_its_room_lists_it(crew, alice, bob, room):
    def confirm(kind, label, *replies):
        will_design(crew.model, *replies)
        alice.send(room, "/ask about a bot")
        alice.press(room, alice.card(room, kind), label)
        assert alice.card(room, kind)["buttons"] == []

    def state():
        return {bot["name"]: bot["state"] for bot in bob("GET", f"/rooms/{room}/bots")["bots"]}.get("linter")

    crew.configure(new_bots={"roles": ["member"]})
    assert state() is None
    confirm("design", "Create", create("linter"))
    assert state() == "usable"
    confirm("revision", "Apply", *change("linter", instructions=[{"old": "", "new": "Be strict."}]))
    assert crew.store.bots.get("linter").instructions.endswith("Be strict.")
    alice("PUT", f"/rooms/{room}/bots/linter", {"action": "disable"})
    assert state() == "disabled"
    confirm("deletion", "Delete", about("delete", "linter"))
    assert state() is None
    confirm("design", "Create", create("linter"))
    assert state() == "usable"


def test_a_tools_approval_is_a_card(crew, alice, room, tracker):  # noqa: F811
    crew.configure(mcp={"tracker": tracker.config}, bots={"researcher": {"tools": ["tracker"]}})
    crew.model.queue("researcher", Use("tracker__close_incident", number=7), "Closed.")
    alice.send(room, "@researcher tidy up")
    assert tracker.closed == []
    alice.press(room, alice.card(room, "approval"), "Approve")
    assert (len(tracker.closed), alice.card(room, "approval")["buttons"], alice.texts(room)[-1]) == (1, [], "Closed.")


def test_a_schedule_has_a_card_of_its_own_also_once_it_is_cancelled(crew, alice, room):
    will_draft(crew.model, scheduled())
    alice.send(room, f"@concierge {ASKING}")
    alice.press(room, alice.card(room, "schedule"), "Cancel")
    assert alice.card(room, "schedule")["text"].endswith("**Cancelled.**")
