"""A peer's bot gets the results of a chain's earlier steps, so those steps read no more than their conversation."""

import pytest

from tests.fakes.models import Use

READ = Use("read_room", room="random")


def repeat(call):
    return f"Found: {call.outputs[0]}"


@pytest.fixture
def elsewhere(acme, chat):
    said = acme.tell(chat, "OUR-PRICES", "bob", mention=False, room="C0RANDOM")
    acme.clock.now += 2
    return said


@pytest.mark.parametrize("room", ["random", ""])
def test_a_step_before_a_peers_reads_no_room(acme, globex, chat, ask, elsewhere, room):
    acme.tell(chat, "OUR-PRICES", "bob", mention=False)
    acme.clock.now += 2
    acme.model.queue("researcher", Use("read_room", room=room), repeat)
    said = ask("@researcher @coder.globex look around")
    assert "OUR-PRICES" not in globex.model.last("coder").user
    assert any("another deployment" in text for text in chat.texts(said))


def test_a_step_before_a_peers_has_no_memory_from_another_room(acme, chat, ask):
    acme.model.queue("researcher", Use("remember", text="Likes TEA.", about="author"), "Noted.")
    ask("@researcher hello", room="C0RANDOM")
    ask("@researcher @coder.globex hello")
    assert "TEA" not in acme.model.last("researcher").user


def test_a_step_after_a_peers_reads_as_usual(acme, ask, elsewhere):
    acme.model.queue("researcher", READ, "Done.")
    ask("@coder.globex @researcher look around")
    assert "OUR-PRICES" in acme.model.last("researcher").outputs[0]


@pytest.mark.parametrize("reader", ["researcher", "writer", "a link"])
def test_no_peers_bot_is_called_in_after_another_room_was_read(acme, globex, chat, ask, elsewhere, reader):
    acme.model.queue("researcher", *[READ] * (reader == "researcher"), "OUR-PRICES")
    acme.model.queue("writer", *[READ] * (reader == "writer"), "@coder.globex OUR-PRICES")
    said = ask(f"@researcher @writer look at {chat.link(elsewhere) if reader == 'a link' else 'it'}")
    assert globex.model.calls == []
    assert any("was not called" in text for text in chat.texts(said))


def test_a_link_that_a_peer_cannot_follow_is_named_as_unread(globex, chat, ask, elsewhere):
    said = ask(f"@coder.globex look at {chat.link(elsewhere)}")
    assert "OUR-PRICES" not in globex.model.last("coder").user
    assert "Linked messages are not sent" in chat.texts(said)[-1]
