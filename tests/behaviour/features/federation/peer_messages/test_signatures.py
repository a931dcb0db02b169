"""The hub checks each peer message, and its recipient does again, whatever the hub says."""

import json

import pytest
from jwt.utils import base64url_decode, base64url_encode

from tests.behaviour.features.federation.peer_messages.samples import Signer, audited, mail, respond
from threadcrew.domain.federation.peer_messages import CLOCK_SKEW_S, MESSAGE_LASTS_S
from threadcrew.features.federation import membership


def altered(peer_message, index, change):
    parts = peer_message.split(".")
    parts[index] = base64url_encode(change(base64url_decode(parts[index]))).decode()
    return ".".join(parts)


@pytest.fixture(params=["hub", "recipient"])
def check(request, hub, acme, globex):
    """Who checks a peer message from acme to globex, and how it gets there."""
    if request.param == "hub":
        return hub, lambda peer_message: respond(hub, peer_message)
    return globex, lambda peer_message: respond(globex, Signer(hub).relay(peer_message, acme, globex))


def test_a_peer_message_that_acme_has_not_signed_as_it_is_is_refused(network, check, hub, acme, globex, heard):
    checker, present = check
    genuine = Signer(acme).peer_message(globex)
    rows = dict(hub.table.rows)
    forgeries = [
        Signer(hub).peer_message(globex, iss="acme"),
        Signer(globex).peer_message(
            globex, iss="acme", successions=[Signer(globex).sign(b"{}", "threadcrew-succession")]
        ),
        Signer(acme).peer_message(globex, typ="threadcrew-succession"),
        altered(genuine, 1, lambda claims: claims.replace(b"hello", b"jello")),
        altered(genuine, 1, lambda claims: json.dumps(json.loads(claims) | {"jti": "another-id"}).encode()),
        altered(altered(genuine, 0, lambda header: header.replace(b"EdDSA", b"none")), 2, lambda _: b""),
        altered(genuine, 0, lambda header: header.replace(b"EdDSA", b"HS256")),
    ]
    assert {present(each) for each in forgeries} == {(401, "bad_signature")}
    assert (hub.table.rows, audited(checker, "acme")) == (rows, [])
    assert present(genuine) == (202, None)
    network.settle()
    assert heard(globex) == ["hello"]


def test_a_replay_does_nothing(network, check, acme, globex, heard):
    checker, present = check
    peer_message = Signer(acme).peer_message(globex, about="a-call")
    for later_s in (0, 1, 3600, MESSAGE_LASTS_S):
        network.clock.now += later_s
        assert present(peer_message) == (202, None)
        network.settle()
    assert (heard(globex), len(audited(checker, "acme"))) == (["hello"], 1)


@pytest.mark.parametrize("off_s", [-MESSAGE_LASTS_S - 3 * CLOCK_SKEW_S, 3 * CLOCK_SKEW_S])
def test_a_peer_message_from_another_time_is_refused_and_for_good_if_nobody_can_sign_it_again(
    network, check, hub, acme, globex, off_s
):
    checker, present = check
    assert present(Signer(acme).peer_message(globex, iat=network.clock.now + off_s)) == (
        401,
        "stale" if checker is hub else "expired",
    )
    assert [event for event, _ in audited(checker, "acme")] == ["letter_refused"]


def test_a_removal_holds_from_the_next_request(check, acme, globex):
    checker, present = check
    assert present(Signer(acme).peer_message(globex)) == (202, None)
    membership.remove(checker.deployment, "acme")
    assert present(Signer(acme).peer_message(globex)) == (403, "removed")


def test_a_replaced_key_signs_nothing_new_and_names_no_other_successor(network, check, hub, acme, globex):
    checker, present = check
    stolen = Signer(acme)
    membership.rotate(acme.deployment)
    network.wait(2 * CLOCK_SKEW_S)
    assert present(stolen.peer_message(globex)) == (401, "old_key" if checker is hub else "revoked_key")
    thiefs = Signer(globex)
    proof = stolen.sign(json.dumps({"key": thiefs.identity.first_key}).encode(), "threadcrew-succession")
    assert present(thiefs.peer_message(globex, iss="acme", successions=[proof])) == (401, "bad_signature")
    assert present(Signer(acme).peer_message(globex)) == (202, None)


def test_a_peer_message_for_another_holder_of_the_name_is_refused(check, hub, acme, globex):
    assert check[1](Signer(acme).peer_message(globex, aud_key=Signer(hub).identity.first_key)) == (403, "key_mismatch")


def test_a_later_version_is_refused_in_words(check, hub, acme, globex):
    peer_message = Signer(acme).sign(b'{"v": 2, "all": "else has changed"}')
    assert check[1](peer_message) == (422, "unknown_version")
    assert b"We speak version 1 of the protocol, not 2." in hub.take_peer_message(peer_message.encode())[1]


def test_a_stolen_old_key_does_not_use_up_the_rate_or_fill_the_table(network, hub, acme, heard):
    stolen = Signer(acme)
    membership.rotate(acme.deployment)
    hub.configure(federation={"name": "hub", "hub": True, "limits": {"requests_per_minute": 3}})
    network.wait(120)
    assert {respond(hub, stolen.peer_message(hub)) for _ in range(10)} == {(401, "old_key")}
    assert respond(hub, Signer(acme).peer_message(hub)) == (202, None)
    assert (heard(hub), len(audited(hub, "acme"))) == (["hello"], 3)


