"""The hub checks each letter, and its recipient does again, whatever the hub says."""

import json

import pytest
from jwt.utils import base64url_decode, base64url_encode

from tests.behaviour.features.federation.peer_messages.samples import Pen, audited, mail, respond
from threadcrew.domain.federation.peer_messages import CLOCK_SKEW_S, MESSAGE_LASTS_S
from threadcrew.features.federation import membership


def altered(letter, index, change):
    parts = letter.split(".")
    parts[index] = base64url_encode(change(base64url_decode(parts[index]))).decode()
    return ".".join(parts)


@pytest.fixture(params=["hub", "recipient"])
def check(request, hub, acme, globex):
    """Who checks a letter from acme to globex, and how it gets there."""
    if request.param == "hub":
        return hub, lambda letter: respond(hub, letter)
    return globex, lambda letter: respond(globex, Pen(hub).relay(letter, acme, globex))


def test_a_letter_that_acme_has_not_signed_as_it_is_is_refused(network, check, hub, acme, globex, heard):
    checker, present = check
    genuine = Pen(acme).letter(globex)
    rows = dict(hub.table.rows)
    forgeries = [
        Pen(hub).letter(globex, iss="acme"),
        Pen(globex).letter(globex, iss="acme", successions=[Pen(globex).sign(b"{}", "threadcrew-succession")]),
        Pen(acme).letter(globex, typ="threadcrew-succession"),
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
    letter = Pen(acme).letter(globex, about="a-call")
    for later_s in (0, 1, 3600, MESSAGE_LASTS_S):
        network.clock.now += later_s
        assert present(letter) == (202, None)
        network.settle()
    assert (heard(globex), len(audited(checker, "acme"))) == (["hello"], 1)


@pytest.mark.parametrize("off_s", [-MESSAGE_LASTS_S - 3 * CLOCK_SKEW_S, 3 * CLOCK_SKEW_S])
def test_a_letter_from_another_time_is_refused_and_for_good_if_nobody_can_sign_it_again(
    network, check, hub, acme, globex, off_s
):
    checker, present = check
    assert present(Pen(acme).letter(globex, iat=network.clock.now + off_s)) == (
        401,
        "stale" if checker is hub else "expired",
    )
    assert [event for event, _ in audited(checker, "acme")] == ["letter_refused"]


def test_a_removal_holds_from_the_next_request(check, acme, globex):
    checker, present = check
    assert present(Pen(acme).letter(globex)) == (202, None)
    membership.remove(checker.deployment, "acme")
    assert present(Pen(acme).letter(globex)) == (403, "removed")


def test_a_replaced_key_signs_nothing_new_and_names_no_other_successor(network, check, hub, acme, globex):
    checker, present = check
    stolen = Pen(acme)
    membership.rotate(acme.deployment)
    network.wait(2 * CLOCK_SKEW_S)
    assert present(stolen.letter(globex)) == (401, "old_key" if checker is hub else "revoked_key")
    thiefs = Pen(globex)
    proof = stolen.sign(json.dumps({"key": thiefs.identity.first_key}).encode(), "threadcrew-succession")
    assert present(thiefs.letter(globex, iss="acme", successions=[proof])) == (401, "bad_signature")
    assert present(Pen(acme).letter(globex)) == (202, None)


def test_a_letter_for_another_holder_of_the_name_is_refused(check, hub, acme, globex):
    assert check[1](Pen(acme).letter(globex, aud_key=Pen(hub).identity.first_key)) == (403, "key_mismatch")


def test_a_later_version_is_refused_in_words(check, hub, acme, globex):
    letter = Pen(acme).sign(b'{"v": 2, "all": "else has changed"}')
    assert check[1](letter) == (422, "unknown_version")
    assert b"We speak version 1 of the protocol, not 2." in hub.take_peer_message(letter.encode())[1]


def test_a_stolen_old_key_does_not_use_up_the_rate_or_fill_the_table(network, hub, acme, heard):
    stolen = Pen(acme)
    membership.rotate(acme.deployment)
    hub.configure(federation={"name": "hub", "hub": True, "limits": {"requests_per_minute": 3}})
    network.wait(120)
    assert {respond(hub, stolen.letter(hub)) for _ in range(10)} == {(401, "old_key")}
    assert respond(hub, Pen(acme).letter(hub)) == (202, None)
    assert (heard(hub), len(audited(hub, "acme"))) == (["hello"], 3)


def test_a_letter_signed_while_the_key_was_being_replaced_arrives(network, acme, globex, hub, heard):
    worker = Pen(acme)
    membership.rotate(acme.deployment)
    assert respond(hub, worker.letter(globex, iat=network.clock.now + 1)) == (202, None)
    hub.lose_everything_but_the_table()
    network.settle()
    assert (len(globex.store.peers.get("acme").keys), heard(globex)) == (2, [])
    network.wait(120)
    assert heard(globex) == ["hello"]


def test_a_letter_that_the_new_key_has_overtaken_is_signed_again(network, acme, globex, heard):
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


def test_a_hub_cannot_redirect_a_letter_or_rebind_a_name(hub, acme, globex, heard):
    pen = Pen(hub)
    assert respond(globex, pen.relay(Pen(acme).letter(hub), acme, globex)) == (403, "no_route")
    assert respond(globex, pen.relay(pen.letter(globex), hub, globex)) == (403, "no_route")
    posing = pen.relay(pen.letter(globex, iss="acme"), acme, globex, first_key=pen.identity.first_key)
    assert respond(globex, posing) == (403, "key_mismatch")
    assert heard(globex) == []


def test_a_member_can_neither_pass_the_hub_by_nor_speak_as_one(network, hub, acme, globex):
    pen = Pen(acme)
    assert respond(globex, pen.letter(globex)) == (401, "unknown_sender")
    ours = Pen(globex).letter(acme)
    for body in (
        {"type": "hub.introduction", "members": [], "serial": 99},
        {"type": "hub.returned", "letter": ours, "objection": {"cause": "removed", "words": ""}},
        {"type": "hub.relayed", "letter": ours, "sender": "globex", "first_key": "A" * 43, "serial": 99},
    ):
        assert respond(hub, pen.letter(hub, body)) == (403, "not_allowed")
        assert respond(globex, Pen(hub).relay(pen.letter(globex, body), acme, globex)) == (403, "not_allowed")


def test_a_hub_returns_only_our_own_letters_and_each_once(hub, acme, globex, returned):
    def give_back(letter):
        body = {"type": "hub.returned", "letter": letter, "objection": {"cause": "removed", "words": "Gone."}}
        return respond(acme, Pen(hub).letter(acme, body))

    ours = Pen(acme).letter(globex)
    assert give_back(Pen(hub).letter(globex, "invented", iss="acme")) == (401, "bad_signature")
    assert give_back(Pen(acme).letter(globex, "ancient", iat=1)) == (403, "not_allowed")
    assert [give_back(ours), give_back(ours)] == [(202, None)] * 2
    assert returned(acme) == [("hello", "removed")]


def test_what_is_no_letter_is_refused_without_a_write(hub, acme):
    pen, rows = Pen(acme), dict(hub.table.rows)
    genuine, deep = pen.letter(hub), b"[" * 50_000 + b"]" * 50_000
    wrong = {"iss": "acme\n", "aud": "A", "jti": "é" * 9, "about": "a b", "iat": "now", "tries": 10**30, "v": True}
    requests = [
        *(b"", b"..", b"\xff.\x00.\xfe", b"a.b.c.d", genuine + "\n", genuine[:-3] + "é"),
        *(altered(genuine, 0, lambda _, header=each: header) for each in (deep, b"[]", b'{"crit":1}', b'{"kid":1}')),
        *map(pen.sign, (b"\xff", deep, b'{"v":1,"body":' + deep + b"}", b'{"v":' + b"9" * 5000 + b"}")),
        *(pen.letter(hub, **{name: value}) for name, value in wrong.items()),
        *(pen.letter(hub, body) for body in (None, [], {}, {"type": 1}, {"type": "\0"})),
        altered(genuine, 1, lambda claims: claims.replace(b"test.note", rb"\ud800")),
    ]
    assert [respond(hub, each) for each in requests] == [(400, "malformed")] * len(requests)
    assert respond(hub, pen.letter(hub, iss="nobody")) == (401, "unknown_sender")
    assert hub.table.rows == rows


@pytest.mark.parametrize("text", [b"7", rb'"\ud800"', b'"\xff"', b'"a","type":"hub.returned"'])
def test_a_signed_body_that_does_not_fit_its_kind_is_refused(hub, acme, heard, text):
    pen = Pen(acme)
    claims = base64url_decode(pen.letter(hub).split(".")[1]).replace(b'"hello"', text)
    assert (respond(hub, pen.sign(claims)), heard(hub)) == ((400, "malformed"), [])
