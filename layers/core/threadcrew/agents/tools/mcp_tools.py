"""The tools of the MCP servers that a bot was granted."""

import asyncio
import hashlib
import re
from typing import TYPE_CHECKING, Any

from threadcrew.agents.job import Job
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.agents.tools.tool import WORDS, Output, Tool, Toolset, load_client
from threadcrew.domain.bots.bot import Bot, covers
from threadcrew.domain.bots.built_in_tools import BUILT_IN_TOOLS
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import MCP_KEY, McpServer
from threadcrew.domain.task.transcripts import ToolSpec, Transcript
from threadcrew.log import log

if TYPE_CHECKING:
    from threadcrew.agents.tools.clients.mcp_servers import RemoteTool, Server

MAX_TOOLS = 100
"""Providers accept 128 tools, and a bot also has built-in ones."""
_LONGEST_DESCRIPTION = 1_024
_TAKEN_BY_PROVIDERS = re.compile("[A-Za-z][A-Za-z0-9_-]{0,63}")


async def toolset(job: Job, bot: Bot) -> Toolset:
    names = dict.fromkeys(grant.partition(".")[0] for grant in bot.tools if grant not in BUILT_IN_TOOLS)
    whole = Toolset.joined(*await asyncio.gather(*(_of_server(job, bot, name) for name in names)))
    tools = tuple({tool.spec.name: tool for tool in whole.tools}.values())
    if len(tools) > MAX_TOOLS:
        job.notes.append(phrase("tool.too_many", limit=MAX_TOOLS))
    return whole._replace(tools=tools[:MAX_TOOLS])


async def _of_server(job: Job, bot: Bot, name: str) -> Toolset:
    config = job.deployment.settings.mcp.get(name)
    key = job.tool_key(MCP_KEY + name, config.url) if config else None
    if config is None or key is None:
        return _without(job, name, phrase("tool.not_configured", name=name))
    await load_client("mcp_servers")
    from threadcrew.agents.tools.clients.mcp_servers import Server

    server = Server(config, key)
    try:
        listed = await server.tools()
    except ToolFailure as failure:
        log.warning("mcp server not reached", task=job.task.id, server=name)
        return _without(job, name, phrase("tool.unreachable", name=name, detail=str(failure)))
    tools = tuple(_tool(name, config, server, each) for each in listed if covers(bot.tools, f"{name}.{each.name}"))
    about = (WORDS["server"].format(name=name, about=config.about),) if config.about else ()
    asking = (WORDS["approvals"],) if any(tool.may_write for tool in tools) else ()
    return Toolset(tools, (WORDS["data"], *about, *asking), is_needed=True)


def _without(job: Job, name: str, note: Phrase) -> Toolset:
    job.notes.append(note)
    return Toolset(instructions=(WORDS["unreachable"].format(name=name),))


def _tool(name: str, config: McpServer, server: "Server", remote: "RemoteTool") -> Tool:
    async def run(arguments: dict[str, Any], _: Transcript) -> Output:
        return Output(await server.call(remote.name, arguments))

    spec = ToolSpec(_name_for_models(name, remote.name), remote.description[:_LONGEST_DESCRIPTION], remote.schema)
    # The server's own `readOnlyHint` is ignored: only the configuration may waive an approval.
    return Tool(spec, run, f"{name}.{remote.name}", may_write=remote.name not in config.read_only)


def _name_for_models(server: str, tool: str) -> str:
    if _TAKEN_BY_PROVIDERS.fullmatch(name := f"{server}__{tool}"):
        return name
    return f"mcp_{re.sub('[^A-Za-z0-9_]', '_', name)[:50]}_{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"
