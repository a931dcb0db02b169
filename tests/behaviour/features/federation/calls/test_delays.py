"""What a thread is told while its call waits for a deployment that is down."""

import pytest

from tests.behaviour.features.federation.calls.parties import ANSWER, is_at_rest
from tests.behaviour.features.federation.rooms.people import write
from threadcrew.domain.federation.peer_messages import Delayed
from threadcrew.features.federation import signatures

TOLD = {"globex": "globex cannot be reached. ", "hub": "hub, the hub on the way to globex, cannot be reached. "}


@pytest.mark.parametrize("party", TOLD)
def test_the_thread_is_told_at_once_and_once_and_the_call_goes_on_by_itself(network, globex, chat, ask, party):
    network.stop(party)
    said = ask()
    (told,) = chat.texts(said)
    assert told.startswith(TOLD[party] + "The call of coder.globex waits for up to 10 min")
    network.wait(500)
    assert chat.texts(said) == [told]
    network.start(party)
    network.wait(90)
    assert chat.texts(said) == [f"coder.globex had to wait for {party}.", ANSWER]
    assert (globex.model.bots, is_at_rest(network)) == (["coder"], True)


def test_one_post_follows_an_outage_from_the_hub_to_the_peer_and_ends_before_a_slow_answer(network, chat, away, ask):
    network.stop("hub")
    network.stop("globex")
    said = ask()
    network.start("hub")
    network.wait(120)
    assert [text.startswith(TOLD["globex"]) for text in chat.texts(said)] == [True]
    network.start("globex")
    network.wait(120)
    assert chat.texts(said) == ["coder.globex had to wait for globex."]


def test_each_call_in_an_outage_is_told_and_so_is_one_that_is_continued(network, chat, ask):
    network.stop("globex")
    first, second = ask(), ask()
    assert [chat.texts(said)[0].startswith(TOLD["globex"]) for said in (first, second)] == [True, True]
    network.wait(700)
    ask("continue", after=first)
    assert [text.startswith(TOLD["globex"]) for text in chat.texts(first)].count(True) == 1
    assert chat.texts(first)[0] == "coder.globex had to wait for globex."


def test_only_the_hub_reports_a_delay_and_only_until_the_peer_has_spoken(network, acme, chat, away, ask):
    away.connect()
    said = ask()
    delayed = Delayed("globex", acme.task(said).call.key)
    write(network, "globex", "acme", delayed)
    write(network, "hub", "acme", delayed.replace(peer="initech"))
    network.wait(320)
    write(network, "hub", "acme", delayed)
    assert chat.texts(said) == []


def test_a_member_that_has_not_stated_the_ability_gets_no_report(network, chat, ask, monkeypatch):
    monkeypatch.setattr(signatures, "ABILITIES", ())
    network.stop("globex")
    ask()
    assert [request.signed.kind for request in network.requests] == ["calls.start"]
