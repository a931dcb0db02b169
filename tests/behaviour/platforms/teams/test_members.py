"""Who may ask in Teams, who reads a room, and what adding and removing the app does."""

import pytest

from tests.behaviour.cast import take
from tests.fakes.server import Response
from tests.fakes.teams.state import GENERAL, GROUP, PEOPLE, RANDOM, TENANT, chat_id
from threadcrew.domain.messages.message import Author
from threadcrew.domain.people.audience import Audience
from threadcrew.platforms.contract import Refused
from threadcrew.platforms.teams import ids

ALICE = Author(PEOPLE["alice"], "Alice")


def place(conversation):
    return ids.shared_address(TENANT, conversation)


@pytest.fixture
def lookups(crew, teams):
    return crew.deployment.lookups(crew.deployment.installation(place(GENERAL)))


@pytest.mark.parametrize(("name", "role"), [("guest", "guests"), ("outsider", "outsiders"), ("visitor", "anonymous")])
def test_whoever_is_no_member_may_ask_only_once_their_role_is_allowed(crew, teams, name, role):
    crew.tell(teams, "hello", name, room=GROUP)
    assert crew.model.calls == []
    crew.configure(teams=teams.config | {"allow": [role]})
    crew.tell(teams, "hello", name, room=GROUP)
    assert len(crew.model.calls) == 1


def test_someone_whom_a_shared_channels_roster_lacks_is_an_outsider(crew, teams):
    teams.rosters[GENERAL] = ["bob"]
    assert (teams.statuses(crew.tell(teams, "hello")), crew.model.calls) == (["failed"], [])


def test_a_request_waits_while_the_roster_does_not_answer(crew, teams):
    teams.fail("member", "500")
    said = crew.tell(teams, "hello")
    crew.wait(60)
    assert teams.texts(said) == ["concierge answers: hello"]


def test_an_owner_is_known_by_their_object_id(crew, teams):
    for name in ("alice", "olivia"):
        crew.tell(teams, "hello", name)
    assert ["is an owner" in call.system for call in crew.model.calls] == [False, True]


def test_no_room_is_public(lookups):
    rooms = place(GENERAL), place(GROUP), ids.direct_address(TENANT, ALICE.id)
    assert [lookups.privacy(room) for room in rooms] == ["private", "private", "direct"]


@pytest.mark.parametrize(
    ("room", "names", "has_outsiders"),
    [
        (GROUP, ["alice", "bob", "carol"], False),
        (GROUP, ["alice", "bob", "guest"], True),
        (GROUP, ["alice", "bob", "outsider"], True),
        (GENERAL, ["alice"], True),
        ("19:meeting_a@thread.v2", ["alice"], True),
    ],
)
def test_only_a_chats_whole_roster_shows_that_it_has_no_outsiders(teams, lookups, room, names, has_outsiders):
    teams.rosters[room], teams.page_size = names, 2
    found = lookups.with_members(Audience(place(room)))
    members = {PEOPLE[name] for name in names} if room == GROUP else None
    assert (found.has_outsiders, found.members) == (has_outsiders, members)


def test_a_person_is_verified_where_they_last_wrote_and_leaving_it_proves_nothing(crew, teams, lookups):
    crew.tell(teams, "hello")
    assert lookups.roles_in(TENANT, ALICE.id) == ("member",)
    teams.gone.add("alice")
    assert lookups.find_member(ALICE, place(GENERAL)) is None
    with pytest.raises(Refused):
        lookups.roles_in(TENANT, ALICE.id)


def test_someone_who_is_missing_from_their_own_personal_chat_has_left(crew, teams, lookups):
    crew.tell(teams, "hello", room=teams.open_direct_chat("alice").room)
    teams.gone.add("alice")
    assert lookups.roles_in(TENANT, ALICE.id) == ()


def test_adding_the_app_posts_nothing_and_tells_us_the_rooms_service(crew, teams, lookups):
    for event in teams.install(RANDOM):
        take(crew, teams, event)
    assert (lookups.find_member(ALICE, place(RANDOM)), teams.posts) == (ALICE, [])
    assert teams.requests[-1].path.startswith("/amer/")


def test_a_chat_that_an_admin_has_installed_for_someone_is_not_the_admins(crew, teams):
    for event in teams.install(chat_id("alice"), "olivia"):
        take(crew, teams, event)
    assert crew.deployment.notes("teams").get(TENANT, f"chat:{PEOPLE['olivia']}") == ""


def test_removing_the_app_from_one_room_ends_only_what_runs_there(crew, teams, lookups):
    take(crew, teams, teams.leave(GROUP))
    assert (lookups.find_member(ALICE, place(GROUP)), lookups.room_name(place(GROUP))) == (None, None)
    assert teams.texts(crew.tell(teams, "hello")) == ["concierge answers: hello"]


def test_the_installation_ends_with_the_app_and_not_with_its_secret(teams, lookups):
    teams.secret = "a new one"
    assert lookups.ending(TENANT) is None
    teams.respond = lambda _: Response({"error_description": "AADSTS700016: The application was not found."}, 400)
    assert lookups.ending(TENANT) == "revoked"


def test_someone_whose_principal_name_is_withheld_may_be_a_guest_and_counts_as_one(teams, lookups):
    teams.withheld.add("userPrincipalName")
    assert lookups.describe(Author(PEOPLE["guest"], "Guest"), place(GENERAL)).roles == ("guest",)
