"""Two browsers in one room, each signed in at its own deployment."""

import pytest
from playwright.sync_api import expect

from tests.browser.pages import Browsers, act_on, button, enter, group, messages, post, say, serious_findings, texts
from tests.browser.test_files import downloaded, pick, send_when_uploaded
from tests.stack import until


@pytest.fixture
def pages(browser, federation):
    with Browsers(browser, federation.acme) as acme, Browsers(browser, federation.globex) as globex:
        yield acme.visit("Ada"), globex.visit("Ben")
    assert [
        each for each in acme.complaints + globex.complaints if not each.startswith("a request to http://127")
    ] == []


def test_a_guest_joins_reads_writes_and_is_removed(federation, pages, tmp_path):
    ada, ben = pages
    post(ada, room := group(ada), "Before you came")
    enter(ada, room)
    button(ada, "Members and bots").click()
    ada.get_by_label("Their address").fill(f"{ben.account}@globex")
    button(ada, "Invite").click()
    button(ben, "Accept").click()
    ben.get_by_role("link", name="Launch").click()
    expect(texts(ben)).to_have_text(["Before you came"])
    federation.globex.watch.collect()  # it would see a marker come the same way
    assert federation.globex.watch.outlets_with("Before you came") == ["a peer", "a web room or mirror"]

    say(ben, "@writer hello from globex")
    expect(ben.get_by_text("so no bot will answer this")).to_be_visible()
    expect(messages(ada).last).to_contain_text("hello from globex")
    expect(ada.get_by_text("so no bot will answer this")).to_be_hidden()
    act_on(messages(ada).last, "Reply")
    (file := tmp_path / "terms.txt").write_text("the terms")
    pick(ada, file)
    send_when_uploaded(ada, 1)
    expect(messages(ben).last.locator(".quote")).to_contain_text("hello from globex")
    assert downloaded(ben, "terms.txt") == b"the terms"
    assert serious_findings(ada) == serious_findings(ben) == []

    at_acme = federation.wires["acme"]
    at_acme.held = []
    try:
        say(ben, "While acme is away")
        expect(ben.get_by_text("Waiting for acme")).to_be_visible()
        until(lambda: at_acme.held)
    finally:
        held, at_acme.held = at_acme.held, None
        for peer_message in held * 2:
            at_acme.post(peer_message)
    expect(ben.get_by_text("Waiting for acme")).to_be_hidden()
    for page in pages:
        expect(messages(page)).to_have_count(4)
        expect(messages(page).last).to_contain_text("While acme is away")

    button(ada, "Remove Ben (globex)").click()
    button(ada.get_by_role("dialog"), "Remove").click()
    expect(ben.get_by_role("link", name="Launch")).to_be_hidden()
    assert federation.acme.model.calls == federation.globex.model.calls == []
