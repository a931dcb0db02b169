from playwright.sync_api import expect

from tests.browser.pages import act_on, button, call, composer, enter, group, messages, post, serious_findings
from threadcrew.accounts import sign_in_links
from threadcrew.domain.people.codes import digest

# Keeps a recall's ten seconds from passing. Playwright's paused clock would also stop the page that loads after signing
# out, and `resume` gives no error if it does not reach that page.
HOLD_LONG_TIMERS = """
    const start = setTimeout;
    window.heldTimers = [];
    window.setTimeout = (run, ms, ...rest) => ms === 10_000 ? -heldTimers.push(run) : start(run, ms, ...rest);
"""


def test_a_link_takes_a_click_and_works_once_and_a_revoked_browser_is_signed_out(browsers, visit):
    ada, phone = visit("Ada"), browsers.open(phone=True, dark=True)
    ada.get_by_role("link", name="Settings").click()
    button(ada, "Sign in on another device").click()
    link = ada.get_by_label("Sign-in link").input_value()

    phone.goto(link)
    expect(button(phone, "Sign in")).to_be_visible()
    assert len(call(ada, "GET", "/sign-ins")["sign_ins"]) == 1
    button(phone, "Sign in").tap()
    expect(phone.get_by_role("link", name="Ada Settings")).to_be_visible()
    assert ("enter" in phone.url, serious_findings(phone)) == (False, [])

    ada.reload()
    button(ada, "Revoke").click()
    expect(button(ada, "Revoke")).to_have_count(0)
    expect(phone.get_by_text("threadcrew login")).to_be_visible()
    phone.goto(link)
    button(phone, "Sign in").tap()
    expect(phone.get_by_role("alert")).to_contain_text("wrong, used or expired")
    assert serious_findings(phone) == []


def test_settings_last_and_a_token_works_and_signing_out_leaves_no_draft_behind(stack, browsers, visit):
    ada = visit("Ada")
    composer(ada).fill("a private thought")
    ada.goto(browsers.invitation())
    button(ada, "Stay signed in as Ada").click()
    ada.get_by_role("link", name="Settings").click()
    button(ada, "New token").click()
    ada.get_by_label("What it is for").fill("backups")
    button(ada, "Create").click()
    bearer = {"authorization": f"Bearer {ada.get_by_label('Token', exact=True).input_value()}"}
    assert stack.request("/api/v1/me", bearer, None)[0] == 200
    ada.keyboard.press("Escape")

    ada.get_by_label("Theme").select_option("dark")
    ada.get_by_label("Language").select_option("zh")
    ada.reload()
    expect(ada.get_by_text("backups")).to_be_visible()
    expect(ada.locator("html")).to_have_css("color-scheme", "dark")
    assert serious_findings(ada) == []
    button(ada, "退出登录").click()
    button(ada.get_by_role("dialog").filter(has_text="1 份草稿"), "退出登录").click()
    expect(ada.get_by_role("heading", name="登录 Threadcrew")).to_be_visible()
    assert "private" not in str(ada.context.storage_state())


def about_to_sign_out_with_a_recall(browsers):
    """Gives Ada's settings page, and a function that says how her message stands for Ben."""
    ada, ben = (browsers.sign_in(browsers.open(), name) for name in ("Ada", "Ben"))
    post(ada, room := group(ada, ben), "Wrong room")
    ada.add_init_script(HOLD_LONG_TIMERS)
    act_on(messages(enter(ada, room)), "Recall")
    expect(button(ada, "Undo")).to_be_visible()
    ada.get_by_role("link", name="Settings").click()
    return ada, lambda: [each["removed"] for each in call(ben, "GET", f"/rooms/{room}/messages")["messages"]]


def test_signing_out_carries_out_a_recall_that_could_still_be_undone(browsers):
    ada, removed = about_to_sign_out_with_a_recall(browsers)
    with ada.expect_event("load"):
        button(ada, "Sign out").click()
    expect(ada.get_by_role("heading", name="Sign in to Threadcrew")).to_be_visible()
    assert removed() == ["recalled"]
    assert "Wrong room" not in str(ada.context.storage_state())


