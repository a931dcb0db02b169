"""What arrives of a reply on a host: its words, without reasoning or markup."""

import msgspec
import pytest

from tests.behaviour.host.runtimes.replies.scripted import ANSWER, CUT, MENTION, WITHHELD, failure, previews, stream
from tests.behaviour.host.runtimes.test_model_servers import long_thread
from tests.machine import AGENT

# Reasoning


@pytest.mark.parametrize(
    ("bot", "reasoning", "streams"),
    [
        ({"model": "deepseek-r1:14b"}, "PRIVATE and so.</think>", True),
        ({"opens_think": True}, "PRIVATE and so.</think>", True),
        ({"model": "llama3.2", "opens_think": True}, "PRIVATE and so.</think>", True),
        ({"model": "magistral"}, "[THINK]PRIVATE and so.[/THINK]", True),
        ({}, "PRIVATE and so.\n</think>\n\n", False),
        ({}, "", False),
        ({}, {"reasoning_content": ""}, False),
        ({}, {"reasoning_content": "PRIVATE"}, True),
        ({"model": "qwq"}, {"reasoning": "PRIVATE"}, True),
        ({}, {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "PRIVATE"}]}]}, True),
    ],
)
def test_an_answer_streams_only_where_its_reasoning_is_known(program, answer, reports, bot, reasoning, streams):
    program.bot |= bot
    deltas = list(reasoning) if isinstance(reasoning, str) else [reasoning]
    assert answer(stream(*deltas, "The ferry ", "leaves at noon.")) == ANSWER
    assert previews(reports) == (["The ferry", "The ferry leaves at"] if streams else [])


@pytest.mark.parametrize(
    ("bot", "deltas"),
    [
        ({}, [MENTION]),
        ({"model": "qwq"}, [{"reasoning": "PRIVATE"}, MENTION]),
        ({"model": "qwq", "opens_think": False}, ["Before.\n</think>\nAfter."]),
    ],
)
def test_a_closing_tag_in_an_answer_deletes_nothing(program, answer, bot, deltas):
    program.bot |= bot
    assert answer(stream(*deltas), stream("OK")).split() == deltas[-1].split()


@pytest.mark.parametrize(("trial", "text"), [("Hm.</think>OK", "后文"), ("OK", "前文</think>后文")])
def test_a_trial_decides_on_an_unknown_models_closing_tag_inside_a_line(answer, trial, text):
    assert answer(stream("前文</think>后文"), stream(trial)) == text


def test_reasoning_is_not_remembered(crew, slack, program, server, answer):
    program.bot["opens_think"], first = True, slack.say("hello", "bob", mention=False)
    for _ in range(2):
        answer(stream(f"PRIVATE</think>{ANSWER}"), after=first)
    assert server.requests[0]["messages"][2] == {"role": "assistant", "content": ANSWER}


@pytest.mark.parametrize(
    ("bot", "message", "streams"),
    [
        ({}, "<think>PRIVATE</think>", False),
        ({"opens_think": True}, "PRIVATE</think>", True),
        ({"command": [*AGENT, "--model=ollama/qwq:32b"]}, "PRIVATE</think>", True),
        ({"command": [*AGENT, "--model=anthropic/claude-sonnet-4-5"]}, "", True),
    ],
)
def test_each_message_of_an_agent_loses_its_reasoning(crew, slack, program, reports, bot, message, streams):
    program.bot |= bot
    said = crew.tell(slack, f"@coder go\ndo printf '{message}One two.'\ndo printf '{message}Three four.'")
    program.run()
    assert slack.texts(said)[-1] == "One two.\n\nThree four.\nfinished"
    streamed = ["One", "One two.", "One two.\n\nThree", "One two.\n\nThree four."]
    assert previews(reports) == (streamed if streams else ["One two."])


@pytest.mark.parametrize("reasoning", [r"PRIVATE\n</think>\n", "PRIVATE.</think>"])
def test_what_may_be_an_unknown_agents_reasoning_is_withheld_with_a_note(crew, slack, program, reports, reasoning):
    said = crew.tell(slack, f"@coder go\ndo printf '{reasoning}One two.'\ndo printf '{reasoning}Three four.'")
    program.run()
    words, _, note = slack.texts(said)[-1].rpartition("\n\n")
    assert (words, WITHHELD in note, previews(reports)) == ("One two.\n\nThree four.\nfinished", True, ["One two."])


