"""Fuzz targets for what platforms, browsers, peers and hosts send."""

import json
import re
from functools import partial

import msgspec
from hypothesis import strategies as st
from mcp.types import CallToolResult
from pydantic import ValidationError

from tests.fakes import discord as discord_fake
from tests.fakes import web
from tests.fuzz import (
    feishu,
    feishu_frames,
    hooks,
    pieces,
    readers,
    teams,
)
from tests.fuzz.mutating import bodies, spoilt, spoilt_texts, texts, values
from tests.fuzz.scene import packed, scene
from tests.fuzz.subjects.target import TOKEN, Target
from threadcrew.agents.tools.clients import mcp_results
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.console import memories as memory_pages
from threadcrew.console import pagination
from threadcrew.domain.denials import Denial
from threadcrew.features.builds.previews.pages import reply_to
from threadcrew.features.federation.membership import Invitation
from threadcrew.platforms import http
from threadcrew_infra.listeners import telegram as polling
from threadcrew_infra.listeners.discord import frames

_TOOL_RESULT = {
    "content": [
        {"type": "text", "text": f'{{"key": "{TOKEN}"}}'},
        {"type": "image", "data": "AAAA", "mimeType": "image/png", "annotations": {"audience": ["user"]}},
        {"type": "resource", "resource": {"uri": "file:///a%20b.txt", "blob": "YQ==", "mimeType": "text/plain"}},
        {"type": "resource_link", "name": "a", "uri": "https://a.example/"},
    ],
    "structuredContent": {"result": [1, TOKEN]},
}
SITE = {"index.html", "docs/index.html", "a"}
_REQUESTS = [
    ("POST", "/rooms/alice/messages", {"client_id": "c", "text": "@writer hi", "thread": "t"}),
    ("POST", "/rooms/alice/messages", {"client_id": "c", "text": "/status", "quote": 1, "files": ["f"]}),
    ("POST", "/rooms/alice/messages", {"client_id": "c", "text": "@a", "mentions": [{"kind": "bot", "id": "a"}]}),
    ("POST", "/rooms", {"client_id": "c", "name": "Team", "members": ["alice"]}),
    ("POST", "/bot-chats", {"bot": "writer"}),
    ("PATCH", "/me", {"name": "Alice"}),
    ("PUT", "/rooms/alice/read", {"up_to": 1}),
]
_MCP_CALLS = [
    {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    for name, arguments in {
        "ask": {"bot": "writer", "text": "hi", "request_id": "r", "wait_s": 0},
        "follow": {"task": "0a1b2c3d4e5f", "cursor": "1.0"},
        "read_file": {"file": "alice/1/f"},
    }.items()
]
_QUERIES = [
    ("GET", "/rooms/alice/messages", {"cursor": "5", "limit": "2"}),
    ("GET", "/rooms/olga/search", {"q": "hello", "cursor": "5"}),
    ("GET", "/rooms/olga/changes", {"after": "0"}),
    ("GET", "/directory", {"q": "audit", "room": "olga"}),
    ("GET", "/tasks", {"state": "done", "bot": "writer", "person": "web:alice", "since": "1", "until": "2e9"}),
    ("GET", "/audit", {"task": "0a1b2c3d4e5f", "event": "received", "since": "1", "until": "2e9"}),
    ("GET", "/usage", {"month": "2027-01"}),
    ("GET", "/accounts", {"cursor": "alice"}),
    ("GET", "/people", {"cursor": "web:alice"}),
    ("GET", "/installations", {"cursor": "web:home"}),
    ("GET", "/bots/writer/memories", {"room": "shared", "person": "web:alice"}),
    ("GET", "/bots/writer/versions/1/differences", {"since": "1"}),
    ("DELETE", "/bots/writer", {"id": "writer", "version": "1"}),
]
_HEADERS = [
    ("/api/v1/me", {"authorization": f"Bearer {web.TOKEN}", "sec-fetch-site": "none"}),
    ("/api/v1/me", {"cookie": "a=b; __Host-threadcrew=secret; threadcrew-None=secret"}),
    ("/files/" + "a" * 48, {"accept": "*/*"}),
    ("/files/e30.e30.e30", {"accept": "*/*"}),
]
_TO_A_HOST = [
    {"type": "ring"},
    {"type": "synced", "id": 1, "again_s": 5, "claimed": [{"task": "t", "attempt": 1, "sealed": "YQ=="}]},
    {"type": "refused", "id": 1, "error": "No."},
]


def _webhook(platform):
    inputs = st.deferred(lambda: spoilt(values(scene().samples[platform]).map(packed)))
    return Target(partial(readers.webhook, platform), inputs, lambda _, reply: reply[0] == 200 and _keys_fit())


def _gateways_frames():
    events = [each for each in scene().samples["discord"] if "t" in each]
    pressed = [{"t": "INTERACTION_CREATE", "d": each} for each in scene().samples["discord"] if "t" not in each]
    in_bulk = {"t": "MESSAGE_DELETE_BULK", "d": {"ids": ["1", "2"], "channel_id": "3", "guild_id": "4"}}
    return bodies([*events, *pressed, in_bulk]).map(lambda frame: frame.decode(errors="replace"))


def _can_be_forwarded(_, events):
    kept = [json.loads(json.dumps(data)) for kind, data, _ in events if kind != "INTERACTION_CREATE"]
    return all(int(msgspec.convert(data, frames.Where).channel_id or 1) >= 0 for data in kept)


def _sent(kind):
    return st.deferred(lambda: bodies(scene().samples[kind]))


def _spoilt_fields(fields):
    odd = st.sampled_from(("", "0", "-1", "nan", "inf", "1e400", "1e-400", "9" * 30, "9" * 3_000, "很" * 400, "#"))
    return st.fixed_dictionaries({name: st.just(text) | spoilt_texts(text) | odd for name, text in fields.items()})


def _keys_fit():
    """DynamoDB would refuse a longer one, and the sender would try again for good."""
    return all(
        len(key.partition.encode()) <= 2048 and len(key.sort.encode()) <= 1024 for key in scene().crew.table.rows
    )


def _is_no_fault(status):
    return status < 500 and _keys_fit()


def _tool_result(body):
    try:
        result = CallToolResult.model_validate_json(body)
    except ValidationError as error:  # the SDK refuses it before it reaches us
        raise ToolFailure(str(error)) from None
    return mcp_results.returned_by(result, [TOKEN])


TARGETS = {
    "slack": _webhook("slack"),
    "telegram": _webhook("telegram"),
    "discord": _webhook("discord"),
    "feishu": Target(feishu.status_of, feishu.events(), lambda _, status: status in (200, 401)),
    "unsigned body for Feishu": Target(feishu.is_authentic, feishu.unsigned_bodies(), lambda _, is_taken: not is_taken),
    "content from Feishu": Target(feishu.read, feishu.contents(), lambda _, stored: stored),
    "a trigger's webhook": Target(hooks.statuses, hooks.deliveries(), hooks.is_stored_only_if_signed),
    "Discord's Gateway": Target(
        frames.EventFilter(discord_fake.BOT, lambda guild: str(int(guild)), lambda id_: int(id_) > 0).events_in,
        st.deferred(_gateways_frames),
        _can_be_forwarded,
    ),
    "activity from Teams": Target(teams.activity, teams.ACTIVITIES, teams.can_be_stored, (ValueError,)),
    "token from Teams": Target(teams.is_authentic, teams.TOKENS, teams.keeps_its_claims),
    "HTML from Teams": Target(teams.html, texts(teams.HTML), teams.is_still_heard),
    "link into Teams": Target(teams.link, teams.LINKS, lambda link, found: not found or found[1] in link),
    "Feishu's long connection": Target(
        feishu_frames.read, feishu_frames.CONTENTS, feishu_frames.can_be_acknowledged, (ValueError,)
    ),
    "Telegram's poll": Target(
        polling.read,
        st.deferred(lambda: bodies([{"ok": True, "result": scene().samples["telegram"][:2]}])),
        lambda _, polled: polled[1] == (json.loads(polled[0][-1])["update_id"] + 1 if polled[0] else 0),
        (http.ResponseUnreadable,),
    ),
    "api": Target(
        readers.api,
        st.one_of([st.tuples(st.just(method), st.just(path), bodies([body])) for method, path, body in _REQUESTS]),
        lambda _, reply: _is_no_fault(reply[0]),
    ),
    "api's paths and queries": Target(
        readers.api_query,
        st.one_of([st.tuples(st.just(verb), spoilt_texts(at), _spoilt_fields(query)) for verb, at, query in _QUERIES]),
        lambda _, reply: _is_no_fault(reply[0]),
    ),
    "api's headers and links": Target(
        readers.api_headers,
        st.one_of([st.tuples(spoilt_texts(path), _spoilt_fields(headers)) for path, headers in _HEADERS]),
        lambda request, status: status in (401, 404) or (status == 200 and web.TOKEN in str(request)),
    ),
    "an MCP tool's result": Target(
        _tool_result,
        bodies([_TOOL_RESULT]),
        lambda _, returned: TOKEN not in str(returned) and bool(msgspec.json.encode(returned)),
        (ToolFailure,),
    ),
    "mcp": Target(
        readers.mcp,
        bodies(_MCP_CALLS),
        lambda _, reply: _is_no_fault(reply["statusCode"]) and "did not go through" not in reply["body"],
    ),
    "frame to a host": Target(readers.frame_to_a_host, bodies(_TO_A_HOST), lambda _, replies: replies[-1] is None),
    "peer message": Target(readers.peer_message, _sent("peer messages"), lambda _, reply: _is_no_fault(reply[0])),
    "spoilt signature": Target(
        readers.unsigned_peer_message,
        spoilt(
            st.deferred(lambda: st.just(scene().peer_message(json.dumps(scene().samples["peer messages"][0]).encode())))
        ),
        lambda _, reply: _is_no_fault(reply[0]),
    ),
    "invitation": Target(
        Invitation.read,
        spoilt_texts(Invitation("hub", "https://hub.invalid", "k" * 43, "acme", "code").text),
        lambda _, invitation: Invitation.read(invitation.text) == invitation,
        (Denial,),
    ),
    "frame": Target(readers.frame, _sent("frames"), lambda _, reply: b"did not go through" not in (reply or b"")),
    "pairing and tickets": Target(
        readers.admission, _sent("admission"), lambda _, replies: all(_is_no_fault(status) for status, _ in replies)
    ),
    "page cursor": Target(
        pagination._place,
        spoilt_texts(*(pagination.cursor_of(*place) for place in [(0, 1.5e9), (2, float("nan")), (1, 1e-200)])),
        lambda _, place: pagination._place(pagination.cursor_of(*place)) == place,
        (Denial,),
    ),
    "memory cursor": Target(
        memory_pages._place,
        spoilt_texts(pagination.cursor_of("web:home:alice", "id")),
        lambda _, at: not at or memory_pages._place(pagination.cursor_of(*at)) == at,
        (Denial,),
    ),
    "preview path": Target(
        lambda path: reply_to(f"/site/{path}", path, "site", SITE),
        texts(pieces.PATHS),
        lambda _, reply: (
            reply.file in (*SITE, None) and re.fullmatch("/site/[!-~]*", reply.headers.get("location", "/site/"))
        ),
    ),
}