def test_signing_out_carries_out_another_tabs_recall(browsers):
    ada, removed = about_to_sign_out_with_a_recall(browsers)
    other_tab = ada.context.new_page()
    other_tab.goto(ada.url)
    with other_tab.expect_event("load"):
        button(other_tab, "Sign out").click()
    expect(other_tab.get_by_role("heading", name="Sign in to Threadcrew")).to_be_visible()
    assert removed() == ["recalled"]


def test_a_recall_that_fails_is_named_and_leaves_its_author_signed_in(browsers):
    ada, removed = about_to_sign_out_with_a_recall(browsers)
    refusal = {"error": {"code": "busy", "message": "Say `stop` first."}}
    ada.route("**/recall", lambda route: route.fulfill(status=409, json=refusal))
    button(ada, "Sign out").click()
    expect(ada.locator(".toast")).to_have_text("Your message was not recalled. Say stop first.")
    expect(button(ada, "Sign out")).to_have_attribute("aria-busy", "false")
    assert (removed(), call(ada, "GET", "/me")["id"]) == ([None], ada.account)


def test_signing_out_waits_for_a_recall_that_is_on_its_way(browsers):
    ada, removed = about_to_sign_out_with_a_recall(browsers)
    held, ended = [], []
    ada.route("**/recall", lambda route: held.append(route))
    ada.on("request", lambda request: request.method == "DELETE" and ended.append(request.url))
    with ada.expect_request("**/recall"):
        ada.evaluate("() => heldTimers.forEach(run => run())")
    button(ada, "Sign out").click()
    expect(button(ada, "Sign out")).to_have_attribute("aria-busy", "true")
    assert ended == []
    with ada.expect_event("load"):
        held[0].continue_()
    assert removed() == ["recalled"]
    assert "Wrong room" not in str(ada.context.storage_state())


def test_no_draft_is_left_when_the_page_hears_of_its_sign_out_before_the_response(visit):
    ada, held = visit("Ada"), []
    composer(ada).fill("a private thought")
    ada.get_by_role("link", name="Settings").click()

    def hold_the_response(route):
        held.append(route)
        route.fetch()

    ada.route("**/sign-ins/current", hold_the_response)
    button(ada, "Sign out").click()
    button(ada.get_by_role("dialog"), "Sign out").click()
    expect(ada.get_by_role("heading", name="Sign in to Threadcrew")).to_be_visible()  # the socket has been closed
    with ada.expect_event("load"):
        held[0].fulfill(json={})
    assert "private" not in str(ada.context.storage_state())


def test_coming_back_from_the_provider_takes_no_click(stack, browsers):
    """The shared stack has no provider, so its two replies are stood in for. tests/e2e has the real exchange."""
    page, link = (
        browsers.open(),
        sign_in_links.issue(stack.deployment, 600, name="Ann").url.replace("/join/", "/enter/"),
    )
    page.route("**/entrance", lambda route: route.fulfill(json={"language": "en", "provider": "Example ID"}))
    page.route("**/oidc/start", lambda route: route.fulfill(status=302, headers={"location": link}))
    page.goto("/#/refused/not_allowed")
    expect(page.get_by_role("alert")).to_contain_text("may not sign in here")
    button(page, "Continue with Example ID").click()
    expect(composer(page)).to_be_visible()


def test_settings_make_a_code_that_links_another_identity(stack, visit):
    ada = visit("Ada")
    ada.get_by_role("link", name="Settings").click()
    button(ada, "Link an identity").click()
    code = ada.get_by_label("What to say").input_value().removeprefix("link ")
    stored = stack.deployment.store.people.code(digest(code), stack.deployment.clock())
    assert (stored.holder, serious_findings(ada)) == (f"web:{call(ada, 'GET', '/me')['id']}", [])
