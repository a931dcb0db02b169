"""What people see of Markdown in a Feishu card, as a CommonMark parser reads it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes.feishu.cards import Reading
from tests.fakes.feishu.state import GENERAL, PEOPLE, TENANT
from tests.fakes.feishu.writes import LARGEST_CARD
from threadcrew.domain.messages.message import Address, Author, Mention
from threadcrew.platforms.contract import Part
from threadcrew.platforms.feishu import markup
from threadcrew.platforms.feishu.cards import card_of
from threadcrew.platforms.spans import parse

ROOM = Address("feishu", TENANT, GENERAL)
BOB = Mention("person", PEOPLE["bob"], "Bob")
PIECES = [
    *"*_~`|[]()<>&#!$:-+=\\ \na1.中：",
    "**",
    "~~",
    "```",
    "\n\n",
    "    ",
    "> ",
    "<at id=all></at>",
    "&#60;",
    "---",
]
PIECES += ["[a](https://example.com/a_(b))", "![x](y)", ":OK:", "1. ", "- "]


def seen(markdown, **details):
    (text,) = markup.render(markdown, **details)
    return Reading(card_of(Part(text), ROOM))


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=14).map("".join))
def test_every_character_is_shown_and_nothing_pings(markdown):
    readings = [Reading(card_of(Part(text), ROOM)) for text in markup.render(markdown)]
    meant = "".join(span.text for span in parse(markdown))
    assert "".join("".join(each.text for each in readings).replace("\u200b", "").split()) == "".join(meant.split())
    assert [person for each in readings for person in each.pinged] == []


@pytest.mark.parametrize("around", ["{}", "`{}`", "```\n{}\n```", "> {}", "[{}](https://example.com)", "**{}**"])
@pytest.mark.parametrize("tag", ["<at id=all></at>", f"<at id={BOB.id}></at>", "<at email=bob@example.com></at>"])
def test_a_mention_that_a_model_writes_is_only_text(around, tag):
    reading = seen(around.format(tag))
    assert ("<at" in reading.markup, reading.pinged, "at " in reading.text) == (False, [], True)


def test_a_person_whom_the_request_named_is_pinged():
    reading = seen("Ask @Bob, not @Carol.", people=[BOB])
    assert (reading.text, reading.pinged) == ("Ask @Bob, not @Carol.", [BOB.id])


def test_an_author_without_an_open_id_is_not_pinged():
    assert Reading(card_of(Part("Done.", mention=Author("all", "All")), ROOM)).pinged == []


def test_bold_holds_between_chinese_punctuation_and_a_letter():
    reading = seen("请**注意：**这里，*a***b**~~c~~")
    assert [(text, *styles) for text, styles in reading.styled] == [
        ("注意：", "bold"),
        ("a", "italic"),
        ("b", "bold"),
        ("c", "strike"),
    ]


def test_lines_indents_and_quotations_stay_apart():
    reading = seen("- one\n  - two\n\n> quoted\n\nafter\nnext")
    assert reading.text == "• one\n    • two\n\nquoted\n\nafter\nnext"
    assert "\n\n> quoted\n\nafter" in reading.markup


def test_a_word_between_colons_does_not_become_an_emoji():
    assert ":DONE:" not in seen("state:DONE:ok").markup


def test_an_email_link_is_spelled_out_since_cards_link_only_to_the_web():
    reading = seen("[write](mailto:a@example.com) or <b@example.com>")
    assert (reading.text, reading.links) == ("write (mailto:a@example.com) or b@example.com", [])


def test_any_number_of_tables_fits_a_card():
    assert len(seen("| a | b |\n|---|---|\n| 1 | 2 |\n\n" * 6).code) == 6


@pytest.mark.parametrize("piece", ["😀", "<", '"', "```\n" + '\\"' * 50 + "\n```\n", "**粗** "])
def test_each_part_fits_a_request_with_its_buttons(piece):
    buttons = tuple(("标签" * 10, "v" * 64) for _ in range(5))
    for text in markup.render(piece * (9000 // len(piece))):
        card = card_of(Part(text, Author(BOB.id, "Bob"), buttons), ROOM.replace(thread="om_" + "0" * 32))
        request = json.dumps({"content": json.dumps(card, ensure_ascii=False)}, ensure_ascii=False)
        assert len(request.encode()) < LARGEST_CARD - 1000


def test_a_notification_shows_the_words_without_markup():
    (text,) = markup.render("**Yes**, see [the page](https://example.com) on 2 * 3 <at id=all>")
    assert card_of(Part(text), ROOM)["config"]["summary"] == {"content": "Yes, see the page on 2 * 3 ‹at id=all>"}
