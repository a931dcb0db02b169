import json
import re

import pytest

from tests.unit.domain.text.model_samples import ARGUMENTS, BARE_CALLS, MARKED_CALLS, OFFERED
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.text.reasoning import without_reasoning
from threadcrew.domain.text.unfinished_text import showable
from threadcrew.domain.text.written_calls import written_calls

NOTE = ("note", ARGUMENTS)
HERMES = MARKED_CALLS["Hermes"]
each_form = pytest.mark.parametrize("call", MARKED_CALLS.values(), ids=MARKED_CALLS)
each_bare_form = pytest.mark.parametrize("call", BARE_CALLS.values(), ids=BARE_CALLS)


def read(text, offered=OFFERED):
    found = written_calls(text, offered)
    return found.text.strip(), [(call.tool, call.parsed) for call in found.calls], found.is_broken


def ever_shown(reply):
    return {showable(without_reasoning(reply[:end], False, is_whole=False)) for end in range(len(reply) + 1)}


@each_form
@pytest.mark.parametrize("before", ["", "I will note it.", "I will note it\n\n", "好的。"])
def test_a_call_in_a_familys_markup_is_read_and_never_shown(call, before):
    words, reply = before.strip(), f"<think>PRIVATE</think>{before}{call}"
    assert read(reply) == (words, [NOTE], False)
    assert strip_protocol(reply) == words
    assert [shown for shown in ever_shown(reply) if not words.startswith(shown)] == []


@each_bare_form
def test_so_is_a_reply_that_is_nothing_but_a_call(call):
    assert (read(call), ever_shown(call)) == (("", [NOTE], False), {""})


@each_bare_form
def test_that_reply_is_an_answer_if_the_tool_is_not_on_offer(call):
    answer = call.strip().removesuffix("<|eot_id|>")
    assert (read(call, {"other": {}}), strip_protocol(call)) == ((answer, [], False), answer)


@pytest.mark.parametrize(
    "reply",
    [
        "<|channel|>analysis<|message|>PRIVATE PRIVATE<|end|>" + MARKED_CALLS["gpt-oss"],
        "<|channel|>analysis<|message|>PRIVATE PRIVATE<|end|>" + MARKED_CALLS["gpt-oss, recipient first"],
        "analysisPRIVATE PRIVATE" + MARKED_CALLS["gpt-oss, no special tokens"],
        MARKED_CALLS["gpt-oss, no special tokens"].removeprefix("assistant"),
        MARKED_CALLS["gpt-oss"].removeprefix("<|start|>assistant").replace("commentary", "analysis"),
    ],
)
def test_a_call_of_gpt_oss_follows_its_reasoning_or_none(reply):
    assert (read(reply), ever_shown(reply)) == (("", [NOTE], False), {""})


def test_what_gpt_oss_says_before_a_call_is_for_people():
    reply = "<|channel|>commentary<|message|>I will note it<|end|>" + MARKED_CALLS["gpt-oss"]
    assert read(reply) == ("I will note it", [NOTE], False)


@pytest.mark.parametrize(
    "reply",
    [
        *(f"{MARKED_CALLS[name]}\n{MARKED_CALLS[name]}" for name in ("Hermes", "Qwen Coder", "GLM 4.7", "Magistral")),
        re.sub("(?s)<invoke.*</invoke>", r"\g<0>\n\g<0>", MARKED_CALLS["Claude"]),
        re.sub("<｜tool▁call▁begin｜>.*<｜tool▁call▁end｜>", r"\g<0>\g<0>", MARKED_CALLS["DeepSeek V3.1"]),
        re.sub(r"\{.*\}", r"\g<0>\n\g<0>", MARKED_CALLS["MiniMax M1"]),
        "[{0}, {0}]".format(BARE_CALLS["arguments"]),
        "{0}; {0}".format(BARE_CALLS["arguments"]),
    ],
)
def test_several_calls_have_ids_of_their_own(reply):
    ids = {call.id for call in written_calls(reply, OFFERED).calls}
    assert (read(reply), [len(each) for each in ids]) == (("", [NOTE, NOTE], False), [9, 9])


@each_form
@pytest.mark.parametrize(
    "frame",
    [
        "````\n{}\n````",
        "It is written so.\n\n~~~xml\n{}",
        'Here it is.\n<attach name="call.txt">\n{}\n</attach>',
        "The model would write {}",
        'The page says "{}"',
        "For example: {}",
        "It writes a call, e.g. {}",
        "> The page says so. {}",
        "- {}",
        "For example:\n\n{}\n\nThe server then runs it.",
        "For example:\n{0}\nOr this one.\n{0}",
    ],
)
def test_an_example_or_a_quotation_stays_as_it_is(call, frame):
    text = frame.format(call).strip()
    assert (read(text), strip_protocol(text)) == ((text, [], False), text)


