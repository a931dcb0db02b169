"""A deleted request does not leave for a peer."""

import pytest

from tests.behaviour.app.test_erasure import MARK, copies
from threadcrew.domain.task.effects import FlushPeerOutbox


@pytest.mark.parametrize("chat", ["slack"], indirect=True)
def test_a_call_that_waits_for_the_hub_is_dropped(network, acme, globex, chat, ask):
    said = ask(f"@coder.globex {MARK}", hold=FlushPeerOutbox)
    network.stop("hub")
    assert [key for key in copies(acme) if key.partition.startswith("LETTERS#")]
    assert acme.deliver(chat, chat.delete(said)) == 200
    network.wait(61)
    assert copies(acme) == []
    network.start("hub")
    network.wait(600)
    assert (globex.model.calls, copies(globex), acme.task(said).state) == ([], [], "stopped")
