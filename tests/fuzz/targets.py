"""`make fuzz`: lists each parser with its inputs, a property of its result, and the errors by which it may refuse.

Hypothesis gives each parser seeded inputs from `mutating.py`, and `heavy.py` then gives it the largest.
`tests/unit/` has the properties of the splitter, of Slack's and Telegram's markup, and of what unfinished text hides.
"""

import json
import re
import shlex
import stat
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import NamedTuple

import acp
import msgspec
import yaml
from hypothesis import strategies as st
from mcp.types import CallToolResult
from pydantic import ValidationError

from tests import documents
from tests.fakes import discord as discord_fake
from tests.fakes import samples, web
from tests.fakes.converter import read
from tests.fakes.discord.markdown import Reading
from tests.fakes.feishu import cards as feishu_cards
from tests.fuzz import (
    connections,
    exchanges,
    feishu,
    feishu_frames,
    hooks,
    orders,
    pieces,
    readers,
    tables,
    teams,
    teams_posts,
)
from tests.fuzz.mutating import bodies, spoilt, spoilt_texts, texts, values
from tests.fuzz.scene import packed, scene
from tests.unit.domain.text.model_samples import OFFERED
from threadcrew.accounts import oidc
from threadcrew.agents import outputs
from threadcrew.agents.knowledge.files import KeywordFile
from threadcrew.agents.models.request import Reply
from threadcrew.agents.tools.clients import mcp_results
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.app.connection_worker import provider
from threadcrew.console import memories as memory_pages
from threadcrew.console import pagination
from threadcrew.delivery.phrasebook import say
from threadcrew.documents.writers import formats
from threadcrew.domain.bots.bot import MAX_CARD_CHARS, MAX_MEMORY_CHARS, Contents
from threadcrew.domain.builds.contracts import LARGEST_SITE_FILE, MAX_EVIDENCE_CHARS
from threadcrew.domain.denials import Denial
from threadcrew.domain.files.file import safe_name
from threadcrew.domain.messages import routing
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.schedules import timetables
from threadcrew.domain.task import commands
from threadcrew.domain.text import redaction, search_index, unfinished_text
from threadcrew.domain.text.attached_text import detached
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.text.reasoning import without_possible_reasoning, without_reasoning_of_each
from threadcrew.domain.text.written_calls import written_calls
from threadcrew.domain.triggers import filters
from threadcrew.domain.triggers.event import MAX_KEY_CHARS
from threadcrew.features.builds.previews.pages import reply_to
from threadcrew.features.builds.previews.site_cache import Unservable
from threadcrew.features.federation.membership import Invitation
from threadcrew.platforms import http, spans
from threadcrew.platforms.contract import RateLimited, Refused
from threadcrew.platforms.discord import markup as discord
from threadcrew.platforms.feishu import markup as feishu_markup
from threadcrew.platforms.message_parts import utf16_length
from threadcrew.platforms.slack.blocks import BlockReader
from threadcrew.prompts.fences import fenced
from threadcrew_host import actions
from threadcrew_host.builds.contents import Unfit
from threadcrew_host.builds.evidence import finding
from threadcrew_host.runtimes.contract import AgentFailed
from threadcrew_infra.chat import styled_text
from threadcrew_infra.commands.options import moment
from threadcrew_infra.listeners import telegram as polling
from threadcrew_infra.listeners.discord import frames
from threadcrew_infra.problem import Problem
from threadcrew_infra.workspaces.secret_filter import screened


class Target(NamedTuple):
    parse: Callable
    inputs: st.SearchStrategy
    holds: Callable
    """Of the input and the result."""
    refusals: tuple = ()


