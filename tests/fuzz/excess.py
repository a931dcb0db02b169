"""Inputs past each limit, with the words of the expected outcome. A sender that could go on for ever does so."""

import asyncio
import gzip
import itertools
import json
import stat
import sys
import tempfile
import threading
import zlib
from collections.abc import Callable
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

import pytest
from websockets import ConnectionClosed
from websockets.sync.server import serve

from tests.fakes.chat import Sent
from tests.fakes.feishu import FakeFeishu
from tests.fakes.providers.bedrock import bedrock_event
from tests.fakes.server import Response, Server
from tests.fakes.teams import FakeTeams
from tests.fakes.tools import Tracker
from tests.fuzz import hooks, readers
from tests.fuzz.scene import scene
from tests.simulation import Clock, Simulation
from threadcrew import platforms
from threadcrew.accounts import oidc
from threadcrew.agents import outputs
from threadcrew.agents.models.client import Models
from threadcrew.agents.models.request import Prompt, Reply
from threadcrew.agents.tools.clients import mcp_servers, web_search
from threadcrew.delivery.phrasebook import say
from threadcrew.domain.files.file import File
from threadcrew.domain.messages.message import Address, Author, Message
from threadcrew.domain.messages.posts import Post
from threadcrew.domain.settings import App, Credentials, Model, ModelKey, Search
from threadcrew.domain.triggers import filters
from threadcrew.features.federation import membership, transport
from threadcrew.files import storage
from threadcrew.platforms import http, spans
from threadcrew.platforms.contract import Home as Ours
from threadcrew.platforms.discord import api as discord
from threadcrew.platforms.feishu import api as feishu
from threadcrew.platforms.fetched_tokens import NoToken
from threadcrew.platforms.slack import api as slack
from threadcrew.platforms.teams import api as teams
from threadcrew.wire import messages
from threadcrew.wire.keys import PrivateKeys
from threadcrew_host import control, link, processes
from threadcrew_host.bots import openclaw_agents
from threadcrew_host.home import Home, Identity
from threadcrew_host.runtimes.acp_agent import Agent
from threadcrew_host.runtimes.completion_stream import Endpoint
from threadcrew_infra.config.reader import read_config
from threadcrew_infra.listeners import discord as gateway
from threadcrew_infra.listeners import slack as socket_mode
from threadcrew_infra.listeners import telegram as polling
from threadcrew_infra.platforms import applied_setups

MB = 2**20
_LETTERS = b"x" * 65_536
_AGENT = """
import itertools, json, sys
for result in {"protocolVersion": 1}, {"sessionId": "s"}:
    print(json.dumps({"jsonrpc": "2.0", "id": json.loads(input())["id"], "result": result}), flush=True)
input()
for number in itertools.count():
    sys.stdout.write(sys.argv[1].replace("NUMBER", str(number)))
"""


class Excess(NamedTuple):
    give: Callable
    words: str
    is_slow: bool = False
    """Then only `heavy.py` tries it."""

    def check(self):
        try:
            said = self.give()
        except Exception as error:
            said = f"{type(error).__name__}: {error}"
        assert self.words in str(said), f"{said!s:.300}"


class _Endless(Server):
    def __init__(self, piece, status, headers):
        super().__init__()
        self.respond = lambda _: Response(itertools.repeat(piece), status, headers)


def _from_a_server(ask, piece=_LETTERS, status=200, media_type="application/json"):
    def give():
        with _Endless(piece, status, {"Content-Type": media_type}) as server:
            asked = ask(server.url)
            return asyncio.run(asked) if asyncio.iscoroutine(asked) else asked

    return give


_from_a_stream = partial(_from_a_server, media_type="text/event-stream")


@contextmanager
def _socket(*frames):
    def send(socket):
        with suppress(ConnectionClosed):
            for frame in frames:
                socket.send(frame)
            list(socket)

    with serve(send, "127.0.0.1", 0, compression=None, close_timeout=0.1) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"


def _typing(platform, url):
    credentials = Credentials("1:a", api_url=f"{url}/")
    outbound = platforms.outbound(platform, App("U"), credentials, Ours(None, len, len))
    try:
        return outbound.show_typing(Address(platform, "1", "1", "1"), "works")
    finally:
        if loop := getattr(outbound, "_loop", None):  # Telegram's would tidy up at its next call
            loop.run_until_complete(loop.shutdown_asyncgens())


