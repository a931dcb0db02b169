"""Cookies, tokens and sockets, and how each ends."""

import re
import uuid

import pytest

from tests.behaviour.accounts.callers import SIGNED_OUT, Caller, browser, code_of, invited, login, meanwhile, script_of
from tests.behaviour.cast import native, take
from threadcrew.domain.task.effects import HangUp

DAY = 24 * 3600
COOKIE = "__Host-threadcrew"
FROM_ELSEWHERE = [
    {},
    {"content-type": "text/plain", "origin": "https://elsewhere.invalid"},
    {"x-threadcrew": "1", "sec-fetch-site": "cross-site"},
    {"x-threadcrew": "1", "sec-fetch-site": "same-site"},
]


def another_browser(caller):
    return browser(caller.crew, caller.do("POST", "/me/links")["url"])


def link_from(crew, chat, author):
    return re.search(r"https://\S+/#/enter/\w+", native(crew, chat, "login", author))[0]


def id_of_sign_in(caller):
    return next(each["id"] for each in caller.do("GET", "/sign-ins")["sign_ins"] if each["current"])


def say(caller, room, text):
    return caller.do("POST", f"/rooms/{room}/messages", {"client_id": uuid.uuid4().hex, "text": text})


def test_the_cookie_is_for_this_host_alone_and_out_of_a_scripts_reach(crew):
    reply = Caller(crew).open(login(crew))
    secret, *attributes = reply.headers["set-cookie"].split("; ")
    assert re.fullmatch(rf"{COOKIE}=[\w-]{{47}}", secret)
    assert set(attributes) == {f"Max-Age={30 * DAY}", "Path=/", "HttpOnly", "SameSite=Strict", "Secure"}
    assert sorted(reply.body) == ["id", "joined_at", "name", "owner", "tag"]
    assert reply.headers["cache-control"] == "no-store"


@pytest.mark.parametrize("headers", FROM_ELSEWHERE, ids=str)
def test_another_site_can_neither_act_for_a_browser_nor_sign_it_in(crew, ann, headers):
    link, own = login(crew), ann.headers
    ann.headers = headers
    replies = ann.call("PATCH", "/me", {"name": "Fooled"}), ann.call("DELETE", "/sign-ins/current"), ann.open(link)
    assert [reply.error for reply in replies] == [(403, "cross_site")] * 3
    assert ann.call("GET", "/rooms").status == (403 if "sec-fetch-site" in headers else 200)
    assert not [name for name in ann.call("OPTIONS", "/me").headers if name.startswith("access-control")]
    ann.headers = own
    assert (ann.me["name"], browser(crew, link).me["id"]) == ("Ann", "owner")


def test_a_cookie_is_no_token_and_a_token_no_cookie(crew, ann):
    token, secret = ann.do("POST", "/tokens", {"label": "A script"})["token"], ann.cookies[COOKIE].value
    assert Caller(crew, secret).call("GET", "/me").error == SIGNED_OUT
    for name, value in ((COOKIE, token), ("threadcrew", secret), (COOKIE, secret[:-1])):
        forger = Caller(crew)
        forger.cookies[name] = value
        assert forger.call("GET", "/me").error == SIGNED_OUT
    assert Caller(crew, token).me == ann.me


def test_a_browser_lasts_thirty_days_and_a_token_as_long_as_was_asked(crew, ann):
    callers = [script_of(ann, days=1), ann, script_of(ann)]
    for days, holding in ((0.99, 3), (0.02, 2), (28.98, 2), (0.02, 1), (9999, 1)):
        crew.clock.now += days * DAY
        assert [bool(each.me) for each in callers] == [False] * (3 - holding) + [True] * holding
        assert len(callers[-1].do("GET", "/sign-ins")["sign_ins"]) == holding


def test_signing_out_clears_the_cookie_and_a_copy_of_it_is_worthless(crew, ann):
    thief = Caller(crew)
    thief.cookies[COOKIE] = ann.cookies[COOKIE].value
    assert thief.me == ann.me
    ann.do("DELETE", "/sign-ins/current")
    assert (dict(ann.cookies), thief.me) == ({}, None)


@pytest.mark.parametrize("make", [another_browser, script_of])
def test_a_revocation_ends_that_sign_in_and_its_socket_alone(crew, ann, make):
    other = make(ann)
    kept, closed, spare = ann.listen(), other.listen(), other.do("POST", "/sockets")["url"]
    ann.do("DELETE", f"/sign-ins/{id_of_sign_in(other)}")
    say(ann, ann.me["id"], "hello")
    assert (other.me, closed, crew.sockets.listen(spare), len(crew.sockets.open)) == (None, [], None, 1)
    assert {frame["room"] for frame in kept} == {ann.me["id"]}


