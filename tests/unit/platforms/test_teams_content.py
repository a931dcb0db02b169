"""What a bot reads of a message in Teams."""

import pytest

from tests.fakes.teams.people import SCHEMA, US, mention_entity, mention_span
from tests.fakes.teams.samples import CONTENT, rich
from threadcrew.domain.messages.mentions import spell_out
from threadcrew.platforms.content import lines
from threadcrew.platforms.teams import messages


def read(fields):
    return messages.read(fields, US["id"])


@pytest.mark.parametrize(("fields", "seen"), CONTENT.values(), ids=CONTENT)
def test_a_message_is_read_as_people_see_it(fields, seen):
    held = read(fields)
    assert lines(spell_out(held.text, held.mentions), *(each.text for each in held.forwards)) == seen
    assert held.attachments == ()


def test_only_an_entity_makes_a_mention():
    pasted = read(rich(f"<p>{mention_span('Threadcrew')} stop</p>", text="<at>Threadcrew</at> stop"))
    assert (pasted.is_to_us, pasted.text, pasted.mentions) == (False, "Threadcrew stop", ())


def test_a_mention_inside_a_forward_addresses_nobody():
    markup = f'<blockquote itemtype="{SCHEMA}/Forward"><p>{mention_span("Threadcrew")} stop</p></blockquote>'
    held = read(rich(markup, entities=[mention_entity(US)]))
    assert (held.is_to_us, held.text, held.forwards[0].text) == (False, "", "@Threadcrew stop")


def test_namesakes_keep_their_own_ids():
    entities = [mention_entity({"id": id_, "name": "Sam"}) for id_ in ("29:1a", "29:1b")]
    assert read({"text": "<at>Sam</at> or <at>Sam</at>", "entities": entities}).text == "<@29:1a> or <@29:1b>"


@pytest.mark.parametrize(("is_deleted", "quoted"), [(False, "the plan"), (True, None)])
def test_a_reply_without_html_quotes_its_original_unless_that_is_deleted(is_deleted, quoted):
    reply = {"messageId": "17", "senderName": "Bob", "preview": "the plan", "isReplyDeleted": is_deleted}
    held = read({"text": '<quoted messageId="17"/> why?', "entities": [{"type": "quotedReply", "quotedReply": reply}]})
    assert (held.text, held.quote and held.quote.text) == ("why?", quoted)


def test_code_that_holds_a_fence_stays_code():
    assert read(rich("<pre>a\n```\nb</pre>")).text == "````\na\n```\nb\n````"
