"""Signing in to an MCP server that stands behind the SDK's own OAuth server."""

from urllib.parse import parse_qsl, urlsplit

import pytest
from starlette.responses import JSONResponse

from tests.fakes.oauth import CLIENT_SECRET, TOKEN, Browser, Notes, code_on
from threadcrew.agents.tools.clients import addresses
from threadcrew.domain.connections.access import AccessToken, NeedsSignIn, NoAccess
from threadcrew.domain.connections.connection import TEAM
from threadcrew.domain.connections.pending import LINK_LASTS_S
from threadcrew.tasks import connections

ALICE, BOB = "slack:U0ALICE", "slack:U0BOB"
METADATA = "/.well-known/oauth-authorization-server"


def table_text(crew):
    return b"".join(row.body for row in crew.table.rows.values()).decode()


def asked_of_provider(crew, steps):
    return dict(parse_qsl(urlsplit(Browser(crew).open(steps.link()).headers["location"]).query))


def test_one_sign_in_serves_the_whole_team_and_no_token_is_stored_in_the_clear(crew, notes, steps):
    alices, bobs = steps.begin("alice"), steps.begin("bob")
    assert steps.ask(alices) == NeedsSignIn(TEAM)
    page = Browser(crew).sign_in(steps.link(), "team")
    assert "notes is connected for the whole team" in page.text
    assert notes.holder_of(steps.token(alices)) == notes.holder_of(steps.token(bobs)) == "team"
    assert (TOKEN.search(table_text(crew)), steps.stored.connected_by) == (None, "Olivia")


def test_the_provider_is_asked_with_pkce_the_resource_and_a_redirect_url_of_its_own(crew, notes, steps):
    asked = asked_of_provider(crew, steps)
    assert (asked["code_challenge_method"], asked["resource"], asked["scope"]) == ("S256", notes.url, "notes")
    assert asked["redirect_uri"].startswith(f"{crew.url}/connections/callback/")


def test_a_link_outlasts_a_preview_and_a_denial_and_works_once(crew, notes, steps):
    link, browser = steps.link(), Browser(crew)
    assert "access was not allowed" in browser.sign_in(link, None).text
    callback = browser.consent(link, "team")
    Browser(crew).open(link)
    assert (browser.finish(callback).status_code, len(notes.clients)) == (200, 1)
    assert "used or expired" in browser.open(link).text


def test_a_link_expires(crew, steps):
    link = steps.link()
    crew.wait(LINK_LASTS_S)
    assert "used or expired" in Browser(crew).open(link).text


@pytest.mark.parametrize("has_opened_the_link", [False, True])
def test_only_the_browser_that_began_a_sign_in_can_finish_it(crew, steps, has_opened_the_link):
    link, other = steps.link(), Browser(crew)
    callback = Browser(crew).consent(link, "mallory")
    if has_opened_the_link:
        other.open(link)
    assert ("has not begun this sign-in" in other.finish(callback).text, steps.stored) == (True, None)


def test_a_provider_that_registers_nobody_is_explained_and_takes_a_configured_client(crew, steps):
    with Notes(registers=False) as closed:
        steps.configure(url=closed.url)
        redirect_url = f"{crew.url}/connections/callback/notes"
        page = Browser(crew).open(steps.link()).text
        assert (redirect_url in page, closed.origin in page) == (True, True)
        steps.configure(url=closed.url, oauth=closed.add_client(redirect_url))
        steps.connect()
        task = steps.begin()
        assert closed.holder_of(steps.token(task, rejected=steps.token(task))) == "team"
        assert (closed.refreshes, CLIENT_SECRET in table_text(crew) + crew.secrets["MODEL_KEYS"]) == (1, False)


@pytest.mark.parametrize("endpoint", ["authorization_endpoint", "token_endpoint", "registration_endpoint"])
@pytest.mark.parametrize("host", ["127.0.0.1", "inside.example"])
def test_a_discovered_address_of_another_origin_has_to_be_public(
    crew, notes, steps, other, monkeypatch, endpoint, host
):
    async def resolve(_):
        return ["127.0.0.1"]

    monkeypatch.setattr(addresses, "resolve", resolve)
    origin = other.origin if host == "127.0.0.1" else other.origin.replace("http://127.0.0.1", f"https://{host}")
    notes.answers[METADATA] = JSONResponse(notes.metadata | {endpoint: f"{origin}/inside"})
    page = Browser(crew).open(steps.link())
    assert (page.status_code, "Only public addresses" in page.text, other.paths) == (502, True, [])


def test_a_private_provider_is_reached_only_if_the_configuration_names_it(crew, notes, steps, other):
    named = {"resource": notes.url, "authorization_servers": [other.origin], "scopes_supported": ["notes"]}
    notes.answers["/.well-known/oauth-protected-resource/mcp"] = JSONResponse(named)
    assert (Browser(crew).open(steps.link()).status_code, other.paths) == (502, [])
    steps.configure(oauth={"issuer": other.origin})
    steps.connect()
    assert other.signed_in == ["team"]


def test_what_a_provider_says_stays_text_on_the_page(crew, notes, steps):
    notes.answers[METADATA] = JSONResponse(notes.metadata | {"issuer": "<script>alert(1)</script>"})
    page = Browser(crew).open(steps.link()).text
    assert ("<script>" in page, "&lt;script&gt;" in page) == (False, True)


def test_a_token_goes_only_to_the_running_attempt_of_a_bot_that_has_the_server(crew, slack, steps):
    steps.connect()
    granted, ungranted = steps.begin(), steps.begin("bob", "writer")
    replies = steps.ask(granted), steps.ask(granted, attempt=granted.attempts + 1), steps.ask(ungranted)
    assert list(map(type, replies)) == [AccessToken, NoAccess, NoAccess]
    crew.tell(slack, f"stop {granted.id}")
    assert isinstance(steps.ask(granted), NoAccess)


