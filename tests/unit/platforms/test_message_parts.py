"""Seeded properties of the splitter, and of the renderers built on it."""

import re

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes.telegram import Entities, units
from threadcrew.platforms.message_parts import split
from threadcrew.platforms.slack import markup as slack
from threadcrew.platforms.spans import Span, parse
from threadcrew.platforms.telegram import markup as telegram

CHARACTERS = ["a", "word", " ", "\n", "\n\n", "很", "。", "👩‍👩‍👧", "🇩🇪", "e\u0301", "<", "&"]
MARKDOWN = [*CHARACTERS, "**", "*", "_", "`", "```", "```py\n", "~~", "> ", "- ", "1. ", "# ", "|a|b|\n|-|-|\n", "\\"]
MARKDOWN += ["[label](https://example.com/a_b)", "https://example.com/x?a=1&b=2 ", "![", "](", ")", "<!here>", "</b>"]

texts = st.lists(st.sampled_from(CHARACTERS), min_size=1, max_size=40).map("".join)
spans = st.lists(
    texts.map(Span)
    | st.builds(lambda text: Span(text, language="py"), texts)
    | st.builds(lambda n: Span(f"link{n}", url=f"https://example.com/{n}"), st.integers(0, 999)),
    max_size=12,
)
markdown = st.builds(lambda a, n: "".join(a) * n, st.lists(st.sampled_from(MARKDOWN), max_size=40), st.integers(1, 150))


def cut(spans, limit):
    return split(spans, limit, lambda part: sum(units(span.text) for span in part) <= limit)


def visible(spans):
    return [(character, span[1:]) for span in spans for character in span.text if not character.isspace()]


@given(spans, st.integers(12, 80))
def test_every_part_fits_and_nothing_is_lost_restyled_or_reordered(spans, limit):
    parts = cut(spans, limit)
    assert all(0 < sum(units(span.text) for span in part) <= limit for part in parts)
    assert visible(span for part in parts for span in part) == visible(spans)


@given(spans, st.integers(12, 80))
def test_no_link_and_no_character_is_cut(spans, limit):
    def characters(spans):
        return [each for each in regex.findall(r"\X", "".join(span.text for span in spans)) if each.strip()]

    parts = cut(spans, limit)
    assert [span for part in parts for span in part if span.url] == [span for span in spans if span.url]
    assert [each for part in parts for each in characters(part)] == characters(spans)


@given(markdown)
def test_telegram_takes_every_part_of_any_markdown(text):
    parts = [Entities(part) for part in telegram.render(text)]
    assert all(part.text.strip() and units(part.text) <= 4096 and part.count <= 100 for part in parts)
    assert "".join("".join(part.text for part in parts).split()) == "".join(c for c, _ in visible(parse(text)))
    assert parts or not text.strip()


@given(markdown)
def test_slack_takes_every_part_of_any_markdown_and_none_can_ping(text):
    for part in slack.render(text):
        assert part.strip()
        assert len(part) <= 4000
        assert not re.search("<(?!https://)", part)


def test_a_cut_falls_between_paragraphs_where_it_can():
    first, second = "One two three. " * 200, "Four five six. " * 200
    assert telegram.render(f"{first}\n\n{second}") == [first.strip(), second.strip()]


def test_one_endless_character_is_cut_rather_than_lost():
    text = "a" + "\u0301" * 9000
    assert "".join(telegram.render(text)) == text


@pytest.mark.parametrize("longest", [1_000, 20_000])
def test_the_work_of_splitting_does_not_grow_with_the_longest_part_that_could_fit(longest):
    text, measured = "line\n" * 20_000, []

    def fits(part):
        measured.append(sum(len(span.text) for span in part))
        return measured[-1] <= 500

    parts = split([Span(text)], longest, fits)
    assert [part[0].text for part in parts] == ["\n".join(["line"] * 100)] * 200
    assert sum(measured) < 6 * len(text)