_MAIL = b"From: a@example.com\nMIME-Version: 1.0\nContent-Type: text/html; charset=utf-7\n\n<p>+2D0-"
_FILES = [*(path.read_bytes() for path in sorted(documents.SAVED.iterdir())), documents.zipped({"a": _MAIL}), _MAIL]
TOKEN = "xoxb-1234567890-HIDDENHIDDEN"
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
_OAUTH = {"scopes": ["read"], "issuer": "https://i.invalid", "client_id": "a", "client_secret": "${KEY}"}
CONFIGURATION = {
    "language": "en",
    "time_zone": "Europe/Berlin",
    "models": {"default": {"provider": "openai", "name": "m", "api_key": "${KEY}", "base_url": "http://m.invalid/v1"}},
    "bots": {"writer": {"card": "Writes.", "people": ["U012"], "tools": ["t.list"], "outside": {"peers": ["b"]}}},
    "search": {"provider": "searxng", "url": "https://s.invalid"},
    "mcp": {
        "t": {"url": "https://t.invalid", "api_key": "${KEY}", "read_only": ["list"]},
        "o": {"url": "https://o.invalid", "oauth": _OAUTH, "per_person": True},
    },
    "hosts": {"laptop": {"wake": "webhook", "url": "https://w.invalid", "secret": "${KEY}"}},
    "slack": {"signing_secret": "${KEY}", "bot_token": "${KEY}", "allow": ["guests"]},
    "telegram": {"bot_token": "1:a", "webhook_secret": "${KEY}", "chats": [-100]},
    "web": {"oidc": {"issuer": "https://i.invalid", "client_id": "a", "client_secret": "${KEY}", "allow": ["*"]}},
    "federation": {"name": "acme", "peers": {"b": {"monthly_dollars": 50}}},
    "limits": {"reminders_s": [1, 2], "monthly_dollars": 1.5, "lease_s": 30},
    "retention": {"files_days": 35},
    "triggers": {"a": {"webhook": {"signature": "github", "secret": "${KEY}" * 4}, "room": "web:a", "as": "web:a"}},
}
_OF_JMESPATH = ["a", "b", ".b", "[*]", "[::0]", "[?b]", " > ", " == ", "`1`", "'x'", " | ", "max(a)", "ceil(@)", "&a"]
_SECTIONS = [
    {name: CONFIGURATION[name] for name in ("models", "mcp", section)} for section in CONFIGURATION
]  # fmt: skip
_HOST = {
    "bots": {
        "a": {
            "runtime": "openclaw",
            "acts_without_asking": True,
            "url": "http://a.invalid",
            "token": "${KEY}",
            "reads": ["text"],
        }
    },
    "builder": {"command": ["agent", "acp"], "environment": ["A=b"], "ports": [80], "concurrency": 2},
}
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
_PROVIDER = {"issuer": "https://id.invalid", "scopes_supported": ["email"]} | dict.fromkeys(
    ("authorization_endpoint", "token_endpoint", "jwks_uri", "userinfo_endpoint"), "https://id.invalid/a"
)
_TO_A_HOST = [
    {"type": "ring"},
    {"type": "synced", "id": 1, "again_s": 5, "claimed": [{"task": "t", "attempt": 1, "sealed": "YQ=="}]},
    {"type": "refused", "id": 1, "error": "No."},
]
_EDIT = {"type": "diff", "path": "a.py", "oldText": "a\nb", "newText": "a\nc"}
_TOOL_CALLS = [
    {"toolCallId": "1", "title": "bash", "kind": "execute", "rawInput": {"command": ["ls", "-l"], "cwd": "/src"}},
    {"toolCallId": "1", "title": "edit a.py", "kind": "edit", "content": [_EDIT], "rawInput": {"reason": "why"}},
]
_CHUNKS = [
    {"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}], "usage": {"total_tokens": 3}},
    {"choices": [{"delta": {"tool_calls": [{"index": 0, "id": "1", "function": {"name": "f", "arguments": "{}"}}]}}]},
    {"choices": [{"finish_reason": "tool_calls"}], "error": None},
]
_FOUND = {"results": [{"url": "https://a.invalid", "title": "<b>A</b>", "content": "&amp; <![x"}]}
_PLAN = {"kind": "crew", "goal": "Go.", "steps": [{"bot": "writer", "duty": "Write.", "order": 1, "round": 1}]}
_ITEM = {"pk": {"S": "TASK#1"}, "sk": {"S": "STATE"}, "body": {"S": "{}"}}
_LINKS = (
    "https://a.slack.com/archives/C012/p1700000000000100",
    "https://t.me/c/1234567890/12/345",
    "https://discord.com/channels/1/2/3",
)
_CRON_FIELDS = ("*", "0", "1", "9", "30", "31", "1-5", "5-1", "*/20", "*/0", "1,", "L", "LW", "5L", "1#5", "mon", "²")
_ZONES = ("UTC", "Europe/Berlin", "Australia/Lord_Howe", "Europe", "../x", "", "zone.tab", "\x00")
_MEMBERS = st.tuples(
    st.sampled_from(["a", "b", "a/", "a/b", "a/b/c", "../a", "/a", "a/../b", "A", "很"]),
    st.sampled_from([stat.S_IFREG, stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR, stat.S_IFIFO]),
    st.sampled_from([b"", b"a", b"..", b"../b", b"a/..", b".", b"text " * 20]),
)

_zips = spoilt(st.lists(_MEMBERS, max_size=4, unique_by=lambda member: member[0]).map(readers.zipped))
_markdown = texts(pieces.MARKDOWN)
_times = st.datetimes(datetime(2020, 1, 1), datetime(2110, 1, 1)).map("{:%Y-%m-%dT%H:%M}".format)
_days = _times.map(lambda time: time[:10]) | spoilt_texts("2027-06-30")
_units = st.sampled_from(["m", "minutes", "h", "days", "week", "小时", "years"])
_crons = st.tuples(st.sampled_from(["0", "30", "*/20", "*"]), *[st.just("*") | st.sampled_from(_CRON_FIELDS)] * 4)
_skills = spoilt(st.just(readers.SKILL)) | texts(pieces.YAML).map(lambda head: f"---\n{head}\n---\n".encode())


def _yaml(samples):
    return spoilt(values(samples).map(lambda value: yaml.safe_dump(value).encode())) | texts(pieces.YAML).map(
        str.encode
    )


def _around(pieces, middle):
    return st.tuples(texts(pieces), texts(pieces)).map(f" {middle} ".join)


def _webhook(platform):
    inputs = st.deferred(lambda: spoilt(values(scene().samples[platform]).map(packed)))
    return Target(partial(readers.webhook, platform), inputs, lambda _, reply: reply[0] == 200 and _keys_fit())


def _responses(platform):
    refusals = Refused, RateLimited, http.Unavailable
    return Target(exchanges.replayed, exchanges.with_a_platform(platform), _is_like_the_true_result, refusals)


def _is_still_heard(_, heard):
    """Whatever is wrong with a message's content, its own words arrive."""
    return "what is this" in heard.message.text and msgspec.json.encode(heard)


def _is_like_the_true_result(given, result):
    true = given[0].result
    return msgspec.json.encode(result) and (None in (true, result) or type(result) is type(true))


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


def _only_drops(text, result):
    rest = iter(text)
    return all(character in rest for character in result)


def _only_drops_or_parts(text, result):
    """Messages that markup has parted are joined by a blank line."""
    return _only_drops(text, result.replace("\n\n", ""))


def _letters(text):
    return re.sub(r"[\W_]", "", text)


def _is_a_quiet_card(markdown, parts):
    cards = [
        feishu_cards.Reading({"schema": "2.0", "body": {"elements": [{"tag": "markdown", "content": part}]}})
        for part in parts
    ]
    written = "".join(span.text for span in spans.parse(markdown))
    return not any(card.pinged for card in cards) and _only_drops(
        "".join(card.text for card in cards), _letters(written)
    )


def _fits_discord(markdown, parts):
    shown = "".join(Reading(part).text for part in parts)
    written = "".join(span.text for span in spans.parse(markdown))
    return all(utf16_length(part) <= discord.LONGEST for part in parts) and _only_drops(shown, _letters(written))


def _stays_text(name, markdown):
    parsed = spans.parse(markdown)
    return not any(span.marks or span.language is not None for span in parsed if name.strip())


def _has_spaced_runs(_, result):
    first = timetables.next_after(result[0], readers.NOW)
    return readers.NOW < first <= timetables.next_after(result[0], first) - 60 * timetables.LEAST_INTERVAL_MINUTES


def _has_its_words_again(text, calls):
    return all(actions.calls_in(shlex.join(call)) == [call] for call in calls if not re.search("[>\n]", "".join(call)))


def _tool_result(body):
    try:
        result = CallToolResult.model_validate_json(body)
    except ValidationError as error:  # the SDK refuses it before it reaches us
        raise ToolFailure(str(error)) from None
    return mcp_results.returned_by(result, [TOKEN])


def _indexed_and_searched(text):
    file = KeywordFile()
    file.add("digest", Contents({"a.md": text}))
    return file.best(text[:400], {"digest"}, 3)


def _can_be_stored(_, result):
    return bool(msgspec.json.encode(result.model_dump(warnings=False), enc_hook=str))


def _keeps_its_limits(_, found):
    stored = [found.card, found.instructions, found.memories, [skill.material for skill in found.skills]]
    are_short = all(len(text) <= MAX_MEMORY_CHARS for _, text in found.memories)
    return are_short and len(found.card) <= MAX_CARD_CHARS and bool(msgspec.json.encode(stored))


TARGETS = {
    # What platforms, browsers, peers and hosts send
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
    # What people type
    "leading names": Target(
        routing.leading_names,
        texts(pieces.NAMES).map("@".__add__),
        lambda text, split: text.strip().endswith(split[1]) and routing.leading_names(split[1]) == ((), split[1]),
    ),
    "command": Target(
        commands.parse_native,
        st.lists(st.sampled_from(pieces.COMMANDS), max_size=5).map("".join),
        lambda text, command: command.text in text and commands.parse_native(f" {text}\n") == command,
    ),
    "button": Target(
        commands.parse_button,
        spoilt_texts("yes:0a1b2c3d4e5f:abcdef"),
        lambda value, command: value == f"{command.verb}:{command.task}:{command.digest}",
        (ValueError,),
    ),
    "text from Slack": Target(
        lambda text: BlockReader().mrkdwn(text),
        texts(pieces.SLACK),
        lambda text, plain: text.count("\n") == plain.count("\n"),
    ),
    **{
        f"content from {platform}": Target(
            partial(readers.content, platform), values(list(kinds.values())), _is_still_heard
        )
        for platform, kinds in samples.CONTENT.items()
    },
    "message link": Target(
        readers.message_link,
        spoilt_texts(*_LINKS),
        lambda link, found: all(message.id.replace(".", "") in link for message in found),
    ),
    "moment": Target(
        moment, spoilt_texts("30m", "2026-12-01T09:30+02:00", "0001-01-01"), lambda _, at: at >= 0, (Problem,)
    ),
    "file name": Target(
        safe_name,
        texts(pieces.PATHS).map(lambda name: name * 5),
        lambda _, name: safe_name(name) == name and "/" not in name and 0 < len(name.encode()) <= 120,
    ),
    "name in a notice": Target(lambda name: say(phrase("sources.named", name=name), "en"), _markdown, _stays_text),
    "text in a prompt": Target(
        partial(fenced, "quote"),
        texts(pieces.FENCES),
        lambda text, prompt: (
            prompt == f"<{(name := prompt[1 : prompt.index('>')])}>\n{text}\n</{name}>"
            and len(re.findall(rf"(?i)<\s*/\s*{name}\b", prompt)) == 1
        ),
    ),
    "index of knowledge": Target(
        _indexed_and_searched,
        texts(pieces.SHELL).map(lambda text: text * 40),
        lambda text, found: all(0 <= each.start < each.end <= len(text) and found[each] > 0 for each in found),
    ),
    "search of knowledge": Target(
        lambda text: (passages := list(search_index.passages(text)), search_index.Index(passages).best(text, 3)),
        texts(pieces.SHELL).map(lambda text: text * 40),
        lambda text, found: (
            max(map(len, found[0]), default=0) <= search_index.PASSAGE_CHARS
            and _only_drops("".join(found[0]), "".join(text.split()))
        ),
    ),
    # What models and agents write
    "protocol": Target(
        strip_protocol,
        texts(pieces.PROTOCOL),
        lambda text, left: _only_drops_or_parts(text, left) and strip_protocol(left) == left,
    ),
    "possible reasoning": Target(without_possible_reasoning, texts(pieces.PROTOCOL), _only_drops_or_parts),
    "reasoning": Target(without_reasoning_of_each, texts(pieces.PROTOCOL), _only_drops_or_parts),
    "written calls": Target(
        partial(written_calls, offered=OFFERED),
        texts(pieces.CALLS),
        lambda text, found: (
            _only_drops_or_parts(text, found.text)
            and all(call.parsed is not None and not found.is_broken for call in found.calls)
        ),
    ),
    "filter": Target(
        readers.filtered,
        _around(pieces.PROTOCOL + pieces.SECRETS, TOKEN),
        lambda _, shown: "HIDDEN" not in shown,
        (Refused,),
    ),
    "unfinished text": Target(unfinished_text.showable, texts(pieces.PROTOCOL), _only_drops),
    "attached text": Target(
        partial(detached, most=2),
        texts(pieces.PROTOCOL),
        lambda text, split: len(split[1]) <= 2 and text.count("很") == str(split).count("很"),
    ),
    "table": Target(tables.read, tables.FILES, tables.is_sound),
    "made file": Target(partial(formats.write, sources=()), orders.orders(_markdown), orders.is_sound),
    "redaction": Target(
        redaction.redact_command, _around(pieces.SECRETS, TOKEN), lambda _, clean: "HIDDEN" not in clean
    ),
    "markdown": Target(discord.render, _markdown, _fits_discord),
    "markdown in a card": Target(feishu_markup.render, _markdown, _is_a_quiet_card),
    "markdown for Teams": Target(teams_posts.shown, _markdown, teams_posts.keeps_every_sign),
    "picture's header": Target(teams_posts.measured, teams_posts.PICTURES, teams_posts.is_measured_if_whole),
    "markdown in a terminal": Target(
        lambda markdown: styled_text.rendered(markdown, 80).plain,
        _markdown,
        lambda _, shown: not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", shown),
    ),
    "sources": Target(readers.sources, texts(pieces.LINKS), lambda _, notes: 0 < len("".join(notes)) < 10_000),
    "plan": Target(
        lambda text: Reply(text).parsed(outputs.Planned),
        bodies([_PLAN]).map(lambda body: body.decode(errors="replace")),
        lambda _, plan: isinstance(plan, Phrase) or Reply(plan.model_dump_json()).parsed(outputs.Planned) == plan,
    ),
    "timetable": Target(
        readers.timetable,
        st.tuples(_crons.map(" ".join), st.sampled_from(_ZONES[:3] * 4 + _ZONES)),
        _has_spaced_runs,
        (Refusal,),
    ),
    "calendar": Target(
        readers.calendar,
        st.fixed_dictionaries({"cron": st.just(""), "at": _times | spoilt_texts("2027-10-31T02:30+01:00")})
        | st.fixed_dictionaries(
            {"cron": st.just("0 9 * * 1,4")},
            optional={"starts": _days, "until": _days, "every_weeks": st.integers(-1, 13)},
        ),
        lambda _, runs: runs[0] > readers.NOW and runs == sorted(set(runs)),
        (Refusal,),
    ),
    "snooze": Target(
        readers.snooze,
        st.builds("{}{} {}".format, st.sampled_from(["", "for ", "0a1b2c3d4e5f "]), st.integers(0, 400), _units)
        | spoilt_texts("0a1b2c3d4e5f until tomorrow"),
        lambda _, ends: 0 < ends - readers.NOW <= 366 * 86_400,
        (Refusal,),
    ),
    "shell line": Target(actions.calls_in, texts(pieces.SHELL), _has_its_words_again),
    "kind of action": Target(
        partial(actions.kind_of, "execute", "bash"),
        _around(pieces.SHELL, "\ngit push"),
        lambda _, kind: kind in (actions.PUBLISH, actions.SCREEN),
    ),
    "agent's request": Target(
        readers.agents_request,
        values(_TOOL_CALLS),
        lambda call, action: isinstance(action.command, str) and json.dumps(action.directory)[1:-1] in json.dumps(call),
        (acp.RequestError,),
    ),
    "evidence": Target(
        lambda output: finding("test", False, output, ()).evidence,
        _around(pieces.SECRETS, TOKEN).map(lambda text: text * 40),
        lambda _, evidence: len(evidence) <= MAX_EVIDENCE_CHARS and "HIDDEN" not in evidence and "\x1b" not in evidence,
    ),
    # What servers answer
    "page": Target(
        readers.page,
        spoilt(texts(pieces.HTML).map(str.encode)),
        lambda _, page: msgspec.json.encode(page),
        (ToolFailure,),
    ),
    "file": Target(
        lambda content: read(content, "file"),
        spoilt(st.sampled_from(_FILES)),
        lambda _, found: msgspec.json.encode(found) and not (found.problem and (found.text or found.image)),
    ),
    "search results": Target(
        readers.search_results,
        bodies([_FOUND, {"web": _FOUND}]),
        lambda _, hits: msgspec.json.encode(hits) and all(hit.url.startswith("http") for hit in hits),
        (ToolFailure,),
    ),
    "peer's response": Target(
        readers.peers_response,
        bodies([{"cause": "no_route", "words": "There is no route."}]),
        lambda _, objection: len(objection.words) <= 500,
    ),
    "identity provider": Target(
        readers.provider,
        bodies([_PROVIDER]),
        lambda _, provider: provider.token_endpoint.lower().startswith("https:"),
        (oidc.Unusable,),
    ),
    "identity provider's tokens and keys": Target(
        exchanges.replayed,
        exchanges.with_a_provider(),
        lambda given, vouched: vouched.identity == given[0].result.identity and msgspec.json.encode(vouched),
        (oidc.Unusable,),
    ),
    "answers of an MCP server's provider": Target(
        connections.signed_in,
        connections.answers(),
        lambda _, result: result[0].isascii() and result[0].isprintable() and msgspec.json.encode(result[1]),
        (provider.Failure,),
    ),
    "ID token": Target(
        exchanges.replayed,
        exchanges.id_tokens(),
        lambda _, vouched: vouched.address.isascii() and msgspec.json.encode(vouched),
        (oidc.Unusable,),
    ),
    **{f"responses of {platform}": _responses(platform) for platform in ("slack", "telegram", "discord", "feishu")},
    "completion stream": Target(
        readers.completion,
        st.lists(bodies(_CHUNKS).map(b"data: %s\n\n".__mod__), max_size=3),
        lambda chunks, reply: b"finish_reason" in b"".join(chunks) and reply.tokens >= 0,
        (AgentFailed,),
    ),
    "event's filter": Target(
        lambda given: (filters.matches(given[0], data := filters.parsed(given[1])), filters.key_of(given[0], data)),
        st.tuples(
            st.lists(st.sampled_from(_OF_JMESPATH), max_size=6).map("".join),
            bodies([{"a": [1, "x", {"b": None}], "b": "y"}]).map(lambda body: body.decode(errors="replace")),
        ),
        lambda _, found: len(found[1].encode()) <= 4 * MAX_KEY_CHARS,
        (filters.FilterFailed,),
    ),
    # Files
    "configuration": Target(readers.configuration, _yaml(_SECTIONS), _can_be_stored, (Problem,)),
    "host configuration": Target(readers.host_configuration, _yaml([_HOST]), _can_be_stored, (Problem,)),
    "workspace": Target(
        readers.workspace,
        st.fixed_dictionaries(
            {"SOUL.md": _skills, "skills/a/SKILL.md": _skills, "MEMORY.md": _markdown.map(str.encode)}
        ),
        _keeps_its_limits,
        (Problem,),
    ),
    "screening": Target(
        screened,
        _around(pieces.SECRETS, "\npassword: HIDDEN123"),
        lambda _, found: "HIDDEN" not in found[0] and found[1],
    ),
    "export": Target(
        readers.export,
        spoilt(st.builds(readers.exported, bodies([{"threadcrew_export": 1}]), bodies([_ITEM]))),
        lambda _, items: all(isinstance(item[name]["S"], str) for item in items for name in ("pk", "sk")),
        (Problem,),
    ),
    "build's archive": Target(
        readers.unpacked, _zips, lambda _, paths: all(p.parts[0] == "out" for p in paths), (Unfit,)
    ),
    "site's archive": Target(
        readers.site, _zips, lambda _, sizes: max([0, *sizes]) <= LARGEST_SITE_FILE, (Unservable,)
    ),
}


def check(name, given):
    """Whether it was accepted."""
    target = TARGETS[name]
    try:
        result = target.parse(given)
    except target.refusals as refusal:
        if not refusal.args:  # it has to say why
            raise
        return False
    assert target.holds(given, result), f"{name} gave {result!r:.500}"
    return True
