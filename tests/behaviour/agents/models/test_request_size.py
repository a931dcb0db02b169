"""A plain question to the concierge stays small, whatever the number of bots and memories."""

import pytest

from threadcrew.domain.bots.bot import Memory


@pytest.mark.parametrize(("bots", "memories"), [(3, 0), (60, 0), (60, 40)])
def test_a_plain_question_is_one_request_of_at_most_8000_bytes(crew, slack, use, server, bots, memories):
    use()
    cards = {f"specialist-{n}": {"card": "Knows about weather, tides and 天气. " * 12} for n in range(bots)}
    crew.configure(bots=cards, concierge={"tools": ["fetch"]})
    room = crew.task(crew.tell(slack, "hello")).address.room_key
    server.script.calls.clear()
    batch = crew.store.batch(0)
    for number in range(memories):
        batch.put_memory(Memory("concierge", f"{number:010d}", f"Fact {number} of this room.", room))
    batch.commit()
    crew.tell(slack, "how is the weather?")
    (call,) = (call for call in server.script.calls if call.bot == "concierge")
    assert 0 < call.size <= 8_000
