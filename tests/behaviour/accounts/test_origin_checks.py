"""An account that came from a platform or a provider has access only while it is admitted there."""

import json

import pytest

from tests.behaviour.accounts.callers import SIGNED_OUT, SPENT, Caller, browser, round_trip, script_of, signed_in
from tests.behaviour.accounts.test_from_chat import LINK, link
from tests.behaviour.cast import INSTALLATION, identity, native, reply, take
from tests.fakes import telegram as telegram_fake
from tests.fakes.oidc import ANN
from tests.fakes.server import Response
from tests.schedules import ASKING, scheduled, will_draft
from threadcrew.domain.people.person import Verification
from threadcrew.domain.task.effects import Dispatch, Verify
from threadcrew.domain.webchat import web_settings
from threadcrew.store import archive, keys

HOUR, DAY = 3600, 24 * 3600
UNVERIFIED, NOT_ADMITTED = (503, "unverified"), (403, "not_admitted")


def leave(chat, name="alice"):
    """No event tells us."""
    if chat.name == "slack":
        chat.users[name] = {"team_id": "T0ELSEWHERE"}
    else:
        chat.gone.add(name)
        getattr(chat, "resigned", set()).add(name)


def come_back(chat, name="alice"):
    (chat.users.pop if chat.name == "slack" else chat.gone.remove)(name)


@pytest.fixture
def outage(monkeypatch):
    """Until the function that it returns is called, the platform answers nothing."""

    def begin(chat):
        respond = chat.respond
        monkeypatch.setattr(chat, "respond", lambda _: Response({}, 503))
        return lambda: monkeypatch.setattr(chat, "respond", respond)

    return begin


def asks(caller, text="hello"):
    return caller.call(
        "POST", f"/rooms/{caller.room}/messages", {"client_id": f"at{caller.crew.clock():.0f}", "text": text}
    )


def with_script(caller):
    """A browser and an API token of one account."""
    script = script_of(caller)
    script.room = caller.room = caller.me["id"]
    return caller, script


def schedule_of(crew, caller):
    will_draft(crew.model, scheduled())
    messages = f"/rooms/{caller.me['id']}/messages"
    task = caller.do("POST", messages, {"client_id": "a", "text": ASKING})["task"]
    card = next(each for each in caller.do("GET", messages)["messages"] if each["buttons"])
    caller.do("POST", f"{messages}/{card['id']}/presses", {"client_id": "b", "value": card["buttons"][0]["value"]})
    return task


def next_run(crew, schedule_id, waiting_s=120):
    crew.clock.now = crew.store.schedules.get(schedule_id).next_at
    crew.wait(waiting_s)
    schedule = crew.store.schedules.get(schedule_id)
    return schedule.state, schedule.last_task and crew.store.tasks.get(schedule.last_task).state


def as_last_release_stored(crew, account_id):
    account = crew.store.accounts.get(account_id)
    batch = crew.store.batch(crew.clock())
    batch.put_account(account.replace(configured_owner=False))
    batch.put_person(crew.store.people.get(account.origin).replace(verification=Verification()))
    batch.commit()


def test_a_member_who_stays_keeps_their_token_and_is_asked_about_once_an_hour(crew, chat, monkeypatch):
    _, script = with_script(browser(crew, link(crew, chat)))
    calls, call = [], crew.call_platform_worker
    monkeypatch.setattr(crew, "call_platform_worker", lambda each: calls.append(each) or call(each))
    crew.clock.now += 400 * DAY
    assert [asks(script).status, script.call("GET", "/me").status] == [200, 200]
    assert calls == [Verify(identity(chat, "alice"))]


@pytest.mark.parametrize("after_s", [HOUR, 400 * DAY])
def test_the_token_of_someone_who_has_left_runs_no_bot(crew, chat, after_s):
    _, script = with_script(browser(crew, link(crew, chat)))
    leave(chat)
    crew.clock.now += after_s
    assert asks(script).error == SIGNED_OUT
    crew.settle()
    assert crew.model.calls == []


