"""What arrives of a reply on a host: its words, without reasoning or markup, also after its server has failed."""

import json
import threading
from email.utils import formatdate

import msgspec
import pytest

from tests.behaviour.hosts.test_model_servers import long_thread
from tests.fakes.chat import Sent
from tests.fakes.server import Response, Server
from tests.machine import AGENT
from threadcrew_host.runtimes import retries
from threadcrew_host.step import Step

ANSWER = "The ferry leaves at noon."
MENTION = "Wait. The template has to end in </think> and it does not."
CUT = "The answer ends here, because it reached the model's token limit."
SHORTENED = "Some of the material was shortened to fit the model's context."


def stream(*deltas, finish="stop", last="[DONE]"):
    """A text among the deltas is content."""
    choices = [{"delta": {"content": delta} if isinstance(delta, str) else delta} for delta in deltas]
    lines = [json.dumps({"choices": [choice]}) for choice in (*choices, {"delta": {}, "finish_reason": finish})]
    body = "".join(f"data: {line}\n\n" for line in (*lines, last) if line)
    return Response(body.encode(), headers={"Content-Type": "text/event-stream"})


def failure(status, **headers):
    return Response({"error": {"message": "THE-TROUBLE"}}, status, headers)


FULL_IN_STREAM = stream(finish=None, last=json.dumps({"error": {"code": 500, "message": "Context size exceeded"}}))


class Scripted(Server):
    """Gives its `replies` in turn, and the last one again and again."""

    def __init__(self):
        super().__init__()
        self.replies, self.requests = [], []

    def respond(self, request):
        self.requests.append(request.fields)
        return self.replies[min(len(self.requests), len(self.replies)) - 1]


@pytest.fixture
def server(program):
    with Scripted() as server:
        program.bot = {"runtime": "openai", "base_url": f"{server.url}/v1", "model": "unknown"}
        yield server


@pytest.fixture
def openclaw(program, server):
    program.bot = {"runtime": "openclaw", "url": server.url, "token": "operator-token"}