@pytest.mark.parametrize("reasoning", ["PRIVATE\n</think>\n\n", "PRIVATE.</think>"])
def test_what_may_be_an_older_hosts_reasoning_is_withheld_with_a_note(crew, slack, host, reasoning):
    said = crew.tell(slack, "@coder when?")
    host.finish(reasoning + ANSWER)
    words, note = slack.texts(said)[0].split("\n\n")
    assert (words, WITHHELD in note) == (ANSWER, True)


def test_an_answer_that_is_withheld_whole_pauses_with_the_key_to_set(crew, slack, host):
    said = crew.tell(slack, "@coder when?")
    host.finish("PRIVATE:\n</think>")
    assert ("opens_think" in slack.texts(said)[0], "PRIVATE" in slack.texts(said)[0]) == (True, False)


def test_reasoning_that_an_agents_action_breaks_off_is_dropped(crew, slack, program, reports):
    program.bot["opens_think"] = True
    said = crew.tell(slack, "@coder go\ndo printf 'PRIVATE musing.'\ndo printf 'PRIVATE</think>One.'")
    program.run()
    assert (slack.texts(said)[-1], "PRIVATE" in "".join(previews(reports))) == ("One.\nfinished", False)


def test_an_unknown_models_words_beside_a_call_never_show(slack, answer, reports):
    call = stream("PRIVATE musing.", {"tool_calls": [{"id": "a", "function": {"name": "read_history"}}]})
    assert answer(call, stream(ANSWER), after=long_thread(slack)).startswith(ANSWER)
    assert previews(reports) == []


def test_a_reply_to_a_tools_output_is_judged_by_a_trial_that_has_one(slack, server, answer):
    call = stream({"tool_calls": [{"id": "a", "function": {"name": "read_history"}}]}, finish="tool_calls")
    text = answer(call, stream("PRIVATE</think>Six."), stream("Hm.</think>OK"), after=long_thread(slack))
    assert text.startswith("Six.\n\n")
    assert server.requests[2]["messages"][-1]["role"] == "tool"


def test_what_may_be_openclaws_reasoning_is_withheld_with_a_note(server, openclaw, answer):
    words, note = answer(stream(f"PRIVATE.</think>{ANSWER}")).split("\n\n")
    assert (words, WITHHELD in note, len(server.requests)) == (ANSWER, True, 1)


def test_an_agent_that_sends_its_thoughts_apart_has_its_answer_stream(crew, slack, program, reports):
    crew.tell(slack, "@coder go\nthink PRIVATE\ndo printf 'One two.'")
    program.run()
    assert previews(reports) == ["One", "One two."]


def test_a_created_bot_has_the_hosts_setting(crew, slack, program, publish):
    program.new_bots["opens_think"] = True
    publish()
    said = crew.tell(slack, "@scout go\ndo printf 'PRIVATE</think>One.'")
    program.run()
    assert slack.texts(said)[-1] == "One.\nfinished"


@pytest.mark.parametrize(
    ("raw", "shown"),
    [
        (f"<think>PRIVATE</think>Looking.\n\n<think>PRIVATE</think>{ANSWER}", f"Looking.\n\n{ANSWER}"),
        (MENTION, MENTION),
    ],
)
def test_the_raw_text_of_an_older_host_loses_its_reasoning(crew, slack, host, raw, shown):
    said = crew.tell(slack, "@coder when?")
    host.finish(raw)
    assert slack.texts(said) == [shown]


def test_a_tag_after_a_leading_file_is_not_taken_for_reasoning(crew, slack, host):
    said = crew.tell(slack, "@coder write")
    host.finish('<attach name="a.txt">\n1\n</attach>\n<thinking>\nis the tag that it lacks.')
    assert "is the tag that it lacks." in slack.texts(said)[0]


# Written calls