def _webhook(platform, fake):
    crew = Simulation(Clock())
    with fake(crew.clock) as chat:
        crew.configure(**{platform: chat.config})
        path, headers, _ = chat.webhook(chat.say("hello").body)
        return crew.request(path, headers, bytes(MB + 1))


def _call(platform, api_url, token_url):
    credentials = Credentials("secret", api_url=api_url, token_url=token_url)
    if platform == "feishu":
        return feishu.Api(credentials).get("bot/v3/info", {})
    return teams.Api(credentials).call("GET", api_url, "conversations")


def _token(platform, url):
    """The call is to be retried, and the cause says why."""
    with pytest.raises(NoToken) as raised:
        _call(platform, url, url)
    return raised.value.__cause__ or raised.value.__context__


def _call_with_a_token(platform, url):
    granted = {"code": 0, "tenant_access_token": "t", "expire": 7200, "access_token": "t", "expires_in": 7200}
    with Server() as tokens:
        tokens.respond = lambda _: Response(granted)
        return _call(platform, url, tokens.url)


def _pages_at_slack(ask, **page):
    """It always has another."""
    body = json.dumps({"ok": True, "user_id": "U", "team_id": "T", "response_metadata": {"next_cursor": "a"}} | page)
    with Server() as server:
        server.respond = lambda _: Response(body.encode())
        lookups = platforms.lookups("slack", App("U"), Credentials(api_url=f"{server.url}/"))
        return ask(lookups, Message("", "2.0", Address("slack", "T", "C", "1.0"), Author("U", ""), "", 0, ""))


def _pages_searched(search):
    """Slack always has another, and never what we look for."""
    page = {"ok": True, "user_id": "U", "messages": [], "channels": [], "response_metadata": {"next_cursor": "a"}}
    post, asked = Post("post", "", Address("slack", "T", "C"), "", None, created_at=0), []
    with Server() as server:
        server.respond = lambda request: asked.append(request.path) or Response(page)
        outbound = platforms.outbound("slack", App("U"), Credentials(api_url=f"{server.url}/"), Ours(None, len, len))
        return f"{search(outbound, post)} after {asked.count(asked[-1])} pages"


def _poll(url):
    return polling.listen(SimpleNamespace(credentials=Credentials("1:a", api_url=url)), None, None, dict)


_SILENT_INGRESS = SimpleNamespace(insist=lambda *_: asyncio.Event().wait())
"""A listener may ask for its checkpoint before the frame comes."""


def _socket_mode(frame):
    with _socket(frame) as url:
        setup = SimpleNamespace(title="Slack", socket_url=lambda: url)
        return asyncio.run(socket_mode.listen(setup, _SILENT_INGRESS, None, dict))


def _gateway(frame):
    setup = applied_setups(scene().rewound().crew.deployment)["discord"]
    with _socket(frame) as url, patch.object(setup, "gateway_url", lambda: url), tempfile.TemporaryDirectory() as name:
        return asyncio.run(gateway.listen(setup, None, Path(name), dict))


def _on_a_link(act, *frames):
    """A deployment gives a ticket to a socket that sends these, and a download with no end."""

    async def dial(url):
        async with link.dial(Identity(PrivateKeys.generate(), url, "laptop"), lambda: None) as dialled:
            return await act(dialled)

    with _socket(*frames) as socket_url, Server() as server:
        ticket = {"ticket": "t", "socket_url": socket_url, "protocol": 1}
        server.respond = lambda request: Response(ticket if request.method == "POST" else itertools.repeat(_LETTERS))
        return asyncio.run(dial(server.url))


async def _download_on(dialled):
    async for _ in dialled.download("/file"):
        pass


def _request(method, path, **body):
    return readers.api((method, path, json.dumps(body).encode()))


def _in_slack(text, files=()):
    crew, chat = scene().rewound().crew, scene().chats["slack"]
    return chat.texts(crew.tell(chat, text, files=list(files)))


