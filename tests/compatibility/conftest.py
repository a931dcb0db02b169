import shutil
from contextlib import nullcontext
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from moto import mock_aws
from typer.testing import CliRunner

from tests.compatibility.recordings import as_params, recordings
from tests.compatibility.services import Services
from tests.compatibility.storage import EmbeddedStorage, Snapshot, Storage
from tests.fakes.chat import Place, Said
from tests.fakes.tools import Tracker
from threadcrew_infra.cli import app
from threadcrew_infra.commands import data


@pytest.fixture(scope="session", params=as_params(recordings()))
def release(request):
    return request.param


@pytest.fixture
def aws():
    with mock_aws():
        yield


@pytest.fixture(scope="session")
def running_tracker():
    with Tracker() as server:
        yield server


@pytest.fixture
def services(crew, running_tracker):
    with Services(crew, running_tracker) as fakes:
        yield fakes


@pytest.fixture(scope="session")
def left_behind(release):
    with mock_aws():
        return Snapshot(Storage([line["item"] for line in release.lines("stack/table.jsonl")], release.bucket))


@pytest.fixture(scope="session")
def after_import(release, running_tracker):
    """A new stack of today's, with the same configuration, after `threadcrew import`."""
    with mock_aws():
        storage = Storage()
        crew = storage.simulation()
        crew.secrets["PLATFORM_KEY"] = "the platform key of another stack"
        with Services(crew, running_tracker):
            crew.configure(**release.scene["configuration"])
        own = storage.items()
        stack = SimpleNamespace(archive=lambda: storage.archive, store=crew.store, deployment=crew.deployment)
        with patch.object(data, "administering", lambda *_: nullcontext(stack)):
            words = ["import", str(release.path / "export.gz"), "--take-over"]
            ran = CliRunner().invoke(app, words, catch_exceptions=False)
        items = list(storage.archive.items())
        return SimpleNamespace(ran=ran, own=own, items=items, snapshot=Snapshot(storage), secrets=crew.secrets)


@pytest.fixture
def take_over(crew, release, services):
    def take_over(snapshot, secrets):
        snapshot.load_into(crew)
        crew.secrets.update(secrets)
        crew.clock.now = release.scene["now"] + 5
        services.slack.replay(release.scene["post"])  # Slack still has the message that awaits its answer

    return take_over


@pytest.fixture
def upgraded(take_over, left_behind, release):
    """`crew` is today's code on the release's table, bucket and secrets. Its executions and queues are gone."""
    take_over(left_behind, release.secrets)


@pytest.fixture
def imported(take_over, after_import):
    take_over(after_import.snapshot, after_import.secrets)


@pytest.fixture
def import_with(tmp_path, release, take_over, monkeypatch):
    """Runs `threadcrew import` once for each list of options, and hands the stack to `crew`. Gives the last output."""

    def import_with(*calls):
        storage = EmbeddedStorage(tmp_path)
        target = storage.simulation()
        target.clock.now = release.scene["now"]
        target.configure(**release.scene["configuration"])
        stack = SimpleNamespace(archive=lambda: storage.archive, deployment=target.deployment)
        monkeypatch.setattr(data, "administering", lambda *_: nullcontext(stack))
        for options in calls:
            ran = CliRunner().invoke(app, ["import", str(release.path / "export.gz"), *options], catch_exceptions=False)
        take_over(Snapshot(storage), target.secrets)
        return ran.stdout

    return import_with


@pytest.fixture
def earlier():
    """Turns a request in the scene into what `web` takes for a message."""
    return lambda asked: Said(asked["message"], Place("alice", asked["body"]["thread"]), asked["body"], asked["id"])


@pytest.fixture
def copy_of(release, tmp_path):
    """Copies one of the stack's folders, with the private modes that git does not keep."""

    def copy_of(name):
        folder = shutil.copytree(release.path / "stack" / name, tmp_path / name, dirs_exist_ok=True)
        for path in folder.rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o600)
        return folder

    return copy_of
