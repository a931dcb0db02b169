"""A bot on a host passes a request back to the concierge, or on to another bot."""

import pytest

from tests.fakes.models import Use
from tests.simulation import BOTS


def test_the_agents_words_are_posted_and_the_next_bot_gets_them_and_the_follow_up(crew, slack, host):
    said = crew.tell(slack, "@coder a poem")
    host.finish("I have found THE-RHYME.", passed_to="@Writer")
    assert slack.texts(said) == [
        "I have found THE-RHYME.",
        "coder has passed this request on to writer.",
        "writer answers: a poem",
    ]
    assert "THE-RHYME" in crew.model.last("writer").user
    crew.tell(slack, "shorter", after=said)
    assert (crew.model.bots, crew.unfinished()) == (["writer", "writer"], [])


@pytest.mark.parametrize("bot", ["nobody", "coder", "planner", "auditor", ""])
def test_the_concierge_stands_in_for_a_bot_that_may_not_be_used(crew, slack, host, bot):
    crew.configure(bots=BOTS | {"coder": {"host": "laptop", "roles": ["member"]}, "auditor": {"people": ["U0BOB"]}})
    crew.tell(slack, "@coder a poem")
    host.finish("", passed_to=bot)
    assert (crew.model.bots, crew.unfinished()) == (["concierge"], [])


def test_a_request_does_not_go_back_to_a_bot_that_has_passed_it_on(crew, slack, host):
    crew.model.queue("writer", Use("pass_request", bot="coder"))
    crew.tell(slack, "@writer tidy up")
    assert (host.held[0].work.can_pass, "writer" in host.held[0].work.request) == (True, True)
    host.finish("", passed_to="writer")
    assert crew.model.bots == ["writer", "concierge"]


def test_a_chains_step_stays_with_its_bot_whatever_the_host_says(crew, slack, host):
    said = crew.tell(slack, "@coder @writer a report")
    assert not host.held[0].work.can_pass
    host.finish("The figures.", passed_to="editor")
    assert ("editor" in crew.model.bots, "has passed" in str(slack.texts(said)), crew.unfinished()) == (
        False,
        False,
        [],
    )


def test_the_agents_files_are_posted(crew, slack, host):
    said = crew.tell(slack, "@coder a poem")
    host.finish("", files=(host.keep("rhymes.txt", b"THE-RHYMES").file,), passed_to="writer")
    assert (slack.files, crew.model.bots) == ([(said.place, "rhymes.txt", b"THE-RHYMES")], ["writer"])


def test_a_host_cannot_exceed_the_limit_of_hops(crew, slack, host):
    crew.configure(limits={"task_hops": 1})
    crew.model.queue("writer", Use("pass_request", bot="coder"))
    said = crew.tell(slack, "@writer tidy up")
    assert not host.held[0].work.can_pass
    host.finish("Not mine.", passed_to="editor")
    assert (slack.texts(said)[-1], crew.model.bots) == ("Not mine.", ["writer"])


@pytest.mark.parametrize(("word", "bots"), [("stop", []), ("continue", ["writer"])])
def test_words_that_come_during_a_pause_are_posted_once(crew, slack, host, word, bots):
    said = crew.tell(slack, "@coder a poem")
    host.vanish()
    crew.wait(900)
    assert crew.task(said).state == "paused"
    host.connect()
    host.finish("THE-RHYME", passed_to="writer")
    crew.tell(slack, word, after=said)
    assert (slack.texts(said).count("THE-RHYME"), crew.model.bots) == (1, bots)
