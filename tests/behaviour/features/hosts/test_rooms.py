"""The room tools, for a step on a host."""

import pytest

from tests.behaviour.agents.context.test_rooms import PRIVATE, chatter
from tests.fakes.host import FakeHost
from threadcrew.wire.messages import Question, ReadRoom, Refused, TakeHints


@pytest.mark.parametrize("name", ["slack", "discord"])
def test_a_step_reads_and_searches_its_room_and_no_private_one(crew, host, request, name):
    chat = request.getfixturevalue(name)
    venue = chatter(crew, chat, "The venue is the boathouse")
    secret = chatter(crew, chat, "The venue costs A-FORTUNE", room=PRIVATE[name])
    crew.clock.now += 2
    crew.tell(chat, "@coder catch me up")
    calls = [(), ("", "", "", "venue"), (PRIVATE[name],), (chat.link(secret),)]
    read, found, *closed = (host.for_step(ReadRoom, *arguments).text for arguments in calls)
    assert all("boathouse" in text and chat.link(venue) in text for text in (read, found))
    assert ["A-FORTUNE" in text for text in (read, found, *closed)] == [False] * 4
    assert all("be read for this answer" in text for text in closed)


def test_the_limit_on_readings_spans_a_steps_calls_and_the_room_is_told(crew, slack, host):
    said = crew.tell(slack, "@coder catch me up")
    assert ["limit on reading" in host.for_step(ReadRoom).text for _ in range(10)] == [False] * 8 + [True] * 2
    host.finish("Nothing.")
    assert slack.texts(said)[-1].count("limit") == 1


@pytest.mark.parametrize("end", ["an answer", "a question", "stop"])
def test_an_attempt_that_is_over_reads_no_room_and_takes_no_hint(crew, slack, host, end):
    said = crew.tell(slack, "@coder catch me up")
    step = host.held[0]
    if end == "stop":
        crew.tell(slack, "stop", after=said)
    else:
        host.finish("Done.", question=Question("Which?") if end == "a question" else None)
        crew.tell(slack, "@coder the second", after=said)
    assert [type(host.for_step(kind, step=step)) for kind in (ReadRoom, TakeHints)] == [Refused, Refused]


def test_another_host_reads_nothing_for_a_step(crew, slack, host):
    crew.tell(slack, "@coder catch me up")
    other = FakeHost(crew, "desktop", bots=())
    other.pair()
    other.connect()
    assert [type(other.for_step(kind, step=host.held[0])) for kind in (ReadRoom, TakeHints)] == [Refused, Refused]
