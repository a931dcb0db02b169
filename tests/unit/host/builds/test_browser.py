import asyncio
import socket
import struct
import zipfile
from contextlib import AsyncExitStack

import pytest

from threadcrew.domain.builds.contracts import Act, Check
from threadcrew_host.builds import browser, servers, visits
from threadcrew_host.builds.chromium import has_browser
from threadcrew_host.builds.config import BuilderConfig
from threadcrew_host.builds.fresh_values import FreshValues
from threadcrew_host.builds.sandbox_instances import open_sandbox
from threadcrew_host.builds.sandboxes import Unconfined

pytestmark = pytest.mark.skipif(not has_browser(), reason="Chromium is not installed")

DESKTOP, PHONE = browser.Screen(400, 300), browser.Screen(390, 844, is_phone=True)
LOOK = Check("look")
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="50" height="50"><circle cx="25" cy="25" r="20"/></svg>'


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    """With no sandbox round it, so that its own fence is tested and it reaches each test's port."""
    scratch, config = tmp_path_factory.mktemp("browser"), BuilderConfig(command=["agent"])
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        instance = runner.run(stack.enter_async_context(open_sandbox(Unconfined(), config, scratch, str(scratch))))
        launched = runner.run(stack.enter_async_context(browser.launched(instance, 0, scratch)))
        yield lambda *arguments: runner.run(launched.visit(*arguments))
        runner.run(stack.aclose())


@pytest.fixture
def visit(chromium, tmp_path, monkeypatch):
    """It waits for a page only if that is meant to be sound."""

    def visit(html, check=LOOK, files=None, screen=DESKTOP, is_sound=False):
        monkeypatch.setattr(visits, "QUIET_S", 0.05)
        monkeypatch.setattr(visits, "PATIENCE_S", 20 if is_sound else 0)
        with zipfile.ZipFile(tmp_path / "site.zip", "w") as zipped:
            for name, content in ({"index.html": f"<!doctype html>{html}", "a.svg": PICTURE} | (files or {})).items():
                zipped.writestr(name, content)
        with servers.site(tmp_path / "site.zip") as address:
            seen = chromium(address, check, screen, FreshValues())
        return seen._replace(faults=[each.words for each in seen.faults])

    return visit


def test_a_sound_page_passes_at_a_phones_size_without_a_favicon(visit):
    html = """<meta name=viewport content="width=device-width"><link rel=stylesheet href=a.css>
        <script type=module src=js/a.js></script>"""
    script = """console.warn("only a warning"); const stop = new AbortController();
        fetch("a.svg", {signal: stop.signal}).catch(() => {}); stop.abort();
        setTimeout(() => document.body.append(navigator.maxTouchPoints ? "Hello" : ""), 200)"""
    seen = visit(html, files={"a.css": "", "js/a.js": script}, screen=PHONE, is_sound=True)
    assert seen.faults == []
    assert struct.unpack(">II", seen.screenshot[16:24]) == (390, 844)


def test_each_fault_behind_a_page_is_named_once_and_the_screenshot_is_kept(visit):
    html = """Hello <img src=gone.png><script src=/a.js></script><script src=a.js></script>
        <img loading=lazy src=late.png style="position: absolute; top: 20000px">"""
    script = "console.error('no price');\nPromise.reject(new Error('no stock'));\nmissing()"
    seen = visit(html, files={"a.js": script}, is_sound=True)
    assert sorted(fault for fault in seen.faults if "Refused to execute" not in fault) == [
        "Console error: no price (./a.js:1)",
        "Failed request: GET ./gone.png was answered with 404.",
        "Failed request: GET ./late.png was answered with 404.",
        "Failed request: GET /a.js was answered with 404. The site is served under a path prefix: use relative paths.",
        "Uncaught exception: Error: no stock\n    at ./a.js:2:16",
        "Uncaught exception: ReferenceError: missing is not defined\n    at ./a.js:3:1",
    ]
    assert seen.screenshot.startswith(b"\x89PNG")


def test_a_page_is_blank_whatever_its_document_holds_that_nobody_can_see(visit):
    seen = visit("""<meta http-equiv=Content-Security-Policy content="style-src-elem 'none'"><title>Shop</title>
        <div id=root style="height: 40px; background: linear-gradient(red, blue)"></div>
        <p hidden>a</p><p style="opacity: 0">b</p><p style="color: white">c</p><noscript>d</noscript>
        <img src=a.svg style="position: absolute; left: -999px"><canvas style="border: solid"></canvas>""")
    assert seen.faults == ["The page is blank: it shows no text, picture, drawing or field."]
    assert seen.screenshot


@pytest.mark.parametrize(
    "html",
    [
        "<canvas id=c></canvas><script>c.getContext('2d').fillRect(9, 9, 40, 40)</script>",
        "<img src=a.svg>",
        "<body style='background: url(a.svg)'>",
        f"<p><template shadowrootmode=open>{PICTURE}</template></p>",
        """<meta http-equiv=Content-Security-Policy content="default-src 'self'">Hello""",
        "<script>setInterval(() => document.adoptedStyleSheets.length && location.assign('b.html'))</script>",
    ],
    ids=["canvas", "image", "background", "shadow", "policy", "leaves while it is looked at"],
)
def test_a_page_with_one_thing_to_see_is_not_blank(visit, html):
    assert visit(html, files={"b.html": "Hello"}, is_sound=True).faults == []