def test_a_revoked_socket_hears_nothing_even_if_it_is_never_closed(crew, ann):
    other = another_browser(ann)
    frames = other.listen()
    other.call("DELETE", "/sign-ins/current")
    crew.signals.remove(next(signal for signal in crew.signals if isinstance(signal, HangUp)))
    say(ann, ann.me["id"], "hello")
    assert (frames, len(crew.sockets.open)) == ([], 1)


@pytest.mark.parametrize("path", ["/sign-ins/{sign_in}", "/accounts/owner/sign-ins", "/people/web:{account}"])
def test_a_socket_that_opens_during_a_revocation_does_not_stay(crew, owner, ann, path):
    other = another_browser(ann if "people" in path else owner)
    address = other.do("POST", "/sockets")["url"]
    path = path.format(sign_in=id_of_sign_in(other), account=ann.me["id"])
    meanwhile(crew, lambda: owner.call("DELETE", path))
    assert crew.sockets.listen(address) is None


def test_a_revocation_closes_a_socket_that_has_opened_meanwhile(crew, ann):
    address = ann.do("POST", "/sockets")["url"]
    meanwhile(crew, lambda: crew.sockets.listen(address))
    ann.do("DELETE", "/sign-ins/current")
    assert crew.sockets.open == {}


def test_a_sockets_address_works_once_and_for_a_minute(crew, ann):
    first, second, raced = (ann.do("POST", "/sockets")["url"] for _ in range(3))
    meanwhile(crew, lambda: crew.sockets.listen(raced))
    assert crew.sockets.listen(raced) is None
    crew.clock.now += 55
    assert [crew.sockets.listen(each) for each in (first, first, first[:-1])] == [[], None, None]
    crew.clock.now += 10
    assert (crew.sockets.listen(second), len(crew.sockets.open)) == (None, 2)


def test_a_socket_tells_only_of_its_own_rooms_and_is_no_hosts(crew, owner, ann):
    frames = ann.listen()
    say(owner, "owner", "hello")
    assert frames == []
    say(ann, ann.me["id"], "hello")
    assert {tuple(sorted(frame)) for frame in frames} == {("room", "version")}
    assert crew.sockets.connect(ann.do("POST", "/sockets")["url"][-48:]) is None


def test_the_fifty_first_browser_takes_the_oldests_place_and_no_token_makes_way(crew, owner, ann):
    scripts = [script_of(ann) for _ in range(49)]
    meanwhile(crew, lambda: scripts.append(script_of(ann)))
    assert ann.call("POST", "/tokens", {"label": "One more"}).error == (409, "too_many_tokens")
    crew.clock.now += 60
    ann.listen()
    browsers = [another_browser(ann)]
    browsers += [another_browser(browsers[0]) for _ in range(49)]
    crew.settle()
    assert (ann.me, crew.sockets.open, all(each.me for each in scripts + browsers)) == (None, {}, True)
    browsers[0].listen()
    owner.do("DELETE", f"/accounts/{scripts[0].me['id']}/sign-ins")
    assert (any(each.me for each in scripts + browsers), crew.sockets.open, bool(owner.me)) == (False, {}, True)


def test_a_change_of_role_holds_from_the_next_request(owner):
    second = invited(owner, "Second", owner=True)
    script = script_of(second)
    owner.do("PATCH", f"/accounts/{second.me['id']}", {"owner": False})
    assert script.call("POST", "/account-invitations", {"owner": True}).error == (403, "not_an_owner")


@pytest.mark.parametrize("how", ["by an owner", "by Slack"])
def test_a_removal_ends_a_persons_sign_ins_sockets_and_approvals(crew, owner, slack, host, how):
    bob = browser(crew, link_from(crew, slack, "bob"))
    him, script, frames = bob.me["id"], script_of(bob), bob.listen()
    room = bob.do("POST", "/rooms", {"client_id": "a", "name": "Both", "members": ["owner"]})["id"]
    say(bob, room, "/ask @coder work")
    host.ask()
    assert any(each["buttons"] for each in owner.do("GET", f"/rooms/{room}/messages")["messages"])
    (step,), heard = host.held, len(frames)

    owner.do("DELETE", f"/people/web:{him}") if how == "by an owner" else take(crew, slack, slack.deactivate("bob"))

    assert (bob.me, script.me, len(frames), len(crew.sockets.open), step.cancelled) == (None, None, heard, 1, True)
    assert not any(each["buttons"] for each in owner.do("GET", f"/rooms/{room}/messages")["messages"])
    assert him not in [person["id"] for person in owner.do("GET", "/accounts")["people"]]
    assert owner.call("POST", f"/accounts/{him}/links").error == (404, "no_such_person")
    assert "has been removed" in native(crew, slack, "login", "bob")