def test_leaving_ends_browsers_sockets_links_and_tasks_and_coming_back_revives_only_the_account(crew, chat):
    alice, script = with_script(browser(crew, link(crew, chat)))
    bob = browser(crew, link(crew, chat, "bob"))
    crew.clock.now += HOUR - 120
    alice.listen()
    spare, ticket, task = alice.do("POST", "/me/links"), alice.do("POST", "/sockets"), asks(alice).body["task"]
    leave(chat)
    crew.wait(120, Dispatch)
    assert Caller(crew).open(spare["url"]).error == NOT_ADMITTED
    crew.wait(100, Dispatch)
    assert (crew.sockets.open, crew.sockets.listen(ticket["url"]), crew.store.tasks.get(task).state) == (
        {},
        None,
        "stopped",
    )
    come_back(chat)
    assert browser(crew, link(crew, chat)).me["id"] == alice.room
    assert (alice.me, script.me, Caller(crew).open(spare["url"]).error, bool(bob.me)) == (None, None, SPENT, True)


def test_no_link_lets_in_someone_who_has_left_until_an_owner_keeps_their_account(crew, owner, chat):
    her = browser(crew, link(crew, chat)).me["id"]
    leave(chat)
    crew.clock.now += HOUR
    assert Caller(crew).open(owner.do("POST", f"/accounts/{her}/links")["url"]).error == NOT_ADMITTED
    owner.do("DELETE", f"/accounts/{her}/origin")
    kept = browser(crew, owner.do("POST", f"/accounts/{her}/links")["url"])
    crew.clock.now += 2 * DAY
    assert kept.me["id"] == her


def test_an_owner_neither_keeps_their_own_account_nor_invites_after_leaving(crew, chat):
    olivia = browser(crew, link(crew, chat, "olivia"))
    assert olivia.call("DELETE", f"/accounts/{olivia.me['id']}/origin").error == (403, "own_account")
    invitation = olivia.do("POST", "/account-invitations", {"owner": True})["url"]
    crew.configure(**{chat.name: crew._config[chat.name] | {"owners": []}})
    leave(chat, "olivia")
    crew.clock.now += HOUR
    assert Caller(crew).open(invitation, "Her again").error == NOT_ADMITTED


def test_on_telegram_ones_own_chat_is_enough_only_without_a_group_or_by_an_owners_word(crew, owner, telegram):
    leave(telegram)
    leave(telegram, "bob")
    assert Caller(crew).open(link(crew, telegram)).error == NOT_ADMITTED
    owner.do("PUT", "/people/telegram:111")
    assert browser(crew, link(crew, telegram)).me["name"] == "Alice"
    crew.configure(telegram=telegram.config | {"chats": [telegram_fake.PEOPLE["bob"]]})
    assert browser(crew, link(crew, telegram, "bob")).me["name"] == "Bob"


def test_a_deactivation_in_slack_is_a_removal_even_if_its_event_never_comes(crew, slack):
    alice = browser(crew, link(crew, slack))
    slack.users["alice"] = {"deleted": True}
    crew.clock.now += HOUR
    assert (alice.me, crew.store.people.get("slack:U0ALICE").removed) == (None, True)


def test_a_member_who_is_made_a_guest_loses_access(crew, slack):
    alice = browser(crew, link(crew, slack))
    slack.users["alice"] = {"is_restricted": True}
    crew.clock.now += HOUR
    assert alice.me is None


def test_an_outage_is_borne_for_a_day_and_then_holds_access_back_without_ending_it(crew, chat, outage):
    alice, script = with_script(browser(crew, link(crew, chat)))
    end = outage(chat)
    crew.clock.now += DAY - 300
    alice.listen()
    crew.clock.now += 300
    assert (asks(alice).error, asks(script).error) == (UNVERIFIED, UNVERIFIED)
    crew.settle()
    assert crew.sockets.open == {}
    end()
    assert asks(script).error == UNVERIFIED, "the platform is asked once a minute"
    crew.clock.now += 60
    assert (asks(alice).status, script.me["id"]) == (200, alice.room)


def test_a_platform_worker_that_fails_is_an_outage_too(crew, slack, monkeypatch):
    alice = browser(crew, link(crew, slack))
    monkeypatch.setattr(crew, "call_platform_worker", lambda _: b'{"errorMessage": "Task timed out"}')
    crew.clock.now += HOUR
    assert alice.me["name"] == "Alice"
    crew.clock.now += DAY
    assert alice.call("GET", "/me").error == UNVERIFIED


