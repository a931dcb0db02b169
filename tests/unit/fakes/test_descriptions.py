"""The API descriptions let a right request through, and catch each kind of wrong one."""

import json

import pytest

from tests.fakes.descriptions import violations

TS = "1700000000.000100"


def slack_buttons(label="Allow", **more):
    button = {"type": "button", "action_id": "a", "value": "a", "text": {"type": "plain_text", "text": label}} | more
    section = {"type": "section", "text": {"type": "mrkdwn", "text": "Run it?", "verbatim": True}}
    return [section, {"type": "actions", "elements": [button]}]


def telegram_buttons(data):
    return json.dumps({"inline_keyboard": [[{"text": "Allow", "callback_data": data}]]})


def discord_buttons(count):
    buttons = [{"type": 2, "style": 1, "label": "Allow", "custom_id": str(n)} for n in range(count)]
    return [{"type": 1, "components": buttons}]


def commands(**option):
    return [{"name": "ask", "description": "Ask", "options": [{"type": 3, "name": "q", "description": "Q"} | option]}]


def upload(**payload):
    return {"payload_json": json.dumps(payload), "files[0]": b"\x89PNG"}


SLACK_POST = ("slack", "chat.postMessage", {"channel": "C1", "text": "Hi", "blocks": slack_buttons(), "mrkdwn": True})
SLACK_FORM = ("slack", "conversations.replies", {"channel": "C1", "ts": TS, "limit": "200", "inclusive": "1"})
SLACK_STREAM = ("slack", "chat.startStream", {"channel": "D1", "thread_ts": TS, "markdown_text": "Hi"})
TELEGRAM_POST = (
    "telegram",
    "sendMessage",
    {"chat_id": "-100", "text": "42", "message_thread_id": "7", "reply_markup": telegram_buttons("é" * 32)},
)
DISCORD_POST = (
    "discord",
    "POST /channels/123/messages",
    {"content": "x" * 2000, "nonce": "n" * 25, "components": discord_buttons(5), "allowed_mentions": {"parse": []}},
)
DISCORD_LIST = ("discord", "GET /channels/123/messages", {"after": "456", "limit": "100"})
DISCORD_THREAD = ("discord", "POST /channels/123/threads", {"name": "Plan", "type": 12})


def changed(request, **changes):
    platform, operation, fields = request
    return platform, operation, {name: value for name, value in (fields | changes).items() if value is not ...}


