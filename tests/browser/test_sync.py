import re

from playwright.sync_api import expect

from tests.browser.pages import button, call, composer, enter, group, messages, post, say, texts
from threadcrew.domain.webchat.rooms import Entry
from threadcrew.platforms.web import timeline

MORE_THAN_A_PAGE_OF_CHANGES = 160
NOTIFICATIONS = """window.notified = [];
window.Notification = class {
    static requestPermission = async () => "granted";
    constructor(title, {body}) { notified.push([title, body]) }
};"""


def write_history(stack, room_id, author, count):
    """Past the API, whose rate limit is lower."""
    store, lines = stack.deployment.store, [f"line {number:03}" for number in range(count)]
    for line in lines:
        batch = store.batch(now := stack.deployment.clock())
        batch.put_room(*timeline.appended(store.rooms.get(room_id), Entry("person", author.account, line), now))
        batch.commit()
    return lines


def test_after_an_hour_offline_there_is_no_gap_and_no_duplicate_and_history_can_be_paged_and_searched(stack, browsers):
    ada, ben = (browsers.sign_in(browsers.open(), name) for name in ("Ada", "Ben"))
    room = group(ada, ben)
    edited, deleted = post(ben, room, "before"), post(ben, room, "regretted")
    ada.clock.install()
    expect(texts(enter(ada, room))).to_have_text(["before", "regretted"])

    ada.context.set_offline(True)
    say(ada, "written offline")
    expect(ada.locator(".unsent")).to_contain_text("Not sent")
    lines = write_history(stack, room, ben, MORE_THAN_A_PAGE_OF_CHANGES)
    call(ben, "PATCH", f"/rooms/{room}/messages/{edited}", text="after")
    call(ben, "DELETE", f"/rooms/{room}/messages/{deleted}")
    ada.clock.fast_forward("01:00:00")
    asked = []
    ada.on("request", lambda request: asked.append(request.url))
    ada.context.set_offline(False)
    everything = ["after", *lines, "written offline"]
    expect(texts(ada)).to_have_text(everything)
    expect(ada.get_by_role("alert")).to_have_count(0)
    assert [url for url in asked if "/messages?" in url] == []

    call(ben, "PUT", f"/rooms/{room}/read", up_to=10_000)
    enter(ben, room)
    expect(texts(ben)).to_have_text(everything[-50:])
    ben.get_by_role("log").evaluate("view => view.scrollTo(0, 0)")
    expect(texts(ben)).to_have_text(everything[-100:])
    expect(texts(ben).nth(50)).to_be_in_viewport()

    button(ben, "Search").click()
    ben.get_by_role("searchbox").fill("030 LINE")
    ben.keyboard.press("Enter")
    ben.locator(".result").click()
    expect(ben.locator(".found", has_text="line 030")).to_be_in_viewport()
    ben.get_by_role("log").evaluate("view => view.scrollTo(0, view.scrollHeight)")
    expect(texts(ben)).to_contain_text(lines[30:106])
    button(ben, "Jump to the latest").click()
    expect(ben.get_by_role("log").get_by_text("written offline")).to_be_in_viewport()


def test_a_send_whose_reply_is_lost_keeps_its_text_across_a_reload_and_is_posted_once(browsers, visit):
    browsers.need_chromium("a reply lost")
    ada = visit("Ada")
    enter(ada, room := group(ada))

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    ada.route("**/changes?*", lambda route: route.abort())
    ada.route("**/messages", lose_the_reply)
    say(ada, "only once")
    expect(ada.locator(".unsent")).to_contain_text("Not sent")
    say(ada, "and in order")
    composer(ada).fill("half a thought")
    ada.reload()
    expect(composer(ada)).to_have_value("half a thought")
    expect(ada.locator(".unsent", has_text="and in order")).to_contain_text("Not sent")
    ada.unroute_all(behavior="wait")
    expect(texts(ada)).to_have_text(["only once", "and in order"])
    assert call(ada, "GET", f"/rooms/{room}")["last"] == 2


def test_without_a_socket_it_polls_and_a_refused_message_goes_back_to_the_composer(browsers):
    ada = browsers.sign_in(browsers.open(), "Ada")
    ada.route("**/sockets", lambda route: route.abort())
    ada.clock.install()
    quoted = post(ada, room := group(ada), "soon gone")
    messages(enter(ada, room)).hover()
    button(ada, "Reply").click()
    call(ada, "DELETE", f"/rooms/{room}/messages/{quoted}")
    post(ada, room, "from elsewhere")
    ada.clock.fast_forward(5000)
    expect(texts(ada)).to_have_text(["from elsewhere"])

    say(ada, "too late")
    expect(ada.locator(".unsent")).to_contain_text("Not sent. That message is no longer there.")
    expect(button(ada, "Send without the quote")).to_be_visible()
    button(ada.locator(".unsent"), "Edit").click()
    button(ada, "Remove the quote").click()
    button(ada, "Send").click()
    expect(texts(ada)).to_have_text(["from elsewhere", "too late"])


