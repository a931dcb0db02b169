"""`threadcrew peers` and `doctor`, with simulations as their stacks."""

import json
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from tests.behaviour.features.federation.peer_messages.samples import mail
from threadcrew.domain.task.effects import FlushPeerOutbox
from threadcrew.features.federation import transport
from threadcrew_infra.cli import app
from threadcrew_infra.commands import peers
from threadcrew_infra.operations import peer_checks
from threadcrew_infra.problem import Problem


def administered(crew):
    crew.deployment.refresh()
    return SimpleNamespace(deployment=crew.deployment, store=crew.store, command=str)


@pytest.fixture
def run(network, monkeypatch):
    monkeypatch.setattr(peers, "administering", lambda _, stack: nullcontext(administered(network.crews[stack])))
    monkeypatch.setattr(transport, "over_http", lambda _, *request: network.carry(*request))

    def run(stack, *words):
        ran = CliRunner().invoke(app, ["peers", *words, "--stack", stack], catch_exceptions=False)
        assert ran.exit_code == 0, ran.output
        network.settle()
        return json.loads(ran.stdout) if "--json" in words else ran.stdout

    return run


def test_two_owners_connect_and_can_compare_fingerprints_across_a_rotation(network, run):
    network.add("initech")
    assert "There are no peers." in run("initech", "list")
    (command,) = (line.split() for line in run("hub", "invite", "Initech").splitlines() if "peers join" in line)
    joined = run("initech", *command[2:], "--json")
    new = run("initech", "rotate-key", "--json")["current_key"]
    assert run("hub", "list", "--json")["fingerprint"] == joined["hub_fingerprint"]
    assert run("acme", "list", "--json")["peers"][-1] == {
        "name": "initech",
        "state": "introduced",
        "url": None,
        "waiting": 0,
        "since": None,
        "delay": None,
        "fingerprint": joined["fingerprint"],
        "current_key": new,
    }
    assert f"This is initech, with fingerprint {joined['fingerprint']} (key now {new})." in run("initech", "list")
    assert "Removed initech." in run("hub", "remove", "initech")
    assert "withdrawn" in run("acme", "list")
    assert "Forgot initech." in run("hub", "remove", "initech", "--forget")
    assert "initech" not in run("hub", "list")


@pytest.mark.parametrize(
    ("stack", "words", "error"),
    [
        ("acme", ["invite", "initech"], "Only a hub invites"),
        ("hub", ["invite", "hub"], "own name"),
        ("hub", ["invite", "a.b"], "name is a letter"),
        ("hub", ["invite", "initech", "--url", "http://hub.invalid"], "https://"),
        ("hub", ["remove", "initech"], "no peer named initech"),
        *(("acme", ["join", text], "not a whole invitation") for text in ("", "WyJodWIi", "邀请", "a")),
    ],
)
def test_a_mistake_gets_a_message(run, stack, words, error):
    with pytest.raises(Problem, match=error):
        run(stack, *words)


def test_list_and_doctor_say_which_peer_messages_wait_and_why(network, run, acme):
    def findings():
        return [(each.check, each.status, each.detail) for each in peer_checks.examine(administered(acme))]

    assert findings() == [("peers", "ok", "2, and no message is stuck")]
    mail(acme, "globex")
    mail(acme, "globex")
    network.wait(200, hold=FlushPeerOutbox)
    stuck = "2 waiting, the oldest message (test.note) for 3 minutes"
    assert findings() == [("peer globex", "failed", f"{stuck}, untried")]
    network.stop("hub")
    network.settle()
    assert findings() == [("peer globex", "warning", f"{stuck}. No response: ConnectionRefusedError.")]
    assert "(unreachable). No response: ConnectionRefusedError." in run("acme", "list")
    assert run("acme", "list", "--json")["peers"][0]["waiting"] == 2
    acme.secrets["PLATFORM_KEY"] = "another"
    assert findings()[0][:2] == ("peer key", "failed")
