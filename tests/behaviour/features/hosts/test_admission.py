"""Pairing, tickets, and taking either away."""

import json

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from tests.fakes import slack as slack_fake
from tests.fakes.host import FakeHost
from threadcrew.wire import messages, proofs
from threadcrew.wire.messages import PROTOCOL, Outcome, Refused, Synced

pytestmark = pytest.mark.usefixtures("configure")

WORKSPACE = f"slack:{slack_fake.TEAM}"


def claims_of(ticket):
    return jwt.decode(ticket, options={"verify_signature": False})


def test_a_pairing_code_works_for_one_machine(crew):
    first, second, code = FakeHost(crew), FakeHost(crew), crew.hosts.add("laptop")
    assert first.pair(f" {code.upper()}\n") == (200, {"host": "laptop"})
    assert second.pair(code)[0] == second.ask_for_ticket()[0] == 403
    assert first.pair(code)[0] == 200  # it may have missed the reply
    assert crew.hosts.add("laptop") is None


@pytest.mark.parametrize(("age_s", "status"), [(599, 200), (601, 403)])
def test_a_pairing_code_lasts_ten_minutes(crew, age_s, status):
    code = crew.hosts.add("laptop")
    crew.wait(age_s)
    assert FakeHost(crew).pair(code)[0] == status


@pytest.mark.parametrize("code", ["laptop-" + "0" * 32, "laptop-", "-", "nobody-123", "笔记本-x"])
def test_a_wrong_code_pairs_nothing_and_spoils_nothing(crew, code):
    host, right = FakeHost(crew), crew.hosts.add("laptop")
    status, failure = host.pair(code)
    assert (status, "pairing code is wrong" in failure["error"]) == (403, True)
    assert [each.name for each in crew.store.hosts.all()] == ["laptop"]
    assert host.pair(right)[0] == 200


def test_the_code_is_not_stored(crew):
    code = crew.hosts.add("laptop")
    assert not [row for row in crew.table.rows.values() if code[-32:].encode() in row.body]


@pytest.mark.parametrize("path", [messages.PAIR_PATH, messages.TICKET_PATH])
@pytest.mark.parametrize(
    "body", ["", "[]", '{"code":"a","signing_key":"AA==","sealing_key":""}', "[" * 3000, "x" * 5000]
)
def test_a_body_that_makes_no_sense_is_refused(crew, path, body):
    assert crew.sockets.post(path, body)[0] in (413, 422)


def test_a_ticket_is_es256_and_lists_only_the_bound_installations(crew, slack, telegram, away):
    crew.hosts.set_bound("laptop", "telegram:111", bound=False)
    ticket = away.ticket()
    assert jwt.get_unverified_header(ticket)["alg"] == "ES256"
    assert WORKSPACE in claims_of(ticket)["installations"]
    assert "telegram:111" not in claims_of(ticket)["installations"]

    unnamed = FakeHost(crew, "spare")
    unnamed.pair()
    assert claims_of(unnamed.ticket())["installations"] == []


@pytest.mark.parametrize(("age_s", "opens"), [(298, True), (301, False)])
def test_a_ticket_lasts_five_minutes(crew, away, age_s, opens):
    ticket = away.ticket()
    crew.wait(age_s)
    assert bool(crew.sockets.connect(ticket)) is opens


def test_a_ticket_and_a_proof_are_each_good_once(crew, away):
    proof = proofs.prove(away.keys, "laptop", crew.clock())
    ticket = away.ask_for_ticket(proof=proof)[1]["ticket"]
    assert away.ask_for_ticket(proof=proof)[0] == 403
    assert crew.sockets.connect(ticket)
    assert not crew.sockets.connect(ticket)


def test_a_host_whose_clock_is_off_is_told_so(crew, away):
    status, failure = away.ask_for_ticket(proof=proofs.prove(away.keys, "laptop", crew.clock() - 400))
    assert (status, "clock" in failure["error"], failure.get("final", False)) == (403, True, False)


def test_a_forged_ticket_opens_nothing(crew, away):
    claims = claims_of(away.ticket())
    forged = [
        jwt.encode(claims, ec.generate_private_key(ec.SECP256R1()), "ES256"),
        jwt.encode(claims, "k" * 32, "HS256"),
        jwt.encode(claims, None, "none"),
        proofs.prove(away.keys, "laptop", crew.clock()),
        "",
        "é.é.é",
    ]
    assert [crew.sockets.connect(ticket) for ticket in forged] == [None] * 6


