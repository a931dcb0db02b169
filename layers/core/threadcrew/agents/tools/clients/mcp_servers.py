"""Remote MCP servers, over streamable HTTP. Each request has its own session, since a step may pause between two."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from threadcrew.agents.tools.clients import http
from threadcrew.agents.tools.clients.failure import NoAnswer, ToolFailure
from threadcrew.domain.settings import McpServer, ModelKey
from threadcrew.domain.text.redaction import redact

T = TypeVar("T")

LIST_WITHIN_S, CALL_WITHIN_S = 15, 120
_PAGES_LISTED = 10
_LONGEST_DETAIL = 300
_TURNED_AWAY = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)


class RemoteTool(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]


class Server:
    """One MCP server. Its key is redacted from all text, and the SDK follows no redirect to another origin."""

    def __init__(self, config: McpServer, key: ModelKey) -> None:
        self._config, self._key = config, key

    async def tools(self) -> list[RemoteTool]:
        listed = await self._session(_list, LIST_WITHIN_S)
        return [
            RemoteTool(tool.name, self._clean(tool.description or ""), self._clean_schema(tool.input_schema))
            for tool in listed
        ]

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        result = await self._session(lambda client: client.call_tool(tool, arguments), CALL_WITHIN_S)
        text = "\n\n".join(map(_text, result.content))
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        if result.is_error:
            raise ToolFailure(self._clean(text))
        return self._clean(text)

    async def _session(self, request: Callable[[Client], Awaitable[T]], within_s: float) -> T:
        answers: list[T] = []
        try:
            async with asyncio.timeout(within_s), http.client(self._headers()) as connection:
                transport = streamable_http_client(self._config.url, http_client=connection)
                async with Client(transport, validate_tool_results=False) as client:
                    answers.append(await request(client))
        except Exception as error:
            if not answers:  # with an answer, only closing the session failed
                raise self._failure(error) from None
        return answers[0]

    def _headers(self) -> dict[str, str]:
        header, key = self._config.header, self._key.api_key
        return {header: f"Bearer {key}" if header.lower() == "authorization" else key} if key else {}

    def _failure(self, error: Exception) -> ToolFailure:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        kind = ToolFailure if isinstance(error, MCPError) and error.code in _TURNED_AWAY else NoAnswer
        return kind(self._clean(str(error) or type(error).__name__)[:_LONGEST_DETAIL])

    def _clean(self, text: str) -> str:
        return redact(text.encode(errors="replace").decode(), self._key.secrets)

    def _clean_schema(self, part: Any) -> Any:
        if isinstance(part, dict):
            return {name: self._clean_schema(inner) for name, inner in part.items()}
        if isinstance(part, list):
            return list(map(self._clean_schema, part))
        return self._clean(part) if isinstance(part, str) else part


async def _list(client: Client) -> list[types.Tool]:
    tools, cursor = [], None
    for _ in range(_PAGES_LISTED):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools


def _text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(name=name, uri=uri):
            return f"{name}: {uri}"
    return f"({block.type}, which cannot be shown)"