RIGHT = [
    SLACK_POST,
    SLACK_FORM,
    SLACK_STREAM,
    changed(SLACK_POST, blocks=json.dumps(slack_buttons()), metadata={"event_type": "part", "event_payload": {}}),
    changed(SLACK_STREAM, channel="C1", recipient_user_id="U1", recipient_team_id="T1"),
    ("slack", "files.completeUploadExternal", {"files": '[{"id": "F1", "title": "a.md"}]', "channel_id": "C1"}),
    TELEGRAM_POST,
    changed(TELEGRAM_POST, chat_id=-100, message_thread_id=7, link_preview_options={"is_disabled": True}),
    changed(TELEGRAM_POST, parse_mode="HTML", text=f"<b>{'&lt;' * 4096}</b>"),
    ("telegram", "sendDocument", {"chat_id": "1", "document": b"\xff", "disable_notification": "true"}),
    (
        "telegram",
        "setMessageReaction",
        {"chat_id": "1", "message_id": "2", "reaction": '[{"type":"emoji","emoji":"👀"}]'},
    ),
    DISCORD_POST,
    DISCORD_LIST,
    DISCORD_THREAD,
    changed(DISCORD_POST, message_reference=None),
    ("discord", "POST /channels/123/messages", upload(attachments=[{"id": 0, "filename": "a.png"}])),
    ("discord", "PUT /applications/1/commands", commands(required=True)),
    ("discord", "PUT /channels/1/messages/2/reactions/%F0%9F%91%80/@me", {}),
    ("discord", "POST /interactions/1/a-token/callback", {"type": 5, "data": {"flags": 64}, "with_response": "true"}),
]
WRONG = [
    (changed(SLACK_POST, thread="1"), "'thread' is unknown"),
    (changed(SLACK_POST, blocks=slack_buttons(colour="red")), "elements[0]: 'colour' is unknown"),
    (changed(SLACK_POST, blocks=[{"type": "paragraph"}]), "has no 'type' among"),
    (changed(SLACK_POST, channel=...), "'channel' is a required"),
    (changed(SLACK_STREAM, channel="C1", recipient_team_id="T1"), "'recipient_user_id' is a required"),
    (changed(SLACK_POST, thread_ts=1.5), "not of type 'string'"),
    (changed(SLACK_POST, metadata="{"), "not of type 'object'"),
    (changed(SLACK_FORM, inclusive="yes"), "not of type 'boolean'"),
    (changed(SLACK_FORM, limit="1001"), "maximum 1000"),
    (changed(SLACK_POST, blocks=slack_buttons("x" * 76)), "maxLength 75"),
    (changed(SLACK_STREAM, markdown_text="x" * 12001), "maxLength 12000"),
    (("slack", "chat.postMessages", {}), "not described"),
    (changed(TELEGRAM_POST, thread_id="7"), "'thread_id' is unknown"),
    (changed(TELEGRAM_POST, text=...), "'text' is a required"),
    (changed(TELEGRAM_POST, message_thread_id="seven"), "not of type 'integer'"),
    (changed(TELEGRAM_POST, chat_id="None"), "does not match"),
    (changed(TELEGRAM_POST, text="x" * 4097), "maxLength 4096"),
    (changed(TELEGRAM_POST, parse_mode="HTML", text=f"<b>{'x' * 4097}</b>"), "maxLength 4096"),
    (changed(TELEGRAM_POST, reply_markup=telegram_buttons("é" * 33)), "maxBytes 64"),
    (("telegram", "sendSticker", {}), "not described"),
    (changed(DISCORD_POST, text=None), "'text' is unknown"),
    (("discord", "POST /channels/123/messages", upload(text="Hi")), "'text' is unknown"),
    (changed(DISCORD_THREAD, name=...), "'name' is a required"),
    (changed(DISCORD_THREAD, name=None), "not of type 'string'"),
    (changed(DISCORD_POST, flags="4"), "not of type 'integer'"),
    (changed(DISCORD_POST, message_reference={"message_id": 456}), "not of type 'string'"),
    (("discord", "POST /channels/123/messages", upload() | {"payload_json": "{"}), "not of type 'object'"),
    (("discord", "PUT /applications/1/commands", {}), "not of type 'array'"),
    (changed(DISCORD_POST, content="x" * 2001), "maxLength 2000"),
    (changed(DISCORD_POST, nonce="n" * 26), "maxLength 25"),
    (changed(DISCORD_POST, components=discord_buttons(6)), "maxItems 5"),
    (changed(DISCORD_LIST, limit="101"), "maximum 100"),
    (("discord", "PUT /applications/1/commands", commands(description="x" * 101)), "maxLength 100"),
    (("discord", "GET /channels/None", {}), "not described"),
    (("discord", "PUT /channels/123", {}), "not described"),
]


@pytest.mark.parametrize("sent", RIGHT, ids=[f"{platform} {operation}" for platform, operation, _ in RIGHT])
def test_a_right_request_passes(sent):
    assert violations(*sent) == []


@pytest.mark.parametrize(("sent", "complaint"), WRONG, ids=[f"{sent[0]} {complaint}" for sent, complaint in WRONG])
def test_a_wrong_request_is_caught(sent, complaint):
    (found,) = violations(*sent)
    assert complaint in found


def test_the_fields_are_left_as_they_came():
    fields = upload(content="Hi")
    violations("discord", "POST /channels/123/messages", fields)
    assert fields == upload(content="Hi")