@pytest.mark.parametrize(
    "call",
    [
        '{"name": "read_history", "parameters": {"count": 5}}',
        "I will look.\n<tool_call>\n<function=read_history>\n"
        "<parameter=count>\n5\n</parameter>\n</function>\n</tool_call>",
    ],
)
def test_a_written_call_is_carried_out(slack, program, server, answer, reports, call):
    program.bot["opens_think"] = False
    assert answer(stream(*call), stream(ANSWER), after=long_thread(slack)).startswith(
        f"{ANSWER}\n\nThis conversation is long"
    )
    *_, called, result = server.requests[1]["messages"]
    assert (called["tool_calls"][0]["id"], result["content"].count("LINE-")) == (result["tool_call_id"], 5)
    assert [text for text in previews(reports) if not ("I will look.".startswith(text) or text in ANSWER)] == []


@pytest.mark.parametrize(
    ("call", "told"),
    [('<tool_call>{"name": "read_history"', "not carried out"), ("[TOOL_CALLS]search[ARGS]{}", "do not have")],
)
def test_one_that_cannot_be_is_asked_for_again(server, answer, call, told):
    assert answer(stream(call), stream(ANSWER)) == ANSWER
    assert told in server.requests[1]["messages"][-1]["content"]
    assert ("kept calling tools" in answer(stream(call)), len(server.requests)) == (True, 11)


def test_openclaw_is_not_asked_again_for_a_call(server, openclaw, answer):
    assert (answer(stream(f"{ANSWER}[TOOL_CALLS]exec[ARGS]{{}}")), len(server.requests)) == (ANSWER, 1)


# The end of a stream


def test_a_stream_that_ends_properly_needs_no_finish_reason(server, answer):
    assert (answer(stream(ANSWER, finish=None)), len(server.requests)) == (ANSWER, 1)


@pytest.mark.parametrize("reply", [stream("HALF", finish=None), failure(503)])
def test_openclaw_may_have_acted_so_its_failure_pauses_the_task(server, openclaw, answer, reply):
    text = answer(reply, stream(ANSWER))
    assert ("paused" in text, "HALF" in text, len(server.requests)) == (True, False, 1)


@pytest.mark.parametrize(
    ("bot", "reasoning"), [({"model": "llama3.2"}, ""), ({"model": "qwq"}, "PRIVATE</think>"), ({}, {"reasoning": "a"})]
)
def test_an_answer_at_its_token_limit_is_posted_with_a_note(program, server, answer, bot, reasoning):
    program.bot |= bot
    assert (answer(stream(reasoning, "The ferry", finish="length")), len(server.requests)) == (f"The ferry\n\n{CUT}", 1)


@pytest.mark.parametrize(
    ("trial", "words"),
    [
        (stream("OK"), f"The ferry\n\n{CUT}"),
        (stream("Hm.</think>OK"), "before it had any words"),
    ],
)
def test_of_an_unknown_model_a_trial_shows_whether_that_answer_may_be_reasoning(server, answer, trial, words):
    text = answer(stream("The ferry", finish="length"), trial)
    assert (words in text, "ferry" in text, len(server.requests)) == (True, "ferry" in words, 2)


@pytest.mark.parametrize("reply", [stream("PRIVATE musing.</think>Six."), stream("PRIVATE", finish="length")])
def test_a_reply_that_no_trial_decides_on_pauses_the_task(server, answer, reply):
    text = answer(reply, stream("Hm", finish="length"))
    assert ("Set opens_think" in text, "PRIVATE" in text, len(server.requests)) == (True, False, 3)


def test_a_trial_that_meets_the_servers_default_limit_is_given_more_room(server, answer):
    assert answer(stream("PRIVATE</think>Six."), stream("Hm", finish="length"), stream("Hm.</think>OK")) == "Six."
    assert [request.get("max_tokens") for request in server.requests] == [None, None, 2_048]


def test_a_trial_that_fails_is_tried_again(answer, waits):
    assert answer(stream("PRIVATE</think>The ferry"), failure(500), stream("Hm.</think>OK")) == "The ferry"


def test_nothing_that_may_be_reasoning_is_posted_while_the_trial_fails(answer, waits):
    text = answer(stream("PRIVATE", finish="length"), failure(500))
    assert ("paused" in text, "PRIVATE" in text) == (True, False)


def test_an_older_deployment_does_not_take_a_cut_answer_for_a_whole_one(crew, slack, program, server):
    program.bot["opens_think"], server.replies = False, [stream("The ferry", finish="length")]
    crew.tell(slack, "@coder when?")
    assert "cut off" in msgspec.to_builtins(program.run())["error"]
