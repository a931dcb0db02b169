"""A bot in the model function calls a real stdio server through the host's own code, over a fake host's socket."""

import asyncio

import pytest

from tests.crews import question
from tests.fakes import stdio_server
from tests.fakes.host import FakeHost
from tests.fakes.models import Use, Uses
from threadcrew.domain.task.effects import ForModel
from threadcrew.loop_thread import LoopThread
from threadcrew.wire.messages import CallReport
from threadcrew_host.config import HostConfig
from threadcrew_host.server_calls import ServerCalls

ADD = Use("notes__add", note="milk")


class ServingHost(FakeHost):
    """Serves `notes`. `mishap` gets each claimed request, and may return what goes wrong with it."""

    def __init__(self, crew, folder):
        super().__init__(crew, bots=())
        self.config = HostConfig.model_validate({"mcp": {"notes": stdio_server.config(folder)}})
        self.loop, self.calls = LoopThread("host"), ServerCalls(self.config.mcp, self.keys, lambda: None)
        self.mishap, self.is_old, self.garbles = lambda _: None, False, False
        self.has_missed_a_reply = False

    def state(self):
        reports = self.calls.reports()
        reports = tuple(CallReport(each.id, b"[") for each in reports) if self.garbles else reports
        return super().state() if self.is_old else super().state().replace(servers=("notes",), calls=reports)

    def sync(self):
        if self.is_connected:
            reply = self.call(state := self.state())
            mishaps = [self.mishap(self.keys.decrypt_request(call)) for call in reply.claimed_calls]
            self.has_missed_a_reply = "reply lost" in mishaps
            if not self.has_missed_a_reply:
                self.loop.submit(self._take_calls(state, reply)).result()
            if "restart" in mishaps:
                self.process += "-again"
                self.calls.held.clear()
            if "reconnect" in mishaps or "restart" in mishaps:
                self.disconnect()
                self.connect()

    async def _take_calls(self, state, reply):
        self.calls.take(state.calls, reply.wanted_calls, reply.claimed_calls)
        await asyncio.gather(*self.calls.held.values())


@pytest.fixture
def serve(crew):
    def serve(notes=None, **sections):
        notes = {"host": "laptop", "read_only": stdio_server.READ_ONLY} | (notes or {})
        crew.configure(mcp={"notes": notes}, bots={"researcher": {"tools": ["notes"]}}, **sections)

    serve(limits={"retry_delay_s": 0})
    return serve


@pytest.fixture
def host(crew, serve, tmp_path, monkeypatch):
    def meanwhile(seconds):
        crew.clock.now += seconds
        crew.settle(hold=ForModel)
        if ("laptop", "wake") in crew.switched and not host.is_connected:
            host.connect()
        if host.calls.held or host.has_missed_a_reply:
            host.sync()

    host = ServingHost(crew, tmp_path)
    host.pair()
    host.connect()
    monkeypatch.setattr(crew.roles["model"].deployment, "sleep", meanwhile)
    yield host
    host.loop.submit(host.calls.close()).result()
    assert (stdio_server.processes(tmp_path), crew.store.hosts.server_calls("laptop")) == ([], [])


@pytest.fixture
def ask(crew, slack):
    def ask(*replies):
        crew.model.queue("researcher", *replies)
        return crew.tell(slack, "@researcher see to the notes")

    return ask


def test_results_errors_files_and_instructions_come_from_the_host_without_its_secrets(crew, slack, host, ask):
    calls = Use("notes__environment"), Use("notes__missing"), Use("notes__picture"), Use("notes__long", length=100_000)
    said = ask(Uses(*calls), "Seen.")
    environment, missing, picture, long = (last := crew.model.last("researcher")).outputs
    assert ("\nLC_ALL NOTES NOTES_TOKEN " in environment, stdio_server.TOKEN in environment) == (True, False)
    assert ("no such note" in missing, "image.png" in picture, "word word" in long) == (True, True, True)
    assert ("Count before you add." in repr(last), slack.texts(said)[-1][:5]) == (True, "Seen.")


