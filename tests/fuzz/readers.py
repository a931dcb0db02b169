"""Gives an input to a parser that takes it from a request, a response or a file, as its real caller would."""

import asyncio
import gzip
import io
import json
import stat
import tempfile
import zipfile
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import quote, urlencode

import acp
import httpx2

from tests import mcp_client
from tests.fakes import samples, web
from tests.fakes.converter import InProcessConverter
from tests.fuzz.scene import OWNERS_TOKEN, scene
from threadcrew import platforms
from threadcrew.accounts import oidc
from threadcrew.agents import citations
from threadcrew.agents.tools.clients import addresses, pages, web_search
from threadcrew.delivery.filter import Filter
from threadcrew.delivery.phrasebook import say
from threadcrew.domain.files.file import File
from threadcrew.domain.messages.posts import Answer, Section
from threadcrew.domain.phrases import Refusal
from threadcrew.domain.schedules import timetable_text, timetables
from threadcrew.domain.schedules.snoozes import Snooze
from threadcrew.domain.settings import App, Credentials, Search
from threadcrew.domain.task import commands
from threadcrew.domain.task.intents import Timetable
from threadcrew.domain.task.transcripts import Source, ToolCall, Transcript, Turn
from threadcrew.features.builds.previews.site_cache import OpenSite
from threadcrew.features.federation import transport
from threadcrew.features.hosts import frames
from threadcrew.files import storage
from threadcrew.platforms import http
from threadcrew.wire.messages import PAIR_PATH, TICKET_PATH, Work
from threadcrew_host.builds import archives
from threadcrew_host.config import HostConfig
from threadcrew_host.link import Link
from threadcrew_host.runtimes import completion_stream
from threadcrew_host.runtimes.acp_client import Client
from threadcrew_host.runtimes.contract import Turn as HostTurn
from threadcrew_host.steps.draft import Draft
from threadcrew_infra.config.reader import read_config, read_file
from threadcrew_infra.exports import export_file
from threadcrew_infra.workspaces.reader import read_workspace

NOW = 1_800_000_000
STEP = SimpleNamespace(note=lambda **_: None, clean=str, draft=Draft(), over_limit=asyncio.Event())
SKILL = b"---\nname: triage\ndescription: Ranks: all.\nmetadata: {openclaw: {requires: {bins: [jq]}}}\n---\nBy age.\n"


def webhook(platform, body):
    return scene().rewound().webhook(platform, body)


def message_link(link):
    deployment = scene().crew.deployment
    apps = {name: deployment.settings.apps[name] for name in scene().chats}
    inbounds = (platforms.inbound(name, app, deployment.credentials(name)) for name, app in apps.items())
    return [message for inbound in inbounds for message in inbound.locate(link)]


def api(request):
    method, path, body = request
    return scene().rewound().api(method, path, body.decode(errors="replace").encode())


def api_query(request):
    method, path, query = request
    path, query = quote(path, errors="replace"), urlencode(query, errors="replace")
    return scene().rewound().api(method, f"{path}?{query}", None, OWNERS_TOKEN)


def api_headers(request):
    path, headers = request
    return scene().rewound().crew.call_api("GET", quote(path), headers)["statusCode"]


def mcp(body):
    crew, headers = scene().rewound().crew, mcp_client.HEADERS | {"authorization": f"Bearer {web.TOKEN}"}
    return mcp_client.post_to(crew, body.decode(errors="replace"), headers, sleep=crew.clock.sleep)


def peer_message(claims):
    return unsigned_peer_message(scene().peer_message(claims))


def unsigned_peer_message(request):
    return scene().rewound().crew.take_peer_message(request)


def frame(body):
    crew, host = scene().rewound().crew, scene().host
    return frames.answer(crew.deployment, crew.sockets, host.connection, body.decode(errors="replace"))


