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
)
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

    ada.get_by_role("log").focus()
    for key in ("ArrowUp", "ArrowUp", "ArrowUp", "Tab", "Tab", "Tab", "Enter"):
        ada.keyboard.press(key)
    ada.get_by_label("Edit the message").fill("Lunch at one?")
    ada.keyboard.press("Enter")
    expect(ben.locator(".quote")).to_have_text("Ada Lunch at one?")

    act_on(messages(ada).nth(1), "Recall")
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
    expect(ben.get_by_text("There is nothing here")).to_be_visible()
    expect(ben.get_by_role("link", name="Landing")).to_have_count(0)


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


def test_in_chinese_enter_does_not_send_while_an_input_method_is_composing(visit):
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
    assert stack.deployment.store.task(sent.value.json()["task"]).author.time_zone == "Asia/Tokyo"
    expect(ada.get_by_text("concierge answers: What day is it?").last).to_be_visible()
