"""Each runtime takes hints in a further turn, goes on after a question or a wait, and reads rooms."""

import json
from datetime import UTC, datetime

import pytest

from tests.behaviour.host.runtimes.replies.scripted import stream
from tests.triggers import fire, section
from tests.waits import DAY, skip
from threadcrew.domain.task.waits import WaitRequest
from threadcrew_host.control import Asked
from threadcrew_host.runtimes.acp import Acp
from threadcrew_host.runtimes.acp_agent import Agent
from threadcrew_host.steps.step import Step

CITY = "Which city do you mean?"


def calling(name, **arguments):
    call = {"index": 0, "id": "one", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return stream({"tool_calls": [call]}, finish="tool_calls")


@pytest.fixture
def steer(crew, slack, host, program, monkeypatch):
    """Runs a step that hears of a hint at its agent's first sign of work."""
    note = Step.note

    def noting(step, **progress):
        note(step, **progress)
        step.take_reply(step.report(), *host.reply.wanted)

    def steer(request, hint):
        said = crew.tell(slack, f"@coder {request}")
        crew.tell(slack, hint, after=said)
        monkeypatch.setattr(Step, "note", noting)
        return said, program.run()

    return steer


def test_an_acp_agent_gets_a_hint_in_its_session_and_both_turns_are_charged(crew, slack, steer):
    said, outcome = steer("do echo one\ncost 1\ncontext 100", "recall\ncost 3\ncontext 200")
    assert slack.texts(said)[0].split("finished")[1].strip().startswith("earlier: do echo one; cost 1; context 100;")
    assert (outcome.text.count("finished"), outcome.dollars, outcome.tokens, crew.unfinished()) == (2, 3, 300, [])


@pytest.mark.parametrize(("runtime", "roles"), [("server", ["user", "assistant", "user"]), ("openclaw", ["user"])])
def test_an_endpoint_gets_a_hint_once_in_a_further_turn(crew, slack, server, steer, request, runtime, roles):
    request.getfixturevalue(runtime)
    server.replies = stream("At noon."), stream("À midi.")
    said, _ = steer("when?", "in French")
    _, (_, *messages) = (each["messages"] for each in server.requests)
    assert ([each["role"] for each in messages], str(messages).count("in French")) == (roles, 1)
    assert (slack.texts(said), crew.unfinished()) == (["At noon.\n\nÀ midi."], [])


def test_a_hint_that_the_agent_sets_aside_is_the_next_request(slack, host, server, steer):
    server.replies = stream("At noon."), stream("SET_ASIDE")
    said, _ = steer("when?", "what is a ferry?")
    assert (slack.texts(said), "what is a ferry?" in host.held[0].work.request) == (["At noon."], True)


def test_a_question_is_not_put_if_the_author_has_written_meanwhile(slack, server, steer):
    server.replies = calling("ask_person", question=CITY), stream("At noon.")
    said, _ = steer("when?", "from Lisbon")
    assert (slack.texts(said), "was not put" in str(server.requests[-1])) == (["At noon."], True)


@pytest.mark.parametrize("runtime", ["server", "openclaw"])
def test_an_endpoint_asks_and_gets_the_reply_in_its_next_turn(crew, slack, program, server, request, runtime):
    request.getfixturevalue(runtime)
    server.replies = calling("ask_person", question=CITY, choices=None), stream("")
    said = crew.tell(slack, "@coder when?")
    program.run()
    assert (CITY in slack.texts(said)[0], len(server.requests)) == (True, 1 + (runtime == "openclaw"))
    crew.tell(slack, "Lisbon", after=said)
    server.replies, server.requests = [stream("At noon.")], []
    program.run()
    ((*earlier, last),) = (each["messages"] for each in server.requests)
    assert ("<hint>\nLisbon\n</hint>" in last["content"], CITY in str(earlier)) == (True, runtime == "server")
    assert (slack.texts(said)[1:], crew.unfinished()) == (["At noon."], [])


def test_a_question_that_is_too_long_is_sent_back(server, answer):
    assert answer(calling("ask_person", question="?" * 2000), stream("At noon.")) == "At noon."
    assert "1 to 1500 characters" in server.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize("runtime", ["server", "openclaw"])
def test_an_endpoint_reads_and_searches_the_room(crew, slack, server, answer, request, runtime):
    request.getfixturevalue(runtime)
    crew.tell(slack, "The ferry leaves at noon", "bob", mention=False)
    crew.clock.now += 2
    calls = calling("read_room"), calling("search_messages", words="ferry"), calling("search_messages")
    answer(*calls, stream("At noon."))
    outputs = [each["content"] for each in server.requests[-1]["messages"] if each["role"] == "tool"]
    assert ["leaves at noon" in text for text in outputs] == [True, True, False]


@pytest.mark.parametrize("waits", [False, True])
def test_an_acp_agent_that_cannot_load_its_session_is_ended_when_it_asks_or_waits(
    crew, slack, program, monkeypatch, waits
):
    take, kept, close = Agent.take, [], Acp.close

    async def asking(agent, turn):
        steering = turn.step.steering
        await steering.wait(WaitRequest(tomorrow(crew), CITY)) if waits else steering.ask(Asked(CITY))
        return await take(agent, turn)

    async def closing(runtime):
        kept.extend(runtime._kept)
        await close(runtime)

    monkeypatch.setattr(Agent, "take", asking)
    monkeypatch.setattr(Acp, "close", closing)
    program.bot["command"] = [*program.bot["command"], "--forgetful"]
    said = crew.tell(slack, "@coder when?")
    program.run()
    assert (CITY in slack.texts(said)[-1], kept) == (True, [])


@pytest.mark.parametrize("runtime", ["server", "openclaw"])
@pytest.mark.parametrize(("named", "bot"), [("writer", "writer"), (None, "concierge"), ("x" * 500, "concierge")])
def test_an_endpoint_passes_the_request_on(crew, slack, program, server, request, runtime, named, bot):
    request.getfixturevalue(runtime)
    server.replies = calling("pass_request", bot=named), stream("")
    said = crew.tell(slack, "@coder a poem")
    program.run()
    assert ("pass_request" in str(server.requests[0]["tools"]), crew.model.bots) == (True, [bot])
    assert (slack.texts(said)[0], crew.unfinished()) == (f"coder has passed this request on to {bot}.", [])


def test_a_request_is_not_passed_on_if_the_author_has_written_meanwhile(slack, server, steer):
    server.replies = calling("pass_request"), stream("At noon.")
    said, _ = steer("when?", "from Lisbon")
    assert (slack.texts(said), "was not passed on" in str(server.requests[-1])) == (["At noon."], True)


def test_an_agent_that_may_not_pass_the_request_on_is_told_so(crew, slack, program, server):
    server.replies = calling("pass_request"), stream("At noon.")
    crew.tell(slack, "@coder @writer when?")
    assert program.run().text == "At noon."
    assert "pass_request" not in str(server.requests[0]["tools"])
    assert "cannot be passed on" in server.requests[-1]["messages"][-1]["content"]


def tomorrow(crew):
    return datetime.fromtimestamp(crew.clock.now + DAY, UTC).isoformat()


@pytest.mark.parametrize("runtime", ["server", "openclaw"])
def test_an_endpoint_mends_its_wait_and_goes_on_after_a_restart(crew, slack, program, server, request, runtime):
    request.getfixturevalue(runtime)
    server.replies = calling("wait", until="soon"), calling("wait", until=tomorrow(crew), say="Later."), stream("")
    said = crew.tell(slack, "@coder when?")
    program.run()
    assert ("Later." in slack.texts(said)[0], "Give until as" in str(server.requests[1])) == (True, True)
    assert "wait_for_event" not in str(server.requests[0]["tools"])
    skip(crew, DAY)
    server.replies, server.requests = [stream("At noon.")], []
    program.run()
    ((*earlier, last),) = (each["messages"] for each in server.requests)
    assert ("The time has come" in last["content"], "I am waiting" in str(earlier)) == (True, runtime == "server")
    assert (slack.texts(said)[1:], crew.unfinished()) == (["@U0ALICE\nAt noon."], [])


def test_an_endpoint_is_shown_a_sample_once_and_then_waits_for_its_event(crew, slack, program, server):
    crew.configure(triggers={"ci": section(request="", when="run")})
    fire(crew, {"run": "THE-SAMPLE"})
    crew.clock.now += 1
    server.replies = [calling("wait_for_event", until=tomorrow(crew), trigger="ci", filter="has_ended")]
    crew.tell(slack, "@coder when?")
    program.run()
    assert ["THE-SAMPLE" in str(each) for each in server.requests] == [False, True]
    fire(crew, {"run": "THE-RUN", "has_ended": True})
    assert "THE-RUN" in program.host.held[0].work.request


def test_no_wait_begins_if_the_author_has_written_meanwhile(crew, slack, server, steer):
    server.replies = calling("wait", until=tomorrow(crew)), stream("At noon.")
    said, _ = steer("when?", "tell me now")
    assert (slack.texts(said), "No wait was begun" in str(server.requests[-1])) == (["At noon."], True)


def test_an_agent_cannot_wait_at_a_deployment_that_does_not_offer_it(crew, slack, server, answer, monkeypatch):
    monkeypatch.setattr("threadcrew.domain.task.waiting.can_wait", lambda _: False)
    assert answer(calling("wait", until=tomorrow(crew)), stream("At noon.")) == "At noon."
    assert "wait" not in [tool["function"]["name"] for tool in server.requests[0]["tools"]]
