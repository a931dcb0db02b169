"""`threadcrew hosts bind` for a peer, and what `doctor` says until then."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from tests.behaviour.features.federation.calls.parties import OPEN, said_last
from tests.fakes.host import FakeHost
from threadcrew.features.federation import membership
from threadcrew_infra.cli import app
from threadcrew_infra.commands import hosts
from threadcrew_infra.operations import peer_checks
from threadcrew_infra.problem import Problem


@pytest.fixture
def stack(globex):
    return SimpleNamespace(deployment=globex.deployment, store=globex.store, hosts=globex.hosts, command=str)


@pytest.fixture
def run(stack, monkeypatch):
    monkeypatch.setattr(hosts, "administering", lambda *_: nullcontext(stack))
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def warnings(stack):
    stack.deployment.refresh()
    return [each for each in peer_checks.examine(stack) if each.status == "warning"]


def test_the_command_that_doctor_gives_lets_a_host_take_a_peers_calls(network, globex, chat, offer, ask, stack, run):
    offer(host="laptop", outside=OPEN | {"peers": ["acme"]})
    away = FakeHost(globex)
    away.pair()
    away.connect()
    said = ask()
    (warning,) = warnings(stack)
    assert (warning.check, warning.detail) == ("peer acme", "it may call coder, but the host laptop is not bound to it")
    assert "hosts bind laptop peer:acme" in warning.fix
    assert run("hosts bind laptop peer:acme") == "laptop is bound to peer:acme.\n"
    offer(host="laptop", outside=OPEN | {"peers": ["acme"]}, card="The binding outlasts a new configuration.")
    ask("continue", after=said)
    away.finish("THE-CODE")
    network.settle()
    assert (said_last(chat, said).endswith("THE-CODE"), warnings(stack)) == (True, [])
    run("hosts unbind laptop peer:acme")
    assert "does not take requests from here" in said_last(chat, ask())


@pytest.mark.parametrize(
    ("coder", "peers"),
    [
        ({}, ["acme", "hub"]),
        ({"outside": OPEN | {"people": ["hub/owner"]}}, ["hub"]),
        ({"outside": {"discoverable": True}}, []),
        ({"enabled": False}, []),
    ],
)
def test_doctor_names_only_the_peers_that_may_call(offer, stack, coder, peers):
    offer(host="laptop", **coder)
    assert [each.check for each in warnings(stack)] == [f"peer {name}" for name in peers]


@pytest.mark.parametrize("peer", ["initech", "acme"])
def test_a_host_is_bound_to_no_unknown_or_removed_peer(network, globex, offer, stack, run, peer):
    offer(host="laptop")
    membership.remove(globex.deployment, "acme")
    network.settle()
    with pytest.raises(Problem, match=r"It can have: .*peer:hub"):
        run(f"hosts bind laptop peer:{peer}")
    assert [each.check for each in warnings(stack)] == ["peer hub"]