@pytest.mark.parametrize(
    "text",
    [
        f"{HERMES} is how it is written.",
        f"Send this.\n\n{BARE_CALLS['a code block']}",
        f"{BARE_CALLS['a code block']}\nThat is the request.\n\n{BARE_CALLS['a code block']}",
        f"{BARE_CALLS['arguments']}\n\nThat is the request.",
        json.dumps({"name": "note", "description": "Keeps a note.", "parameters": OFFERED["note"]}),
        json.dumps({"name": "note"}),
        "note(text) keeps a note.",
        "First.\n<tool_call>\nSecond.",
        "First.\n<tool_call>\nSecond.\n</tool_call>",
        "<tool_call> opens a call, and </tool_call> closes it.",
        'It has a form.\n<tool_call>\n{"name": NAME}\n</tool_call>\nFill it in.',
        "Mistral has a token. [TOOL_CALLS] begins its calls.",
        "ChatML ends a turn with <|im_end|>",
        "<|im_end|> ends a turn, and so does <|eot_id|>.",
        "每一轮以<|im_end|>结束。",
        "The token is:\n<|im_end|>",
        "<s>old</s>",
    ],
)
def test_what_only_looks_like_a_call_or_a_token_is_an_answer(text):
    assert (read(text), strip_protocol(text)) == ((text.strip(), [], False), text.strip())


@each_form
def test_a_call_that_could_be_an_example_is_asked_for_again_only_if_its_tool_is_on_offer(call):
    text = f"Like this:\n{call}"
    assert read(text) == ("Like this:", [], True)
    assert read(text, {}) == (text.strip(), [], False)


@pytest.mark.parametrize("before", ["", "First.\n"])
def test_a_call_with_words_after_it_is_asked_for_again(before):
    reply = f"{before}{HERMES}\n<tool_response>PRIVATE</tool_response>\n<think>PRIVATE</think>Second."
    assert read(reply) == ("First.\n\nSecond." if before else "Second.", [], True)


@each_form
def test_a_call_that_is_cut_short_is_broken(call):
    assert read("I will note it.\n" + call[: call.index("PRIVATE") + 9]) == ("I will note it.", [], True)


@pytest.mark.parametrize(
    "reply",
    [
        '<tool_call>{"name": "note", "arguments": {"days": 3}</tool_call>',
        '<tool_call>{"name": "note", "arguments": [3]}</tool_call>',
        '<tool_call>{"name": "note", "arguments": {"text": "\\ud800"}}</tool_call>',
        "<tool_call>{}</tool_call>",
        "<tool_call>\nnote three days\n</tool_call>",
        HERMES + '<tool_call>{"name": 3}</tool_call>',
        MARKED_CALLS["Qwen Coder"].replace("</parameter>", "", 1),
        MARKED_CALLS["Qwen Coder"].replace("<parameter=days>", "<days>"),
        MARKED_CALLS["Qwen Coder"].replace("<parameter=days>", "days"),
        '<|python_tag|>note(text=open("secret").read())',
        '{"name": "note", "parameters": {"days": 3}',
        '<tool_call>{"name": "note", "arguments": ' + "[" * 5_000 + "]" * 5_000 + "}</tool_call>",
    ],
    ids=lambda reply: reply[:60],
)
def test_a_call_that_cannot_be_read_is_broken_and_none_is_carried_out(reply):
    assert read(reply) == ("", [], True)


def test_a_call_in_reasoning_is_not_carried_out():
    assert read(f"<think>I could write\n{HERMES}\n</think>No need.") == ("No need.", [], False)


def test_an_argument_may_hold_markup():
    arguments = {"text": 'A "</tool_call>" in ```code```.\n<think>'}
    reply = f"<tool_call>{json.dumps({'name': 'note', 'arguments': arguments})}</tool_call>"
    assert read(reply) == ("", [("note", arguments)], False)


@pytest.mark.parametrize(
    ("schema", "written", "value"),
    [
        ({"type": "string"}, "007", "007"),
        ({"type": "string"}, "  true\n", "  true\n"),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, "12", "12"),
        ({"type": ["string", "null"]}, "null", None),
        ({"$ref": "#/$defs/Size"}, "1", "1"),
        ({"type": "boolean"}, "True", True),
        ({"type": "integer"}, "many", "many"),
        ({"type": "object"}, '{"a": 1}', {"a": 1}),
        (True, "1.5", 1.5),
    ],
)
def test_a_value_between_tags_gets_the_type_of_its_schema(schema, written, value):
    offered = {"set": {"properties": {"to": schema}, "$defs": {"Size": {"enum": ["1", "2"]}}}}
    reply = f"<function=set>\n<parameter=to>\n{written}\n</parameter>\n</function>"
    assert read(reply, offered) == ("", [("set", {"to": value})], False)


def test_an_answer_keeps_its_trailing_white_space():
    assert written_calls("One.\n\n", OFFERED).text == "One.\n\n"


@pytest.mark.parametrize("start", ["[A link](https://example.com)", "```py\nx = {}\n```", '```json\n{"a": 1}\n```'])
def test_an_answer_that_can_no_longer_be_a_call_is_shown_as_it_streams(start):
    assert showable(f"{start}\nand more wo") == f"{start}\nand more"
