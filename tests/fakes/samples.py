"""The content of messages, as fields of each platform's message.

The shapes follow slack_sdk's Block Kit models, discord.py's `types`, python-telegram-bot's classes, and the recorded
payloads and rich message types in vercel/chat. The words are our own.
"""


def plain(text):
    return {"type": "plain_text", "text": text, "emoji": True}


def mrkdwn(text):
    return {"type": "mrkdwn", "text": text, "verbatim": False}


def section(*elements):
    inlines = [{"type": "text", "text": each} if isinstance(each, str) else each for each in elements]
    return {"type": "rich_text_section", "elements": inlines}


def rich_text(*elements):
    return {"type": "rich_text", "block_id": "b1", "elements": list(elements)}


def paragraph(*text):
    return {"type": "paragraph", "text": list(text)}


SLACK = {
    "alert in blocks": {
        "text": "Disk nearly full",
        "blocks": [
            {"type": "header", "text": plain("Disk nearly full")},
            {"type": "section", "text": mrkdwn("*db-3* is at 97% &amp; rising"), "fields": [mrkdwn("Region\nnorth")]},
            {"type": "divider"},
            {"type": "context", "elements": [mrkdwn("<!date^1700000000^{date}|14 Nov>")]},
            {"type": "image", "image_url": "https://m.example/g.png", "alt_text": "usage"},
            {"type": "actions", "elements": [{"type": "button", "text": plain("Open"), "url": "https://m.example"}]},
        ],
    },
    "alert in an attachment": {
        "text": "New alert",
        "attachments": [
            {
                "fallback": "Alert",
                "pretext": "Firing",
                "title": "Queue is backing up",
                "title_link": "https://m.example/1",
                "text": "4,100 jobs wait",
                "fields": [{"title": "Service", "value": "mailer", "short": True}, {"title": "Count", "value": 3}],
                "footer": "Monitor",
                "ts": 1700000000,
            }
        ],
    },
    "pasted table": {
        "attachments": [
            {
                "id": 1,
                "fallback": "[no preview available]",
                "blocks": [
                    {
                        "type": "table",
                        "rows": [
                            [rich_text(section("Shop")), {"type": "raw_text", "text": "Sales"}],
                            [{"type": "raw_text", "text": "A|B"}, {"type": "raw_number", "value": 0}],
                            [None, {"type": "raw_number", "value": 4.5}],
                        ],
                    }
                ],
            }
        ]
    },
    "formatted text": {
        "text": "*Plan* :tada: <https://a.example|notes>\n1. one\n&gt; said\n```a &lt; b```",
        "blocks": [
            rich_text(
                section(
                    {"type": "text", "text": "Plan ", "style": {"bold": True}},
                    {"type": "emoji", "name": "tada", "unicode": "1f389"},
                    " ",
                    {"type": "link", "url": "https://a.example", "text": "notes"},
                    "\n",
                ),
                {"type": "rich_text_list", "style": "ordered", "indent": 0, "elements": [section("one")]},
                {"type": "rich_text_list", "style": "bullet", "indent": 1, "elements": [section("under")]},
                section("said") | {"type": "rich_text_quote"},
                section("a < b") | {"type": "rich_text_preformatted"},
            )
        ],
    },
    "card": {"blocks": [{"type": "carousel", "elements": [{"type": "card", "title": plain("A"), "body": plain("B")}]}]},
    "link preview": {
        "attachments": [{"from_url": "https://a.example", "service_name": "Example", "title": "stop", "id": 1}]
    },
    "snippet": {
        "files": [
            {"id": "F1", "name": None, "title": "Untitled", "mode": "snippet", "mimetype": "text/plain", "size": 5}
            | {"url_private": "https://files.slack.com/files-pri/T1-F1/untitled"}
        ]
    },
}
DISCORD = {
    "embed": {
        "content": "New alert",
        "embeds": [
            {
                "type": "rich",
                "author": {"name": "Monitor"},
                "title": "Queue is backing up",
                "url": "https://m.example/1",
                "description": "Since <t:1700000000:R> <:fire:123>",
                "fields": [{"name": "Service", "value": "mailer", "inline": True}],
                "footer": {"text": "north"},
            }
        ],
    },
    "components": {
        "components": [
            {
                "type": 17,
                "components": [
                    {
                        "type": 9,
                        "components": [{"type": 10, "content": "Build failed"}],
                        "accessory": {"type": 2, "style": 5, "label": "Logs", "url": "https://ci.example"},
                    },
                    {"type": 14},
                    {"type": 12, "items": [{"media": {"url": "https://ci.example/a.png"}, "description": "graph"}]},
                    {"type": 1, "components": [{"type": 3, "placeholder": "Retry", "options": [{"label": "All"}]}]},
                ],
            }
        ]
    },
    "poll": {
        "poll": {
            "question": {"text": "Lunch?"},
            "answers": [{"answer_id": 1, "poll_media": {"text": "Soup"}}],
            "results": {"is_finalized": False, "answer_counts": [{"id": 1, "count": 2, "me_voted": False}]},
        }
    },
    "sticker": {"sticker_items": [{"id": "1", "name": "Wave", "format_type": 3}]},
}
_PLACE = {"latitude": 52.5, "longitude": 13.4}
TELEGRAM = {
    "sticker": {"sticker": {"file_id": "s", "type": "regular", "is_animated": True, "is_video": False, "emoji": "👍"}},
    "poll": {"poll": {"id": "1", "question": "Lunch?", "options": [{"text": "Soup", "voter_count": 2}]}},
    "location": {"location": _PLACE},
    "venue": {"location": _PLACE, "venue": {"location": _PLACE, "title": "Café", "address": "1 Quay"}},
    "contact": {"contact": {"phone_number": "+15550100", "first_name": "Ann", "last_name": "Lee"}},
    "dice": {"dice": {"emoji": "🎲", "value": 4}},
    "checklist": {"checklist": {"title": "Trip", "tasks": [{"id": 1, "text": "Pack", "completion_date": 1}]}},
    "rich message": {
        "rich_message": {
            "blocks": [
                {"type": "heading", "size": 2, "text": "Plan"},
                paragraph({"type": "bold", "text": "See "}, {"type": "url", "text": "it", "url": "https://a.example"}),
                {"type": "list", "items": [{"label": "1.", "blocks": [paragraph("one")]}]},
                {"type": "table", "cells": [[{"text": "Shop"}, {"text": "Sales"}], [{"text": "Quay"}, {}]]},
                {"type": "details", "summary": "More", "blocks": [{"type": "pre", "language": "py", "text": "a < b"}]},
            ]
        }
    },
}
CONTENT = {"slack": SLACK, "discord": DISCORD, "telegram": TELEGRAM}
CONTENT_FIELDS = {field for kinds in CONTENT.values() for fields in kinds.values() for field in fields}
