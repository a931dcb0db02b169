"""Links that sign in, and invitations."""

import sys
from types import SimpleNamespace

import pytest

from tests.behaviour.accounts.callers import SPENT, Caller, browser, invited, login, meanwhile, script_of
from threadcrew_infra.commands.login import announce

DAY = 24 * 3600


def invitation(by, *, owner=False):
    return by.do("POST", "/account-invitations", {"owner": owner})["url"]


def names(caller):
    return sorted(person["name"] for person in caller.do("GET", "/accounts")["people"])


def test_the_owners_link_works_once_and_for_fifteen_minutes(crew):
    first, second = login(crew), login(crew)
    crew.clock.now += 890
    me = browser(crew, first).me
    assert me == {"id": "owner", "name": "Owner", "tag": "owner", "owner": True, "joined_at": me["joined_at"]}
    assert Caller(crew).open(first).error == SPENT
    crew.clock.now += 20
    assert Caller(crew).open(second).error == SPENT


@pytest.mark.parametrize("is_owner", [False, True])
def test_an_invitation_makes_one_account_with_its_own_room(crew, owner, is_owner):
    link = invitation(owner, owner=is_owner)
    new = browser(crew, link, "  Ann\n李 ")
    assert ("/#/join/" in link, new.me["name"], new.me["owner"]) == (True, "Ann 李", is_owner)
    assert [room["kind"] for room in new.do("GET", "/rooms")["rooms"]] == ["own"]
    assert Caller(crew).open(link, "Bob").error == SPENT


def test_an_invitation_lasts_a_week_and_is_not_spent_on_a_bad_name(crew, owner):
    first, second = invitation(owner), invitation(owner)
    crew.clock.now += 7 * DAY - 10
    codes = [Caller(crew).open(first, name).error for name in (None, " \n", "n" * 61)]
    assert codes == [(422, "name_needed"), (422, "invalid"), (422, "invalid")]
    assert browser(crew, first, "n" * 60).me
    crew.clock.now += 20
    assert Caller(crew).open(second, "Bob").error == SPENT


def test_of_two_who_open_one_invitation_at_once_one_gets_in(crew, owner):
    link = invitation(owner)
    meanwhile(crew, lambda: browser(crew, link, "Quick"))
    assert Caller(crew).open(link, "Slow").error == SPENT
    assert names(owner) == ["Alice", "Owner", "Quick"]


def test_a_link_for_a_known_person_cannot_rename_them(crew, owner, ann):
    for link in (ann.do("POST", "/me/links"), owner.do("POST", f"/accounts/{ann.me['id']}/links")):
        assert browser(crew, link["url"], "Mallory").me == ann.me
    assert ann.me["name"] == "Ann"


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PATCH", "/accounts/{}", {"owner": False}),
        ("DELETE", "/people/web:{}", None),
        ("DELETE", "/accounts/{}/sign-ins", None),
    ],
    ids=["dismissed", "removed", "signed out"],
)
def test_an_owners_links_for_others_end_with_their_power(crew, owner, ann, method, path, body):
    second = invited(owner, "Second", owner=True)
    links = invitation(second, owner=True), second.do("POST", f"/accounts/{ann.me['id']}/links")["url"]
    owner.do(method, path.format(second.me["id"]), body)
    assert [Caller(crew).open(link, "Mallory").error for link in links] == [SPENT] * 2


@pytest.mark.parametrize("path", ["/people/web:{}", "/accounts/{}/sign-ins"], ids=["removed", "signed out"])
def test_no_earlier_link_brings_back_someone_who_was_put_out(crew, owner, ann, path):
    her = ann.me["id"]
    links = ann.do("POST", "/me/links"), owner.do("POST", f"/accounts/{her}/links")
    owner.do("DELETE", path.format(her))
    owner.do("PUT", f"/people/web:{her}")
    assert [Caller(crew).open(link["url"]).error for link in links] == [SPENT] * 2
    assert browser(crew, owner.do("POST", f"/accounts/{her}/links")["url"]).me["id"] == her


def test_a_removal_that_overtakes_a_link_leaves_a_sign_in_that_never_holds(crew, owner, ann):
    her, link, late = ann.me["id"], ann.do("POST", "/me/links")["url"], Caller(crew)
    meanwhile(crew, lambda: owner.do("DELETE", f"/people/web:{her}"))
    late.open(link)
    owner.do("PUT", f"/people/web:{her}")
    assert late.me is None


def test_an_owner_may_step_down_because_the_first_owner_always_stays(owner):
    second = invited(owner, "Second", owner=True)
    for caller in (owner, second):
        assert caller.call("PATCH", "/accounts/owner", {"owner": False}).error == (409, "first_owner")
        assert caller.call("DELETE", "/people/web:owner").status == 409
    assert second.call("POST", "/accounts/owner/links").error == (403, "first_owner")
    path = f"/accounts/{second.me['id']}"
    second.do("PATCH", path, {"owner": False})
    assert second.call("PATCH", path, {"owner": True}).error == (403, "not_an_owner")
    assert owner.do("PATCH", path, {"owner": True}) == second.me
    assert second.me["owner"]


def test_an_account_makes_sixty_links_and_tokens_a_minute(crew, owner, ann):
    for _ in range(59):
        ann.do("POST", "/me/links")
    script_of(ann)
    refused = ann.call("POST", "/me/links"), ann.call("POST", "/tokens", {"label": "More"})
    assert [reply.error for reply in refused] == [(429, "too_many_grants")] * 2
    assert invitation(owner)
    crew.clock.now += 60
    assert ann.do("POST", "/me/links")


def test_no_secret_is_stored_or_logged_and_the_audit_says_who_let_whom_in(crew, traces, owner):
    link = invitation(owner, owner=True)
    ann = browser(crew, link, "Ann")
    token, socket = ann.do("POST", "/tokens", {"label": "A script"})["token"], ann.do("POST", "/sockets")["url"]
    crew.sockets.listen(socket)
    (cookie,), unused = ann.cookies.values(), login(crew)
    assert traces(link[-48:], unused[-48:], socket[-48:], token, cookie.value) == []
    events = {(each.event, each.conversation, each.actor, each.reason) for each in crew.store.audit.between()}
    assert ("link_issued", "web:owner", "owner", "invitation as owner") in events
    assert ("account_made", f"web:{ann.me['id']}", "owner", "owner") in events


def test_an_invitation_does_not_outlast_the_token_that_has_made_it(crew, owner):
    script = script_of(owner, grants_access=True)
    used, spare = (script.do("POST", "/account-invitations", {"owner": True})["url"] for _ in range(2))
    assert browser(crew, used, "Ann").me["owner"]
    script.do("DELETE", "/sign-ins/current")
    assert Caller(crew).open(spare, "Eve").error == SPENT


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_command_that_is_not_asked_for_a_link_shows_one_only_to_a_terminal(crew, capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    announce(SimpleNamespace(deployment=crew.deployment, command="threadcrew {}".format))
    shown = "".join(capsys.readouterr())
    is_made = any(key.partition.startswith("PASS#") for key in crew.table.rows)
    assert ("/#/enter/" in shown, is_made, "threadcrew login" in shown) == (is_terminal, is_terminal, True)
