"""The room tools, for a step on a host."""

import pytest

from tests.behaviour.agents.context.test_rooms import PRIVATE, chatter
from threadcrew.wire.messages import ReadRoom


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
