"""A build's round may be published, so it gets nothing of the conversation."""

from threadcrew.wire.messages import ReadRoom, Refused


def test_a_round_reads_no_room_takes_no_hint_and_cannot_ask(host, build):
    build()
    work = host.held[0].work
    assert (work.reads_rooms, work.can_ask) == (False, False)
    assert (type(host.for_step(ReadRoom)), type(host.hints())) == (Refused, Refused)
