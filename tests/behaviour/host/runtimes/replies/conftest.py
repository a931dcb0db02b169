import pytest

from tests.behaviour.host.runtimes.replies.scripted import Scripted
from threadcrew_host.runtimes import retries
from threadcrew_host.steps.step import Step


@pytest.fixture
def server(program):
    with Scripted() as server:
        program.bot = {"runtime": "openai", "base_url": f"{server.url}/v1", "model": "unknown"}
        yield server


@pytest.fixture
def openclaw(program, server):
    program.bot = {"runtime": "openclaw", "acts_without_asking": True, "url": server.url, "token": "operator-token"}


@pytest.fixture
def answer(crew, slack, program, server):
    def answer(*replies, after=None):
        server.replies, server.requests = replies, []
        said = crew.tell(slack, "@coder when?", after=after)
        program.run()
        return slack.texts(said)[-1]

    return answer


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds of each wait between tries, which take no time."""
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(retries, "sleep", sleep)
    monkeypatch.setattr(retries, "monotonic", lambda: sum(waits))
    monkeypatch.setattr(retries, "time", lambda: 1_800_000_000)
    return waits


@pytest.fixture
def reports(monkeypatch):
    """The progress that the host would report after each sign of work."""
    reports = []

    def watched(method):
        def note(step, *arguments, **keywords):
            method(step, *arguments, **keywords)
            reports.append(step.report().progress)

        return note

    for name in ("note", "note_outage"):
        monkeypatch.setattr(Step, name, watched(getattr(Step, name)))
    return reports