def test_the_removal_of_someone_who_was_linked_to_the_first_owner_locks_nobody_out(crew, owner, slack):
    crew.tell(slack, code_of(owner), "bob")
    as_bob = browser(crew, link_from(crew, slack, "bob"))
    assert as_bob.me == owner.me
    take(crew, slack, slack.deactivate("bob"))
    assert (as_bob.me, browser(crew, login(crew)).me["owner"]) == (None, True)
    del slack.users["bob"]
    Caller(crew, crew.sign_up("olivia", owner=True)).do("PUT", "/people/slack:U0BOB")
    assert browser(crew, link_from(crew, slack, "bob")).me["owner"] is False


def test_a_token_makes_nothing_that_would_sign_in_as_its_account(owner):
    second = invited(owner, "Second", owner=True)
    script = script_of(second, days=1, grants_access=True)
    assert script.call("POST", "/tokens", {"label": "For good"}).error == (403, "not_a_browser")
    assert script.call("POST", "/me/links").error == (403, "not_a_browser")
    assert script.call("POST", "/me/link-codes").error == (403, "not_a_browser")
    assert script.call("POST", f"/accounts/{second.me['id']}/links").error == (403, "own_account")


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "/account-invitations", {"owner": False}),
        ("PATCH", "/accounts/{}", {"owner": True}),
        ("POST", "/accounts/{}/links", None),
        ("DELETE", "/accounts/{}/origin", None),
        ("PUT", "/people/slack:U0GUEST", None),
        ("PATCH", "/people/web:{}", {"creates_bots": True}),
    ],
)
def test_an_owners_token_grants_access_only_if_it_was_made_for_that(crew, owner, slack, method, path, body):
    path = path.format(browser(crew, link_from(crew, slack, "alice")).me["id"])
    assert script_of(owner).call(method, path, body).error == (403, "cannot_grant_access")
    assert script_of(owner, grants_access=True).call(method, path, body).status == 200


def test_any_token_of_an_owner_takes_access_away(owner):
    script, second = script_of(owner), invited(owner, "Second", owner=True)
    him = second.me["id"]
    assert script.do("PATCH", f"/accounts/{him}", {"owner": False})["owner"] is False
    script.do("DELETE", f"/people/web:{him}")
    assert second.me is None


def test_only_an_owner_makes_a_token_that_grants_access_and_their_list_shows_it(owner, ann):
    assert ann.call("POST", "/tokens", {"label": "Later", "grants_access": True}).error == (403, "not_an_owner")
    script_of(owner, label="Reports"), script_of(owner, label="Onboarding", grants_access=True)
    assert [each["label"] for each in owner.do("GET", "/sign-ins")["sign_ins"] if each["grants_access"]] == [
        "Onboarding"
    ]


def test_signing_out_everywhere_leaves_a_thief_no_way_back_through_another_platform(crew, owner, slack, discord):
    stolen = browser(crew, link_from(crew, slack, "alice"))
    her, used, spare = stolen.me["id"], code_of(stolen), code_of(stolen)
    crew.tell(discord, used, "bob")
    assert len(crew.store.people.get(f"web:{her}").linked) == 2
    owner.do("DELETE", f"/accounts/{her}/sign-ins")
    assert "wrong, used or expired" in discord.texts(crew.tell(discord, spare, "bob"))[-1]
    assert browser(crew, link_from(crew, discord, "bob")).me["id"] != her
    assert browser(crew, link_from(crew, slack, "alice")).me["id"] == her


def test_nobody_gets_an_account_by_talking_its_holder_into_using_a_code(crew, owner, slack):
    say(owner, "owner", re.search(r"link \w{24}", native(crew, slack, "link", "bob"))[0])
    assert "whoever made it would get" in owner.do("GET", "/rooms/owner/messages")["messages"][0]["text"]
    assert browser(crew, link_from(crew, slack, "bob")).me["owner"] is False
