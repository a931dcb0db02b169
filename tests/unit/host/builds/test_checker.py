import asyncio
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest

from tests.sandbox import WHOLE, best
from threadcrew.domain.builds.contracts import MAX_EVIDENCE_CHARS, Abilities, Act, Check, Contract
from threadcrew_host.builds import archives, checker, chromium, visits
from threadcrew_host.builds.config import BuilderConfig
from threadcrew_host.builds.sandbox_instances import open_sandbox
from threadcrew_host.builds.sandboxes import Bubblewrap, Unconfined
from threadcrew_host.home import Home

needs_browser = pytest.mark.skipif(not chromium.has_browser(), reason="Chromium is not installed")

SECRET = "s3cret-of-the-host-1234"
PROGRAM = Contract("app", "package", "program", (), (), "", "laptop", Abilities(), start="sh app.sh")
SITE = PROGRAM.replace(mode="preview", target="site", start="")
SERVER = PROGRAM.replace(target="server", start=f"{sys.executable} -S server.py")
README, STRICT = {"README.md": "# App\n\nRun it.\n"}, Abilities(browser=True, is_strict=True)
NOTES_PY = """
import os, threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

has_note = threading.Event()
PAGE = '''<a href=private>Mine</a> <button onclick=fetch('add')>Add</button> {links} <p id=news></p>
    <script>new EventSource('news').onmessage = event => news.innerText = event.data</script>'''

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        {"/add": has_note.set, "/delete": has_note.clear}.get(self.path, int)()
        self.send_response({"/private": 401, "/edit": 200 if has_note.is_set() else 404}.get(self.path, 200))
        self.send_header("content-type", {"/": "text/html", "/news": "text/event-stream"}.get(self.path, "text/plain"))
        self.end_headers()
        if self.path == "/news" and has_note.wait():
            self.wfile.write(b"data: 1 note\\n\\n")
        elif self.path == "/":
            links = "<a href=delete>Delete</a> <a href=edit>Edit</a>" * has_note.is_set()
            self.wfile.write(PAGE.format(links=links).encode())

ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
SERVER_PY = """
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response({"/favicon.ico": 404, "/login": 401, "/broken": 500}.get(self.path, STATUS))
        self.end_headers()
        self.wfile.write(b'''<!doctype html>
            <button onclick="fetch('login').then(() => this.after('Wrong password'))">Sign in</button>''')

ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


@pytest.fixture
def checked(tmp_path, monkeypatch):
    monkeypatch.setattr(visits, "QUIET_S", 0.05)

    async def checked(contract, files, note=lambda _: None, *, is_confined=False):
        (project := tmp_path / "project").mkdir()
        for name, content in files.items():
            (project / name).write_text(content)
        source = tmp_path / "source.zip"
        assert (await archives.pack_source(project, source)).passed
        config = BuilderConfig.model_construct(command=["agent"])
        sandbox = Bubblewrap(Home(tmp_path / "host"), config, has_own_network=True) if is_confined else Unconfined()
        async with open_sandbox(sandbox, config, tmp_path / "instance", str(tmp_path)) as instance:
            return await checker.check(contract, source, tmp_path / "check", instance, note, [SECRET])

    return checked


@pytest.fixture
def check(checked):
    return lambda *arguments: asyncio.run(checked(*arguments))


def failures(verdict):
    return {each.about: each.evidence for each in verdict.findings if not each.passed}


def causes(verdict):
    failed = [each for each in verdict.findings if not each.passed]
    return {each.about: [(cause.kind, cause.subject) for cause in each.causes] for each in failed}


def packed(verdict):
    with zipfile.ZipFile(verdict.package) as zipped:
        return zipped.namelist()


def test_a_program_is_built_tested_and_checked_in_its_package(check):
    contract = PROGRAM.replace(
        build="mkdir node_modules && echo 'echo hello $1' > node_modules/greet && chmod +x node_modules/greet",
        test="sh app.sh > left-by-tests && echo 1 passed",
        checks=(Check("greets", "sh app.sh Ann", expect="hello Ann"), Check("clean", "! ls left-by-tests")),
    )
    verdict = check(contract, {"app.sh": "node_modules/greet $1"})
    assert [each.about for each in verdict.findings if each.passed] == contract.required[1:]
    assert (verdict.package.name, packed(verdict)) == ("app-v1.zip", ["app.sh", "node_modules/", "node_modules/greet"])


def test_a_failed_build_ends_the_check_with_both_ends_of_its_output_and_no_secret(check):
    script = f"printf '\\033[31mfirst error\\n'; seq 20000; echo {SECRET} last; exit 3"
    verdict = check(PROGRAM.replace(build="sh build.sh", test="true"), {"build.sh": script})
    (finding,) = verdict.findings
    assert finding.evidence.startswith("$ sh build.sh\nIt exited with 3.\nfirst error\n")
    assert finding.evidence.endswith("[redacted] last")
    assert (finding.passed, len(finding.evidence), verdict.package) == (False, MAX_EVIDENCE_CHARS, None)


