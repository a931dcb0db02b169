from functools import partial

import pytest

from tests.behaviour.console.api_client import api_of
from tests.fakes.models import BROKEN, Use, echo
from tests.triggers import fire, outcomes, section
from threadcrew.features.triggers import operations
from threadcrew.tasks.commits import commit


@pytest.fixture(autouse=True)
def ci(crew, slack):
    crew.configure(triggers={"ci": section()})


def state_after(crew, *replies):
    for reply in replies:
        crew.model.reply = reply
        fire(crew, f"at {crew.clock()}")
        crew.wait(180)
    return crew.store.triggers.get("ci").state


def broken(_):
    return BROKEN


def test_three_failures_in_a_row_suspend_it_until_it_is_resumed(crew, slack):
    assert state_after(crew, broken, broken, echo, broken, broken) == "active"
    assert state_after(crew, broken) == "suspended"
    assert "is suspended, because 3 runs in a row have failed" in slack.posts[-1].text
    assert "U0ALICE" in slack.posts[-1].markup
    refused = fire(crew, "meanwhile")
    assert (refused.outcome, refused.reason) == ("refused", "reason.trigger_suspended")
    commit(crew.deployment, partial(operations.resume, trigger=crew.store.triggers.get("ci"), actor="U0OLIVIA"))
    assert state_after(crew, broken, echo) == "active"
    assert "writer answers" in slack.posts[-1].text


def test_a_run_that_waits_for_a_person_is_no_failure_and_costs_the_sweeper_nothing(crew):
    assert state_after(crew, *[lambda _: Use("ask_person", question="Shall I?")] * 3) == "active"
    assert crew.store.overdue(crew.clock() + 600).triggers == []


def test_it_is_suspended_once_its_person_has_left_and_another_person_starts_it_again(crew, slack):
    slack.members["C0GENERAL"] = ["bob", "bot"]
    assert (fire(crew, "failed").reason, crew.model.calls) == ("reason.left_room", [])
    assert "no longer in this room" in slack.posts[-1].text
    crew.configure()
    assert crew.store.triggers.get("ci").state == "suspended"
    crew.configure(triggers={"ci": section(**{"as": "slack:U0BOB"})})
    assert crew.store.tasks.get(fire(crew, "again").task).author.name == "Bob"


def test_a_bot_that_is_disabled_suspends_it_after_three_refusals(crew):
    crew.configure(bots={"writer": {"enabled": False}})
    assert state_after(crew, echo, echo, echo) == "suspended"


def test_a_later_bot_of_the_same_name_does_not_get_its_events(crew):
    fire(crew, "first")
    trigger = crew.store.triggers.get("ci").replace(bot_ids={"writer": "writer-0001"})
    commit(crew.deployment, partial(operations.save, trigger=trigger))
    assert (fire(crew, "second").reason, len(crew.model.calls)) == ("reason.name_replaced", 1)
    (shown,) = api_of(crew, "olivia", owner=True).call("GET", "/triggers")["triggers"]
    assert "its bot writer was deleted" in shown["reason"]
    assert "now belongs to another bot" in shown["events"][0]["reason"]


def test_a_delivery_that_was_refused_can_be_sent_again_once_the_trigger_is_resumed(crew, slack):
    slack.members["C0GENERAL"] = ["bob", "bot"]
    for delivery in ("d-1", "d-2", "d-2"):
        fire(crew, delivery, delivery)
        crew.wait(1)
    slack.members["C0GENERAL"].append("alice")
    crew.wait(3600)
    commit(crew.deployment, partial(operations.resume, trigger=crew.store.triggers.get("ci"), actor="U0OLIVIA"))
    for delivery in ("d-1", "d-2", "d-1"):
        fire(crew, delivery, delivery)
        crew.wait(1)
    assert outcomes(crew) == ["refused", "refused", "duplicate", "task", "task", "duplicate"]


def test_it_knows_every_bot_that_it_names_before_its_first_event(crew):
    crew.configure(triggers={"ci": section(request="@editor Look, and ask @writer.")})
    cards = crew.store.bots.cards_named(["editor", "writer"])
    assert crew.store.triggers.get("ci").bot_ids == {name: card.id for name, card in cards.items()}
