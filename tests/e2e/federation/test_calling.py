"""Two peers and a hub, each a whole local stack."""

import json

import pytest

from tests.behaviour.features.federation.peer_messages.samples import Signer
from tests.fakes.chat import Sent
from tests.fakes.models import Gate
from tests.stack import until
from threadcrew.domain.federation.peer_messages import Hello
from threadcrew.features.federation import signatures

CHAIN = "@researcher @translator.globex @writer the contract"


def has_ended(federation, said):
    return [status for status in federation.acme.slack.statuses(said)[-1:] if status != "received"]


def assert_ran_once(federation, said):
    acme = federation.acme
    assert has_ended(federation, said) == ["done"]
    assert acme.model.bots == ["researcher", "writer", "report"]
    assert [text.split()[-4] for text in acme.slack.texts(said)[:-1]] == ["researcher", "translator", "writer"]
    assert "translator answers" in acme.model.last("writer").user
    assert federation.hub.model.calls == []


def verdict(wire, peer_message):
    response = wire.post(peer_message)
    return response.status_code, response.json().get("cause")


def test_a_chain_goes_to_a_peer_and_comes_back(federation):
    said = federation.ask(CHAIN)
    until(lambda: has_ended(federation, said))
    assert_ran_once(federation, said)
    assert federation.globex.model.bots == ["translator"]
    assert "researcher answers" in federation.globex.model.last("translator").user
    assert "from globex" in federation.acme.slack.texts(said)[1]
    for stack in federation.stacks.values():
        assert any("calls.result" in event.reason for event in stack.deployment.store.audit.between())


def test_an_attachment_goes_to_a_peers_bot_and_its_file_comes_back(federation):
    federation.globex.model.queue("translator", '<attach name="vertrag.txt">\nDER VERTRAG\n</attach>')
    said = federation.ask("@translator.globex translate the attachment", files=[Sent("contract.txt", b"THE CONTRACT")])
    assert until(lambda: has_ended(federation, said)) == ["done"]
    assert "THE CONTRACT" in federation.globex.model.last("translator").user
    assert [(name, content.strip()) for _, name, content in federation.acme.slack.files] == [
        ("vertrag.txt", b"DER VERTRAG")
    ]


@pytest.mark.parametrize("party", ["acme", "hub", "globex"])
def test_a_chain_outlasts_a_stop_of_each_party_in_mid_call(federation, party):
    federation.globex.model.queue("translator", gate := Gate())
    said = federation.ask(CHAIN)
    assert gate.reached.wait(90)
    assert federation.stacks[party].stop() == 0
    gate.opened.set()
    if sender := {"acme": federation.hub, "hub": federation.globex}.get(party):
        until(lambda: any(each.failures for each in sender.deployment.store.peers.outbox("acme")))
    federation.stacks[party].start()

    federation.until(lambda: has_ended(federation, said))
    assert_ran_once(federation, said)
    assert len(federation.globex.model.calls) == (2 if party == "globex" else 1)  # its own stop cut the first off


def test_every_request_may_come_twice_and_in_reverse(federation):
    for wire in federation.wires.values():
        wire.held, wire.peer_messages = [], []
    try:
        requests = {word: federation.ask(f"@translator.globex {word}") for word in ("this", "that")}
        for wire in (federation.wires[name] for name in ("hub", "globex", "hub", "acme")):
            until(lambda wire=wire: len(wire.held) == 2)
            peer_messages = [wire.held.pop(), wire.held.pop()]
            assert [wire.post(peer_message).status_code for peer_message in peer_messages * 2] == [202] * 4
        until(lambda: all(has_ended(federation, said) for said in requests.values()))
    finally:
        for wire in federation.wires.values():
            left, wire.held = wire.held, None
            assert {wire.post(peer_message).status_code for peer_message in [*left, *wire.peer_messages[::-1]]} == {202}

    for said in requests.values():
        assert has_ended(federation, said) == ["done"]
        assert ["translator answers" in text for text in federation.acme.slack.texts(said)] == [True]
    assert sorted(call.request for call in federation.globex.model.calls) == sorted(requests)


def test_a_bot_that_is_found_but_closed_refuses_and_none_stands_in(federation):
    found = json.loads(federation.peers("acme", "search", "accounts", "--json"))["offers"]
    assert [(offer["name"], offer["open"]) for offer in found] == [("auditor.globex", False)]
    federation.add_bot("auditor.globex")
    said = federation.ask("@auditor.globex the books")
    assert until(lambda: has_ended(federation, said)) == ["failed"]
    assert "This bot is not open to outside calls" in federation.acme.slack.texts(said)[-1]
    assert federation.acme.model.calls == federation.globex.model.calls == []


def test_forged_replayed_and_revoked_signatures_start_nothing(federation):
    hub, acme, globex = (stack.deployment for stack in federation.stacks.values())
    at_hub, at_globex = federation.wires["hub"], federation.wires["globex"]
    assert federation.acme.outcome(federation.acme.slack, federation.ask("@translator.globex this")) == "done"
    start = json.loads(bytes(signatures.read(at_hub.last("calls.start").decode()).claims.body))
    call = start | {"key": start["key"].rpartition("-")[0] + "-9"}

    forged = Signer(globex).peer_message(globex, call, iss="acme")
    assert verdict(at_hub, forged) == (401, "bad_signature")
    forged_by_the_hub = Signer(hub).relay(Signer(hub).peer_message(globex, call, iss="acme"), acme, globex)
    assert verdict(at_globex, forged_by_the_hub) == (401, "bad_signature")

    assert verdict(at_hub, at_hub.last("calls.start")) == (202, None)
    assert verdict(at_globex, at_globex.last("hub.relayed")) == (202, None)
    assert verdict(at_hub, Signer(acme).peer_message(globex, call, iat=acme.clock() - 3600)) == (401, "stale")

    old = Signer(acme)
    federation.peers("acme", "rotate-key")
    until(lambda: len(hub.store.peers.get("acme").keys) == 2)
    assert verdict(at_hub, old.peer_message(globex, call)) == (401, "old_key")

    assert federation.acme.outcome(federation.acme.slack, federation.ask("@translator.globex that")) == "done"
    assert [each.request for each in federation.globex.model.calls] == ["this", "that"]

    federation.peers("hub", "remove", "acme")
    assert verdict(at_hub, Signer(acme).peer_message(hub, Hello())) == (403, "removed")
    federation.join("acme")
