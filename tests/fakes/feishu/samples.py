"""Content in the shapes of Feishu's documentation, and one event of each kind that the fake sends."""

from tests.fakes.chat import Sent
from tests.fakes.feishu.state import DIRECT, PEOPLE, RANDOM, TOPICS


def text(words, tag="plain_text"):
    return {"tag": tag, "content": words}


RICH_TEXT = [
    [{"tag": "text", "text": "Mind ", "style": []}, {"tag": "text", "text": "this", "style": ["bold", "underline"]}],
    [{"tag": "a", "text": "the plan", "href": "https://example.com/plan"}, {"tag": "emotion", "emoji_type": "SMILE"}],
    [{"tag": "code_block", "language": "GO", "text": "x := 1\n"}],
    [{"tag": "at", "user_id": "@_all", "user_name": ""}, {"tag": "hologram"}],
]
TABLE = {"tag": "table", "columns": [{"name": "h", "display_name": "Host"}, {"name": "n", "display_name": "Load"}]}
BUTTON = {
    "tag": "button",
    "text": text("Open"),
    "behaviors": [{"type": "open_url", "default_url": "https://a.invalid"}],
}
CARD = {
    "schema": "2.0",
    "header": {"title": text("Disk alert"), "subtitle": text("ledger")},
    "body": {
        "elements": [
            text(f"<font color='red'>97%</font> &#60; full, <at id={PEOPLE['bob']}></at> `<font>`", "markdown"),
            TABLE | {"rows": [{"h": "db-3", "n": 0.97}]},
            {"tag": "column_set", "columns": [{"tag": "column", "elements": [BUTTON]}]},
            {"tag": "collapsible_panel", "header": {"title": text("More")}, "elements": [text("Since 9", "markdown")]},
            {"tag": "img", "img_key": "img_v3_1", "alt": text("A graph")},
        ]
    },
}
CARD_AS_SEEN = """Disk alert
ledger

97% < full, @Bob `<font>`
| Host | Load |
| --- | --- |
| db-3 | 0.97 |
[button: Open (https://a.invalid)]
More
Since 9
[unreadable: image] A graph"""
OLD_CARD = {
    "i18n_header": {"en_us": {"title": text("Build")}},
    "elements": [
        {"tag": "div", "text": text("It failed.", "lark_md"), "fields": [{"text": text("Branch: main")}]},
        {"tag": "action", "actions": [{"tag": "select_static", "options": [{"text": text("Retry")}]}]},
        {"tag": "note", "elements": [text("by CI")]},
    ],
}
CONTENT = [
    (
        "post",
        {"title": "Notes", "content": RICH_TEXT},
        "Notes\nMind **this**\nthe plan (https://example.com/plan):SMILE:\n\n```go\nx := 1\n```\n\n"
        "@all[unreadable: hologram]",
    ),
    ("post", {"zh_cn": {"title": "", "content": [[{"tag": "text", "text": "你好"}]]}}, "你好"),
    ("post", {"content": RICH_TEXT, "content_v2": [[{"tag": "md", "text": "1. one\n2. two"}]]}, "1. one\n2. two"),
    ("interactive", CARD, CARD_AS_SEEN),
    ("interactive", OLD_CARD, "Build\n\nIt failed.\nBranch: main\n[input: Retry]\nby CI"),
    ("location", {"name": "Pier 4", "longitude": "120.1", "latitude": "30.2"}, "[location: Pier 4, 30.2, 120.1]"),
    ("vote", {"topic": "Lunch?", "options": ["Soup", "Rice"]}, "[poll: Lunch?, Soup, Rice]"),
    (
        "calendar",
        {"summary": "Sync", "start_time": "1608265395000"},
        "[calendar event: Sync, start 2020-12-18 04:23 UTC]",
    ),
    ("todo", {"summary": {"title": "", "content": [[{"tag": "text", "text": "Pay"}]]}}, "[task: Pay]"),
    ("sticker", {"file_key": "v2_1"}, "[sticker]"),
]
"""Each message's type and content, and what a bot is to read."""


def every_event(feishu):
    first, notes = feishu.say("hello <@bob>"), Sent("notes.txt", b"notes")
    card, doomed = feishu.app_says("", card=CARD), feishu.say("oops")
    events = [
        first,
        card,
        feishu.say("stop", after=first, mention=False),
        feishu.say("and this?", quoting=first, files=[notes]),
        feishu.say("", room=DIRECT, files=[notes]),
        feishu.say("a topic", room=TOPICS),
        feishu.forward("one", "two", room=DIRECT),
        feishu.edit(first, "hello again"),
        feishu.delete(doomed),
        feishu.react(first, "THINKING"),
        feishu.react(first, "OK", "bot"),
        feishu.press(card, "yes:0a1b2c3d4e5f:abcdef"),
        feishu.join("bob", RANDOM),
        feishu.remove_bot(RANDOM),
        feishu.deactivate("carol"),
        feishu.challenge(),
    ]
    return [getattr(each, "body", each) for each in events]
