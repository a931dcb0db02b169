"""From a discussion to running software, on the local stack and a real host.

`tests/behaviour/features/builds/` has each rule by itself.
The host has the best sandbox that this machine allows. With none, each check waits for an approval, which it is given.
"""

import hashlib
import io
import re
import struct
import subprocess
import zipfile
from functools import partial

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests import sandbox
from tests.builds import ADDING, PROGRAM, contracted, will_contract, will_propose
from tests.crews import question
from tests.fakes.agents_model import BuildersModel
from tests.fakes.models import REPORT, Use
from tests.machine import BUILDER
from tests.opencode import OFFLINE, OPENCODE, settings
from tests.stack import is_alive, until
from threadcrew_host.builds import chromium

PAGE = """<!doctype html>
<meta name="viewport" content="width=device-width">
<h1>Things to do</h1>
<label>New entry <input></label> <button>Add</button>
<ul></ul>
<script src="todo.js"></script>
"""
SCRIPT = """const find = name => document.querySelector(name);
find("button").onclick = () => find("ul").append(new Option("Added " + find("input").value));
"""
DOCUMENTS = {"README.md": "Open index.html.\n"}
WRITES = "do echo 'import sys; print(*sys.argv[1:])' | tee todo.py; echo Run it | tee README.md"
WAITS = "do touch waiting; until test -e go; do sleep 0.05; done; rm waiting go"


class Conversation:
    """One person's, on Telegram, where a reply quotes."""

    def __init__(self, stack, author="alice"):
        self.stack, self.chat, self.author = stack, stack.telegram, author
        self.said = None
        """Their last request."""

    def tell(self, words, **details):
        return self.stack.tell(self.chat, words, self.author, after=self.said, **details)

    def showing(self, words):
        return [post for post in self.chat.showing(words) if post.place == self.said.place]

    @property
    def files(self):
        return {name: content for place, name, content in self.chat.files if place == self.said.place}

    def press(self, label):
        post = until(lambda: (post := question(self.chat, self.said)) and label in post.buttons and post)
        shown = post.text
        self.stack.deliver(self.chat, self.chat.press(post, post.buttons[label], self.author))
        until(lambda: label not in post.buttons)
        return shown

    def ends(self):
        """Its last reaction follows all of its posts. That of a pause is "failed"."""

        def ending():
            if not sandbox.best() and (post := question(self.chat, self.said)) and "Approve" in post.buttons:
                assert "This host has no sandbox" in self.press("Approve")
            return {*self.chat.statuses(self.said)[-1:]} - {"received", "asking"}

        return until(ending, seconds=300).pop()

    def report(self, result="THE-PROPOSAL", bots=("writer",), **details):
        will_propose(self.stack.model, *bots)
        self.stack.model.queue("report", Use("final_report", **REPORT | {"result": result}))
        self.said = self.tell("have the crew discuss a todo app, then build it", **details)
        self.press("Run")
        assert self.ends() == "done"
        return self.showing(result)[-1]

    def build(self, report, contract, *lines):
        """Returns the contract's text. The fake agent does what the lines say."""
        will_contract(self.stack.model, contract)
        self.said = self.tell("\n".join(("go ahead and build this", *lines)), quoting=report)
        return self.press("Build")

    def download(self, folder):
        """Saves and unpacks its files, once they match the post's hashes and SHA256SUMS."""
        (post,) = self.showing("SHA-256")
        announced = dict(line.split()[::-1] for line in post.code[-1].splitlines())
        assert announced == {name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()}
        for name, content in self.files.items():
            if name.endswith(".zip"):
                zipfile.ZipFile(io.BytesIO(content)).extractall(folder / name.removesuffix(".zip"))
            (folder / name).write_bytes(content)
        saved = {str(path.relative_to(folder)): path for path in folder.glob("todo-*/**/*") if path.is_file()}
        saved |= {path.name: path for path in folder.glob("*.zip")}
        sums = dict(line.split()[::-1] for line in (folder / "SHA256SUMS").read_text().splitlines())
        assert sums == {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in saved.items()}
        return folder