def test_another_hosts_ticket_gives_no_work_and_hands_in_no_result(crew, slack, host):
    said = crew.tell(slack, "@coder fix it")
    other = FakeHost(crew, "desktop")
    other.pair()
    other.connect()
    assert other.ask_for_ticket(proof=proofs.prove(host.keys, "desktop", crew.clock()))[0] == 403

    finished = host.held[0].report.replace(outcome=Outcome("FORGED"))
    assert other.call(other.state().replace(steps=(finished,))).wanted == ()
    assert other.call(host.state().replace(steps=(finished,))) is None
    crew.settle()
    assert (other.is_connected, other.taken, slack.texts(said)) == (False, [], [])
    host.finish()
    assert slack.texts(said) == ["THE-ANSWER"]


@pytest.mark.parametrize("revoke", ["remove", "unbind", "reconfigure"])
def test_revoking_refuses_earlier_tickets_cuts_the_socket_and_pauses_the_work(crew, slack, host, revoke):
    running, waiting = crew.tell(slack, "@coder one"), crew.tell(slack, "@coder two")
    ticket = host.ticket()
    if revoke == "remove":
        crew.hosts.remove("laptop")
    elif revoke == "unbind":
        crew.hosts.set_bound("laptop", WORKSPACE, bound=False)
    else:
        crew.configure(bots={"coder": {"host": "desktop", "roles": ["member"]}})

    # Even before the socket is closed, nothing that it says counts.
    host.finish("TOO-LATE")
    assert not host.is_connected
    assert not crew.sockets.connect(ticket)
    assert "may already have acted" in slack.texts(running)[-1]
    assert ("not paired" if revoke == "remove" else "not allowed to work") in slack.texts(waiting)[-1]
    assert not slack.showing("TOO-LATE")


def test_unbinding_leaves_other_installations_their_work_and_lasts_until_it_is_undone(crew, slack, telegram, host):
    kept = crew.tell(telegram, "@coder one")
    crew.hosts.set_bound("laptop", WORKSPACE, bound=False)
    crew.configure()
    host.connect()
    host.finish()
    assert telegram.texts(kept) == ["THE-ANSWER"]

    said = crew.tell(slack, "@coder two")
    assert ("is not allowed to work" in slack.texts(said)[0], host.held) == (True, [])
    crew.hosts.set_bound("laptop", WORKSPACE, bound=True)
    crew.tell(slack, "continue", after=said)
    assert "two" in host.held[0].work.request


def test_a_removed_host_gets_no_ticket_and_its_successor_does(crew, host):
    crew.hosts.remove("laptop")
    successor = FakeHost(crew)
    successor.pair()
    assert (host.ask_for_ticket()[0], successor.ask_for_ticket()[0]) == (403, 200)


def test_rotating_the_key_refuses_old_tickets_and_leaves_sockets_open(crew, slack, host):
    ticket = host.ticket()
    crew.secrets["HOST_KEYS"] = json.dumps({"tickets": "another key"})
    crew.wait(30)
    assert not crew.sockets.connect(ticket)
    crew.tell(slack, "@coder hello")
    assert host.held
    assert crew.sockets.connect(host.ticket())


def test_a_new_socket_takes_the_old_ones_place(crew, slack, host):
    old = host.connection
    host.connect()
    crew.tell(slack, "@coder hello")
    assert (old in crew.sockets.open, len(host.taken)) == (False, 1)


@pytest.mark.parametrize(("ahead", "words"), [(-2, "Upgrade the host"), (2, "Upgrade the deployment")])
def test_a_host_two_versions_off_is_told_what_to_upgrade(away, ahead, words):
    assert words in away.ask_for_ticket(PROTOCOL + ahead)[1]["error"]


@pytest.mark.parametrize("ahead", [-1, 1])
def test_a_host_one_version_off_works(crew, slack, away, ahead):
    """An older one leaves out what has a default, and a newer one says more than we know."""
    said = crew.tell(slack, "@coder hello")
    away.connection = crew.sockets.connect(away.ask_for_ticket(PROTOCOL + ahead)[1]["ticket"], away.hear)
    more = {"capabilities": {"cancel": 2, "telepathy": 1}, "mood": "fine"} if ahead > 0 else {}
    sync = {"type": "sync", "id": 1, "host": "laptop", "process": "p", "bots": {"coder": {"free": 1, **more}}, **more}
    (claimed,) = away.call(json.dumps(sync).encode()).claimed
    step = {"task": claimed.task, "attempt": claimed.attempt, "context": "c", "outcome": {"text": "DONE", **more}}
    away.call(json.dumps(sync | {"steps": [step | more]}).encode())
    crew.settle()
    assert slack.texts(said)[-1] == "DONE"


@pytest.mark.parametrize("frame", [b"", b"[]", b'{"type":"dance","id":7}', b'{"type":"sync","id":7}', b"[" * 9000])
def test_a_frame_that_makes_no_sense_is_refused_and_the_socket_stays(host, frame):
    assert isinstance(host.call(frame), Refused)
    assert isinstance(host.call(host.state()), Synced)