def test_a_schedule_runs_while_its_author_is_a_member_though_they_never_sign_in(crew, chat):
    schedule = schedule_of(crew, browser(crew, link(crew, chat)))
    crew.clock.now += HOUR
    assert next_run(crew, schedule) == ("active", "done")
    calls = len(crew.model.calls)
    leave(chat)
    assert (next_run(crew, schedule)[0], len(crew.model.calls)) == ("suspended", calls)


def test_a_long_outage_refuses_a_run_and_keeps_the_schedule(crew, slack, outage):
    schedule = schedule_of(crew, browser(crew, link(crew, slack)))
    assert next_run(crew, schedule) == ("active", "done")
    end = outage(slack)
    assert next_run(crew, schedule, 900) == ("active", "refused")
    end()
    assert next_run(crew, schedule) == ("active", "done")


def test_the_end_of_an_installation_ends_its_accounts_at_once(crew, discord):
    alice, script = with_script(browser(crew, link(crew, discord)))
    alice.listen()
    take(crew, discord, discord.leave())
    assert crew.sockets.open == {}
    assert (alice.me, script.me) == (None, None)


def test_whoever_is_in_another_linked_group_outlasts_the_end_of_one(crew, telegram):
    alice = browser(crew, link(crew, telegram))
    assert crew.store.people.get("telegram:111").verification.source == INSTALLATION["telegram"]
    crew.configure(telegram=telegram.config | {"chats": [telegram_fake.GROUP]})
    crew.settle()
    assert alice.me["name"] == "Alice"


def test_a_revoked_token_holds_access_back_until_it_is_replaced(crew, discord):
    alice = browser(crew, link(crew, discord))
    discord.token += "new"
    crew.wait(2400)
    assert (crew.store.installations.get(INSTALLATION["discord"]).ended_by, alice.call("GET", "/me").error) == (
        "revoked",
        UNVERIFIED,
    )
    crew.configure(discord=discord.config | {"bot_token": discord.token})
    crew.clock.now += 60
    assert alice.me["name"].lower() == "alice"


def test_switching_sign_in_from_chat_off_ends_what_it_has_let_in(crew, ann, chat):
    _, script = with_script(browser(crew, link(crew, chat)))
    crew.configure(web={"sign_in_from_chat": False})
    assert (script.me, bool(ann.me)) == (None, True)
    crew.configure(web={})
    assert script.me is None


@pytest.mark.parametrize("is_old", [False, True], ids=["new", "of the last release"])
def test_an_owner_by_the_configuration_is_one_only_while_it_names_them(crew, owner, chat, is_old):
    olivia, bob = (browser(crew, link(crew, chat, name)) for name in ("olivia", "bob"))
    owner.do("PATCH", f"/accounts/{bob.me['id']}", {"owner": True})
    if is_old:
        as_last_release_stored(crew, olivia.me["id"])
    crew.configure(**{chat.name: crew._config[chat.name] | {"owners": []}})
    assert (olivia.call("GET", "/audit").error, bob.me["owner"]) == ((403, "not_an_owner"), True)


def test_an_account_of_the_last_release_is_verified_when_it_is_first_used(crew, chat):
    alice, bob = (browser(crew, link(crew, chat, name)) for name in ("alice", "bob"))
    for each in (alice, bob):
        as_last_release_stored(crew, each.me["id"])
    leave(chat)
    assert (alice.me, bob.me["name"].lower()) == (None, "bob")


def test_members_of_an_invited_workspace_get_accounts_only_while_that_is_turned_on(crew, slack, install):
    install("T0OTHER")

    def login(author):
        slack.users[author] = {"team_id": "T0OTHER"}
        return reply(crew, slack, "login", author, room=f"D0{author.upper()}", team="T0OTHER")

    assert ["came by invitation" in login(author) for author in ("carol", "bob")] == [True, True]
    crew.configure(web={"sign_in_from_invited": True})
    bob = browser(crew, *LINK.findall(login("bob")))
    as_last_release_stored(crew, bob.me["id"])
    assert bob.me["name"] == "Bob"
    crew.configure(web={})
    assert bob.me is None


