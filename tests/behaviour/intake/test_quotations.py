"""A platform's copy of a quoted message can be older than an edit or a deletion of the original."""

import pytest

from threadcrew.domain.messages.message import Quote
from threadcrew.domain.task.effects import Dispatch
from threadcrew.intake import quotations

FIRST, EDITED = "the code is 1234", "the code is secret"


@pytest.fixture(autouse=True)
def bots_repeat_nothing(crew):
    crew.model.reply = "Fine."


def quoted_for_the_writer(crew, chat, reply):
    assert crew.deliver(chat, reply) == 200
    crew.settle()
    return [quote.text for quote in crew.store.tasks.request_of(crew.task(reply)).quotations]


def test_a_late_quotation_does_not_bring_back_a_deleted_request(crew, discord):
    said = crew.tell(discord, FIRST)
    late = discord.say("@writer explain", after=said, quoting=said)
    crew.deliver(discord, discord.delete(said))
    assert quoted_for_the_writer(crew, discord, late) == []
    assert FIRST not in crew.model.last("writer").user


def test_a_late_quotation_does_not_bring_back_what_an_edit_took_out(crew, discord):
    said = crew.tell(discord, FIRST)
    late = discord.say("@writer explain", after=said, quoting=said)
    crew.deliver(discord, discord.edit(said, EDITED))
    crew.wait(61)
    assert quoted_for_the_writer(crew, discord, late) == [EDITED]


@pytest.mark.parametrize(
    ("quote", "kept"), [(Quote(FIRST), FIRST), (Quote("code", is_excerpt=True), "code"), (Quote("in between"), EDITED)]
)
def test_a_request_that_still_runs_as_first_written_can_be_quoted_so(crew, discord, quote, kept):
    said = crew.tell(discord, FIRST, hold=Dispatch)
    crew.deliver(discord, discord.edit(said, EDITED))
    checked, _ = quotations.resolve(crew.store, crew.task(said).address, quote.replace(message_id=said.id))
    assert checked.text == kept
