"""A platform's copy of a quoted message can be older than an edit or a deletion of the original."""

import pytest

from threadcrew.domain.messages.message import Attachment, Quote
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


def checked(crew, said, quote, later_s=0):
    """The quotation, in a message that was sent `later_s` after the one that it quotes."""
    message = crew.store.tasks.request_of(crew.task(said))
    quoting = message.replace(sent_at=message.sent_at + later_s)
    return quotations.resolve(crew.store, quoting, quote.replace(message_id=said.id))[0]


@pytest.mark.parametrize(
    ("quote", "kept"),
    [
        (Quote(FIRST), FIRST),
        (Quote("code", is_excerpt=True), "code"),
        (Quote("1234", is_excerpt=True), EDITED),
        (Quote("in between"), EDITED),
    ],
)
def test_a_request_that_still_runs_as_first_written_can_be_quoted_so(crew, discord, quote, kept):
    said = crew.tell(discord, FIRST, hold=Dispatch)
    crew.deliver(discord, discord.edit(said, EDITED))
    assert checked(crew, said, quote).text == kept


def test_a_quotation_that_is_newer_than_the_last_edit_that_we_know_is_kept(crew, discord):
    said = crew.tell(discord, FIRST)
    crew.deliver(discord, discord.edit(said, EDITED))
    assert checked(crew, said, Quote("edited again"), later_s=600).text == "edited again"


def test_a_late_quotation_does_not_bring_back_a_file_that_an_edit_took_out(crew, discord):
    said = crew.tell(discord, FIRST)
    crew.deliver(discord, discord.edit(said, EDITED))
    crew.wait(61)
    assert checked(crew, said, Quote(EDITED, attachments=(Attachment("1", "a.txt"),))).attachments == ()
