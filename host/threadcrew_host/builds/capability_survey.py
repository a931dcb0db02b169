"""Finds out what this machine can do for a build, by trying it."""

import os
import platform
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from threadcrew.domain.builds.contracts import Abilities
from threadcrew_host.builds import chromium
from threadcrew_host.builds.children import child, located
from threadcrew_host.builds.config import BuilderConfig
from threadcrew_host.builds.sandbox_instances import SandboxInstance, open_sandbox
from threadcrew_host.builds.sandboxes import Bubblewrap, Sandbox, Unconfined
from threadcrew_host.home import Home
from threadcrew_host.processes import MARK

_PROGRAMS = "node npm pnpm yarn bun deno python3 pip uv go cargo java mvn dotnet ruby php gcc make git curl"
_LIST_PROGRAMS = f'for name in {_PROGRAMS}; do if command -v "$name" >/dev/null; then echo "$name"; fi; done'
_PACKAGES = {"bwrap": "bubblewrap", "slirp4netns": "slirp4netns", "nsenter": "util-linux"}
_WITHIN_S = 30


class Survey(NamedTuple):
    sandbox: Sandbox
    abilities: Abilities
    shortfall: str
    """Why the full sandbox does not work, or empty if it does."""


async def survey(home: Home, config: BuilderConfig, mark: str) -> Survey:
    shortfall = ""
    for sandbox in (Bubblewrap(home, config, has_own_network=True), Bubblewrap(home, config, has_own_network=False)):
        try:
            return Survey(sandbox, await _tried(sandbox, home, config, mark), shortfall)
        except OSError as error:
            shortfall = str(error) if sys.platform == "linux" else "Threadcrew has a sandbox only for Linux"
    return Survey(Unconfined(), await _tried(Unconfined(), home, config, mark), shortfall)


def cautions(found: Survey, config: BuilderConfig) -> Iterator[str]:
    """Yield warnings about problems that would otherwise show only during a build."""
    if found.shortfall:
        yield f"Builds are not fully confined: {found.shortfall}"
    if os.geteuid() == 0:
        yield "Builds run as root. Run the host as an ordinary user"
    if chromium.has_browser() and not found.abilities.browser:
        yield (
            f"{chromium.program()} does not run in the sandbox, as a snap cannot, so no page is checked. "
            "Install Chrome, or a Chromium that is no snap"
        )
    for key, command in (("command", config.command), ("publish", config.publish)):
        if command and not located(command[0]):
            yield f"builder.{key}: {command[0]} is not on the path, or cannot be run"
    if (agent := located(config.command[0])) and not found.sandbox.shows(agent.resolve()) and _is_script(agent):
        yield (
            f"builder.command: {agent.resolve()} is a script, and a build sees nothing else of its folder. "
            "Name the folders of the agent and of its interpreter under builder.readable"
        )


def _is_script(program: Path) -> bool:
    with suppress(OSError), program.open("rb") as file:
        return file.read(2) == b"#!"
    return False


async def _tried(sandbox: Sandbox, home: Home, config: BuilderConfig, mark: str) -> Abilities:
    if missing := [_PACKAGES[name] for name in sandbox.needed_programs if not shutil.which(name)]:
        raise OSError(f"{' and '.join(missing)} would have to be installed")
    with TemporaryDirectory(dir=home.folder("run")) as folder:
        async with open_sandbox(sandbox, config, Path(folder), mark) as instance:
            code, output = await instance.run(_LIST_PROGRAMS, Path(folder), _WITHIN_S)
            has_browser = await _has_browser(instance, Path(folder), mark)
    if code != 0:
        raise OSError(output.strip() or "a first command did not end")
    programs = tuple(name for name in _PROGRAMS.split() if name in output.split())
    system = f"{platform.system()} {platform.machine()}"
    return Abilities(sandbox.name, has_browser, bool(config.publish), system, programs, is_strict=True)


async def _has_browser(instance: SandboxInstance, home: Path, mark: str) -> bool:
    """Whether a browser is installed and starts inside this sandbox."""
    if not (chromium.has_browser() and (program := chromium.program())):
        return False
    async with (
        instance.browser(Path(program), (), home) as command,
        child((*command, "--version"), home, {"PATH": os.defpath, "HOME": str(home), MARK: mark}) as process,
    ):
        return (await process.result(_WITHIN_S)).code == 0
