"""Getting into the web chat of the local stack."""

import json

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.fakes.oidc import ANN, FakeProvider
from tests.stack import on_both_engines, until
from threadcrew_infra.config.web import WebSection


@pytest.fixture
def browser(stack):
    with httpx.Client(base_url=stack.url, headers={"x-threadcrew": "1"}, timeout=60, trust_env=False) as client:
        yield client


def enter(browser, link):
    return browser.post("/api/v1/sign-ins", json={"code": link.strip().partition("/#/enter/")[2]})


@on_both_engines
def test_the_owner_signs_in_by_link_is_notified_over_a_socket_and_signs_out(stack, browser):
    link = stack.run("login").stdout
    assert (link.startswith(f"{stack.url}/#/enter/"), browser.get("/api/v1/rooms").status_code) == (True, 401)
    assert enter(browser, link).json()["owner"]
    assert (enter(browser, link).status_code, list(browser.cookies)) == (401, [f"threadcrew-{stack.port}"])

    room = browser.post("/api/v1/rooms", json={"client_id": "notified", "name": "Notified"}).json()["id"]
    address = httpx.URL(stack.url).join(browser.post("/api/v1/sockets").json()["url"]).copy_with(scheme="ws")
    with connect(str(address), proxy=None) as socket:
        sent = browser.post(f"/api/v1/rooms/{room}/messages", json={"client_id": "a", "text": "Hello"}).json()
        until(lambda: json.loads(socket.recv(60)) == {"room": room, "version": sent["version"]})
        with pytest.raises(InvalidStatus):
            connect(str(address), proxy=None)

        cookies = dict(browser.cookies)
        browser.delete("/api/v1/sign-ins/current").raise_for_status()
        with pytest.raises(ConnectionClosed):
            until(lambda: not socket.recv(60))
    assert not browser.cookies
    browser.cookies.update(cookies)
    assert browser.get("/api/v1/me").status_code == 401


@pytest.fixture
def provider(stack):
    """Only the settings change, since other tests share the stack."""

    def put(settings):
        batch = stack.deployment.store.batch(stack.deployment.clock())
        batch.put_settings(settings)
        batch.commit()

    with FakeProvider(stack.url) as fake:
        web, settings = WebSection(oidc=fake.config()), stack.deployment.store.settings()
        encrypted = web.settings.oidc.replace(sealed_credentials=stack.deployment.secret_store.encrypt(web.credentials))
        put(settings.replace(web=web.settings.replace(oidc=encrypted)))
        yield fake
        stack.watch.secrets.update(fake.issued)
        put(settings)


def round_trip(browser, provider):
    """The link that a sign-in ends in. The stack may remember an earlier test's provider for a while."""

    def start():
        onward = browser.get("/oidc/start").next_request
        return onward.url.port == httpx.URL(provider.url).port and onward

    return browser.send(browser.send(until(start, every=1)).next_request).headers["location"]


@on_both_engines
def test_a_person_signs_in_with_a_provider(provider, browser):
    link = round_trip(browser, provider)
    assert not browser.cookies
    assert enter(browser, link).json()["name"] == browser.get("/api/v1/me").json()["name"] == "Ann Example"


@on_both_engines
def test_a_token_works_until_the_provider_has_deactivated_its_holder(stack, provider, browser):
    def an_hour_passes():
        store = stack.deployment.store
        origin, batch = store.people.get(store.accounts.get(account).origin), store.batch(stack.deployment.clock())
        batch.put_person(origin.replace(verification=origin.verification.replace(at=origin.verification.at - 3600)))
        batch.commit()

    provider.offer_refresh_tokens()
    provider.person = ANN | {"sub": "someone who will leave"}
    account = enter(browser, round_trip(browser, provider)).json()["id"]
    token = {"authorization": f"Bearer {browser.post('/api/v1/tokens', json={'label': 'A script'}).json()['token']}"}
    an_hour_passes()
    assert (browser.get("/api/v1/me", headers=token).status_code, provider.refreshes) == (200, 1)
    provider.deactivated.add(provider.person["sub"])
    an_hour_passes()
    assert [browser.get("/api/v1/me", headers=headers).status_code for headers in (token, {})] == [401, 401]