def test_a_telegram_chat_that_came_by_invitation_gets_no_account(crew, telegram, invite):
    invite(own_chat := telegram_fake.PEOPLE["carol"])
    leave(telegram, "carol")
    (url,) = LINK.findall(native(crew, telegram, "login", "carol", room=own_chat))
    assert Caller(crew).open(url).error == NOT_ADMITTED
    crew.configure(telegram=telegram.config | {"chats": [telegram_fake.PEOPLE["bob"]]})
    assert "came by invitation" in native(crew, telegram, "login", "carol", room=own_chat)


def test_a_member_of_a_configured_group_signs_in_from_a_chat_that_came_by_invitation(crew, telegram, invite):
    invite(own_chat := telegram_fake.PEOPLE["carol"])
    carol = browser(crew, *LINK.findall(native(crew, telegram, "login", "carol", room=own_chat)))
    assert (carol.me["name"], carol.me["owner"]) == ("Carol", False)
    leave(telegram, "carol")
    crew.clock.now += HOUR
    assert carol.me is None


# OpenID Connect


@pytest.fixture
def refreshing(provider):
    provider.offer_refresh_tokens()
    return provider


@pytest.mark.parametrize("way", ["offline_access", "Google's"])
def test_a_provider_is_asked_with_a_refresh_token_and_a_deactivation_there_ends_access(
    crew, provider, monkeypatch, way
):
    if way == "offline_access":
        provider.offer_refresh_tokens()
    else:
        monkeypatch.setattr(web_settings, "GOOGLE", provider.issuer)
    provider.person = ANN | {"hd": "example.com"}
    ann, script = with_script(signed_in(crew, provider))
    for _ in range(3):
        crew.clock.now += 2 * DAY
        assert asks(script).status == 200
    ann.listen()
    provider.deactivated.add(ANN["sub"])
    crew.clock.now += HOUR
    assert (script.me, ann.me, provider.refreshes) == (None, None, 3)
    crew.settle()
    assert crew.sockets.open == {}


@pytest.mark.parametrize("why", ["not offered", "not allowed", "of the last release"])
def test_without_a_refresh_token_a_person_signs_in_daily_and_their_tokens_wait_for_that(crew, provider, why):
    if why != "not offered":
        provider.offer_refresh_tokens()
    provider.allows_offline = why != "not allowed"
    ann, script = with_script(signed_in(crew, provider))
    crew.clock.now += DAY - 60
    spare = ann.do("POST", "/me/links")["url"] if why == "not offered" else None
    if why == "of the last release":
        as_last_release_stored(crew, ann.me["id"])
    crew.clock.now += 60
    assert (ann.me, script.me) == (None, None)
    assert not spare or Caller(crew).open(spare).error == NOT_ADMITTED
    assert signed_in(crew, provider).me == script.me


def test_an_outage_of_the_provider_ends_nothing(crew, refreshing):
    ann = signed_in(crew, refreshing)
    refreshing.is_down = True
    crew.clock.now += HOUR
    assert ann.me["name"] == "Ann Example"
    crew.clock.now += DAY
    assert ann.call("GET", "/me").error == UNVERIFIED
    refreshing.is_down, published, refreshing.keys = False, refreshing.keys, []
    crew.clock.now += 60
    assert (ann.call("GET", "/me").error, refreshing.refreshes) == (UNVERIFIED, 1)
    refreshing.keys = published
    crew.clock.now += 60
    assert ann.me["name"] == "Ann Example", "the refresh token that came with an unusable ID token is kept"


@pytest.mark.parametrize(
    ("claims", "stays"),
    [
        ({"email": None, "email_verified": None}, True),
        ({"email_verified": None}, True),
        ({"email_verified": False}, False),
        ({"email": "kim@example.com", "email_verified": None}, False),
    ],
)
def test_a_refreshed_token_that_says_nothing_new_of_the_address_ends_nothing(crew, refreshing, claims, stays):
    del refreshing.description["userinfo_endpoint"]
    _, script = with_script(signed_in(crew, refreshing))
    refreshing.in_token = claims
    crew.clock.now += HOUR
    assert (bool(script.me), refreshing.refreshes) == (stays, 1)


