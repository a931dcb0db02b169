"""Which bot gets a plain message, and how a client learns that beforehand."""

import pytest

from tests.crews import planned, will_plan
from tests.schedules import ASKING, scheduled, will_draft
from tests.simulation import BOTS


def answering(person, room, query=""):
    return person("GET", f"/rooms/{room}/changes?after=0{query}")["answering"]


def test_a_client_is_told_which_bot_will_answer_in_each_conversation(crew, alice, room):
    assert (answering(alice, "alice"), answering(alice, room)) == ("concierge", None)
    alice.send("alice", "@writer a poem")
    alice.send("alice", "@editor a title", thread="other")
    assert (answering(alice, "alice"), answering(alice, "alice", "&thread=other")) == ("writer", "editor")
    crew.configure(bots={"editor": BOTS["editor"]})
    assert answering(alice, "alice") == "concierge"


def test_the_concierge_will_answer_while_its_question_is_open(crew, alice):
    will_plan(crew.model, planned("researcher", "writer"))
    alice.send("alice", "the report")
    assert answering(alice, "alice") == "concierge"


@pytest.mark.parametrize("before", ["concierge", "writer"])
def test_a_scheduled_run_does_not_take_over_the_conversation(crew, alice, before):
    will_draft(crew.model, scheduled("0 9 * * *", bots=["researcher"]))
    alice.send("alice", ASKING)
    alice.press("alice", alice.card("alice", "schedule"), "Schedule")
    alice.send("alice", f"@{before} hello")
    crew.wait(3700)
    assert (crew.model.bots[-1], answering(alice, "alice")) == ("researcher", before)
    alice.send("alice", "and now?")
    assert crew.model.bots[-1] == before