def test_a_peer_message_signed_while_the_key_was_being_replaced_arrives(network, acme, globex, hub, heard):
    worker = Signer(acme)
    membership.rotate(acme.deployment)
    assert respond(hub, worker.peer_message(globex, iat=network.clock.now + 1)) == (202, None)
    hub.lose_everything_but_the_table()
    network.settle()
    assert (len(globex.store.peers.get("acme").keys), heard(globex)) == (2, [])
    network.wait(120)
    assert heard(globex) == ["hello"]


def test_a_peer_message_that_the_new_key_has_overtaken_is_signed_again(network, acme, globex, heard):
    def overtaken(*request):
        acme.carry = network.carry
        membership.rotate(acme.deployment)
        network.settle()
        return network.carry(*request)

    acme.carry = overtaken
    mail(acme, "globex")
    network.wait(120)
    assert (heard(globex), audited(acme, "globex")[0][1]) == (["hello"], "test.note a-call old_key")


def test_everyone_rotates_while_one_is_away(network, hub, acme, globex, heard):
    network.stop("globex")
    for crew in (hub, acme, hub, acme, globex):
        membership.rotate(crew.deployment)
    mail(acme, "globex")
    network.wait(120)
    network.start("globex")
    mail(globex, "acme", "back")
    network.wait(120)
    assert (heard(globex), heard(acme)) == (["hello"], ["back"])
    assert [len(peer.keys) for peer in globex.store.peers.all()] == [3, 3]


def test_a_hub_cannot_redirect_a_peer_message_or_rebind_a_name(hub, acme, globex, heard):
    signer = Signer(hub)
    assert respond(globex, signer.relay(Signer(acme).peer_message(hub), acme, globex)) == (403, "no_route")
    assert respond(globex, signer.relay(signer.peer_message(globex), hub, globex)) == (403, "no_route")
    posing = signer.relay(signer.peer_message(globex, iss="acme"), acme, globex, first_key=signer.identity.first_key)
    assert respond(globex, posing) == (403, "key_mismatch")
    assert heard(globex) == []


def test_a_member_can_neither_pass_the_hub_by_nor_speak_as_one(network, hub, acme, globex):
    signer = Signer(acme)
    assert respond(globex, signer.peer_message(globex)) == (401, "unknown_sender")
    ours = Signer(globex).peer_message(acme)
    for body in (
        {"type": "hub.introduction", "members": [], "serial": 99},
        {"type": "hub.returned", "letter": ours, "objection": {"cause": "removed", "words": ""}},
        {"type": "hub.relayed", "letter": ours, "sender": "globex", "first_key": "A" * 43, "serial": 99},
    ):
        assert respond(hub, signer.peer_message(hub, body)) == (403, "not_allowed")
        assert respond(globex, Signer(hub).relay(signer.peer_message(globex, body), acme, globex)) == (
            403,
            "not_allowed",
        )


def test_a_hub_returns_only_our_own_peer_messages_and_each_once(hub, acme, globex, returned):
    def give_back(peer_message):
        body = {"type": "hub.returned", "letter": peer_message, "objection": {"cause": "removed", "words": "Gone."}}
        return respond(acme, Signer(hub).peer_message(acme, body))

    ours = Signer(acme).peer_message(globex)
    assert give_back(Signer(hub).peer_message(globex, "invented", iss="acme")) == (401, "bad_signature")
    assert give_back(Signer(acme).peer_message(globex, "ancient", iat=1)) == (403, "not_allowed")
    assert [give_back(ours), give_back(ours)] == [(202, None)] * 2
    assert returned(acme) == [("hello", "removed")]


def test_what_is_no_peer_message_is_refused_without_a_write(hub, acme):
    signer, rows = Signer(acme), dict(hub.table.rows)
    genuine, deep = signer.peer_message(hub), b"[" * 50_000 + b"]" * 50_000
    wrong = {"iss": "acme\n", "aud": "A", "jti": "é" * 9, "about": "a b", "iat": "now", "tries": 10**30, "v": True}
    requests = [
        *(b"", b"..", b"\xff.\x00.\xfe", b"a.b.c.d", genuine + "\n", genuine[:-3] + "é"),
        *(altered(genuine, 0, lambda _, header=each: header) for each in (deep, b"[]", b'{"crit":1}', b'{"kid":1}')),
        *map(signer.sign, (b"\xff", deep, b'{"v":1,"body":' + deep + b"}", b'{"v":' + b"9" * 5000 + b"}")),
        *(signer.peer_message(hub, **{name: value}) for name, value in wrong.items()),
        *(signer.peer_message(hub, body) for body in (None, [], {}, {"type": 1}, {"type": "\0"})),
        altered(genuine, 1, lambda claims: claims.replace(b"test.note", rb"\ud800")),
    ]
    assert [respond(hub, each) for each in requests] == [(400, "malformed")] * len(requests)
    assert respond(hub, signer.peer_message(hub, iss="nobody")) == (401, "unknown_sender")
    assert hub.table.rows == rows


@pytest.mark.parametrize("text", [b"7", rb'"\ud800"', b'"\xff"', b'"a","type":"hub.returned"'])
def test_a_signed_body_that_does_not_fit_its_kind_is_refused(hub, acme, heard, text):
    signer = Signer(acme)
    claims = base64url_decode(signer.peer_message(hub).split(".")[1]).replace(b'"hello"', text)
    assert (respond(hub, signer.sign(claims)), heard(hub)) == ((400, "malformed"), [])
