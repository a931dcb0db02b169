"""The parser's rules for what CommonMark would damage."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.markdown_cases import READINGS
from threadcrew.delivery.phrasebook import say, say_plainly
from threadcrew.domain.phrases import phrase
from threadcrew.platforms.spans import parse


def reading(markdown):
    def tagged(span):
        is_formula = span.language == "latex" or ("code" in span.marks and f"`{span.text}`" not in markdown)
        tags = {"tex": is_formula, "a": span.url} | {mark[0]: True for mark in span.marks - {"code", "number"}}
        text = span.text
        for tag in filter(tags.get, tags):
            text = f"<{tag}>{text}</{tag}>"
        return text

    return " ".join("".join(map(tagged, parse(markdown))).split())


@pytest.mark.parametrize("case", READINGS)
def test_markdown_is_read_as_its_writer_meant_it(case):
    markdown, expected = READINGS[case]
    assert reading(markdown) == expected


@pytest.mark.parametrize("case", READINGS)
def test_no_beginning_of_a_streamed_answer_loses_a_letter(case):
    markdown = READINGS[case][0]
    for end in range(len(markdown)):
        shown = "".join(span.text for span in parse(markdown[:end]))
        assert list(filter(str.isalpha, shown)) == list(filter(str.isalpha, markdown[:end]))


VALUES = [
    r"C:\Users\sam\.ssh",
    r"\\nas\photos",
    r"\frac",
    "[a = b]",
    "$x^2$",
    r"\(x\)",
    "$$a$$",
    "$5",
    *"._*$\\[]%~a",
    "C:",
    "$HOME",
    "很",
    " ",
]


@given(st.lists(st.sampled_from(VALUES), min_size=1).map("".join).filter(str.strip))
def test_a_value_in_our_own_words_is_shown_as_it_is(value):
    words, expected = phrase("task.echo", author="Sam", text=value), " ".join(value.split())
    assert reading(say(words, "en")) == f"<b>Sam</b> asks: {expected}"
    assert say_plainly(words) == f"**Sam** asks: {expected}"
