"""Changes to people, unused links, signing out, and the first owner's first visit."""

from playwright.sync_api import expect

from tests.browser.pages import button, call, composer, enter, group, messages, post, say, serious_findings
from threadcrew.accounts import members, sign_in_links
from threadcrew.domain.people.accounts import OWNER
from threadcrew.domain.people.codes import INVITATION_LASTS_S, digest
from threadcrew.tasks.commands import links
from threadcrew.tasks.commits import commit


def test_a_new_role_or_name_reaches_open_pages_even_without_a_socket(browsers, visit):
    olga, pia = visit("Olga", owner=True), browsers.sign_in(browsers.open(), "Pia")
    pia.route("**/api/v1/sockets", lambda route: route.abort())
    pia.goto("/#/console/people")
    expect(pia.get_by_text("This page is for owners")).to_be_visible()
    call(olga, "PATCH", f"/accounts/{pia.account}", owner=True)
    expect(button(pia, "Manage Olga")).to_be_visible()
    call(olga, "PATCH", f"/accounts/{pia.account}", owner=False)
    expect(pia.get_by_text("This page is for owners")).to_be_visible()

    room = group(olga, pia)
    post(pia, room, "Hello")
    expect(messages(enter(olga, room)).first).to_contain_text("Pia")
    call(pia, "PATCH", "/me", name="Pilar")
    expect(messages(olga).first).to_contain_text("Pilar")
    say(olga, "Hello @Pilar ")
    expect(messages(enter(pia, room)).last).to_contain_class("for-me")
    tag = call(pia, "PATCH", "/me", name="Olga")["tag"]
    expect(messages(olga).first).to_contain_text(f"Olga#{tag}")


def test_a_link_is_withdrawn_and_signing_out_names_what_would_be_lost(browsers, visit):
    uma = visit("Uma")
    uma.route("**/messages", lambda route: route.abort() if route.request.method == "POST" else route.fallback())
    say(uma, "never sent")
    uma.get_by_role("link", name="Settings").click()
    button(uma, "Sign in on another device").click()
    uma.get_by_role("dialog").press("Escape")
    expect(uma.get_by_role("listitem").filter(has_text="Link for Uma")).to_be_visible()
    button(uma, "Withdraw").click()
    expect(uma.get_by_text("No link is waiting to be used.")).to_be_visible()

    button(uma, "Sign out").click()
    expect(uma.get_by_role("dialog")).to_contain_text("1 unsent message")
    button(uma, "Cancel").click()
    token = call(uma, "POST", "/tokens", label="backups")["token"]
    button(uma, "Sign out everywhere").click()
    button(uma.get_by_role("dialog"), "Sign out everywhere").click()
    expect(uma.get_by_role("heading", name="Sign in to Threadcrew")).to_be_visible()
    assert browsers.stack.request("/api/v1/me", {"authorization": f"Bearer {token}"}, None)[0] == 401


def test_an_identity_code_and_an_invitation_to_link_a_chat_are_listed_and_withdrawn(stack, visit):
    vera = visit("Vera", owner=True)
    vera.get_by_role("link", name="Settings").click()
    button(vera, "Link an identity").click()
    vera.get_by_role("dialog").press("Escape")
    button(vera.get_by_role("listitem").filter(has_text="Code to link an identity to Vera"), "Withdraw").click()
    expect(vera.get_by_text("No link is waiting to be used.")).to_be_visible()

    code, _ = commit(stack.deployment, lambda at: links.issue(at, INVITATION_LASTS_S, app="slack@sales"))
    vera.goto("/#/console/people")
    row = vera.get_by_role("listitem").filter(has_text="Invitation to link a workspace or chat (slack@sales)")
    button(row, "Withdraw").click()
    expect(row).to_have_count(0)
    assert stack.deployment.store.people.code(digest(code), stack.deployment.clock()) is None


def test_the_first_visit_asks_the_owners_name_and_shows_the_steps_beside_the_chat(stack, browsers):
    """The shared stack has a model, so the reply that says otherwise is stood in for."""
    page, link = browsers.open(), sign_in_links.issue(stack.deployment, 600, account=OWNER.id).url
    browsers.callback(members.rename, stack.deployment, OWNER.id, OWNER.name)
    page.route("**/first-steps", lambda route: route.fulfill(json={"has_model": False, "has_platform": False}))
    call(page, "POST", "/sign-ins", code=link.rpartition("/")[2])
    page.goto("/")
    expect(page.get_by_text("threadcrew connect slack")).to_be_visible()
    composer(page).click()
    assert serious_findings(page) == []

    page.get_by_label("What should people and bots call you?").fill("Frida")
    button(page, "Save").click()
    expect(page.get_by_role("link", name="Frida Settings")).to_be_visible()
    expect(page.get_by_role("region", name="Welcome")).to_have_count(0)
    page.unroute("**/first-steps")
    page.evaluate("dispatchEvent(new Event('offline')); dispatchEvent(new Event('online'))")
    expect(page.get_by_text("A demo model is answering")).to_have_count(0)


def test_the_first_owner_is_told_which_invitations_outlast_signing_out_everywhere(stack, browsers):
    page, link = browsers.open(), sign_in_links.issue(stack.deployment, 600, account=OWNER.id).url
    call(page, "POST", "/sign-ins", code=link.rpartition("/")[2])
    page.goto("/#/settings")
    button(page, "Sign out everywhere").click()
    expect(page.get_by_role("dialog")).to_contain_text("to link a chat or to join this hub stay valid")
