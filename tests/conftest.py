import gc
import os
import ssl
from functools import cache
from types import SimpleNamespace

import pytest
from hypothesis import settings

from tests.fakes.discord import FakeDiscord
from tests.fakes.feishu import FakeFeishu
from tests.fakes.models import Script
from tests.fakes.providers import APIS, FakeModels
from tests.fakes.slack import FakeSlack
from tests.fakes.teams import FakeTeams
from tests.fakes.telegram import FakeTelegram
from tests.fakes.web import WebClient
from tests.federation import Federation
from tests.reach import USUAL, runs_on
from tests.simulation import Clock, Simulation
from tests.slow import SLOW
from tests.stack import Stack
from threadcrew.engines.aws.clients import BotocoreClients
from threadcrew.platforms import EXTERNAL, PLATFORMS
from threadcrew_infra.emulated.emulators import ROOT_KEY
from threadcrew_infra.platforms import applied_setups

for name in [
    name for name in os.environ if name.startswith(("AWS_", "ANTHROPIC_", "OPENAI_")) or name.lower().endswith("_proxy")
]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="dummy",
    AWS_SECRET_ACCESS_KEY="dummy",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
)

ssl.create_default_context = cache(ssl.create_default_context)  # each Telegram client would load the certificates again

gc.set_threshold(50_000)  # at the usual 700, a sixth of the tests' time would go to the collector

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")

NO_PARAMETERS = SimpleNamespace(params={})


def _in_turn(names):
    return [pytest.param(name, marks=[] if name in USUAL else pytest.mark.further(name)) for name in names]


def pytest_configure(config):
    config.addinivalue_line("markers", "further(platform): runs only if tests/reach.py says so, and is slow")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")
    parser.addoption("--firefox", action="store_true", help="drive Firefox, and not Chromium")
    parser.addoption("--examples", type=int, default=60, help="how many inputs each parser gets in tests/fuzz")


def shared_stack(item):
    """The emulators and the browser are started once. Each process has an embedded stack, which starts in a second."""
    if "own_stack" in item.fixturenames:
        return f"own_stack_of_{item.path.parent.name}"
    if "emulated_stack" in item.fixturenames or "emulated" in getattr(item, "callspec", NO_PARAMETERS).params.values():
        return "emulated_stack"
    return "browser" if "stack" in item.fixturenames and item.path.parent.name == "browser" else None


def turn_of(item):
    if item.get_closest_marker("xdist_group"):
        return 0
    return {"e2e": 1, "behaviour": 3}.get(item.nodeid.removeprefix("tests/").partition("/")[0], 2)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """What shares a costly start goes to one process. The slow tests go first, so that all processes end together."""
    items[:] = [item for item in items if all(runs_on(*on.args, item.nodeid) for on in item.iter_markers("further"))]
    for item in items:
        if item.get_closest_marker("further") or any(part in item.nodeid for part in SLOW):
            item.add_marker(pytest.mark.slow)
        if group := shared_stack(item):
            item.add_marker(pytest.mark.xdist_group(group))
        elif "browser" in item.fixturenames or item.path.name == "test_providers.py":
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    items.sort(key=turn_of)


def pytest_collection_finish():
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """The private rooms that a test has made get their markers, for the tests after it."""
    yield
    for shared in map(item.funcargs.get, ("stack", "own_stack")):
        for stack in shared.stacks.values() if isinstance(shared, Federation) else [shared]:
            if isinstance(stack, Stack) and stack.process:
                stack.watch.mark_new_rooms()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture
def crew():
    return Simulation(Clock())


@pytest.fixture
def slack(crew):
    with FakeSlack(crew.clock) as fake:
        crew.configure(slack=fake.config)
        yield fake


@pytest.fixture
def telegram(crew):
    with FakeTelegram(crew.clock) as fake:
        crew.configure(telegram=fake.config)
        yield fake


@pytest.fixture
def discord(crew):
    with FakeDiscord(crew.clock) as fake:
        crew.configure(discord=fake.config)
        applied_setups(crew.deployment)["discord"].prepare_to_listen()  # registers the commands
        yield fake


@pytest.fixture
def feishu(crew):
    with FakeFeishu(crew.clock) as fake:
        crew.configure(feishu=fake.config)
        yield fake


@pytest.fixture
def teams(crew):
    with FakeTeams(crew.clock) as fake:
        crew.configure(teams=fake.config)
        yield fake


@pytest.fixture
def web(crew):
    return WebClient(crew.request)


@pytest.fixture(params=_in_turn(EXTERNAL))
def chat(request):
    """Each outside platform in turn, as far as `tests/reach.py` has it."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=_in_turn(PLATFORMS))
def platform(request):
    """Each platform in turn, as far as `tests/reach.py` has it."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def server():
    """The scripted model, behind every provider's wire protocol."""
    with FakeModels() as fake:
        yield fake


@pytest.fixture(params=APIS)
def api(request):
    """Each provider's API in turn."""
    return request.param


def _running(engine, folder):
    with Stack(folder, engine) as stack:
        stack.config["builds"] = {"hosts": ["laptop"], "roles": ["member"]}
        stack.start()
        yield stack


@pytest.fixture(scope="session")
def embedded_stack(tmp_path_factory):
    yield from _running("embedded", tmp_path_factory.mktemp("embedded"))


@pytest.fixture(scope="session")
def emulated_stack(tmp_path_factory):
    yield from _running("emulated", tmp_path_factory.mktemp("emulated"))


@pytest.fixture
def engine():
    """Unless the test has a mark from `tests/stack.py`."""
    return "embedded"


@pytest.fixture
def stack(request, engine):
    """The engine's stack, shared by all tests, with a fresh script for the model."""
    running = request.getfixturevalue(f"{engine}_stack")
    running.models.script = Script()
    return running


@pytest.fixture
def signing(stack, monkeypatch):
    """Clients that sign as a function's do."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", stack.aws.url)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", ROOT_KEY[0])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", ROOT_KEY[1])
    return BotocoreClients(["s3"])