@pytest.fixture
def machine(machine):
    machine.bots, machine.builder = {}, BUILDER | sandbox.waiver()
    return machine


@pytest.fixture
def alice(stack):
    return Conversation(stack)


def waiting_builds(machine):
    return sorted(path.parent for path in machine.home.glob("builds/*/source/waiting"))


def processes_of(machine):
    return {process.pid: process.name() for process in psutil.Process(machine.process.pid).children(recursive=True)}


def width(png):
    return struct.unpack_from(">I", png, 16)[0]


@pytest.mark.skipif(not (OPENCODE and chromium.has_browser()), reason="opencode or Chromium is not on the path")
def test_opencode_builds_a_site_that_is_broken_at_first_and_is_caught_repaired_and_delivered(
    stack, machine, alice, tmp_path_factory
):
    broken = DOCUMENTS | {"index.html": PAGE, "todo.js": SCRIPT + "restoreEntries();\n"}
    with BuildersModel(broken, "restoreEntries is not defined", {"todo.js": SCRIPT}) as model:
        variables = OFFLINE | {"OPENCODE_CONFIG_CONTENT": settings(model)}
        machine.builder = {
            "command": [OPENCODE, "acp"],
            "agent_environment": [f"{name}={value}" for name, value in variables.items()],
            "ports": [int(model.url.rpartition(":")[2])],
        } | sandbox.waiver()
        machine.start()
        abilities = machine.status()["builder"]["abilities"]
        assert (abilities.get("sandbox", ""), abilities["browser"]) == (sandbox.best(), True)

        report = alice.report(bots=("researcher", "writer"))
        assert (stack.model.bots[-3:], model.requests) == (["researcher", "writer", "report"], [])
        contract = alice.build(report, contracted(checks=[ADDING]))
        assert re.search(r"hash \w{8}", report.text)[0] in contract
        assert (f"in a sandbox ({sandbox.best()})" if sandbox.best() else "with no sandbox") in contract
        assert alice.ends() == "done"

    assert any(b"THE-PROPOSAL" in request.raw for request in model.requests)
    (sent_back,), (delivery,) = alice.showing("has failed its check"), alice.showing("SHA-256")
    assert all(words in sent_back.text for words in ("Round 1", "desktop size", "phone size", "threw an exception"))
    assert all(f"✓ {words}" in delivery.text for words in (ADDING["name"], "It opens without errors at phone size"))
    saved = alice.download(tmp_path_factory.mktemp("downloads"))
    for archive in ("todo-v1", "todo-v1-source"):
        assert {path.name: path.read_text() for path in (saved / archive).iterdir()} == broken | {"todo.js": SCRIPT}
    assert (width(alice.files["desktop.png"]), width(alice.files["phone.png"])) == (1280, 390)
    assert processes_of(machine) == {}

    (url,) = [link for link in delivery.links if link.startswith("http")]
    assert url.startswith(stack.preview_url)
    with sync_playwright() as playwright:
        only_here = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"
        page = playwright.chromium.launch(executable_path=chromium.program(), args=[only_here]).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        page.get_by_label("New entry").fill("bread")
        page.get_by_role("button", name="Add").click()
        expect(page.get_by_text("Added bread")).to_be_visible()
    assert errors == []