def test_acts_find_things_as_a_person_would(visit):
    html = """<h1>Add</h1><button hidden>Add</button><button>Add all</button><a href=form>Order now</a>"""
    form = """<h1>Add</h1><label>Name <input id=n></label><input id=c placeholder="Your city" onchange="city = value">
        <label>Size <select id=s><option>Small<option value=L>Large</select></label><button>Add all</button>
        <button onclick="if (confirm('Sure?')) o.innerHTML = `<b>${n.value}</b>, ${city}<p>${s.value}`">Add</button>
        <div id=o style="text-transform: uppercase"></div>"""
    acts = [("click", "order"), ("fill", "Name", "Ann"), ("fill", "city", "北京\n"), ("fill", "Size", "Large")]
    check = Check("order", acts=tuple(Act(*act) for act in [*acts, ("click", "Add")]), expect="ANN, 北京 L")
    assert visit(html, check, {"form/index.html": form}, is_sound=True).faults == []


def test_what_is_hidden_or_was_only_typed_is_not_what_a_check_expects(visit):
    html = """Shop <input placeholder=Item><p hidden>milk</p><p style="opacity: 0">milk</p>
        <details><summary>More</summary>milk</details><script>"milk"</script>"""
    html = html.replace("milk", "250") + "<div contenteditable aria-label=Note></div>"
    seen = visit(html, Check("add", acts=(Act("fill", "Item", "250"), Act("fill", "Note", "250")), expect="250"))
    assert seen.faults == ['"250" is not visible on the page. The page shows: Shop More']


def todo(script, *acts, expect, more=""):
    html = f"""<input id=entry placeholder=Entry><button id=add>Add</button><button id=wipe>Clear</button>
        <p id=list>Nothing to do</p>{more}<script>{script}</script>"""
    return html, Check("try", acts=(Act("fill", "Entry", "milk"), *(Act("click", on) for on in acts)), expect=expect)


ADDS, CLEARS = (
    "add.onclick = () => list.innerText = `1 entry: ${entry.value}`;",
    "wipe.onclick = () => list.innerText = 'Nothing to do';",
)


@pytest.mark.parametrize(
    ("page", "fault"),
    [
        (todo("// later", "Add", expect="milk", more="<p>milk</p>"), "is not visible"),
        (todo("add.onclick = () => list.innerText = 'milk'", "Add", expect="milk"), "was given random letters"),
        (todo("// later", "Add", expect="1 entry", more="<p>1 entry</p>"), "without the check's acts too"),
        (todo("// later", "Add", "Clear", expect="Nothing to do"), "without the check's acts too"),
    ],
    ids=["copied into the page", "copied into the script", "there from the start", "never gone"],
)
def test_acts_that_do_not_bring_about_what_is_expected_fail(visit, page, fault):
    seen = visit(*page)
    assert (fault in seen.faults[0], seen.has_effect) == (True, False)


def test_what_time_alone_brings_about_is_no_effect_of_an_act(visit):
    page = todo("setTimeout(() => list.innerText = '1 entry', 2000)", "Add", expect="1 entry")
    assert "without the check's acts too" in visit(*page, is_sound=True).faults[0]


@pytest.mark.parametrize(
    ("page", "has_effect"),
    [
        (todo(ADDS, "Add", expect="1 entry: milk", more="<p>Such as milk</p>"), True),
        (todo(ADDS + CLEARS, "Add", "Clear", expect="Nothing to do"), True),
        (todo(ADDS, "Add", "Clear", expect="milk"), False),
    ],
    ids=["adds", "adds and clears", "the last act is idle"],
)
def test_a_check_has_an_effect_if_its_last_act_makes_the_difference(visit, page, has_effect):
    seen = visit(*page, is_sound=True)
    assert (seen.faults, seen.has_effect) == ([], has_effect)


def test_an_act_on_nothing_says_what_there_is(visit):
    seen = visit("<button>Save</button>", Check("buy", acts=(Act("click", "Buy"),)))
    assert seen.faults == ['There is nothing visible called "Buy" to click. The page shows: Save']
    assert seen.screenshot


def test_a_page_reaches_nothing_else_on_this_machine(visit, tmp_path):
    (tmp_path / "private.js").write_text("document.title = 'read'")
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        other = f"127.0.0.1:{tcp.getsockname()[1]}"
        html = f"""<link rel=preconnect href=http://{other}><script src=file://{tmp_path}/private.js></script>
            <img src=http://{other}/a.png><script type=module>
            const peer = new RTCPeerConnection({{iceServers: [{{urls: "stun:127.0.0.1:{udp.getsockname()[1]}"}}]}});
            peer.createDataChannel("a"); peer.setLocalDescription();
            await Promise.all([
                new Promise(done => peer.onicecandidate = event => event.candidate || done()),
                new Promise(done => new WebSocket("ws://{other}/").onerror = done),
                new Promise(done => new Worker("worker.js").onmessage = done),
            ]);
            document.body.append(document.title || "nothing read")</script>"""
        files = {"worker.js": f"fetch('http://{other}/worker').catch(() => postMessage(1))"}
        faults = visit(html, Check("fence", expect="nothing read"), files, is_sound=True).faults
        blocked = {fault.split()[2] for fault in faults if fault.startswith("Blocked request")}
        assert blocked == {f"http://{other}/a.png.", f"ws://{other}/.", f"http://{other}/worker."}
        assert not any("not visible" in fault for fault in faults)
        for listener, receive in ((tcp, tcp.accept), (udp, lambda: udp.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


def test_a_script_that_never_ends_fails_in_time_and_spoils_no_later_visit(visit, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(visits, "VISIT_S", 0.7)
        patch.setattr(visits, "LAST_LOOK_S", 0.1)
        assert "not done after 0.7 s" in visit("<script>for (;;);</script>").faults[0]
    assert visit("Hello", Check("next", expect="Hello"), is_sound=True).faults == []
