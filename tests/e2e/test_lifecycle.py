"""Starting, stopping and starting again."""

import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from hatchling.build import build_wheel

from tests.fakes.models import Gate
from tests.sites import preview_of
from tests.stack import COMMAND, Stack, on_both_engines, processes_in, until
from threadcrew_infra.application import APPLICATION


@on_both_engines
def test_after_a_stop_and_start_in_mid_chain_it_finishes_and_no_finished_step_runs_again(tmp_path, engine):
    with Stack(tmp_path, engine, lease_s=6) as stack:
        stack.start()
        stack.model.queue("writer", gate := Gate())
        said = stack.tell(stack.slack, "@researcher @writer @editor the report")
        assert gate.reached.wait(90)
        preview = preview_of(stack.deployment, {"index.html": "home"})

        assert stack.stop() == 0
        until(lambda: not processes_in(tmp_path))
        stack.start()
        stack.deliver(stack.slack, said)

        assert stack.outcome(stack.slack, said, sweeping=stack.is_emulated) == "done"
        assert stack.model.bots == ["researcher", "writer", "writer", "editor", "report"]
        assert [text.split()[-4] for text in stack.slack.texts(said)[:-1]] == ["researcher", "writer", "editor"]

        assert stack.http.get(preview).text == "home"

        assert bool(processes_in(tmp_path)) == stack.is_emulated
        stack.process.kill()
        until(lambda: not processes_in(tmp_path))


@on_both_engines
def test_the_state_machine_reminds_and_pauses_on_its_own_clock(tmp_path, engine):
    with Stack(tmp_path, engine, reminders_s=[2, 4]) as stack:
        stack.start()
        stack.model.queue("concierge", gate := Gate())
        said = stack.tell(stack.telegram, "hello")
        assert stack.outcome(stack.telegram, said) == "failed"
        assert "Reminder" in stack.telegram.texts(said)[0]
        assert "is paused" in stack.telegram.texts(said)[-1]
        gate.opened.set()


def make(target, programs):
    """With an environment that is ready."""
    return ["make", "--no-print-directory", "-f", APPLICATION / "Makefile", target, f"BIN={programs}", "READY="]


def test_make_run_has_a_wheel_run_the_example_outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(APPLICATION)
    zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))).extractall(installed := tmp_path / "installed")
    # A new environment with the wheel's files and our dependencies, but without the link to the checkout.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (site,) = (tmp_path / "venv").glob("lib/*/site-packages")
    (site / "wheel.pth").write_text(f"{installed}\n{sysconfig.get_path('purelib')}\n")
    script = tmp_path / "venv/bin/threadcrew"
    script.write_text(f'#!/bin/sh\nexec {script.with_name("python")} -m threadcrew_infra "$@"')
    script.chmod(0o700)

    command = make("run", script.parent)
    run = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)

    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith("ready: http://127.0.0.1:")
    assert ("threadcrew login" in run.stdout.splitlines()[1], "/#/enter/" in run.stdout + run.stderr) == (True, False)
    assert run.stdout.count("This is a demo answer") == 3
    until(lambda: not processes_in(tmp_path))


def test_make_demo_federation_calls_a_peers_bot_and_leaves_nothing_running(tmp_path):
    command, environment = make("demo-federation", Path(sys.executable).parent), os.environ | {"TMPDIR": str(tmp_path)}
    run = subprocess.run(
        command, cwd=APPLICATION, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
    )

    assert run.returncode == 0, run.stdout + run.stderr
    called, refused = run.stdout.split("acme$ threadcrew ask")[1:]
    assert ("translator.globex" in called.partition("\n")[2], "not open to outside calls" in refused) == (True, True)
    until(lambda: not processes_in(tmp_path))


def test_a_mistake_is_one_message_and_no_traceback(tmp_path):
    (tmp_path / "threadcrew.yaml").write_text("bots: {writer: {model: fast}}")
    for arguments, message in (("up", "bots.writer.model"), ("ask hello", "Start one with `threadcrew up`")):
        run = subprocess.run(
            [*COMMAND, *arguments.split()], cwd=tmp_path, capture_output=True, text=True, env=os.environ
        )
        assert (run.returncode, len(run.stderr.splitlines())) == (2, 1)
        assert message in run.stderr