@pytest.fixture
def answer(crew, slack, program, server):
    def answer(*replies, after=None):
        server.replies, server.requests = replies, []
        said = crew.tell(slack, "@coder when?", after=after)
        program.run()
        return slack.texts(said)[-1]

    return answer


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds of each wait between tries, which take no time."""
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(retries, "sleep", sleep)
    monkeypatch.setattr(retries, "monotonic", lambda: sum(waits))
    monkeypatch.setattr(retries, "time", lambda: 1_800_000_000)
    return waits


@pytest.fixture
def reports(monkeypatch):
    """The progress that the host would report after each sign of work."""
    reports = []

    def watched(method):
        def note(step, *arguments, **keywords):
            method(step, *arguments, **keywords)
            reports.append(step.report().progress)

        return note

    for name in ("note", "note_outage"):
        monkeypatch.setattr(Step, name, watched(getattr(Step, name)))
    return reports


def previews(reports):
    return list(dict.fromkeys(progress.text for progress in reports if progress.text))


# Reasoning


@pytest.mark.parametrize(
    ("bot", "reasoning", "grows"),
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
def test_an_answer_grows_only_where_its_reasoning_is_known(program, answer, reports, bot, reasoning, grows):
    program.bot |= bot
    deltas = list(reasoning) if isinstance(reasoning, str) else [reasoning]
    assert answer(stream(*deltas, "The ferry ", "leaves at noon.")) == ANSWER
    assert previews(reports) == (["The ferry", "The ferry leaves at"] if grows else [])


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
    ("bot", "message", "grows"),
    [
        ({}, "<think>PRIVATE</think>", False),
        ({}, r"PRIVATE\n</think>\n", False),
        ({"opens_think": True}, "PRIVATE</think>", True),
        ({"command": [*AGENT, "--model=ollama/qwq:32b"]}, "PRIVATE</think>", True),
        ({"command": [*AGENT, "--model=anthropic/claude-sonnet-4-5"]}, "", True),
    ],
)
def test_each_message_of_an_agent_loses_its_reasoning(crew, slack, program, reports, bot, message, grows):
    program.bot |= bot
    said = crew.tell(slack, f"@coder go\ndo printf '{message}One two.'\ndo printf '{message}Three four.'")
    program.run()
    assert slack.texts(said)[-1] == "One two.\n\nThree four.\nfinished"
    grown = ["One", "One two.", "One two.\n\nThree", "One two.\n\nThree four."]
    assert previews(reports) == (grown if grows else ["One two."])


def test_an_agent_that_sends_its_thoughts_apart_has_its_answer_grow(crew, slack, program, reports):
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
        (f"PRIVATE\n</think>\n\n{ANSWER}", ANSWER),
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
    assert answer(stream(*call), stream(ANSWER), after=long_thread(slack)) == ANSWER
    *_, called, result = server.requests[1]["messages"]
    assert (called["tool_calls"][0]["id"], result["content"].count("LINE-")) == (result["tool_call_id"], 35)
    assert [text for text in previews(reports) if not ("I will look.".startswith(text) or text in ANSWER)] == []


@pytest.mark.parametrize(
    ("call", "told"),
    [('<tool_call>{"name": "read_history"', "not carried out"), ("[TOOL_CALLS]search[ARGS]{}", "do not have")],
)
def test_one_that_cannot_be_is_asked_for_again(server, answer, call, told):
    assert answer(stream(call), stream(ANSWER)) == ANSWER
    assert told in server.requests[1]["messages"][-1]["content"]
    assert ("kept calling tools" in answer(stream(call)), len(server.requests)) == (True, 4)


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
        (stream("Hm", finish="length"), "Set opens_think"),
    ],
)
def test_of_an_unknown_model_a_trial_shows_whether_that_answer_may_be_reasoning(server, answer, trial, words):
    text = answer(stream("The ferry", finish="length"), trial)
    assert (words in text, "ferry" in text, len(server.requests)) == (True, "ferry" in words, 2)


def test_a_closing_tag_that_no_trial_decides_on_pauses_the_task(answer):
    text = answer(stream("PRIVATE musing.</think>Six."), stream("Hm", finish="length"))
    assert ("Set opens_think" in text, "PRIVATE" in text) == (True, False)


def test_a_trial_that_fails_is_tried_again(answer, waits):
    assert answer(stream("PRIVATE</think>The ferry"), failure(500), stream("Hm.</think>OK")) == "The ferry"


def test_nothing_that_may_be_reasoning_is_posted_while_the_trial_fails(answer, waits):
    text = answer(stream("PRIVATE", finish="length"), failure(500))
    assert ("paused" in text, "PRIVATE" in text) == (True, False)


def test_an_older_deployment_does_not_take_a_cut_answer_for_a_whole_one(crew, slack, program, server):
    program.bot["opens_think"], server.replies = False, [stream("The ferry", finish="length")]
    crew.tell(slack, "@coder when?")
    assert "cut off" in msgspec.to_builtins(program.run())["error"]


# Trouble at the server


@pytest.mark.parametrize(
    "trouble",
    [
        failure(429),
        failure(500),
        failure(529),
        failure(503, **{"Retry-After": "soon"}),
        None,
        stream("HALF an ", finish=None, last=None),
        stream("HALF an ", finish=None, last=json.dumps({"error": {"code": 502, "message": "upstream left"}})),
    ],
)
def test_trouble_that_may_pass_is_tried_again_within_a_second(program, answer, waits, reports, trouble):
    program.bot["opens_think"] = False
    assert (answer(trouble, stream(ANSWER)), 0 < sum(waits) <= 1) == (ANSWER, True)
    assert previews(reports)[-1] == "The ferry leaves at"


@pytest.mark.parametrize(
    "trouble", [failure(401), failure(404), failure(429, **{"Retry-After": 86_400}), stream(finish="content_filter")]
)
def test_other_trouble_pauses_the_task_at_once(server, answer, trouble):
    assert ("paused" in answer(trouble, stream(ANSWER)), len(server.requests)) == (True, 1)


@pytest.mark.parametrize("retry_after", [40, formatdate(1_800_000_040, usegmt=True)])
def test_retry_after_is_waited_for(answer, waits, retry_after):
    assert (answer(failure(429, **{"Retry-After": retry_after}), stream(ANSWER)), waits) == (ANSWER, [15, 25])


def test_after_a_long_outage_the_answer_comes_by_itself(answer, waits, reports):
    assert (answer(*[failure(503)] * 25, stream(ANSWER)), sum(waits) > 300) == (ANSWER, True)
    (outage,) = {progress for progress in reports if progress.is_in_outage}
    assert ("THE-TROUBLE" in outage.doing, reports[-1].doing) == (True, "")


def test_an_outage_without_an_end_pauses_the_task_with_the_servers_words(answer, waits):
    assert ("THE-TROUBLE" in answer(failure(503)), 960 < sum(waits) < 1200) == (True, True)


def test_the_thread_is_told_of_an_outage_once(crew, slack, host):
    crew.tell(slack, "@coder when?")
    crew.wait(15)
    host.progress(doing="status 503", is_in_outage=True)
    crew.wait(200)
    assert len(slack.showing("is not available (status 503)")) == 1


def test_a_server_that_sends_no_first_token_is_asked_again(program, server, answer):
    program.bot["first_token_s"], released, respond = 1, threading.Event(), server.respond

    def silent_at_first(request):
        response = respond(request)
        return response if len(server.requests) > 1 or released.wait(30) else None

    server.respond = silent_at_first
    text = answer(stream("LATE"), stream(ANSWER))
    released.set()
    assert (text, len(server.requests)) == (ANSWER, 2)


@pytest.fixture
def context_of(server):
    def context_of(chars):
        respond = server.respond
        full = Response({"error": {"message": "the request exceeds the available context size"}}, 400)
        server.respond = lambda request: full if len(request.raw) > chars else respond(request)

    return context_of


def test_older_material_is_shortened_to_fit_the_context(slack, server, answer, context_of):
    context_of(6_000)
    first = slack.say(f"BEGINNING {'word ' * 700}", "bob", mention=False)
    slack.say(f"{'word ' * 700} END", "bob", first, mention=False)
    assert answer(stream(ANSWER), after=first) == f"{ANSWER}\n\n{SHORTENED}"
    sent = server.requests[0]["messages"][-1]["content"]
    assert all(words in sent for words in ("BEGINNING", "END", "were left out", "<request>\nwhen?\n</request>"))


def test_earlier_turns_give_way_to_a_shortened_history(slack, server, answer, context_of):
    first = slack.say("THE-FACT", "bob", mention=False)
    answer(stream("word " * 1_000), after=first)
    context_of(4_000)
    assert answer(stream(ANSWER), after=first) == f"{ANSWER}\n\n{SHORTENED}"
    assert [message["role"] for message in server.requests[0]["messages"]] == ["system", "user"]
    sent = server.requests[0]["messages"][1]["content"]
    assert all(words in sent for words in ("THE-FACT", "word word", "were left out"))


def test_an_image_stays_while_older_material_can_give_way(crew, slack, program, server, context_of):
    context_of(7_000)
    server.replies, first = [stream(ANSWER)], slack.say("word " * 700, "bob", mention=False)
    slack.say("word " * 700, "bob", first, mention=False)
    photo = Sent("photo.png", b"\x89PNG\r\n\x1a\n" + b"0" * 50, "image/png")
    said = crew.tell(slack, "@coder what is this?", after=first, files=[photo])
    program.run()
    assert slack.texts(said)[-1] == f"{ANSWER}\n\n{SHORTENED}"
    assert [part["type"] for part in server.requests[0]["messages"][-1]["content"]] == ["text", "image_url"]


def test_more_of_the_history_is_shortened_and_not_asked_for_again(slack, server, answer, context_of):
    context_of(24_000)
    first = slack.say("hello", "bob", mention=False)
    for n in range(70):
        slack.say(f"LINE-{n} {'word ' * (200 if n < 40 else 1)}", "bob", first, mention=False)
    call = stream({"tool_calls": [{"id": "a", "function": {"name": "read_history"}}]}, finish="tool_calls")
    assert (answer(call, stream(ANSWER), after=first), len(server.requests)) == (f"{ANSWER}\n\n{SHORTENED}", 2)
    assert "were left out" in server.requests[1]["messages"][-1]["content"]


def test_a_full_context_may_be_reported_inside_the_stream(slack, answer):
    first = slack.say("word " * 700, "bob", mention=False)
    assert answer(FULL_IN_STREAM, stream(ANSWER), after=first) == f"{ANSWER}\n\n{SHORTENED}"


def test_openclaw_may_have_acted_before_its_context_was_full(slack, server, openclaw, answer):
    text = answer(FULL_IN_STREAM, stream(ANSWER), after=long_thread(slack))
    assert ("paused" in text, len(server.requests)) == (True, 1)


def test_a_request_that_cannot_be_made_to_fit_pauses_with_the_servers_words(answer, context_of):
    context_of(100)
    text = answer(stream(ANSWER))
    assert ("paused" in text, "context size" in text) == (True, True)
