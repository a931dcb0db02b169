"""Each platform's reader gives what a person sees."""

import json
import threading

import msgspec
import pytest

from tests.fakes.samples import DISCORD, SLACK, TELEGRAM, mrkdwn, paragraph, rich_text, section
from threadcrew import platforms
from threadcrew.domain.messages import mentions
from threadcrew.domain.messages.message import Address, Attachment, Mention, Quote
from threadcrew.domain.messages.routing import leading_names
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms.content import LONGEST_TEXT
from threadcrew.platforms.discord.messages import DiscordMessage
from threadcrew.platforms.name_search import NameSearch
from threadcrew.platforms.slack.messages import SlackMessage

ROOM = Address("slack", "T1", "C1")


def slack(**fields):
    return msgspec.convert({"ts": "1.0", "user": "U1"} | fields, SlackMessage).as_message(ROOM, "U0BOT")


def discord(*, bot=False, **fields):
    return DiscordMessage.of({"id": "1", "author": {"id": "2", "bot": bot}} | fields).as_message(ROOM, "9")


def telegram(**fields):
    message = {"message_id": 7, "date": 1, "chat": {"id": -1, "type": "supergroup"}, "from": {"id": 1}} | fields
    inbound = platforms.inbound("telegram", App("9", username="our_bot"), Credentials())
    return inbound.read(json.dumps({"message": message}).encode())


@pytest.mark.parametrize(
    ("kind", "seen"),
    {
        "alert in blocks": "# Disk nearly full\n\n*db-3* is at 97% & rising\nRegion\nnorth\n\n14 Nov\n\n"
        "[unreadable: image] usage (https://m.example/g.png)\n\n[Button: Open (https://m.example)]",
        "alert in an attachment": "New alert\n\nFiring\nQueue is backing up (https://m.example/1)\n4,100 jobs wait\n"
        "Service: mailer\nCount: 3\nMonitor",
        "pasted table": "| Shop | Sales |\n| --- | --- |\n| A\\|B | 0 |\n|  | 4.5 |",
        "formatted text": "**Plan** :tada: notes (https://a.example)\n1. one\n  - under\n> said\n```\na < b\n```",
        "card": "A\nB",
    }.items(),
)
def test_a_slack_message_is_read_once_and_whole(kind, seen):
    assert slack(**SLACK[kind]).text == seen


@pytest.mark.parametrize(
    ("kind", "seen"),
    {
        "embed": "New alert\n\nMonitor\nQueue is backing up (https://m.example/1)\nSince 2023-11-14 22:13 UTC :fire:\n"
        "Service: mailer\nnorth",
        "components": "Build failed\n[Button: Logs (https://ci.example)]\n"
        "[unreadable: image] graph (https://ci.example/a.png)\n[Menu: Retry: All]",
        "poll": "[Poll: Lunch?]\n- Soup (votes: 2)",
        "sticker": "[Sticker: Wave]",
    }.items(),
)
def test_a_discord_message_is_read_whole(kind, seen):
    assert discord(bot=True, **DISCORD[kind]).text == seen


@pytest.mark.parametrize(
    ("kind", "seen"),
    {
        "sticker": "[Sticker: 👍]",
        "poll": "[Poll: Lunch?]\n- Soup (votes: 2)",
        "location": "[Location: 52.5, 13.4]",
        "venue": "[Venue: Café, 1 Quay]\n[Location: 52.5, 13.4]",
        "contact": "[Contact: Ann Lee, +15550100]",
        "dice": "[Dice: 🎲 4]",
        "checklist": "[Checklist: Trip]\n- [x] Pack",
        "rich message": "## Plan\n\n**See** it (https://a.example)\n\n1. one\n\n"
        "| Shop | Sales |\n| --- | --- |\n| Quay |  |\n\nMore\n```py\na < b\n```",
    }.items(),
)
def test_a_telegram_message_becomes_text_in_a_request_and_in_a_quote(kind, seen):
    message = telegram(**TELEGRAM[kind]).message
    assert (message.text, message.attachments) == (seen, ())
    assert telegram(text="well?", reply_to_message={"message_id": 1} | TELEGRAM[kind]).message.quote.text == seen


def test_a_links_preview_is_a_quotation_and_not_its_posters_words():
    embed = {"type": "article", "title": "stop", "provider": {"name": "Example"}}
    for message in (slack(**SLACK["link preview"]), discord(embeds=[embed])):
        assert (message.text, message.quote) == ("", None)
        assert message.forwards == (Quote("stop", "Example", is_forward=True),)


def test_every_shared_message_is_read_with_its_blocks():
    original = {"message": {"blocks": [{"type": "section", "text": mrkdwn("db-3 is full")}]}}
    shares = [{"is_share": True, "author_name": "Bob", "text": "one"}]
    shares += [{"is_msg_unfurl": True, "author_name": "Monitor", "text": "Alert", "message_blocks": [original]}]
    assert [(each.author, each.text, each.is_forward) for each in slack(attachments=shares).quotations] == [
        ("Bob", "one", True),
        ("Monitor", "Alert\n\ndb-3 is full", True),
    ]


def test_a_snippet_without_a_name_is_a_file():
    source = "https://files.slack.com/files-pri/T1-F1/untitled"
    assert slack(**SLACK["snippet"]).attachments == (Attachment("F1", "Untitled", "text/plain", 5, source),)