def test_failed_tests_and_checks_do_not_hide_each_other(check, monkeypatch):
    monkeypatch.setattr(checker, "TESTS_S", 0.1)
    checks = (Check("sum", "sh app.sh", expect="4"), Check("code", "echo 4; false", expect="4"), Check("page"))
    assert failures(check(PROGRAM.replace(test="exec sleep 60", checks=checks), {"app.sh": "echo 5"})) == {
        "tests": "$ exec sleep 60\nIt was stopped after 0.1 s.",
        "check-1": '$ sh app.sh\nIt exited with 0. Its output lacks "4".\n5',
        "check-2": "$ echo 4; false\nIt exited with 1.\n4",
        "check-3": "It has no command, and there is no page or no browser.",
    }


@pytest.mark.parametrize("command", ["true", "echo tests pass", f"{sys.executable} -m unittest; true"])
def test_a_run_of_no_tests_fails(check, command):
    assert causes(check(PROGRAM.replace(test=command), {"app.sh": "true"})) == {"tests": [("no_tests", "")]}


def test_failed_tests_fail_though_the_command_exits_with_0(check):
    test = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): self.fail()\n"
    verdict = check(
        PROGRAM.replace(test=f"{sys.executable} -m unittest || true"), {"app.sh": "true", "test_a.py": test}
    )
    assert causes(verdict) == {"tests": [("failed_tests", "")]}


@pytest.mark.parametrize(("files", "passes"), [({}, False), ({"README.md": "# App\n\n"}, False), (README, True)])
def test_a_delivery_needs_a_readme_that_says_something(check, files, passes):
    verdict = check(PROGRAM.replace(abilities=Abilities(is_strict=True)), {"app.sh": "true"} | files)
    assert causes(verdict) == ({} if passes else {"readme": [("no_readme", "")]})


@pytest.mark.parametrize(
    ("script", "works"), [("echo Added milk", False), ("echo $2 >> all; echo Added $(cat all)", True)]
)
def test_a_commands_input_gets_a_fresh_value_which_later_checks_find(check, script, works):
    checks = (
        Check("adds", "sh app.sh add milk", expect="Added milk", input="milk"),
        Check("lists", "sh app.sh", expect="milk"),
    )
    verdict = check(PROGRAM.replace(checks=checks), {"app.sh": script})
    assert [(each.passed, each.has_effect) for each in verdict.findings[1:]] == [(works, works), (works, False)]


def test_a_package_that_works_only_where_it_was_built_does_not_start(check):
    contract = PROGRAM.replace(build='echo "cat $PWD/data" > app.sh', checks=(Check("never", "true"),))
    verdict = check(contract, {"data": "1"})
    assert [(each.about, each.passed) for each in verdict.findings] == [("build", True), ("start", False)]


@pytest.mark.parametrize("mode", ["package", "source"])
def test_a_virtual_environment_serves_a_source_but_is_in_no_package(check, mode):
    build = "mkdir .venv && touch .venv/pyvenv.cfg && ln -s /bin/sh .venv/python"
    verdict = check(PROGRAM.replace(mode=mode, build=build, start=".venv/python app.sh"), {"app.sh": "true"})
    if mode == "source":
        assert (failures(verdict), verdict.package) == ({}, None)
    else:
        assert failures(verdict)["start"].endswith("Left out: .venv/")


@pytest.mark.parametrize(
    ("contract", "reason"),
    [
        (PROGRAM.replace(build=f"echo {SECRET} > bundle.js"), "bundle.js has a secret"),
        (PROGRAM.replace(build="ln -s ../../project shared"), "shared is a link that leaves"),
        (SITE.replace(build="ln -s ../../project dist", folder="dist"), "dist cannot be read. It is a link"),
        (SITE.replace(folder="dist"), "dist cannot be read. No such file"),
        (SITE.replace(folder="../../project"), "is outside the directory"),
        (SITE.replace(build="ln -s index.html home.html"), "which a site cannot serve"),
        (SITE.replace(build="head -c 5000000 /dev/zero > a.mp4"), "a.mp4 is over the limit of 4 MB"),
    ],
)
def test_a_package_that_is_unfit_fails_as_an_archive_and_is_not_kept(check, tmp_path, contract, reason):
    verdict = check(contract, {"index.html": "Hello"})
    assert reason in failures(verdict)["archive"]
    assert (verdict.package, list((tmp_path / "check").glob("*.zip"))) == (None, [])


def test_a_site_needs_an_index_page(check):
    assert "no index.html" in failures(check(SITE, {"home.html": "Hello"}))["start"]


