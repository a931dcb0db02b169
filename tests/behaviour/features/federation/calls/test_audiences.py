"""A peer's bot gets the results of a chain's earlier steps, so those steps read no more than their conversation."""

import pytest

from tests.crews import planned, question, will_plan
from tests.fakes.host import FakeHost
from tests.fakes.models import Use
from tests.simulation import BOTS
from threadcrew.domain.task.task import State
from threadcrew.wire.messages import ReadRoom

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


def was_left_out(globex, chat, said):
    return globex.model.calls == [] and any("was not called" in text for text in chat.texts(said))


def test_a_redo_calls_in_no_peer_after_results_that_read_a_room(acme, globex, chat, ask, elsewhere):
    acme.model.queue("researcher", READ, repeat)
    said = ask("@researcher @writer look around")
    acme.model.queue("writer", "@coder.globex go on")
    redone = ask("redo 2", after=said)
    assert was_left_out(globex, chat, said)
    assert acme.task(redone).state is State.DONE


def test_a_redo_that_discards_what_was_read_calls_its_peer_again(acme, globex, ask, elsewhere):
    acme.model.queue("researcher", READ, repeat)
    ask("redo 1", after=ask("@coder.globex @researcher look around"))
    assert [call.bot for call in globex.model.calls] == ["coder", "coder"]


def test_no_peers_bot_is_called_in_after_a_memory_from_another_room(acme, globex, chat, ask):
    acme.model.queue("researcher", Use("remember", text="Likes TEA.", about="author"), "Noted.")
    ask("@researcher hello", room="C0RANDOM")
    acme.model.queue("researcher", "@coder.globex they like TEA")
    assert was_left_out(globex, chat, ask("@researcher hello"))


@pytest.mark.parametrize("asks", [True, False])
def test_a_request_is_passed_to_a_peer_unless_it_quotes_a_question_that_followed_a_reading(
    acme, globex, chat, ask, elsewhere, asks
):
    asking = [Use("ask_person", question="Is it OUR-PRICES?")] * asks
    acme.model.queue("researcher", READ, *asking, Use("pass_request", bot="coder.globex"))
    said = ask("@researcher look around")
    if asks:
        ask("the second one", after=said)
    assert "OUR-PRICES" not in repr(globex.model.calls)
    assert was_left_out(globex, chat, said) == asks


def test_a_plan_that_was_drafted_from_a_link_runs_without_its_peer_and_is_not_saved(
    acme, globex, chat, ask, network, elsewhere
):
    will_plan(acme.model, planned({"bot": "coder.globex", "duty": "Check OUR-PRICES"}, "writer"))
    said = ask(f"plan work on {chat.link(elsewhere)}")
    shown = question(chat, said)
    ask("save as prices", after=said)
    acme.press(chat, shown, "Run")
    network.settle()
    assert was_left_out(globex, chat, said)
    assert (acme.task(said).state, acme.store.crews.all()) == (State.DONE, [])
    assert "DUTY-writer" in repr(acme.model.last("writer"))


@pytest.mark.parametrize("by_link", [True, False])
def test_a_step_on_a_host_calls_in_no_peer_after_reading(acme, globex, chat, ask, network, elsewhere, by_link):
    acme.configure(bots=BOTS | {"ops": {"card": "Operates.", "host": "laptop", "roles": ["member"]}})
    host = FakeHost(acme, bots=("ops",))
    host.pair()
    host.connect()
    said = ask(f"@ops look at {chat.link(elsewhere) if by_link else 'it'}")
    if not by_link:
        host.for_step(ReadRoom, "random")
    host.finish("@coder.globex OUR-PRICES")
    network.settle()
    assert was_left_out(globex, chat, said)
