from playwright.sync_api import expect

from tests.browser.pages import (
    act_on,
    button,
    call,
    composer,
    enter,
    group,
    messages,
    post,
    say,
    serious_findings,
    texts,
    too_small_to_tap,
    watch_clipboard,
)
from tests.crews import planned, will_plan
from tests.markdown_cases import READINGS, WIDE_TABLE, WIDE_TABLE_CELLS

HOSTILE = """\
<script>window.ran = 1</script> <img src=x onerror="window.ran = 1"> <svg onload="window.ran = 1">

<style>body { display: none }</style> <iframe srcdoc="<script>parent.ran = 1</script>"></iframe> <form><input></form>

[a](javascript:window.ran=1) [b](JaVa&#x53;cript:window.ran=1) [c](data:text/html,x) [d](/api/v1/me) <vbscript:x>

![pixel](https://tracker.invalid/pixel.png) [safe](https://example.invalid/ "x\\" onmouseover=\\"window.ran = 1")

```"><img/src=x/onerror=window.ran=1>
</code><script>window.ran = 1</script>
```

```html
<script>window.ran = 1</script>
```

| a |
|--:|
| 1 |

"""

# A message in the notation of READINGS.
READING = """message => {
    const tags = {STRONG: "b", EM: "i", S: "s", A: "a"};
    const number = item => item.value || item.parentNode.start + [...item.parentNode.children].indexOf(item);
    const read = node => {
        const tag = tags[node.nodeName], inside = [...node.childNodes].map(read).join("");
        if (node.matches?.(".formula")) return `<tex>${node.title}</tex>`;
        if (node.nodeName === "LI") return (node.parentNode.nodeName === "OL" ? `${number(node)}. ` : "• ") + inside;
        return tag ? `<${tag}>${inside}</${tag}>` : node.data ?? inside;
    };
    return read(message).replace(/\\s+/g, " ").trim();
}"""


def test_people_read_quote_edit_recall_and_delete_and_no_model_is_called(stack, visit):
    ada, ben = visit("Ada"), visit("Ben Reader", dark=True)
    ada.get_by_role("link", name="Contacts").click()
    button(ada, "Keep Ben Reader in your contacts").click()
    button(ada.locator("section", has_text="Your contacts"), "Chat with Ben Reader").click()
    say(ada, "Lunch at **noon**?")
    say(ada, "Wrong room")
    ben.get_by_role("link", name="Ada 2 unread").click()
    expect(ada.get_by_text("Seen by Ben Reader")).to_be_visible()
    expect(ben).to_have_title("Ada · Threadcrew")

    act_on(messages(ben).first, "Reply")
    say(ben, "@Ada, yes")
    expect(ada.locator(".for-me .quote")).to_have_text("Ada Lunch at noon?")

    ada.bring_to_front()
    ada.get_by_role("log").focus()
    for key in ("ArrowUp", "ArrowUp", "ArrowUp", "Tab", "Tab", "Tab", "Enter"):
        ada.keyboard.press(key)
    ada.get_by_label("Edit the message").fill("Lunch at one?")
    ada.keyboard.press("Enter")
    expect(ben.locator(".quote")).to_have_text("Ada Lunch at one?")

    ada.clock.install()
    act_on(messages(ada).nth(1), "Recall")
    ada.clock.fast_forward(10_000)
    expect(composer(ada)).to_have_value("Wrong room")
    act_on(messages(ada).first, "Delete")
    button(ada.get_by_role("dialog"), "Delete").click()
    expect(messages(ben)).to_contain_text(["This message was recalled.", "That message is no longer there."])
    expect(texts(ben)).to_have_text(["@Ada, yes"])
    assert stack.model.calls == []


def test_an_admin_changes_a_rooms_bots_and_members_and_whoever_is_removed_loses_it(visit):
    ada, ben = visit("Ada"), visit("Ben")
    room = group(ada, ben)
    enter(ben, room)
    button(enter(ada, room), "Members and bots").click()
    button(ada, "Disable writer").click()
    expect(button(ada, "Enable writer")).to_be_visible()
    assert serious_findings(ada) == []
    ada.get_by_label("Name", exact=True).fill("Landing")
    button(ada, "Save").click()
    expect(ben.get_by_role("heading", level=1)).to_have_text("Landing")
    button(ada, "Remove Ben").click()
    expect(ada.get_by_role("dialog")).to_contain_text("They lose this room")
    assert call(ben, "GET", f"/rooms/{room}")["name"] == "Landing"
    button(ada.get_by_role("dialog"), "Remove").click()
    expect(ben.get_by_text("There is nothing here")).to_be_visible()
    expect(ben.get_by_role("link", name="Landing")).to_have_count(0)