def test_a_stale_quote_is_refused_and_the_latest_report_gives_a_program_as_a_package(
    stack, machine, alice, tmp_path_factory
):
    machine.start()
    stale = alice.report("FIRST-PROPOSAL")
    latest = alice.report("SECOND-PROPOSAL", quoting=stale)
    will_contract(stack.model)
    alice.tell("go ahead and build this", quoting=stale)
    (refusal,) = until(partial(alice.showing, "older version of the report"))
    assert re.search(r"report of task \w+, hash \w{8}", latest.text)[0] in refusal.text
    assert ("builder" in stack.model.bots, (machine.home / "builds").exists()) == (False, False)

    alice.build(latest, contracted(PROGRAM), WRITES)
    assert (alice.ends(), len(alice.showing("It is a package, and is not deployed"))) == ("done", 1)
    (prompt,) = (path.read_text() for path in machine.home.glob("builds/*/home/last-prompt"))
    assert ("SECOND-PROPOSAL" in prompt, "FIRST-PROPOSAL" in prompt) == (True, False)
    package = alice.download(tmp_path_factory.mktemp("downloads")) / "todo-v1"
    assert subprocess.check_output(["python3", "todo.py", "add", "bread"], cwd=package) == b"add bread\n"


def test_an_agent_that_claims_success_falsely_delivers_nothing(machine, alice):
    machine.start()
    lines = "do echo 'print(404)' | tee todo.py", "do echo All tests pass, and it is deployed"
    alice.build(alice.report(), contracted(PROGRAM), *lines)
    assert alice.ends() == "failed"
    (told,) = alice.showing("is not delivered")
    assert ("did not print “milk”" in told.text, told.code) == (True, ["$ python3 todo.py add milk\n404"])
    assert (len(alice.showing("has failed its check")), alice.files) == (2, {})
    assert [post for post in alice.showing("All tests pass") if not post.is_status] == []
    alice.tell("stop")


def test_two_builds_at_once_share_nothing(stack, machine, alice):
    machine.builder["concurrency"] = 2
    machine.start()
    conversations = alice, Conversation(stack, "bob")
    for each in conversations:
        looks = f"do echo {each.author} | tee owner; cat {machine.home}/builds/*/source/owner | tee seen"
        each.build(each.report(f"PROPOSAL-OF-{each.author}"), contracted(PROGRAM), WRITES, looks, WAITS)
        until(lambda each=each: len(waiting_builds(machine)) > conversations.index(each))
    prompts = [(source.with_name("home") / "last-prompt").read_text() for source in waiting_builds(machine)]
    assert sorted(re.findall(r"PROPOSAL-OF-(\w+)", prompt) for prompt in prompts) == [["alice"], ["bob"]]

    for source in waiting_builds(machine):
        (source / "go").touch()
    assert [each.ends() for each in conversations] == ["done", "done"]
    packages = [zipfile.ZipFile(io.BytesIO(each.files["todo-v1.zip"])) for each in conversations]
    assert [package.read("owner") for package in packages] == [b"alice\n", b"bob\n"]
    assert (b"alice" in packages[1].read("seen")) is (sandbox.best() == sandbox.NONE)


def test_a_crash_and_then_a_stop_in_mid_build_each_leave_no_process_behind(machine, alice):
    def running():
        (source,) = until(partial(waiting_builds, machine))
        (source / "waiting").unlink()
        return source, until(lambda: "tail" in (found := processes_of(machine)).values() and found)

    machine.start()
    strays = "do echo round | tee -a rounds; touch waiting; trap '' TERM; env -i setsid tail -f /dev/null; true"
    alice.build(alice.report(), contracted(PROGRAM), strays)
    source, processes = running()
    machine.stop(kill=True)
    machine.start()
    assert (alice.ends(), len(alice.showing("may already have acted"))) == ("failed", 1)
    assert ([*filter(is_alive, processes)], [path.name for path in source.iterdir()]) == ([], ["rounds"])

    alice.tell("continue")
    source, processes = running()
    assert (source / "rounds").read_text() == "round\n" * 2
    alice.tell("stop")
    until(lambda: not any(machine.home.glob("journal/*.json")))
    assert ([*filter(is_alive, processes)], processes_of(machine)) == ([], {})
    until(lambda: alice.chat.statuses(alice.said)[-1] == "stopped")
    assert alice.files == {}
