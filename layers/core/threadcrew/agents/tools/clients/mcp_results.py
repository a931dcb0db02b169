"""Turns what an MCP server sends into our records, with its secrets redacted."""

import base64
import json
import mimetypes
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from mcp import types

from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.domain.bots.servers import Offer, RemoteTool
from threadcrew.domain.text.redaction import redact, redact_known
from threadcrew.domain.triggers.filters import parsed

MOST_TOOLS = 1_000


class ReturnedFile(NamedTuple):
    name: str
    media_type: str
    content: bytes
    is_for_people: bool
    """The server names the user among the file's audience."""


class Returned(NamedTuple):
    text: str
    files: tuple[ReturnedFile, ...] = ()


def offer_of(tools: Sequence[types.Tool], instructions: str | None, secrets: Sequence[str]) -> Offer:
    kept = (
        RemoteTool(
            clean(tool.name, secrets),
            clean(tool.description or "", secrets),
            _clean_schema(tool.input_schema, secrets),
            claims_read_only=bool(tool.annotations and tool.annotations.read_only_hint),
        )
        for tool in tools[:MOST_TOOLS]
    )
    return Offer(tuple(kept), clean(instructions or "", secrets), is_cut=len(tools) > MOST_TOOLS)


def returned_by(result: types.CallToolResult, secrets: Sequence[str]) -> Returned:
    """Return a call's text and files, or raise `ToolFailure` with the tool's own error."""
    parts = list(map(_part, result.content))
    texts = [part for part in parts if isinstance(part, str)]
    if result.structured_content is not None and not _repeats(result.structured_content, texts):
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    text = clean("\n\n".join(texts), secrets)
    if result.is_error:
        raise ToolFailure(text)
    files = (part for part in parts if isinstance(part, ReturnedFile))
    return Returned(text, tuple(_clean_file(file, secrets) for file in files))


def clean(text: str, secrets: Sequence[str]) -> str:
    return redact(text.encode(errors="replace").decode(), secrets)


def _clean_schema(part: Any, secrets: Sequence[str]) -> Any:
    if isinstance(part, dict):
        return {clean(name, secrets): _clean_schema(inner, secrets) for name, inner in part.items()}
    if isinstance(part, list):
        return [_clean_schema(inner, secrets) for inner in part]
    return clean(part, secrets) if isinstance(part, str) else part


def _clean_file(file: ReturnedFile, secrets: Sequence[str]) -> ReturnedFile:
    try:
        content = clean(file.content.decode(), secrets).encode()
    except UnicodeDecodeError:  # Latin-1 keeps every byte. Redact only known secrets: a pattern may match by chance.
        content = redact_known(file.content.decode("latin-1"), secrets).encode("latin-1")
    return file._replace(name=clean(file.name, secrets), content=content)


def _repeats(structured: Any, texts: list[str]) -> bool:
    """Whether the text blocks already hold a structured result. The SDKs wrap a plain value or a list in `result`."""
    value = structured["result"] if isinstance(structured, dict) and list(structured) == ["result"] else structured
    values = list(map(parsed, texts))
    return any(each in (texts, values) or each in texts or each in values for each in (structured, value))


def _part(block: types.ContentBlock) -> str | ReturnedFile:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(name=name, uri=uri):
            return f"{name}: {uri}"
        case types.ImageContent(data=data, mime_type=label) | types.AudioContent(data=data, mime_type=label):
            return _file(block, block.type, label, data)
        case types.EmbeddedResource(resource=types.BlobResourceContents(blob=data, mime_type=label, uri=uri)):
            return _file(block, unquote(str(uri).partition("?")[0].rpartition("/")[2]) or "file", label, data)
    return f"({block.type}, which cannot be shown)"


def _file(block: types.ContentBlock, name: str, label: str | None, data: str) -> str | ReturnedFile:
    media_type = (label or "").partition(";")[0].strip().lower() or "application/octet-stream"
    try:
        content = base64.b64decode(data)
    except ValueError:
        return f"({name}, which the server did not encode in base64)"
    name += "" if "." in name else mimetypes.guess_extension(media_type) or ""
    audience = block.annotations and block.annotations.audience
    return ReturnedFile(name, media_type, content, is_for_people="user" in (audience or ()))
