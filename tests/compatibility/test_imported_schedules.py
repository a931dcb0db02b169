"""The stack that an export came from may still be running its schedules, or be gone for good."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from tests.compatibility.storage import Snapshot, Storage
from tests.schedules import runs
from threadcrew_infra.cli import app
from threadcrew_infra.commands import data


@pytest.fixture
def import_with(aws, crew, release, take_over, monkeypatch):
    """Runs `threadcrew import` once for each list of options. Gives the last output and the schedule."""

    def import_with(*calls):
        storage = Storage()
        target = storage.simulation()
        target.clock.now = release.scene["now"]
        target.configure(**release.scene["configuration"])
        stack = SimpleNamespace(archive=lambda: storage.archive, deployment=target.deployment)
        monkeypatch.setattr(data, "administering", lambda *_: nullcontext(stack))
        for options in calls:
            ran = CliRunner().invoke(app, ["import", str(release.path / "export.gz"), *options], catch_exceptions=False)
        take_over(Snapshot(storage), target.secrets)
        (schedule,) = crew.store.all_schedules()
        return ran.stdout, schedule

    return import_with


def test_an_imported_schedule_is_suspended_and_the_importer_and_its_author_are_told(crew, web, import_with):
    printed, schedule = import_with([], [])
    crew.wait(600)
    (told,) = (post for post in web.posts if "imported from another stack" in post.text)
    assert (runs(web), told.fields["mentions"]) == ([], [schedule.author.id])
    assert (schedule.id in printed, "--run-schedules" in printed) == (True, True)


def test_importing_again_with_the_option_starts_it(crew, web, import_with):
    printed, _ = import_with([], ["--run-schedules"])
    crew.wait(600)
    assert len(runs(web)) == 1
    assert ("Schedules that run here: 1" in printed, "suspended" in printed) == (True, False)