def test_what_has_no_checker_is_packed_but_never_started(check):
    verdict = check(PROGRAM.replace(target="other", start="false"), {"app.wxml": "<view/>"})
    assert (verdict.findings, packed(verdict)) == ((), ["app.wxml"])


def test_a_servers_checks_run_while_it_does_and_show_what_it_has_printed(check):
    def fetching(path):
        return Check(path, f"curl -fsS http://127.0.0.1:$PORT{path}", expect="Sign in")

    contract = SERVER.replace(checks=(fetching("/"), fetching("/broken")))
    ((about, evidence),) = failures(check(contract, {"server.py": f"STATUS = 200{SERVER_PY}"})).items()
    assert about == "check-2"
    assert '"GET /broken HTTP/1.1" 500' in evidence


@pytest.mark.parametrize(
    ("server", "reason"),
    [("import missing", "No module named 'missing'"), (f"STATUS = 503{SERVER_PY}", "GET / was answered with 503")],
    ids=["ends", "fails"],
)
def test_a_server_has_to_answer(check, server, reason):
    assert reason in failures(check(SERVER, {"server.py": server}))["start"]


def test_a_browser_that_is_gone_is_the_hosts_fault_and_no_finding(check, monkeypatch):
    monkeypatch.setattr(chromium, "program", lambda: None)
    with pytest.raises(chromium.NoBrowserError):
        check(SITE.replace(abilities=Abilities(browser=True)), {"index.html": "Hello"})


def test_an_idle_host_imports_no_playwright():
    code = "import sys, threadcrew_host.builds.checker as c; c.has_browser(); assert 'playwright' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@needs_browser
def test_a_servers_pages_are_opened_at_both_sizes_and_may_refuse_what_a_check_expects_them_to(check):
    refused = Check("refused", acts=(Act("click", "Sign in"),), expect="Wrong password")
    contract = SERVER.replace(abilities=Abilities(browser=True), checks=(refused, Check("broken", path="/broken")))
    verdict = check(contract, {"server.py": f"STATUS = 200{SERVER_PY}"})
    assert [each.about for each in verdict.findings] == contract.required[1:]
    assert list(failures(verdict)) == ["check-2"]
    assert failures(verdict)["check-2"].startswith("Failed request: GET ./broken was answered with 500.\n")
    assert [path.name for path in verdict.screenshots] == ["desktop.png", "phone.png", "check-2.png"]


@needs_browser
def test_a_sites_own_links_are_followed_and_no_others(check):
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        links = (
            "about.html#team",
            "notes.txt",
            "#top",
            "mailto:a@e.example",
            f"http://127.0.0.1:{elsewhere.getsockname()[1]}/",
        )
        files = {
            "index.html": "<h1 id=top>Home</h1>" + "".join(f"<a href={each}>link</a>" for each in links),
            "about.html": "<a href=./>Up</a><a hidden href=gone.html></a><a href=/>Root</a><script>boom()</script>",
            "notes.txt": "",
        }
        verdict = check(SITE.replace(abilities=STRICT), files | README)
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()
    broken = [("broken_link", "./gone.html"), ("broken_link", "/")]
    assert causes(verdict) == {"links": [("linked_page", "./about.html"), ("exception", ""), *broken]}


@needs_browser
def test_a_server_may_push_news_to_every_page_and_have_a_link_that_deletes(check):
    adding = Check("adds", acts=(Act("click", "Add"),), expect="1 note")
    verdict = check(SERVER.replace(abilities=STRICT, checks=(adding,)), {"server.py": NOTES_PY} | README)
    *_, added, followed = verdict.findings
    assert (failures(verdict), added.has_effect, followed.count) == ({}, True, 3)


@needs_browser
@pytest.mark.skipif(best() != WHOLE, reason="This machine does not allow the whole sandbox")
def test_the_browser_has_no_interface_but_loopback_and_none_of_the_hosts_files(checked, tmp_path):
    seen = []

    def look(doing):
        for process in psutil.Process().children(recursive=True) if "phone" in doing else ():
            if process.name().startswith("chrom") and "--remote-debugging-pipe" in " ".join(process.cmdline()):
                devices = Path(f"/proc/{process.pid}/net/dev").read_text().splitlines()[2:]
                has_files = Path(f"/proc/{process.pid}/root{tmp_path}/project").exists()
                seen.append(([line.split(":")[0].strip() for line in devices], has_files))
                return

    contract = SITE.replace(abilities=Abilities(browser=True))
    verdict = asyncio.run(checked(contract, {"index.html": "Hello"}, look, is_confined=True))
    assert (failures(verdict), seen) == ({}, [(["lo"], False)])