def test_a_write_is_made_once_although_a_reply_is_lost_and_the_host_reconnects(crew, slack, host, ask, tmp_path):
    mishaps = iter(["reply lost", "reconnect"])
    host.mishap = lambda request: request.tool and next(mishaps)
    said = ask(ADD, "Added.")
    assert stdio_server.notes(tmp_path) == []
    crew.press(slack, question(slack, said), "Approve")
    assert (stdio_server.notes(tmp_path), slack.texts(said)[-1], list(mishaps)) == (["milk"], "Added.", [])


def test_a_write_that_a_restart_cuts_off_is_not_made_again(crew, slack, host, ask, tmp_path):
    host.mishap = lambda request: request.tool and "restart"
    said = ask(ADD, "Perhaps added.")
    crew.press(slack, question(slack, said), "Approve")
    assert "its host laptop restarted during the call" in slack.texts(said)[-1]
    crew.tell(slack, "continue", after=said)
    assert (stdio_server.notes(tmp_path), "nobody knows" in crew.model.last("researcher").outputs[0]) == (
        ["milk"],
        True,
    )


def test_a_sleeping_host_is_woken_only_for_a_call(crew, slack, serve, host, ask):
    serve(hosts={"laptop": {"wake": "ec2"}})
    host.disconnect()
    assert (slack.texts(ask("Hello.")), crew.switched) == (["Hello."], [])
    said = ask(Use("call_tool", name="notes__count", arguments={}), "One.")
    assert ("counted 1" in crew.model.last("researcher").outputs[0], crew.switched) == (True, [("laptop", "wake")])
    assert "laptop, which had been put to sleep" in slack.texts(said)[0]


@pytest.mark.parametrize("how", ["disconnect", "vanish"])
def test_a_host_that_is_away_is_named(slack, host, ask, how):
    getattr(host, how)()
    assert "its host laptop is away" in slack.texts(ask("Without notes."))[-1]


def test_a_deployment_cannot_choose_the_command(slack, serve, host, ask, tmp_path):
    serve({"command": ["touch", str(tmp_path / "ran")]})
    assert "does not have this command under mcp.notes" in slack.texts(ask("Without notes."))[-1]
    assert not (tmp_path / "ran").exists()


def test_a_host_of_an_earlier_release_is_named_at_once(crew, slack, host, ask):
    host.is_old = True
    host.sync()
    crew.clock.now += 10
    assert "has no mcp.notes in its host.yaml" in slack.texts(ask("Without notes."))[-1]


def test_an_installation_that_is_unbound_from_the_host_cannot_call_its_servers(crew, slack, host, ask):
    for installation in crew.store.hosts.get("laptop").installations:
        crew.hosts.set_bound("laptop", installation, bound=False)
    host.connect()
    assert "does not serve this installation" in slack.texts(ask("Without notes."))[-1]


def test_an_answer_that_cannot_be_read_fails_only_its_call(slack, serve, host, ask):
    serve({"command": ["another"]})
    host.garbles = True
    assert "the answer of its host laptop cannot be read" in slack.texts(ask("Without notes."))[-1]


def test_a_call_that_waits_for_its_host_is_not_made_after_stop(crew, slack, host, monkeypatch):
    def stop_then_connect(seconds):
        crew.clock.now += seconds
        if not host.is_connected:
            crew.tell(slack, "stop", after=said, hold=ForModel)
            host.connect()

    claimed = []
    host.mishap = claimed.append
    host.disconnect()
    monkeypatch.setattr(crew.roles["model"].deployment, "sleep", stop_then_connect)
    crew.model.queue("researcher", "Too late.")
    said = crew.tell(slack, "@researcher see to the notes", hold=ForModel)
    crew.settle()
    assert (host.is_connected, claimed, "Too late." in slack.texts(said)) == (True, [], False)