def admission(body):
    post = scene().rewound().crew.sockets.post
    return [post(path, body.decode(errors="replace")) for path in (PAIR_PATH, TICKET_PATH)]


def filtered(text):
    outbound = SimpleNamespace(render=lambda markdown, live, people: [markdown])
    parts = Filter(platforms.PLATFORMS["web"], outbound, "en", ()).answer(Answer("writer", (Section(text),)))
    return parts[0].text


def sources(answer):
    call = ToolCall("1", "search", '{"query": "a"}', output="https://example.com/a " * 700, reaches_out=True)
    transcript = Transcript((Turn("", (call,) * 20),), (Source("A", "https://example.com/a"),))
    return [say(note, "en") for note in citations.notes(answer, "The request. " * 3_000, transcript)]


def timetable(fields):
    tidy = timetables.tidied(Timetable("Report.", *fields))
    if fault := timetables.fault(tidy, NOW):
        raise Refusal(fault.key)
    return tidy, say(timetable_text.presented(tidy, "id", NOW), "en")


def page(content, **headers):
    """From a transport in memory: no name is resolved, and no socket opened."""

    async def public(_host):
        return ["192.0.2.1"]

    with patch.object(pages, "transport", partial(_serving, content, headers)):  # noqa: SIM117
        with patch.object(addresses, "public", public):
            return asyncio.run(pages.fetch("https://site.invalid/" + "folder/" * 20, InProcessConverter()))


def search_results(content):
    with patch.object(httpx2, "AsyncHTTPTransport", partial(_serving, content, {})):
        return asyncio.run(web_search.search(Search("searxng", "https://search.invalid"), None, "why"))


def peers_response(content):
    return transport.hand_over(lambda *_: (403, content), "https://peer.invalid", "peer message")


def provider(content):
    with patch.object(http, "request", lambda *_: http.Response(200, {}, content)):
        return oidc.discover("https://id.invalid")


def frame_to_a_host(frame):
    """Gives what has been taken for a reply, and None for the socket's end."""

    async def frames():
        yield frame

    link = Link(None, None, frames())
    asyncio.run(link.read(lambda: None))
    return [link._replies.get_nowait() for _ in range(link._replies.qsize())]


def turn(folder, step=STEP):
    work, directories = (
        Work("coder", "context", "", "step", "Be brief.", "Hello."),
        SimpleNamespace(given={}, out=folder),
    )
    return HostTurn(step, work, folder / "memory.json", folder, {}, directories)


def agents_request(call):
    """Gives the action that its user is asked about."""
    asked = []

    async def ask(action):
        asked.append(action)

    async def request():
        with (client := Client(None)).listening(turn(Path("work"), SimpleNamespace(ask=ask)), "s", lambda *_: None):
            await client.request_permission([], update)

    try:
        update = acp.schema.ToolCallUpdate.model_validate(call)
    except ValueError:  # as the SDK answers the agent
        raise acp.RequestError.invalid_params() from None
    asyncio.run(request())
    return asked[0]


def completion(chunks, status=200):
    async def body():
        for chunk in chunks:
            yield chunk

    def client(*_, **__):
        response = httpx2.Response(status, headers={"content-type": "text/event-stream"}, content=body())
        return httpx2.AsyncClient(transport=httpx2.MockTransport(lambda _: response))

    with patch.object(completion_stream, "http_client", client):
        endpoint = completion_stream.Endpoint("https://model.invalid", None)
    return asyncio.run(endpoint.ask(STEP, {}, {}))


def configuration(content):
    with _folder({"threadcrew.yaml": content}) as folder:
        return read_config(folder / "threadcrew.yaml", {"KEY": "s3cret"})


def host_configuration(content):
    with _folder({"host.yaml": content}) as folder:
        return read_file(folder / "host.yaml", HostConfig, {"KEY": "s3cret"}, "")


def workspace(files):
    with _folder({"SOUL.md": b"Be kind."} | files) as folder:
        return read_workspace(folder, share_memory=True)


