"""A group whose admin loses access to the deployment can still be managed."""

import pytest

from tests.behaviour.accounts.callers import browser, invited
from tests.behaviour.accounts.test_from_chat import link
from tests.behaviour.accounts.test_origin_checks import DAY, leave
from tests.behaviour.cast import take


@pytest.fixture
def bob(owner):
    return invited(owner, "Bob")


@pytest.fixture
def cy(owner):
    return invited(owner, "Cy")


def group(admin, *others):
    members = [each.me["id"] for each in others]
    return "/rooms/" + admin.do("POST", "/rooms", {"client_id": "a", "name": "Team", "members": members})["id"]


def admins(caller, room):
    return [each["id"] for each in caller.do("GET", room)["members"] if each["role"] == "admin"]


def remove(owner, account):
    owner.do("DELETE", f"/people/web:{account}")


def test_removing_the_only_admin_makes_the_earliest_member_admin_and_tells_the_room(owner, ann, bob, cy):
    heir, room, frames = bob.me["id"], group(ann, bob, cy), cy.listen()
    remove(owner, ann.me["id"])
    assert admins(cy, room) == [heir]
    assert f"/rooms/{frames[0]['room']}" == room
    bob.do("PATCH", room, {"name": "Ours"})


@pytest.mark.parametrize("how", ["deactivated", "no longer admitted"])
def test_so_does_losing_access_on_the_platform_that_the_account_came_from(crew, slack, bob, how):
    alice = browser(crew, link(crew, slack))
    heir, room = bob.me["id"], group(alice, bob)
    if how == "deactivated":
        take(crew, slack, slack.deactivate("alice"))
    else:
        leave(slack)
        crew.clock.now += DAY
    assert alice.me is None
    crew.wait(120)
    assert admins(bob, room) == [heir]


def test_the_role_never_passes_to_someone_who_has_been_removed(owner, ann, bob, cy):
    heir, room = cy.me["id"], group(ann, bob, cy)
    remove(owner, bob.me["id"])
    ann.do("DELETE", f"{room}/members/{ann.me['id']}")
    assert admins(cy, room) == [heir]


def test_a_removed_admin_does_not_count_when_the_other_one_leaves(owner, ann, bob, cy):
    heir, second, room = cy.me["id"], bob.me["id"], group(ann, bob, cy)
    ann.do("PUT", f"{room}/members/{second}", {"role": "admin"})
    remove(owner, ann.me["id"])
    assert heir not in admins(cy, room)
    bob.do("DELETE", f"{room}/members/{second}")
    assert admins(cy, room) == [heir]


def test_a_group_that_lost_its_admin_in_an_earlier_release_gets_one_at_a_members_next_visit(crew, ann, bob, cy):
    heir, room = bob.me["id"], group(ann, bob, cy)
    batch = crew.store.batch(crew.clock())
    batch.put_person(crew.store.people.get(f"web:{ann.me['id']}").without_access(crew.clock()))
    batch.commit()
    cy.do("GET", "/me")
    assert admins(cy, room) == [heir]


def test_signing_out_everywhere_costs_nobody_their_role(crew, slack, owner, bob):
    alice = browser(crew, link(crew, slack))
    admin, room = alice.me["id"], group(alice, bob)
    alice.do("DELETE", "/sign-ins/all")
    bob.do("GET", "/me")
    assert admins(bob, room) == [admin]