def test_a_browser_has_one_outbox_which_any_tab_sends_and_which_outlives_a_room(visit):
    ada, ben = visit("Ada"), visit("Ben")
    room, doomed = group(ada), group(ben, ada, name="Doomed")
    other_tab = enter(ada.context.new_page(), room)
    ada.context.route("**/messages", lambda route: route.abort())
    say(enter(ada, doomed), "Too late")
    enter(ada, room).get_by_placeholder("Message Launch").wait_for()
    for text in ("A1", "A2", "A3"):
        say(ada, text)
    expect(other_tab.locator(".unsent")).to_have_count(3)
    say(other_tab, "B4")
    ada.close()
    call(ben, "DELETE", f"/rooms/{doomed}")
    other_tab.context.unroute_all(behavior="wait")
    expect(texts(other_tab)).to_have_text(["A1", "A2", "A3", "B4"])

    other_tab.get_by_role("link", name="Not sent: Doomed").click()
    other_tab.get_by_label("Another room").select_option(label="Launch")
    button(other_tab, "Edit it there").click()
    expect(composer(other_tab)).to_have_value("Too late")


def test_a_room_opens_at_its_first_unread_message_and_only_what_was_seen_is_read(stack, browsers):
    ada, ben = browsers.sign_in(browsers.open(phone=True), "Ada"), browsers.sign_in(browsers.open(), "Ben")
    room = group(ben, ada)
    lines = write_history(stack, room, ben, 110)
    post(ben, room, "@Ada look", mentions=[{"kind": "person", "id": ada.account}])
    ada.goto("/")
    with ada.expect_response("**/read") as marked:
        ada.get_by_role("link", name="Launch You are mentioned 111 unread").click()
    expect(ada.locator(".divider.new + article")).to_contain_text(lines[0])
    expect(ada.locator(".divider.new")).to_be_in_viewport()
    assert 1 < marked.value.request.post_data_json["up_to"] < 30

    with ada.expect_response("**/read"):
        button(ada, re.compile(r"\d+ new")).click()
    button(ada, "Members and bots").click()
    post(ben, room, "Behind the panel")
    expect(ada).to_have_title("(1) Launch · Threadcrew")
    expect(ada.get_by_text("Behind the panel").first).to_be_attached()
    assert call(ada, "GET", f"/rooms/{room}")["unread"] == 1
    button(ada, "Close").click()
    expect(ada).to_have_title("Launch · Threadcrew")


def test_a_room_that_was_open_earlier_also_opens_at_its_first_unread_message(stack, browsers):
    ada, ben = (browsers.sign_in(browsers.open(), name) for name in ("Ada", "Ben"))
    post(ada, room := group(ben, ada), "Back in an hour")
    enter(ada, room).get_by_role("link", name="Settings").click()
    expect(button(ada, "Sign out")).to_be_visible()
    lines = write_history(stack, room, ben, 110)
    post(ben, room, "The last one")
    with ada.expect_response("**/read") as marked:
        ada.get_by_role("link", name="Launch 111 unread").click()
    assert 1 < marked.value.request.post_data_json["up_to"] < 30
    expect(ada.locator(".divider.new + article")).to_contain_text(lines[0])
    expect(ada.locator(".divider.new")).to_be_in_viewport()


def test_a_link_finds_a_message_that_came_after_its_room_was_left(browsers):
    ada, ben = (browsers.sign_in(browsers.open(), name) for name in ("Ada", "Ben"))
    enter(ada, room := group(ben, ada)).get_by_role("link", name="Settings").click()
    expect(button(ada, "Sign out")).to_be_visible()
    ada.goto(f"/#/rooms/{room}/{post(ben, room, 'Look here')}")
    expect(ada.locator(".found")).to_contain_text("Look here")
    expect(ada.locator(".found")).to_be_focused()
    assert ada.locator(".toast").count() == 0


def test_unread_messages_that_fail_to_load_stay_unread_and_the_room_still_opens_at_the_first(stack, browsers):
    ada, ben = (browsers.sign_in(browsers.open(), name) for name in ("Ada", "Ben"))
    room, earlier_page = group(ben, ada), re.compile(r"/messages\?cursor=")
    lines = write_history(stack, room, ben, 60)
    ada.route(earlier_page, lambda route: route.fulfill(status=503))
    with ada.expect_response(earlier_page):
        enter(ada, room)
    post(ben, room, "Meanwhile")
    expect(texts(ada).last).to_have_text("Meanwhile")
    assert call(ada, "GET", f"/rooms/{room}")["unread"] == 61

    ada.unroute_all(behavior="wait")
    post(ben, room, "Any change has the page try again")
    expect(ada.locator(".divider.new + article")).to_contain_text(lines[0])
    expect(ada.locator(".divider.new")).to_be_in_viewport()
    assert call(ada, "GET", f"/rooms/{room}")["read"] < 30


def test_a_mention_elsewhere_is_a_notification_and_a_bot_has_conversations_by_title(browsers):
    ada, ben = (browsers.sign_in(browsers.open(), name) for name in ("Ada", "Ben"))
    ada.add_init_script(NOTIFICATIONS)
    room = group(ben, ada)
    ada.goto("/#/settings")
    ada.get_by_label("Notify me of mentions").check()
    post(ben, room, "Chatter")
    post(ben, room, "@Ada **look**", mentions=[{"kind": "person", "id": ada.account}])
    ada.wait_for_function("() => notified.length")
    assert ada.evaluate("notified") == [["Launch", "Ben: @Ada look"]]

    say(enter(ada, ada.account), "About the ferry")
    button(ada, "Conversations").click()
    button(ada, "New conversation").click()
    expect(messages(ada)).to_have_count(0)
    button(ada, "Conversations").click()
    expect(ada.locator(".result .item-name")).to_contain_text(["About the ferry"])
    expect(ada.get_by_role("navigation").get_by_role("link", name="Concierge")).to_have_count(1)