def export(content):
    with _folder({"export.gz": content}) as folder:
        export_file.checked_files(folder / "export.gz")
        return list(export_file.items(folder / "export.gz"))


def exported(*lines):
    return gzip.compress(b"\n".join(lines), mtime=0)


def unpacked(content):
    """Gives where each thing that has come into being really is, seen from the directory."""
    with _folder({"a.zip": content}) as folder:
        asyncio.run(archives.unpack(folder / "a.zip", folder / "out"))
        return [each.resolve().relative_to(folder.resolve()) for each in folder.rglob("*") if each.name != "a.zip"]


def site(content):
    deployment = scene().rewound().crew.deployment
    opened = OpenSite(deployment, storage.keep(deployment, File("site", "a.zip", "", ()), [content]))
    return [len(opened.read(name)) for name in opened.files]


def zipped(members):
    """Each is a name, a mode and its content."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packing:
        for name, kind, content in members:
            info = zipfile.ZipInfo(name)
            info.external_attr = (kind | 0o755) << 16
            packing.writestr(info, content, zipfile.ZIP_DEFLATED if kind == stat.S_IFREG else zipfile.ZIP_STORED, 1)
    return archive.getvalue()


def event(**delta):
    return b"data: %s\n\n" % json.dumps({"choices": [{"delta": delta}]}).encode()


def _serving(content, headers):
    return httpx2.MockTransport(lambda _: httpx2.Response(200, headers=headers, stream=httpx2.ByteStream(content)))


@contextmanager
def _folder(files):
    with tempfile.TemporaryDirectory() as name:
        for path, content in files.items():
            Path(name, path).parent.mkdir(parents=True, exist_ok=True)
            Path(name, path).write_bytes(content)
        yield Path(name)


def content(platform, fields):
    """Reads a request that has these fields beside its words. Its identity stays as it is."""
    words, fields = "what is this", fields if isinstance(fields, dict) else {}
    fields = {key: value for key, value in fields.items() if key in samples.CONTENT_FIELDS}
    if platform == "slack":
        event = {"type": "app_mention", "channel": "C1", "user": "U1", "ts": "1.0", "attachments": [{"text": words}]}
        extra = fields.pop("attachments", [])
        event["attachments"] += extra if isinstance(extra, list) else []
        body = {"type": "event_callback", "team_id": "T1", "event": fields | event}
    elif platform == "discord":
        message = {"id": "1", "channel_id": "2", "author": {"id": "3"}, "content": words}
        body = {"t": "MESSAGE_CREATE", "d": fields | message}
    else:
        rich = fields.get("rich_message")
        rich = {"type": "details", "blocks": rich.get("blocks") if isinstance(rich, dict) else rich}
        message = {"message_id": 1, "date": 1, "chat": {"id": 1, "type": "private"}, "from": {"id": 1}}
        body = {
            "message": fields | message | {"rich_message": {"blocks": [{"type": "paragraph", "text": words}, rich]}}
        }
    inbound = platforms.inbound(platform, App("9", username="us"), Credentials())
    return inbound.read(json.dumps(body).encode())


def calendar(fields):
    """Gives the first runs of a timetable with a single time, or with days and weeks."""
    tidy = timetables.tidied(Timetable("Report.", time_zone="Europe/Berlin", **fields))
    if fault := timetables.fault(tidy, NOW):
        raise Refusal(fault.key)
    tidy = timetables.anchored(tidy, NOW)
    say(timetable_text.presented(tidy, "id", NOW), "en")
    return list(islice(timetables.occurrences(tidy, NOW), 3))


def snooze(words):
    command = commands.parse_native(f"snooze {words}")
    if command.verb != "schedules_snooze" or not (read := Snooze.read(command.text)).is_allowed:
        raise Refusal("snooze_length")
    return read.ends(Timetable("Call.", "", "Europe/Berlin"), NOW)