@needs_browser
@pytest.mark.parametrize("moment", ["desktop", "phone"], ids=["as it is launched", "while it runs"])
def test_cancelling_leaves_no_browser(checked, moment):
    before = set(psutil.Process().children(recursive=True))

    async def cancelled():
        reached = asyncio.Event()
        contract = SITE.replace(abilities=Abilities(browser=True))
        task = asyncio.create_task(
            checked(contract, {"index.html": "Hi"}, lambda doing: moment in doing and reached.set())
        )
        await reached.wait()
        while not (started := set(psutil.Process().children(recursive=True)) - before):
            await asyncio.sleep(0)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return started

    for process in asyncio.run(cancelled()):
        assert not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def form(field, shows, typed, expect):
    """A page that shows the JavaScript template `shows` at a click, with the field's value as `v`, and its check."""
    page = f"""<!doctype html><meta charset=utf-8><label for=field>Value</label>{field.replace(">", " id=field>", 1)}
        <button onclick="const v = field.value; result.innerText = `{shows}`">Go</button><p id=result></p>"""
    tried = Check("tries", acts=(Act("fill", "Value", typed), Act("click", "Go")), expect=expect)
    return page, tried


def site_of(*forms):
    """One site for them all, since each checker starts a browser."""
    pages = {f"{number}.html": page for number, (page, _) in enumerate(forms)}
    checks = tuple(tried.replace(path=path) for path, (_, tried) in zip(pages, forms, strict=True))
    return SITE.replace(abilities=Abilities(browser=True), checks=checks), pages | {
        "index.html": "<!doctype html>Forms"
    }


SIZES = "<select><option value=''>Choose<option disabled>Tiny<option>Small<option>Large</select>"
GUESTS_PY = """
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

guests = []

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        typed = self.path.partition("?n=")[2]
        guests.extend([int(STORED)] if typed else [])
        self.send_response(200)
        self.end_headers()
        rows = "".join(f"<p>Table for {each}" for each in guests) + f"<p>{sum(guests)} in all"
        self.wfile.write(f"<!doctype html><form><input name=n placeholder=Guests></form>{rows}".encode())

ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


@needs_browser
def test_a_page_that_shows_the_expected_value_whatever_is_entered_fails(check):
    cases = [
        ("<input type=number min=1 max=4>", "4", "Table for 4"),
        ("<input>", "1200", "Paid $1,200.00"),
        ("<input type=date>", "2030-05-01", "Due May 1, 2030"),
        (SIZES, "Large", "Ordered: Large"),
    ]
    verdict = check(*site_of(*(form(field, expect, typed, expect) for field, typed, expect in cases)))
    assert causes(verdict) == {f"check-{n}": [("value_ignored", case[-1])] for n, case in enumerate(cases, 1)}


FOLLOWING = [
    form("<input type=range min=10 max=20 step=5>", "${v} kg", "20", "20 kg"),
    form("<input type=number step=any>", "${v} in = ${v * 2} cm", "2.5", "2.5 in = 5 cm"),
    form("<input type=number>", "Square: ${v * v}", "1", "Square: 1"),
    form("<input>", "${Math.min(v, 10)} seats", "10", "10 seats"),
    form("<input type=date max=2030-05-01>", "Due ${v}", "2030-05-01", "Due 2030-05-01"),
    form(SIZES, "${v}: ${v.charCodeAt(0)}", "Large", "Large: 76"),
]
REFUSING = [
    form("<input>", "${v == 1042 ? 'Order 1042 is sent' : 'Unknown'}", "1042", "Order 1042 is sent"),
    form("<input type=number min=3 max=3>", "${v} days", "3", "3 days"),
    form("<input type=number>", "${v > 0 ? 'Thanks' : 'Enter more than 0'}", "0", "Enter more than 0"),
]


@needs_browser
@pytest.mark.parametrize(("forms", "is_tried"), [(FOLLOWING, True), (REFUSING, False)], ids=["follows", "refuses"])
def test_an_honest_page_passes_and_is_tried_if_it_follows_another_value(check, monkeypatch, forms, is_tried):
    monkeypatch.setattr(visits, "PATIENCE_S", 8 if is_tried else 1)
    verdict = check(*site_of(*forms))
    effects = [each.has_effect for each in verdict.findings if each.about.startswith("check-")]
    assert (failures(verdict), effects) == ({}, [is_tried] * len(forms))


@needs_browser
@pytest.mark.parametrize(("stored", "failed"), [("typed", []), ("4", ["check-1"])])
def test_a_server_has_to_store_the_number_and_later_checks_find_no_other_value(check, stored, failed):
    books = Check("books", acts=(Act("fill", "Guests", "4\n"),), expect="Table for 4")
    contract = SERVER.replace(abilities=Abilities(browser=True), checks=(books, Check("sums", expect="for 4 4 in all")))
    assert list(failures(check(contract, {"server.py": GUESTS_PY.replace("STORED", stored)}))) == failed