def test_deleting_a_room_warns_that_its_schedules_go_with_it(browsers):
    ada = browsers.sign_in(browsers.open(), "Ada")
    button(enter(ada, group(ada)), "Members and bots").click()
    button(ada, "Delete room").click()
    expect(ada.get_by_role("dialog")).to_contain_text("its schedules are deleted")


def test_hostile_markdown_stays_text_and_loads_nothing(visit):
    ada = visit("<b>Ada</b>", dark=True)
    post(ada, room := group(ada, name="<img src=x>"), HOSTILE + ">" * 5000)
    shown = texts(enter(ada, room))
    expect(shown.locator(".language-html .hljs-name").first).to_have_text("script")
    expect(shown).to_contain_text("<script>window.ran = 1</script> <img src=x")
    expect(shown.locator("script, img, svg, style, iframe, form, input, [style], [onmouseover]")).to_have_count(0)
    assert shown.locator("a").evaluate_all("links => links.map(link => [link.href, link.rel])") == [
        [address, "noopener noreferrer"]
        for address in ("https://tracker.invalid/pixel.png", "https://example.invalid/")
    ]
    expect(messages(ada).locator("bdi")).to_have_text("<b>Ada</b>")
    assert (ada.evaluate("window.ran"), serious_findings(ada)) == (None, [])


def test_markdown_is_read_as_on_the_other_platforms(visit):
    ada = visit("Ada")
    post(ada, room := group(ada), "\n\n---\n\n".join(markdown for markdown, _ in READINGS.values()))
    shown = texts(enter(ada, room))
    expect(shown.locator(".formula math").first).to_be_visible()
    expect(shown.locator(".formula code")).to_have_count(0)
    expect(shown.get_by_title("> z").locator("mtr")).to_have_count(2)
    shown.locator("hr").evaluate_all("rules => rules.forEach(rule => rule.replaceWith('¶'))")
    assert dict(zip(READINGS, shown.evaluate(READING).split(" ¶ "), strict=True)) == {
        name: reading for name, (_, reading) in READINGS.items()
    }


def test_what_markdown_would_swallow_stays_as_it_was_typed_and_code_can_be_copied(visit):
    ada, typed = visit("Ada"), ["[docs]: https://e.invalid/guide", "2*3*4", "3. 7. 9.", "-", "#", "***", "[](mailto:a)"]
    room = group(ada)
    for text in (*typed, "```make test\nmake lint\n```"):
        post(ada, room, text)
    expect(texts(enter(ada, room))).to_have_text([*typed, "make test make lint"])
    watch_clipboard(ada)
    button(texts(ada).last, "Copy").click()
    act_on(messages(ada).first, "Copy a link to it")
    code, link = ada.evaluate("copied")
    assert code == "make test\nmake lint"
    ada.goto(link)
    expect(ada.locator(".found")).to_contain_text("[docs]")


def test_on_a_phone_the_first_tap_only_shows_the_actions_and_a_recall_can_be_undone(visit):
    ada = visit("Ada", phone=True)
    post(ada, room := group(ada), "Keep me")
    ada.clock.install()
    row = messages(enter(ada, room)).bounding_box()
    ada.touchscreen.tap(row["x"] + row["width"] - 80, row["y"] + 8)
    expect(button(ada, "Recall")).to_be_visible()
    assert too_small_to_tap(ada) == []
    button(ada, "Recall").tap()
    ada.clock.fast_forward(5_000)
    button(ada, "Undo").tap()
    ada.clock.fast_forward(60_000)
    say(ada, "Still there?")
    button(ada, "Send").tap()
    expect(texts(ada)).to_have_text(["Keep me", "Still there?"])


def test_the_list_is_one_tab_stop_and_a_side_panel_takes_the_focus_and_gives_it_back(visit):
    ada = visit("Ada")
    recalled = post(ada, room := group(ada), "See https://e.invalid and `code`\n```\nx\n```")
    enter(ada, room).get_by_role("log").focus()
    ada.keyboard.press("Tab")
    expect(button(ada, "Attach files")).to_be_focused()
    ada.keyboard.press("Shift+Tab")
    expect(ada.get_by_role("log")).to_be_focused()

    button(ada, "Members and bots").press("Enter")
    expect(ada.get_by_role("complementary")).to_be_focused()
    ada.keyboard.press("Escape")
    expect(button(ada, "Members and bots")).to_be_focused()

    button(ada, "Search").click()
    ada.get_by_role("searchbox").fill("code")
    ada.keyboard.press("Enter")
    expect(ada.locator(".result")).to_have_count(1)
    call(ada, "POST", f"/rooms/{room}/messages/{recalled}/recall")
    expect(ada.locator(".result")).to_have_count(0)


