"""The host's real rounds, sandbox and check, with an agent that does what the request's lines say."""

import asyncio
import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import zipfile
from functools import partial
from types import SimpleNamespace

import pytest

from tests import sandbox
from tests.behaviour.features.hosts.program import Program
from tests.builds import PROGRAM, contracted
from tests.crews import question
from tests.fakes.chat import Sent
from tests.fakes.server import Response, Server
from tests.machine import BUILDER
from tests.stack import processes_in
from threadcrew.domain.usage import Spend, month_of
from threadcrew_host.builds import chromium, publisher, rounds
from threadcrew_host.builds.folders import BuildFolder, build_folders
from threadcrew_host.builds.service import Builds
from threadcrew_host.steps.step import Step
from threadcrew_infra.problem import Problem

WRITES = "do echo 'import sys; print(sys.argv)' | tee todo.py; echo Run it | tee README.md"
KEY, LOGIN, PASSWORD = "agents-key-0123456789", "agents-login-0123456789", "mirrors-0123456789"


class Pages(Server):
    """Has whatever has been published."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def respond(self, request):
        return Response({}, 200 if (self.folder / request.path.strip("/") / "todo.py").exists() else 404)


@pytest.fixture
def program(host, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    program = Program(host, tmp_path)
    program.builder = BUILDER | sandbox.waiver()
    program.granted = set() if sandbox.best() else {"unconfined"}
    return program


@pytest.fixture
def order(crew, chat, program, report, ask):
    """Returns the build's message, once its host has the first round."""

    def order(*lines, after=None, author="alice", files=(), **terms):
        program.announce()
        after, words = after or report(author=author)[0], "\n".join(("build this", *lines))
        said, post = ask(after, contracted(PROGRAM, **terms), words=words, author=author, files=files)
        crew.press(chat, post, "Build", author)
        return said

    return order


@pytest.fixture
def publish(program, order, monkeypatch):
    """Has a site built and published by a script. With no browser its check is quick."""
    monkeypatch.setattr(chromium, "program", lambda: None)

    def publish(script, verdict="approved", **details):
        program.builder["publish"] = ["sh", "-c", script]
        program.verdicts.append(verdict)
        order(WRITES, "do touch index.html", mode="publication", target="site", **details)
        program.run()

    return publish


@pytest.fixture
def without(tmp_path, monkeypatch):
    """Puts a program that fails, as where the system forbids it, before the real one."""

    def without(name):
        (tmp_path / name).write_text("#!/bin/sh\necho No permissions; exit 1")
        (tmp_path / name).chmod(0o700)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    return without


def delivered(chat):
    return {name: content for _, name, content in chat.files}