def test_a_persons_tokens_serve_nobody_until_they_give_the_code_and_then_only_them(crew, notes, steps):
    steps.configure(per_person=True)
    alices, bobs = steps.begin("alice"), steps.begin("bob")
    page = Browser(crew).sign_in(steps.link(ALICE, "Alice"), "alice")
    assert ("If you are Alice" in page.text, steps.ask(alices)) == (True, NeedsSignIn(ALICE))
    assert (steps.confirm(BOB, code_on(page)), steps.confirm(ALICE, "2222-2222")) == (None, None)
    assert steps.confirm(ALICE, code_on(page).lower())
    assert (notes.holder_of(steps.token(alices)), steps.ask(bobs)) == ("alice", NeedsSignIn(BOB))


def test_tokens_that_are_copied_into_another_persons_record_serve_nobody(crew, steps):
    steps.configure(per_person=True)
    stolen = steps.confirm(ALICE, code_on(Browser(crew).sign_in(steps.link(ALICE), "alice")))
    batch = crew.store.batch(crew.clock())
    batch.put_mcp_connection(stolen.replace(holder=BOB, version=0))
    batch.commit()
    assert isinstance(steps.ask(steps.begin("bob")), NeedsSignIn)


@pytest.mark.parametrize(("holder", "is_at_once"), [("web:alice", True), ("web:bob", False)])
def test_a_browser_that_is_signed_in_as_the_person_needs_no_code(crew, steps, holder, is_at_once):
    steps.configure(per_person=True)
    page = Browser.signed_in(crew, "alice").sign_in(steps.link(holder), "alice")
    assert (bool(crew.store.connections.get(holder, "notes")), "<pre>" in page.text) == (is_at_once, not is_at_once)


def test_an_api_token_in_the_cookie_does_not_pass_for_the_persons_browser(crew, steps):
    steps.configure(per_person=True)
    page = Browser(crew, f"__Host-threadcrew={crew.sign_up('alice')}").sign_in(steps.link("web:alice"), "bob")
    assert (crew.store.connections.get("web:alice", "notes"), "<pre>" in page.text) == (None, True)


def test_a_link_that_is_pasted_into_a_chat_reaches_no_model(crew, slack, steps):
    link = steps.link()
    crew.tell(slack, f"@writer why does {link} fail?")
    assert link.rpartition("/")[2] not in table_text(crew) + repr(crew.model.last("writer"))


def test_a_sign_in_for_one_more_scope_keeps_those_that_were_added_before(crew, notes, steps):
    steps.configure(oauth=notes.add_client(f"{crew.url}/connections/callback/notes"))
    steps.connect()
    task = steps.begin()
    steps.ask(task, scopes=("extra",))
    steps.connect()
    steps.ask(task, scopes=("more",))
    assert set(asked_of_provider(crew, steps)["scope"].split()) == {"notes", "extra", "more"}


def test_replaced_tokens_of_the_same_client_are_deleted_without_ending_the_new_ones(crew, notes, steps):
    steps.configure(oauth=notes.add_client(f"{crew.url}/connections/callback/notes"))
    steps.connect()
    steps.connect()
    crew.wait(70)
    assert (notes.signed_in, crew.store.connections.all()) == (["team"], [steps.stored])


def test_a_server_cannot_widen_the_configured_scopes(crew, steps):
    steps.configure(oauth={"scopes": ["notes"]})
    steps.connect()
    reply = steps.ask(steps.begin(), scopes=("notes", "extra"))
    assert (type(reply), asked_of_provider(crew, steps)["scope"]) == (NoAccess, "notes")


@pytest.mark.parametrize(
    ("address", "keys", "is_described"),
    [("93.184.216.34", {}, True), ("10.0.0.7", {}, False), ("93.184.216.34", {"metadata_document": False}, False)],
)
def test_a_provider_that_can_fetch_the_stacks_metadata_document_needs_no_registration(
    crew, notes, steps, monkeypatch, address, keys, is_described
):
    async def resolve(_):
        return [address]

    monkeypatch.setattr(addresses, "resolve", resolve)
    steps.configure(oauth=keys)
    client_id = f"{crew.url}/connections/client.json"
    notes.take_metadata_document(client_id, Browser(crew).open(client_id).json())
    steps.connect()
    task = steps.begin()
    assert notes.holder_of(steps.token(task, rejected=steps.token(task))) == "team"
    assert ("/register" in notes.paths) != is_described


@pytest.mark.parametrize("change", ["url", "per_person"])
def test_a_connection_ends_and_is_revoked_when_its_server_is_configured_otherwise(crew, notes, steps, other, change):
    steps.connect()
    link = steps.link()
    steps.configure(**{change: other.url if change == "url" else True})
    assert (type(steps.ask(steps.begin())), Browser(crew).open(link).status_code) == (NeedsSignIn, 400)
    crew.wait(60)
    assert (notes.signed_in, steps.stored) == ([], None)


def test_a_code_that_is_delivered_twice_at_once_connects_once_and_revokes_nothing(crew, notes, steps, monkeypatch):
    steps.configure(per_person=True)
    task, code = steps.begin("alice"), code_on(Browser(crew).sign_in(steps.link(ALICE), "alice"))
    complete = connections.complete

    def after_the_other_delivery(*arguments):
        monkeypatch.setattr(connections, "complete", complete)
        assert steps.confirm(ALICE, code)
        return complete(*arguments)

    monkeypatch.setattr(connections, "complete", after_the_other_delivery)
    assert steps.confirm(ALICE, code) is None
    assert notes.holder_of(steps.token(task)) == "alice"
