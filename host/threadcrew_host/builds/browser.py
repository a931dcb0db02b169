"""A Chromium for untrusted pages. It runs in the build's sandbox, and reaches one origin."""

import asyncio
import os
import secrets
import shlex
import tempfile
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from playwright import async_api
from playwright.async_api import Error, Playwright, async_playwright

from threadcrew.domain.builds.contracts import Check
from threadcrew_host import processes
from threadcrew_host.builds import chromium, servers
from threadcrew_host.builds.chromium import NoBrowserError
from threadcrew_host.builds.fresh_values import FreshValues
from threadcrew_host.builds.sandbox_instances import SandboxInstance
from threadcrew_host.builds.swaps import Reaction, Swap
from threadcrew_host.builds.visits import Visit, VisitResult

_LAUNCH_S = 60
_CLOSE_S = 5
_NO_PROXY_BYPASS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
]


class Screen(NamedTuple):
    width: int
    height: int
    is_phone: bool = False


DESKTOP_SCREEN, PHONE_SCREEN = Screen(1280, 800), Screen(390, 844, is_phone=True)


@dataclass(frozen=True)
class Browser:
    _chromium: async_api.Browser
    _dead_end: str

    async def visit(self, base: str, check: Check, screen: Screen, fresh: FreshValues) -> VisitResult:
        async with self._profile(base, screen) as context, self._profile(base, screen) as control:
            return await Visit(context, base, check, fresh).make(control)

    async def revisit(self, base: str, check: Check, screen: Screen, fresh: FreshValues, swap: Swap) -> Reaction:
        async with self._profile(base, screen) as context:
            return await Visit(context, base, check, fresh).make_with(swap)

    @asynccontextmanager
    async def _profile(self, base: str, screen: Screen) -> AsyncIterator[async_api.BrowserContext]:
        """Open a profile whose requests to other origins go to a dead proxy, which works without a sandbox too.

        Unlike routing in Playwright, a proxy sees redirects, sockets and workers. Chromium would let all of loopback
        past it, but for the first rule.
        """
        context = await self._chromium.new_context(
            proxy={"server": self._dead_end, "bypass": f"<-loopback>,{urlsplit(base).netloc}"},
            viewport={"width": screen.width, "height": screen.height},
            is_mobile=screen.is_phone,
            has_touch=screen.is_phone,
            accept_downloads=False,
        )
        try:
            yield context
        finally:
            await _close_or_give_up(context.close())


@asynccontextmanager
async def launched(sandbox: SandboxInstance, port: int, scratch: Path) -> AsyncIterator[Browser]:
    """Launch a browser that can reach this port of the host's loopback."""
    if not (program := chromium.program()):
        raise NoBrowserError("This host no longer has Chromium or Chrome.")
    mark = secrets.token_hex(16)
    stack = AsyncExitStack()
    try:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        command = await stack.enter_async_context(sandbox.browser(Path(program), [port], home))
        dead_end = stack.enter_context(servers.dead_end())
        stack.push_async_callback(asyncio.to_thread, processes.end, mark)
        # Playwright cannot stop a driver whose start was cancelled.
        starting = asyncio.create_task(async_playwright().start())
        stack.push_async_callback(_stop, starting)
        running = await _launch(await asyncio.shield(starting), _script(command, scratch), home, mark, dead_end)
        stack.push_async_callback(lambda: _close_or_give_up(running.close()))
        yield Browser(running, dead_end)
    finally:
        await processes.uncancellable(stack.aclose())


def _script(command: Sequence[str], folder: Path) -> Path:
    """Wrap the command in a script, since Playwright takes a single executable and adds its own arguments."""
    (script := folder / "browser").write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    script.chmod(0o700)
    return script


async def _launch(playwright: Playwright, program: Path, home: Path, mark: str, dead_end: str) -> async_api.Browser:
    """Launch Chromium with its own sandbox if possible. That fails for root, and without user namespaces."""

    async def launch(is_sandboxed: bool) -> async_api.Browser:
        return await playwright.chromium.launch(
            executable_path=program,
            chromium_sandbox=is_sandboxed,
            args=[*_NO_PROXY_BYPASS, chromium.WITHOUT_UNUSED_FEATURES],
            proxy={"server": dead_end, "bypass": "<-loopback>"},
            env={"PATH": os.environ.get("PATH", os.defpath), "HOME": str(home), processes.MARK: mark},
            timeout=_LAUNCH_S * 1000,
        )

    if os.geteuid():
        with suppress(Error):
            return await launch(is_sandboxed=True)
    try:
        return await launch(is_sandboxed=False)
    except Error as error:
        raise NoBrowserError(f"The browser does not start: {error.message.splitlines()[0]}") from error


async def _stop(starting: Awaitable[Playwright]) -> None:
    await _close_or_give_up((await starting).stop())


async def _close_or_give_up(closing: Awaitable[None]) -> None:
    """Wait briefly for something to close. A process that does not is killed later, by its mark."""
    with suppress(Error, TimeoutError):
        await asyncio.wait_for(closing, _CLOSE_S)
