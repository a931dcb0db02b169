"""Adds and deletes OpenClaw agents by running `openclaw agents`."""

import asyncio
import logging
import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import httpx2
import msgspec

from threadcrew.domain.text.redaction import redact
from threadcrew.wire.messages import LARGEST_MESSAGE
from threadcrew_host import environment
from threadcrew_host.link import http_client
from threadcrew_host.runtimes.contract import AgentFailed

T = TypeVar("T")

_DONE_WITHIN_S = 120
_LOOK_EVERY_S = 0.5
_REDACTED_TAIL_BYTES = 100_000

log = logging.getLogger(__name__)


class _Listed(msgspec.Struct):
    id: str


class _Models(msgspec.Struct):
    data: list[_Listed]


class _Deleted(msgspec.Struct, rename="camel"):
    purge_failed: bool = False


async def add(command: Sequence[str], agent: str, directory: Path) -> None:
    if not await _exists(command, agent):
        await _run(command, object, "add", agent, "--workspace", str(directory), "--non-interactive")
    # With this file, a new agent spends its first turn asking who it should be.
    (directory / "BOOTSTRAP.md").unlink(missing_ok=True)


async def delete(command: Sequence[str], agent: str) -> None:
    if await _exists(command, agent) and (await _run(command, _Deleted, "delete", agent, "--force")).purge_failed:
        log.warning("OpenClaw has kept the sessions of %s. Run: openclaw agents delete %s", agent, agent)


async def until_served(url: str, token: str, agent: str) -> None:
    """Wait until the gateway lists the agent. It reloads its configuration a moment after a change."""
    try:
        async with asyncio.timeout(_DONE_WITHIN_S), http_client(url) as http:
            while True:
                response = await http.get(f"{url.rstrip('/')}/v1/models", headers={"Authorization": f"Bearer {token}"})
                models = msgspec.json.decode(response.raise_for_status().content, type=_Models)
                if _Listed(f"openclaw/{agent}") in models.data:
                    return
                await asyncio.sleep(_LOOK_EVERY_S)
    except TimeoutError:
        raise AgentFailed("the gateway does not serve the new agent. Check new_bots.command and url") from None
    except (httpx2.HTTPError, msgspec.DecodeError) as error:
        said = str(error).partition("\n")[0] or type(error).__name__
        raise AgentFailed(f"the gateway did not list its agents: {said}") from None


async def _exists(command: Sequence[str], agent: str) -> bool:
    return _Listed(agent) in await _run(command, list[_Listed], "list")


async def _run(command: Sequence[str], kind: type[T], verb: str, *arguments: str) -> T:
    pipe, what = asyncio.subprocess.PIPE, f"`{Path(command[0]).name} agents {verb}`"
    try:
        process = await asyncio.create_subprocess_exec(
            *command,
            *("agents", verb, *arguments, "--json"),
            env=environment.for_agents(),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
        )
    except OSError as error:
        raise AgentFailed(f"{command[0]} could not be started: {error.strerror}") from None
    try:
        async with asyncio.timeout(_DONE_WITHIN_S):
            printed, complaint = await asyncio.gather(_beginning(process.stdout), _beginning(process.stderr))
            await process.wait()
    except TimeoutError:
        raise AgentFailed(f"{what} was not done after {_DONE_WITHIN_S} s") from None
    finally:
        if process.returncode is None:  # the command is a launcher, and its child does the work
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
    if process.returncode == 0:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(printed, type=kind)
    ending = (complaint or printed).strip()[-_REDACTED_TAIL_BYTES:].decode(errors="replace")
    raise AgentFailed(f"{what} failed: {redact(ending, environment.secrets())[-250:]}")


async def _beginning(output: asyncio.StreamReader | None) -> bytes:
    """Return the start of the output. The rest is read and dropped, or a full pipe would block the command."""
    kept = bytearray()
    while output and (chunk := await output.read(65_536)):
        kept += chunk[: LARGEST_MESSAGE - len(kept)]
    return bytes(kept)