@pytest.mark.parametrize("odd", [None, 7, "x", {"a": 1}, [None, 7, [], {"type": 3, "text": [], "fields": 1}]], ids=str)
def test_a_malformed_field_costs_no_words(odd):
    assert "hello" in slack(text="hello", blocks=odd, attachments=odd, files=odd, username=odd).text
    fields = dict.fromkeys(("embeds", "components", "attachments", "mentions", "poll", "referenced_message"), odd)
    assert "hello" in discord(bot=True, content="hello", message_snapshots=odd, **fields).text
    fields = dict.fromkeys(("entities", "photo", "poll", "rich_message", "reply_to_message", "quote"), odd)
    assert "hello" in telegram(text="hello", **fields).message.text


def test_the_image_of_an_attachment_or_an_embed_is_marked_as_unread():
    url = "https://m.example/g.png"
    alerts = slack(attachments=[{"image_url": url}]), discord(bot=True, embeds=[{"image": {"url": url}}])
    assert [alert.text for alert in alerts] == [f"[unreadable: image] {url}"] * 2


def test_an_unknown_part_is_marked_and_the_rest_is_read():
    blocks = [{"type": "hologram"}, {"type": "section", "text": mrkdwn("rest")}]
    assert slack(blocks=blocks).text == "[unreadable: hologram]\n\nrest"
    assert discord(content="rest", components=[{"type": 99}]).text == "rest\n\n[unreadable: component_99]"
    rich = {"blocks": [{"type": "hologram"}, paragraph("rest")]}
    assert telegram(rich_message=rich).message.text == "[unreadable: hologram]\n\nrest"


def test_slacks_own_text_stands_in_for_rich_text_that_has_an_unknown_part():
    assert slack(text="see this", blocks=[rich_text(section("see ", {"type": "hologram"}))]).text == "see this"


def test_nesting_and_size_are_bounded_and_the_gap_is_marked():
    block = {"type": "section", "text": mrkdwn("deep")}
    for _ in range(500):
        block = {"type": "container", "child_blocks": [block]}
    assert slack(blocks=[block]).text == "[unreadable: deeply_nested]"
    assert slack(text="a" * 300_000).text == "a" * LONGEST_TEXT + "\n[The rest of this message is too long to read.]"


def test_half_an_emoji_costs_no_message():
    assert telegram(text="cut \ud83d").message.text == "cut ?"


def test_a_hidden_link_is_shown_in_a_quote_and_in_an_excerpt():
    link = {"type": "text_link", "offset": 7, "length": 5, "url": "https://a.example"}
    replied = {"message_id": 1, "text": "😀 see tides now", "entities": [link]}
    assert telegram(text="?", reply_to_message=replied).message.quote.text == "😀 see tides (https://a.example) now"
    excerpt = {"text": "see tides", "position": 3}
    quote = telegram(text="?", reply_to_message=replied, quote=excerpt).message.quote
    assert quote.text == "see tides (https://a.example)"


@pytest.mark.parametrize(
    ("field", "media_type", "name"),
    [("voice", "audio/ogg", "voice-7.ogg"), ("voice", None, "voice-7.ogg"), ("audio", "audio/mp4", "audio-7.m4a")],
)
def test_a_recording_is_a_file_with_a_fitting_extension(field, media_type, name):
    (file,) = telegram(**{field: {"file_id": "f", "mime_type": media_type}}).message.attachments
    assert (file.name, file.source) == (name, "f")


@pytest.mark.parametrize(
    ("origin", "writer"),
    [
        ({"type": "hidden_user", "sender_user_name": "Quentin"}, "Quentin"),
        ({"type": "channel", "chat": {"id": -5, "title": "News"}, "author_signature": "Ann"}, "News (Ann)"),
        ({"type": "chat", "sender_chat": {"id": -5, "title": "Team"}}, "Team"),
    ],
)
def test_a_telegram_forward_has_its_writer_and_neither_names_nor_commands_us(origin, writer):
    entities = [{"type": "bot_command", "offset": 0, "length": 5}, {"type": "mention", "offset": 6, "length": 8}]
    heard = telegram(text="/stop @our_bot", entities=entities, forward_origin=origin)
    assert (heard.addressed, heard.message.text) == (False, "")
    assert heard.message.forwards == (Quote("/stop @our_bot", writer, is_forward=True),)


@pytest.mark.parametrize("opening", [("mention", "@our_bot"), ("bot_command", "/ask@our_bot")])
def test_a_rich_message_can_address_us(opening):
    heard = telegram(rich_message={"blocks": [paragraph({"type": opening[0], "text": opening[1]}, " why?")]})
    assert (heard.addressed, heard.message.text) == (True, "why?")


def test_text_that_only_looks_like_a_mention_stays():
    assert mentions.named(slack(text="&lt;@U2&gt;"), {"<@U2>": "Bob"}).text == "<@U2>"
    assert mentions.named(discord(content="`<@5>`"), {"<@5>": "Bob"}).text == "`<@5>`"


def test_namesakes_and_strangers_can_be_told_apart():
    message = mentions.named(slack(text="ask <@U2> <@U3> <@U4> <@U5>"), {"<@U2>": "Sam", "<@U3>": "Sam"})
    assert message.text == "ask @Sam @Sam (2) @unknown-person @unknown-person (2)"


@pytest.mark.parametrize(("text", "bots"), [("<@U2> said so", ()), ("@editor<@U2> said so", ("editor",))])
def test_a_person_is_never_taken_for_a_bot_of_that_name(text, bots):
    assert leading_names(mentions.named(slack(text=text), {"<@U2>": "writer"}).text) == (bots, "@writer said so")


def test_a_look_up_that_hangs_costs_only_its_own_name():
    released = threading.Event()

    class Lookups:
        def name(self, mention, address, within_s):
            return "Bob" if mention.id == "U2" else released.wait()

    try:
        found = NameSearch(Lookups(), ROOM, [Mention("person", "U1"), Mention("person", "U2")], 0.3).found()
    finally:
        released.set()
    assert found == {"<@U2>": "Bob"}
