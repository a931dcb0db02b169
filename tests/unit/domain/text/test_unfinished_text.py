from hypothesis import given
from hypothesis import strategies as st

from threadcrew.domain.text.unfinished_text import showable

KNOWN = "HIDDEN with spaces in it"
HIDDEN = [
    "xoxb-1234567890-HIDDENHIDDEN",
    "sk-proj-" + "HIDDEN1" * 6,
    KNOWN,
    '<tool_call>{"name": "HIDDEN", "arguments": {}}</tool_call>',
    "-----BEGIN PRIVATE KEY-----\n" + "HIDDEN" * 10 + "\nHIDDEN==\n-----END PRIVATE KEY-----",
]
LEADING = [
    "",
    "<think>HIDDEN `code` HIDDEN\n</think>",
    '<tool_call id="1">HIDDEN</tool_call>',
    "<|channel|>analysis<|message|>HIDDEN <|end|>",
]
WORDS = ["Some words.", "你好。", "`code`", "```\nblock\n```", "a < b.", "- item."]


@given(st.sampled_from(LEADING), st.lists(st.sampled_from(HIDDEN + WORDS), max_size=5), st.sampled_from(["\n", "\n\n"]))
def test_no_beginning_of_a_text_shows_any_of_what_the_whole_hides(leading, pieces, between):
    text = between.join([leading, *pieces])
    assert not [end for end in range(len(text)) if "H" in showable(text[:end], [KNOWN])]


def test_finished_words_are_shown_and_the_last_one_waits():
    assert showable("One two thr") == "One two"
    assert showable("<think>why</think>你好，世") == "你好，世"