def members(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as zipped:
        return {name: zipped.read(name).decode() for name in zipped.namelist()}


def test_a_program_arrives_as_a_package_that_runs_and_its_next_version_starts_from_it(chat, program, order, tmp_path):
    said = order(WRITES, "do cp $FILE1 logo.svg", files=[Sent("a.svg", b"<svg/>"), Sent("brief.txt", b"private")])
    program.run()
    files = delivered(chat)
    assert set(members(files["todo-v1-source.zip"])) == {"README.md", "logo.svg", "todo.py"}
    assert f"{hashlib.sha256(files['todo-v1.zip']).hexdigest()}  todo-v1.zip" in files["SHA256SUMS"].decode()
    zipfile.ZipFile(io.BytesIO(files["todo-v1.zip"])).extractall(tmp_path / "mine")
    assert "bread" in subprocess.check_output([sys.executable, tmp_path / "mine/todo.py", "bread"], text=True)

    shutil.rmtree(program.home.path / "builds")
    order("do echo 'print(2)' | tee -a todo.py", after=said)
    program.run()
    second = members(delivered(chat)["todo-v2.zip"])
    assert second == members(files["todo-v1.zip"]) | {"todo.py": "import sys; print(sys.argv)\nprint(2)\n"}


def test_an_agent_that_claims_success_falsely_delivers_nothing(crew, chat, program, order):
    crew.configure(builds={"hosts": ["laptop"], "roles": ["member"]}, limits={"retry_delay_s": 0, "build_rounds": 2})
    said = order("do echo 'print(404)' | tee todo.py", "do echo All tests pass, and it is deployed")
    program.run()
    program.run()
    (told,) = chat.showing("is not delivered")
    assert ("did not print “milk”" in told.text, told.code) == (True, ["$ python3 todo.py add milk\n404"])
    assert "There is no README" in told.text
    assert (crew.task(said).state, chat.files, chat.showing("All tests pass")) == ("paused", [], [])


def test_a_round_in_which_the_agent_writes_nothing_says_so(chat, program, order):
    said = order()
    program.run()
    assert chat.texts(said)[-1].endswith("*Packing failed.* The folder is empty: it has no file to deliver.")


def test_the_agent_alone_has_its_credentials_and_cannot_hand_them_in(chat, host, program, order, tmp_path, monkeypatch):
    monkeypatch.setenv("HOSTS_OWN", "1")
    (tmp_path / "login.json").write_text(f'{{"refresh": "{LOGIN}"}}')
    program.builder |= {"agent_environment": [f"API_KEY={KEY}"], "agent_files": ["~/login.json"]}
    program.builder["environment"] = [f"MIRROR=https://me:{PASSWORD}@mirror.invalid"]
    unseen = 'test -z "$API_KEY$HOSTS_OWN" -a ! -e ~/login.json'
    unseen += f" && ! ls {tmp_path}/home/builds/*/source" * bool(sandbox.best())
    copies = "do echo $API_KEY | tee a.txt; cp ~/login.json b.txt; echo none$HOSTS_OWN | tee c.txt"
    order(
        WRITES, copies, "do echo $MIRROR | tee d.txt", "again rm a.txt b.txt d.txt", test=f"{unseen} && echo 1 passed"
    )
    program.run()
    assert re.findall(r"(\w+).txt has a secret", host.held[0].work.request) == ["a", "b", "d"]
    program.run()
    assert members(delivered(chat)["todo-v1.zip"])["c.txt"] == "none\n"
    assert not list(program.home.path.rglob("login.json"))


def test_a_link_that_the_agent_leaves_in_its_home_is_not_written_through(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (login := tmp_path / ".agent/login").parent.mkdir()
    login.write_text("mine")
    (folder := BuildFolder(tmp_path / "build")).home.mkdir(parents=True)
    (folder.home / ".agent").symlink_to(login.parent)
    with folder.with_copies_of([login]):
        (folder.home / ".agent/login").write_text("the agent's")
    assert login.read_text() == "mine"


def test_what_the_agent_leaves_where_the_host_puts_things_does_not_block_the_next_round(chat, program, order, tmp_path):
    (tmp_path / "login.json").write_text("{}")
    program.builder["agent_files"] = ["~/login.json"]
    order("do t=$(echo .threadcrew-*); rm -r $t ~/login.json; touch $t a; mkdir ~/login.json", f"again{WRITES[2:]}")
    program.run()
    program.run()
    assert "todo-v1.zip" in delivered(chat)


def test_a_turn_is_charged_even_if_its_check_breaks_down(crew, chat, program, order, monkeypatch):
    async def breaks(*_):
        raise RuntimeError("the browser has crashed")

    monkeypatch.setattr(rounds, "check", breaks)
    said = order(WRITES, "cost 2")
    assert program.run().dollars == 2
    assert (crew.task(said).state, "the browser has crashed" in chat.texts(said)[-1]) == ("paused", True)


def test_a_turn_is_charged_even_if_it_uses_up_its_rounds_time(crew, program, order, monkeypatch):
    limits, timeout, note = [], asyncio.timeout, Step.note

    def kept(seconds):
        limits.append(timeout(seconds))
        return limits[-1]

    def run_out(step, **progress):
        note(step, **progress)
        if progress.get("written") == "lingering":
            limits[0].reschedule(0)

    monkeypatch.setattr(rounds, "asyncio", SimpleNamespace(timeout=kept))
    monkeypatch.setattr(Step, "note", run_out)
    order("linger 3")
    spent = partial(crew.store.usage.of_bot, "builder", month_of(crew.clock.now))
    on_the_contract = spent()
    assert "took longer" in program.run().error
    assert spent() - on_the_contract == Spend.of_call(700, 3)


def is_lingering(step):
    return "lingering" in step.draft.whole()


def test_a_round_that_passes_the_budget_is_stopped_and_goes_on_from_its_work(crew, chat, host, program, order):
    said = order("context 100", "context 200000", WRITES, "context 480001", "linger 3")
    outcome = program.run_reporting(is_lingering)
    assert (outcome.tokens, crew.task(said).state, host.held) == (500_001, "paused", [])
    assert "Its work so far is kept" in chat.texts(said)[-2]
    assert "budget of 500000 tokens" in question(chat, said).text.replace(",", "")
    (folder,) = build_folders(program.home)
    assert ((folder.source / "todo.py").exists(), processes_in(program.home.path)) == (True, [])

    crew.press(chat, question(chat, said), "Raise the budget")
    assert (BuildFolder.of(program.home, host.held[0].work.context), host.held[0].work.order.round) == (folder, 1)


def test_a_round_whose_agent_has_finished_past_the_budget_is_still_checked_and_delivered(chat, host, program, order):
    order(WRITES, "context 600000")
    program.run_reporting(lambda step: step.report().progress.doing not in ("", WRITES[3:]))
    assert "todo-v1.zip" in delivered(chat)


def test_two_peoples_publications_of_one_name_each_get_their_own_address(chat, program, publish, tmp_path):
    with Pages(tmp_path) as pages:
        script = f'cp -r "$THREADCREW_FOLDER" "$THREADCREW_SLUG" && echo "{pages.url}/$THREADCREW_SLUG/"'
        for author in ("alice", "bob"):
            publish(script, author=author)
    assert [request.kind for request in program.asked] == ["publish"] * 2
    assert "0 tried, 1 checked only for content, 0 unchecked" in program.asked[0].reason
    assert [len(chat.showing(f"{pages.url}/{each.name}/")) for each in tmp_path.glob("todo-*")] == [1, 1]


@pytest.mark.parametrize(
    ("verdict", "script", "words"),
    [
        ("denied", "touch ran", "Publishing was not approved"),
        ("approved", "seq 2000; echo over quota; exit 3", r"(?s)exited with 3.*over quota"),
        ("approved", "echo {url}/nowhere", "does not open: status 404"),
    ],
)
def test_what_is_not_published_arrives_as_a_package(chat, publish, tmp_path, monkeypatch, verdict, script, words):
    monkeypatch.setattr(publisher, "OPENS_WITHIN_S", 0.5)
    with Pages(tmp_path) as pages:
        publish(script.format(url=pages.url), verdict)
    assert re.search(words, chat.showing("SHA-256")[0].text)
    assert (chat.showing("Published:"), (tmp_path / "ran").exists()) == ([], False)
    assert "todo-v1.zip" in delivered(chat)


def test_with_no_sandbox_the_check_runs_only_after_an_approval(crew, chat, program, order, without, tmp_path):
    without("bwrap")
    program.builder["require_sandbox"], program.granted = False, set()
    said, program.verdicts = order(WRITES, test=f"touch {tmp_path}/ran && echo 1 passed"), ["denied", "approved"]
    program.run()
    assert ("was not approved" in chat.texts(said)[-1], (tmp_path / "ran").exists()) == (True, False)
    crew.tell(chat, "continue", after=said)
    program.run()
    assert (chat.statuses(said)[-1], (tmp_path / "ran").exists()) == ("done", True)
    assert (bool(chat.showing("with no sandbox")), "todo.py add milk" in program.asked[0].command) == (True, True)


def test_a_round_is_refused_if_the_promised_sandbox_is_gone(chat, program, order, without):
    program.claims = {"sandbox": sandbox.WHOLE}
    said = order(WRITES)
    without("bwrap")
    program.run()
    assert "no longer has what the contract promised: the sandbox bubblewrap" in chat.texts(said)[-1]
    assert build_folders(program.home) == []


def test_less_than_the_whole_sandbox_needs_a_waiver_and_is_named_for_what_holds(host, program, without):
    program.announce()
    assert host.builds.sandbox == sandbox.best()
    without("slirp4netns")
    program.builder = dict(BUILDER)
    lacking = r"slirp4netns does not work here \(No permissions" if sandbox.best() == sandbox.WHOLE else ""
    with pytest.raises(Problem, match=f"confined here: {lacking}.*bubblewrap and slirp4netns.*require_sandbox: false"):
        program.announce()
    program.builder["require_sandbox"] = False
    program.announce()
    assert host.builds.sandbox == (sandbox.best() and sandbox.SHARED_NETWORK)


def test_a_contract_from_before_a_waiver_was_withdrawn_is_not_built_unconfined(chat, program, order, without):
    without("bwrap")
    program.builder["require_sandbox"] = False
    said = order(WRITES)
    program.builder = dict(BUILDER)
    program.run()
    assert ("require_sandbox: false" in chat.texts(said)[-1], build_folders(program.home)) == (True, [])


def test_a_browser_that_does_not_run_in_the_sandbox_is_not_promised(host, program, without, caplog):
    without("google-chrome")
    program.announce()
    assert (host.builds.browser, "google-chrome does not run in the sandbox" in caplog.text) == (False, True)


@pytest.mark.parametrize(
    ("keys", "warning", "is_due"),
    [
        ({"command": ["no-such-agent"]}, "builder.command: no-such-agent is not on the path", True),
        ({"publish": ["~/no-such-script"]}, "builder.publish: ~/no-such-script is not on the path", True),
        ({"command": ["~/bin/agent"]}, "under builder.readable", bool(sandbox.best())),
        ({"command": ["~/bin/agent"], "readable": ["~/bin"]}, "under builder.readable", False),
    ],
)
def test_what_would_fail_a_build_is_warned_of_at_the_start(program, tmp_path, caplog, keys, warning, is_due):
    (agent := tmp_path / "bin/agent").parent.mkdir()
    agent.write_text("#!/usr/bin/env node\n")
    agent.chmod(0o700)
    program.builder |= keys
    program.announce()
    assert (warning in caplog.text) is is_due


def test_a_round_that_runs_out_of_time_leaves_no_process(crew, chat, program, order):
    crew.configure(builds={"hosts": ["laptop"], "roles": ["member"]}, limits={"build_round_s": 2})
    said = order(WRITES, test="sleep 600")
    program.run()
    assert ("took longer than its 2 s" in chat.texts(said)[-1], processes_in(program.home.path)) == (True, [])


def test_an_old_directory_keeps_its_source_until_that_has_been_handed_in(crew, chat, program, order):
    def tidy(*, is_old):
        os.utime(folder.path, (0, 0) if is_old else None)
        asyncio.run(Builds(program.home, None).tidy())

    crew.configure(builds={"hosts": ["laptop"], "roles": ["member"]}, limits={"retry_delay_s": 0, "build_rounds": 1})
    said = order("do echo THE-WORK | tee notes; mkdir node_modules", f"again{WRITES[2:]}")
    program.run()
    (folder,) = build_folders(program.home)
    tidy(is_old=False)
    assert (folder.source / "node_modules").exists()
    tidy(is_old=True)
    assert [path.exists() for path in (folder.source / "notes", folder.source / "node_modules", folder.home)] == [
        True,
        False,
        False,
    ]

    crew.tell(chat, "continue", after=said)
    program.run()
    assert members(delivered(chat)["todo-v1.zip"])["notes"] == "THE-WORK\n"
    tidy(is_old=True)
    assert build_folders(program.home) == []