def _uploaded_message():
    host = scene().rewound().host
    return host.call(messages.Uploaded(1, host.name, host.upload(bytes(messages.LARGEST_MESSAGE + 1))))


def _rotations():
    deployment = scene().rewound().crew.deployment
    return [membership.rotate(deployment) for _ in range(65)]


def _plan(**fields):
    return say(Reply(json.dumps({"kind": "crew", **fields})).parsed(outputs.Planned), "en")


def _download(url):
    file = File("file", "a.bin", "", ())
    return storage.keep(scene().rewound().crew.deployment, file, http.chunks(http.download(url, {})))


async def _model(provider, url, streaming):
    model = Model(provider, "m", url, region="us-east-1", streaming=streaming)
    return say((await Models().ask(model, ModelKey("key"), Prompt("Be brief.", "Hello."))).failure.reason, "en")


def _tool_result():
    with Tracker() as tracker:
        tracker.listing = "x" * 3_000_001
        server = mcp_servers.Server(mcp_servers.over_http(tracker.url, dict([tracker.credentials])))
        return asyncio.run(server.call("list_incidents", {}))


async def _completion(url):
    endpoint = Endpoint(url, None)
    try:
        return await endpoint.ask(readers.STEP, {}, {})
    finally:
        await endpoint.close()


def _agent(writes):
    async def take(folder):
        environment = {processes.MARK: f"excess-{folder.name}"}
        agent = Agent([sys.executable, "-c", _AGENT, writes], folder, environment)
        try:
            return await agent.take(readers.turn(folder))
        finally:
            await agent.close()

    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(take(Path(folder)))


def _updates(update):
    params = {"sessionId": "s", "update": update}
    return _agent(json.dumps({"jsonrpc": "2.0", "method": "session/update", "params": params}) + "\n")


def _list_of_agents():
    return asyncio.run(openclaw_agents._exists([sys.executable, "-c", "print('[', ' ' * 16_000_000, ']')"], "main"))


def _large_edit():
    rest = "line\n" * 3_000
    edit = {"type": "diff", "path": "a", "oldText": f"a\nb\n{rest}", "newText": f"a\nB\nC\n{rest}"}
    return readers.agents_request({"toolCallId": "1", "content": [edit]}).details


def _control_order():
    async def obey(_order):
        return True

    async def order(home):
        with closing(await control.serve(home, obey)):
            too_long = control.Settle("x" * messages.LARGEST_MESSAGE, "approved")
            return f"The reply is {await asyncio.to_thread(control.call, home, too_long, bool)}"

    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(order(Home(Path(folder))))


def _zeros(count, size):
    return readers.zipped((f"file{n}", stat.S_IFREG, bytes(size)) for n in range(count))


def _empty_files(count):
    return readers.zipped((str(n), stat.S_IFREG, b"") for n in range(count))


_CHUNK = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "x" * 50_000}}
_TOOL_CALL = {"sessionUpdate": "tool_call", "toolCallId": "NUMBER", "title": "Read"}
_DELTA = bedrock_event("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": "x" * 500_000}})
_CALL = readers.event(tool_calls=[{"function": {"arguments": "x" * 50_000}}])