def test_requests_that_come_together_spend_one_refresh_token(crew, refreshing, monkeypatch):
    ann, script = with_script(signed_in(crew, refreshing))
    respond, twins = refreshing.respond, []

    def slowly(request):
        if request.path.endswith("/token") and not twins:
            twins.append(None)
            twins[0] = script.call("GET", "/me").status
        return respond(request)

    monkeypatch.setattr(refreshing, "respond", slowly)
    crew.clock.now += HOUR
    assert (ann.me["id"], twins, refreshing.refreshes) == (ann.room, [200], 1)


@pytest.mark.parametrize("has_refresh_token", [True, False])
@pytest.mark.parametrize("change", ["rule", "issuer", "no provider"])
def test_a_narrower_rule_ends_the_sign_ins_and_tokens_that_it_no_longer_admits(
    crew, provider, change, has_refresh_token
):
    if has_refresh_token:
        provider.offer_refresh_tokens()
    ann, script = with_script(signed_in(crew, provider))
    provider.person = ANN | {"sub": "subject-of-kim", "email": "kim@example.com"}
    kim = signed_in(crew, provider)
    narrower = {"rule": {"allow": ["kim@example.com"]}, "issuer": {"issuer": f"{provider.url}/other"}}.get(change)
    crew.configure(web={"oidc": narrower and provider.config(**narrower)})
    assert (script.me, bool(kim.me)) == (None, change == "rule")
    crew.configure(web={"oidc": provider.config()})
    provider.person = ANN
    assert (signed_in(crew, provider).me["id"], ann.me, script.me) == (ann.room, None, None)


def test_applying_the_rule_ends_them_though_they_make_no_request(crew, provider):
    ann = signed_in(crew, provider)
    ann.listen()
    crew.configure(web={"oidc": provider.config(allow=["kim@example.com"])})
    crew.configure(web={"oidc": provider.config()})
    crew.settle()
    assert (crew.sockets.open, ann.me) == ({}, None)


@pytest.mark.parametrize("noticed_by", ["a refresh", "a sign-in"])
def test_an_address_that_changes_to_one_outside_the_rules_ends_access(crew, refreshing, noticed_by):
    ann = signed_in(crew, refreshing)
    refreshing.person = ANN | {"email": "ann@alumni.invalid"}
    if noticed_by == "a refresh":
        crew.clock.now += HOUR
    else:
        assert round_trip(crew, refreshing).endswith("not_allowed")
    assert ann.me is None


@pytest.mark.parametrize(("named", "stays"), [("ann@example.com", False), ("kim@example.com", True)])
def test_a_providers_owner_of_the_last_release_is_dismissed_only_if_the_configuration_had_named_them(
    crew, owner, provider, named, stays
):
    crew.configure(web={"oidc": provider.config(owners=[named])})
    ann = signed_in(crew, provider).me["id"]
    owner.do("PATCH", f"/accounts/{ann}", {"owner": True})
    as_last_release_stored(crew, ann)
    for owners in (["lee@example.com"], []):
        crew.configure(web={"oidc": provider.config(owners=owners)})
    assert signed_in(crew, provider).me["owner"] is stays


def test_a_providers_owner_is_one_only_while_the_configuration_names_them(crew, provider):
    crew.configure(web={"oidc": provider.config(owners=["ann@example.com"])})
    ann = signed_in(crew, provider)
    assert ann.me["owner"]
    crew.configure(web={"oidc": provider.config()})
    assert ann.me["owner"] is False


def test_a_schedule_runs_until_the_provider_has_deactivated_its_author(crew, refreshing):
    schedule = schedule_of(crew, signed_in(crew, refreshing))
    assert [next_run(crew, schedule) for _ in range(2)] == [("active", "done")] * 2
    refreshing.deactivated.add(ANN["sub"])
    assert next_run(crew, schedule)[0] == "suspended"


def test_an_export_has_no_refresh_token(crew, refreshing):
    origin = crew.store.accounts.get(signed_in(crew, refreshing).me["id"]).origin
    key, encrypted = keys.person(origin), crew.store.people.get(origin).verification.sealed_token
    item = {"pk": {"S": key.partition}, "sk": {"S": key.sort}, "body": {"S": crew.table.get(key).decode()}}
    exported = archive.portable(item, crew.clock())["body"]["S"]
    assert (encrypted in item["body"]["S"], encrypted in exported, json.loads(exported)["identity"]) == (
        True,
        False,
        origin,
    )
