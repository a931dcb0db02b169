"""Runs the command by which the host's user publishes a checked package, and fetches the address that it prints."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import Path

import httpx2

from threadcrew.domain.builds.contracts import Contract
from threadcrew_host import environment
from threadcrew_host.builds import archives
from threadcrew_host.builds.children import child, located
from threadcrew_host.link import http_client
from threadcrew_host.processes import MARK

RUNS_WITHIN_S = 900
OPENS_WITHIN_S = 60
_FETCH_EVERY_S = 2
_MOST_REDIRECTS = 5
_ADDRESS = re.compile(r"^\s*(https?://[!-~]{1,1900})\s*$", re.MULTILINE)


class UnpublishedError(Exception):
    """Publishing failed. The message is posted in the chat."""


def slug(contract: Contract) -> str:
    """Return a name that all versions of a project share, and that no other project can have."""
    return "-".join(re.findall("[a-z0-9]+", f"{contract.name[:30]} {contract.project}".lower()))


async def publish(command: Sequence[str], contract: Contract, package: Path, scratch: Path, mark: str) -> str:
    """Publish, and return the address. The command runs in the user's home, where it cannot load the agent's code."""
    await archives.unpack(package, scratch)
    facts = {"NAME": contract.name, "VERSION": contract.version, "PROJECT": contract.project, "SLUG": slug(contract)}
    facts |= {"TARGET": contract.target, "PACKAGE": str(package), "FOLDER": str(scratch)}
    variables = environment.for_agents() | {f"THREADCREW_{name}": str(fact) for name, fact in facts.items()}
    program = str(located(command[0]) or command[0])
    try:
        async with child((program, *command[1:]), Path.home(), variables | {MARK: mark}) as process:
            code, output = await process.result(RUNS_WITHIN_S)
    except OSError as error:
        raise UnpublishedError(f"{command[0]} could not be started: {error.strerror}") from None
    if code != 0:
        ending = f"took longer than {RUNS_WITHIN_S} s" if code is None else f"exited with {code}"
        raise UnpublishedError(f"The command {ending}.\n{output.strip()}")
    if not (addresses := _ADDRESS.findall(output)):
        raise UnpublishedError(f"The command printed no address on a line of its own.\n{output.strip()}")
    await _until_it_opens(addresses[-1])
    return str(addresses[-1])


async def _until_it_opens(url: str) -> None:
    """Fetch the address until it answers, since a new site may take a moment."""
    trouble = "no answer"
    try:
        async with asyncio.timeout(OPENS_WITHIN_S), http_client(url) as http:
            while trouble := await _trouble(http, url):
                await asyncio.sleep(_FETCH_EVERY_S)
    except (httpx2.InvalidURL, ValueError):
        raise UnpublishedError(f"The command printed {url}, which is no address.") from None
    except TimeoutError:
        raise UnpublishedError(f"The command has run, but {url} does not open: {trouble}.") from None


async def _trouble(http: httpx2.AsyncClient, url: str) -> str:
    """Return why the address does not open, or "". The agent wrote the site, so it may not redirect to another host."""
    request = http.build_request("GET", url)
    try:
        for _ in range(_MOST_REDIRECTS):
            response = await http.send(request, stream=True)
            await response.aclose()
            if not (response.next_request and response.next_request.url.netloc == request.url.netloc):
                break
            request = response.next_request
    except httpx2.HTTPError as error:
        return str(error) or type(error).__name__
    return "" if response.is_success else f"status {response.status_code}"