EXCESSES = {
    # What platforms, browsers, peers and hosts send
    **{
        f"webhook of {name}": Excess(lambda name=name: readers.webhook(name, bytes(MB + 1)), "over 1 MB")
        for name in ("slack", "telegram", "discord")
    },
    **{
        f"webhook of {name}": Excess(partial(_webhook, name, fake), "over 1 MB")
        for name, fake in {"feishu": FakeFeishu, "teams": FakeTeams}.items()
    },
    "webhook of a trigger": Excess(lambda: hooks.statuses((bytes(MB + 1), "text/plain", "")), str([413] * 4)),
    "message": Excess(lambda: _in_slack("x" * 40_001), "40,000 characters"),
    "chain": Excess(lambda: _in_slack("@writer " * 4_000), "at most 20 bots"),
    "files of a request": Excess(lambda: _in_slack("look", (Sent(f"{n}.txt", b"a") for n in range(21))), "most 20"),
    "poll of Telegram": Excess(_from_a_server(_poll), "than 16,000,000 bytes"),
    "frame of Socket Mode": Excess(lambda: _socket_mode("x" * (4 * MB + 1)), "larger than 4 MB"),
    "frame of Discord's Gateway": Excess(lambda: _gateway("x" * 16_000_001), "than 16,000,000 bytes"),
    "packed frame of Discord's Gateway": Excess(
        lambda: _gateway(zlib.compress(bytes(50 * MB), 1)), "than 16,000,000 bytes"
    ),
    "body in the API": Excess(lambda: _request("PATCH", "/me", name="x" * MB), "over 1 MB"),
    "message in the API": Excess(
        lambda: _request("POST", "/rooms/alice/messages", client_id="c", text="x" * 40_001), "at most 40,000"
    ),
    "upload": Excess(lambda: _request("POST", "/rooms/alice/uploads", size=100 * MB + 1), "100 MB"),
    "peer message": Excess(lambda: readers.unsigned_peer_message(bytes(4_000_001)), "at most 4,000,000 bytes"),
    "pairing and tickets": Excess(lambda: readers.admission(bytes(4_001)), "over 4 KB"),
    "message from a host": Excess(_uploaded_message, "too large for a message"),
    "rotations of a key": Excess(_rotations, "its key 64 times"),
    # What models write
    "markup": Excess(lambda: spans.parse("**a** " * 2_501)[0].text, "**a** **a**"),
    **{
        f"filter that doubles {what}": Excess(partial(filters.matches, f"@{step * 50}", data), "Overflow", is_slow=True)
        for what, step, data in [("a list", "|[@,@][]", 1), ("a tree", "|[@,@]", 1), ("escapes", "|to_string([@])", 1)]
    },
    "filter that doubles a text": Excess(partial(filters.matches, "@" + "|join('',[@,@])" * 50, "a"), "Overflow"),
    "filter that joins": Excess(
        lambda: filters.matches("join(a, b)", {"a": "x" * 500_000, "b": [""] * 99_000}), "Overflow"
    ),
    "steps of a plan": Excess(lambda: _plan(steps=[{"bot": "writer"}] * 201), "at most 200"),
    "field of a plan": Excess(lambda: _plan(goal="x" * 1_501), "at most 1500"),
    **{
        f"{what} of {provider}, {how}": Excess(
            _from_a_stream(partial(_model, provider, streaming=streaming), piece), f"than {most:,} bytes", is_slow=True
        )
        for provider in ("openai", "anthropic")
        for how, streaming in {"whole": False, "streamed": True}.items()
        for what, piece, most in [("event", _LETTERS, 3_000_000), ("stream", b":%s\n\n" % _LETTERS, 64_000_000)]
    },
    **{
        f"response of bedrock, {how}": Excess(
            _from_a_server(partial(_model, "bedrock", streaming=streaming), _DELTA),
            "than 64,000,000 bytes",
            is_slow=True,
        )
        for how, streaming in {"whole": False, "streamed": True}.items()
    },
    # What servers answer
    **{
        f"response of {name} to a post": Excess(_from_a_server(partial(_typing, name)), "than 16,000,000 bytes")
        for name in ("slack", "telegram", "discord")
    },
    "members of a channel": Excess(
        lambda: _pages_at_slack(
            lambda slack, said: slack.find_member(said.author, said.address), members=["A"] * 1_000
        ),
        "the channel is too large",
    ),
    "search for a post": Excess(lambda: _pages_searched(lambda slack, post: slack.find(post, None)), "None after 25 "),
    "search for a room": Excess(
        lambda: _pages_searched(lambda slack, post: slack.find_rooms(post, "a")), "[] after 25 "
    ),
    "messages of a thread": Excess(
        lambda: _pages_at_slack(lambda slack, said: slack.history(said, 30), messages=[{"ts": "1.5"}] * 1_000),
        "the thread is too long",
    ),
    "response of Slack": Excess(
        _from_a_server(lambda url: slack.call(Credentials(api_url=f"{url}/"), "auth.test")), "than 16,000,000 bytes"
    ),
    "response of Discord": Excess(
        _from_a_server(lambda url: discord.call(Credentials("a", api_url=url), "GET", "/")), "than 16,000,000 bytes"
    ),
    **{
        f"{what} of {name}": Excess(_from_a_server(partial(ask, name)), "than 16,000,000 bytes")
        for name in ("feishu", "teams")
        for what, ask in {"token": _token, "response": _call_with_a_token}.items()
    },
    "response of an identity provider": Excess(_from_a_server(oidc.discover), "than 16,000,000 bytes"),
    "download": Excess(_from_a_server(_download), "TooLarge", is_slow=True),
    "response of a peer": Excess(
        _from_a_server(lambda url: transport.hand_over(partial(transport.over_http, url), url, "a"), status=403),
        "The response has status 403",
    ),
    "packed page": Excess(
        lambda: readers.page(gzip.compress(bytes(30 * MB), 1), **{"content-encoding": "gzip"}), "than 3,000,000 bytes"
    ),
    "search results": Excess(
        _from_a_server(lambda url: web_search.search(Search("searxng", url), None, "why")), "than 3,000,000 bytes"
    ),
    "list of MCP tools": Excess(
        _from_a_server(lambda url: mcp_servers.Server(mcp_servers.over_http(url, {})).offer()), "than 3,000,000 bytes"
    ),
    "result of an MCP tool": Excess(_tool_result, "than 3,000,000 bytes"),
    # What a host receives
    "response to a host": Excess(
        _from_a_server(lambda url: link.pair(Identity(PrivateKeys.generate(), url), "code")), "than 16,000,000 bytes"
    ),
    "frame to a host": Excess(
        lambda: _on_a_link(lambda dialled: dialled.upload(b"", 0), "x" * (MB + 1)), "exceeds limit of 1048576 bytes"
    ),
    "download to a host": Excess(lambda: _on_a_link(_download_on), "than 104,857,600 bytes", is_slow=True),
    "completion without a line's end": Excess(_from_a_stream(_completion), "than 64,000,000 bytes"),
    "completion's error": Excess(_from_a_server(_completion, status=500), "than 64,000,000 bytes", is_slow=True),
    "completion's text": Excess(_from_a_stream(_completion, readers.event(content="x" * 50_000)), "than 2,000,000"),
    "completion's call": Excess(_from_a_stream(_completion, _CALL), "than 2,000,000"),
    "agent's line": Excess(partial(_agent, _LETTERS.decode()), "more than 52,428,800 bytes", is_slow=True),
    "agent's edit": Excess(_large_edit, "@@ -2,1 +2,2 @@\n-b\n+B\n+C"),
    "agent's answer": Excess(partial(_updates, _CHUNK), "than 2,000,000 characters"),
    "agent's tool calls": Excess(partial(_updates, _TOOL_CALL), "than 10,000 tool calls", is_slow=True),
    "list of OpenClaw's agents": Excess(_list_of_agents, "agents list` failed", is_slow=True),
    "order to a host": Excess(_control_order, "The reply is None"),
    # Files
    "configuration without an end": Excess(lambda: read_config(Path("/dev/zero"), {}), "larger than 5 MB"),
    "values of a configuration": Excess(
        lambda: readers.configuration(b"- a\n" * MB), "at most 100,000 values", is_slow=True
    ),
    "host configuration": Excess(lambda: readers.host_configuration(bytes(5 * MB + 1)), "larger than 5 MB"),
    "file of a workspace": Excess(lambda: readers.workspace({"MEMORY.md": b"x" * 5 * MB}), "than 1,000,000"),
    "lines of memories": Excess(lambda: readers.workspace({"MEMORY.md": b"- a\n" * 20_001}), "over 20,000 lines"),
    "record of an export": Excess(
        lambda: readers.export(readers.exported(b'{"threadcrew_export": 1}\n') + gzip.compress(bytes(MB)) * 1_000),
        "than 64,000,000 bytes",
    ),
    "size of a build's archive": Excess(lambda: readers.unpacked(_zeros(51, 10 * MB)), "500 MB", is_slow=True),
    "files of a build's archive": Excess(lambda: readers.unpacked(_empty_files(50_001)), "50,000", is_slow=True),
    "size of a site": Excess(lambda: readers.site(_zeros(20, 3 * MB)), "50 MB", is_slow=True),
    "files of a site": Excess(lambda: readers.site(_empty_files(50_001)), "50,000", is_slow=True),
}
