"""A running sandbox, with a network and a clean environment. A round opens one for the agent and one for the check."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from threadcrew_host.builds import networks
from threadcrew_host.builds.children import Child, Ran, child, located
from threadcrew_host.builds.config import BuilderConfig
from threadcrew_host.builds.networks import Network
from threadcrew_host.builds.sandboxes import Sandbox
from threadcrew_host.processes import MARK
from threadcrew_host.runtimes.contract import AgentFailed

_POLL_S = 0.05
_FONT_CACHE = Path("/var/cache/fontconfig")


class Launch(NamedTuple):
    launcher: tuple[str, ...]
    command: tuple[str, ...]
    environment: dict[str, str]


class Server(NamedTuple):
    url: str
    """The address at which the host reaches the server, on loopback and with no final slash."""
    process: Child


class NotServingError(Exception):
    """A server has ended, or run out of time, before it listened."""

    def __init__(self, ran: Ran) -> None:
        super().__init__(ran.output)
        self.ran = ran


class SandboxInstance:
    """Runs shell commands. Each may write to the directory that it runs in, which has the same path as outside.

    Every process that a command starts ends with the command, or when its caller is cancelled.
    """

    def __init__(self, sandbox: Sandbox, network: Network, config: BuilderConfig, scratch: Path, mark: str) -> None:
        self._sandbox = sandbox
        self._network = network
        self._config = config
        self._scratch = scratch
        self._mark = mark
        self._port = network.free_port()
        self._homes: dict[Path, Path] = {}

    def agent(self, directory: Path, home: Path) -> Launch:
        """Return how to start the agent. Its executable is mounted in the sandbox, wherever it is installed."""
        name, *arguments = self._config.command
        if not (program := located(name)):
            raise AgentFailed(f"{name} could not be started: it is not on the host's path")
        launcher = self._sandbox.launcher(self._network, directory, home, [program.resolve()])
        command = (str(program if self._sandbox.shows(program) else program.resolve()), *arguments)
        return Launch(launcher, command, self._environment(home, self._config.agent_environment))

    async def run(self, command: str, directory: Path, timeout: float) -> Ran:
        async with self._started(command, directory) as process:
            return await process.result(timeout)

    @asynccontextmanager
    async def serve(self, command: str, directory: Path, timeout: float) -> AsyncIterator[Server]:
        """Start a server, and enter once it listens on $PORT. Until the exit, other commands get that same $PORT."""
        self._port = self._network.free_port()
        async with self._started(command, directory) as process:
            if not await self._wait_for_port(process, timeout):
                raise NotServingError(await process.result(0))
            async with self._network.reached(self._port) as port:
                yield Server(f"http://127.0.0.1:{port}", process)

    @asynccontextmanager
    async def browser(self, program: Path, ports: Sequence[int], home: Path) -> AsyncIterator[tuple[str, ...]]:
        """Yield the command that starts a browser in the sandbox, where a network of its own leads only to `ports`."""
        program = program.resolve()  # a browser is more than one file, so its whole folder is mounted
        own = networks.offline(ports, self._mark) if self._sandbox.has_own_network else None
        async with own or nullcontext(Network()) as network:
            yield (*self._sandbox.launcher(network, home, home, [program.parent, _FONT_CACHE]), str(program))

    async def _wait_for_port(self, process: Child, timeout: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not process.has_exited.is_set():
                    with suppress(ConnectionRefusedError), await self._network.connect(self._port):
                        return True
                    await asyncio.sleep(_POLL_S)
        return False

    def _started(self, command: str, directory: Path) -> AbstractAsyncContextManager[Child]:
        """Start a command. Each directory has its own home, so a package cannot rely on what its build left there."""
        home = self._homes.setdefault(directory, self._scratch / f"home-{len(self._homes)}")
        home.mkdir(exist_ok=True)
        launcher = self._sandbox.launcher(self._network, directory, home)
        return child((*launcher, "/bin/sh", "-c", command), directory, self._environment(home) | {"CI": "1"})

    def _environment(self, home: Path, more: Iterable[str] = ()) -> dict[str, str]:
        folders = [Path(folder) for folder in os.get_exec_path()]
        path = os.pathsep.join(str(each) for each in folders if each.is_absolute() and self._sandbox.shows(each))
        clean = {"PATH": path or os.defpath, "LANG": "C.UTF-8", "TMPDIR": "/tmp" if self._sandbox.name else str(home)}
        named = dict(variable.split("=", 1) for variable in (*self._config.environment, *more))
        return clean | named | {"HOME": str(home), "PORT": str(self._port), MARK: self._mark}


@asynccontextmanager
async def open_sandbox(
    sandbox: Sandbox, config: BuilderConfig, scratch: Path, mark: str
) -> AsyncIterator[SandboxInstance]:
    scratch.mkdir(exist_ok=True)
    own = networks.own(config.ports, config.lan, scratch, mark) if sandbox.has_own_network else None
    async with own or nullcontext(Network()) as network:
        yield SandboxInstance(sandbox, network, config, scratch, mark)
