"""Fuzz targets for what servers answer."""

import msgspec
from hypothesis import strategies as st

from tests import documents
from tests.fakes.converter import read
from tests.fuzz import (
    connections,
    exchanges,
    pieces,
    readers,
)
from tests.fuzz.mutating import bodies, spoilt, texts
from tests.fuzz.subjects.target import Target
from threadcrew.accounts import oidc
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.app.connection_worker import provider
from threadcrew.domain.triggers import filters
from threadcrew.domain.triggers.event import MAX_KEY_CHARS
from threadcrew.platforms import http
from threadcrew.platforms.contract import RateLimited, Refused
from threadcrew_host.runtimes.contract import AgentFailed

_MAIL = b"From: a@example.com\nMIME-Version: 1.0\nContent-Type: text/html; charset=utf-7\n\n<p>+2D0-"
_FILES = [*(path.read_bytes() for path in sorted(documents.SAVED.iterdir())), documents.zipped({"a": _MAIL}), _MAIL]
_OF_JMESPATH = ["a", "b", ".b", "[*]", "[::0]", "[?b]", " > ", " == ", "`1`", "'x'", " | ", "max(a)", "ceil(@)", "&a"]
_PROVIDER = {"issuer": "https://id.invalid", "scopes_supported": ["email"]} | dict.fromkeys(
    ("authorization_endpoint", "token_endpoint", "jwks_uri", "userinfo_endpoint"), "https://id.invalid/a"
)
_CHUNKS = [
    {"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}], "usage": {"total_tokens": 3}},
    {"choices": [{"delta": {"tool_calls": [{"index": 0, "id": "1", "function": {"name": "f", "arguments": "{}"}}]}}]},
    {"choices": [{"finish_reason": "tool_calls"}], "error": None},
]
_FOUND = {"results": [{"url": "https://a.invalid", "title": "<b>A</b>", "content": "&amp; <![x"}]}


def _responses(platform):
    refusals = Refused, RateLimited, http.Unavailable
    return Target(exchanges.replayed, exchanges.with_a_platform(platform), _is_like_the_true_result, refusals)


def _is_like_the_true_result(given, result):
    true = given[0].result
    return msgspec.json.encode(result) and (None in (true, result) or type(result) is type(true))


TARGETS = {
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
}