def test_on_a_phone_a_wide_table_and_a_long_formula_scroll_and_no_formula_leaves_its_place(visit):
    ada = visit("Ada", phone=True)
    long = "$$" + " + ".join(rf"\frac{{a_{n}}}{{2}}" for n in range(30)) + "$$"
    hostile = r"$\href{https://e.invalid}{a}$ $x=5% + y$ $\kern{-9em}\rule{99em}{99em}\ref{a}$"
    post(ada, room := group(ada), f"{WIDE_TABLE}\n{long}\n\n{hostile}")
    shown = texts(enter(ada, room))
    expect(shown.locator(".formula.display mfrac")).to_have_count(30)
    ada.wait_for_function("() => document.fonts.check('1em Formulas')")
    base, subscript = (shown.locator(f"msub {part}").first.bounding_box() for part in ("mi", "mn"))
    assert subscript["y"] + subscript["height"] > base["y"] + base["height"] + 1
    assert [cell for cell in WIDE_TABLE_CELLS if cell not in shown.locator("table").inner_text()] == ["|x| + 1"]
    expect(shown.locator("table .formula")).to_have_attribute("title", "|x| + 1")
    assert shown.get_by_text("个人和小型团队").bounding_box()["width"] > 100
    for wide in (shown.locator("table"), shown.locator(".display")):
        assert wide.evaluate("each => each.scrollWidth > each.clientWidth")
    assert shown.evaluate("text => text.scrollWidth <= text.clientWidth && text.clientHeight < 780")
    expect(shown.locator(".formula code")).to_have_text([r"\href{https://e.invalid}{a}"])
    expect(shown.get_by_title("x=5% + y")).to_have_text("x=5%+y")
    expect(shown.locator(".formula :is([href], [id])")).to_have_count(0)
    assert serious_findings(ada) == []


def test_in_chinese_enter_does_not_send_while_an_input_method_is_composing(browsers, visit):
    browsers.need_chromium("an input method")
    ada = visit("小艾", locale="zh-CN")
    field = enter(ada, room := group(ada)).get_by_placeholder("发送给 Launch")
    field.focus()
    keyboard = ada.context.new_cdp_session(ada)
    keyboard.send("Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    keyboard.send("Input.insertText", {"text": "你好"})
    # Safari sends the key after the composition has ended.
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    field.press("Shift+Enter")
    field.press_sequentially("ok")
    field.press("Enter")
    expect(messages(ada)).to_have_count(1)
    assert [each["text"] for each in call(ada, "GET", f"/rooms/{room}/messages")["messages"]] == ["你好\nok"]


def test_a_request_carries_the_browsers_time_zone(stack, visit):
    ada = visit("Ada", time_zone="Asia/Tokyo")
    ada.get_by_role("link", name="Concierge").click()
    with ada.expect_response(lambda reply: reply.request.method == "POST" and reply.url.endswith("/messages")) as sent:
        say(ada, "What day is it?")
    assert stack.deployment.store.tasks.get(sent.value.json()["task"]).author.time_zone == "Asia/Tokyo"
    expect(ada.get_by_text("concierge answers: What day is it?").last).to_be_visible()


def test_a_bot_named_in_mid_sentence_answers_change_quotes_its_plan_and_the_composer_says_who_is_next(stack, visit):
    ada = visit("Ada")
    will_plan(stack.model, planned("researcher", "writer"))
    say(enter(ada, room := group(ada)), "请@管家安排")
    button(ada.locator(".card.plan"), "Change").click()
    expect(composer(ada)).to_be_focused()
    expect(ada.locator(".composer-quote")).to_contain_text("Threadcrew")
    expect(ada.locator(".composer-hint")).to_contain_text("concierge will answer.")

    call(ada, "PUT", f"/rooms/{room}/bots/editor", action="disable")
    button(ada, "Remove the quote").click()
    say(ada, "Have a look, @editor")
    expect(texts(ada).last).to_contain_text("disabled")

    enter(ada, ada.account).get_by_placeholder("Message Concierge").fill("@writer a haiku")
    composer(ada).press("Enter")
    expect(texts(ada).last).to_contain_text("writer answers")
    expect(ada.locator(".composer-hint")).to_contain_text("writer will answer.")


def test_the_composer_names_the_bot_that_answers_a_reply_to_a_notice(browsers):
    ada = browsers.sign_in(browsers.open(), "Ada")
    say(enter(ada, ada.account), "@writer a haiku")
    expect(texts(ada).last).to_contain_text("writer answers")
    say(ada, "/schedules")
    act_on(messages(ada).filter(has_text="no schedule here"), "Reply")
    expect(ada.locator(".composer-quote")).to_contain_text("Threadcrew")
    expect(ada.locator(".composer-hint")).to_contain_text("writer will answer.")
    say(ada, "Another one")
    expect(texts(ada).filter(has_text="writer answers")).to_have_count(2)
