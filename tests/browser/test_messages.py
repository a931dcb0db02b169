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
