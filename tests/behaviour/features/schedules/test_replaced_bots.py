"""A schedule's request goes to the bot that was agreed to, and to no later bot of that name."""

import pytest

from tests.behaviour.console.api_client import api_of
from tests.schedules import REQUEST
from threadcrew.domain.bots.bot import Bot, BotVersion
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.messages.message import Author
from threadcrew.domain.task.origins import Origin
from threadcrew.features.schedules import operations
from threadcrew.tasks import bot_versions
from threadcrew.tasks.commits import commit


@pytest.fixture
def create_scout(crew):
    """Deletes any earlier one."""

    def create_scout(serial):
        if earlier := crew.store.bots.cards_named(["scout"]).get("scout"):
            commit(crew.deployment, lambda at: bot_versions.delete(at, earlier))
        card = Card("scout", origin=Origin(serial, Author("bob", "Bob")))
        commit(crew.deployment, lambda at: bot_versions.publish(at, BotVersion(Bot("scout", "Be the scout."), card)))

    return create_scout


def requests(crew):
    return [call.request for call in crew.model.calls if call.bot == "scout"]


@pytest.mark.parametrize("meanwhile", [(), ("pause", "resume")])
def test_another_bot_of_its_name_suspends_it_until_that_is_accepted(crew, web, make, sweep_at, create_scout, meanwhile):
    create_scout("first")
    said = make(web, bots=["scout"])
    create_scout("second")
    for action in meanwhile:
        crew.tell(web, f"schedules {action} {said.task}")
    sweep_at("2027-01-15 09:00Z")
    assert "is suspended, because its bot scout was deleted, and another bot has that name" in web.posts[-1].text
    assert requests(crew) == []
    crew.tell(web, f"schedules resume {said.task}")
    sweep_at("2027-01-16 09:00Z")
    assert requests(crew) == [REQUEST]


def test_a_schedule_that_has_no_ids_keeps_the_bots_of_its_next_run(crew, web, make, sweep_at, create_scout):
    create_scout("first")
    said = make(web, bots=["scout"])
    commit(crew.deployment, lambda at: operations.save(at, crew.store.schedules.get(said.task).replace(bot_ids={})))
    sweep_at("2027-01-15 09:00Z")
    create_scout("second")
    sweep_at("2027-01-16 09:00Z")
    assert (requests(crew), crew.store.schedules.get(said.task).state) == ([REQUEST], "suspended")


def test_it_is_suspended_from_the_moment_that_its_bot_is_deleted(crew, web, make, sweep_at, create_scout):
    create_scout("first")
    said = make(web, bots=["scout"])
    commit(crew.deployment, lambda at: bot_versions.delete(at, crew.store.bots.cards_named(["scout"])["scout"]))
    (shown,) = api_of(crew, "olivia", owner=True).call("GET", "/schedules")["schedules"]
    assert (shown["state"], shown["next_at"], shown["reason"]) == ("suspended", None, "its bot scout no longer exists")
    crew.tell(web, "schedules")
    assert "its bot scout no longer exists" in web.posts[-1].text
    sweep_at("2027-01-15 09:00Z")
    assert "is suspended, because its bot scout no longer exists" in web.posts[-1].text
    crew.tell(web, f"schedules resume {said.task}")
    assert "is suspended, because its bot scout no longer exists" in web.posts[-1].text
    assert crew.store.schedules.get(said.task).state == "suspended"
