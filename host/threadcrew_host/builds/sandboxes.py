"""What a build's processes can see of this machine."""

import os
import shutil
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path
from typing import Protocol

from threadcrew_host.builds import networks, promises
from threadcrew_host.builds.config import BuilderConfig
from threadcrew_host.builds.networks import Network
from threadcrew_host.home import Home

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/sys/devices/system/cpu")
_RESOLVER = "/etc/resolv.conf"


class Sandbox(Protocol):
    name: str
    needs: tuple[str, ...]
    """Programs."""

    def shows(self, path: Path) -> bool: ...

    def network(self, scratch: Path, mark: str) -> AbstractAsyncContextManager[Network]: ...

    def launcher(self, network: Network, directory: Path, home: Path, readable: Sequence[Path] = ()) -> tuple[str, ...]:
        """Goes before a command that may write to these two folders."""


class Unconfined:
    name = ""
    needs: tuple[str, ...] = ()

    def shows(self, path: Path) -> bool:
        return True

    def network(self, scratch: Path, mark: str) -> AbstractAsyncContextManager[Network]:
        return nullcontext(Network())

    def launcher(self, network: Network, directory: Path, home: Path, readable: Sequence[Path] = ()) -> tuple[str, ...]:
        return ()


class Bubblewrap:
    """An empty machine, into which the system's folders and those that the user has named are put, read-only."""

    def __init__(self, home: Home, config: BuilderConfig, *, has_own_network: bool) -> None:
        self.name = promises.SANDBOX if has_own_network else promises.SHARED_NETWORK
        self.needs: tuple[str, ...] = ("bwrap", "slirp4netns", "nsenter") if has_own_network else ("bwrap",)
        self._ports = config.ports if has_own_network else None
        self._shown = [*map(Path, _SYSTEM), *config.readable]
        self._private = [home.path, *config.agent_files, *[Path.home()] * (Path.home() not in config.readable)]

    def shows(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._shown))

    def network(self, scratch: Path, mark: str) -> AbstractAsyncContextManager[Network]:
        return nullcontext(Network()) if self._ports is None else networks.own(self._ports, scratch, mark)

    def launcher(self, network: Network, directory: Path, home: Path, readable: Sequence[Path] = ()) -> tuple[str, ...]:
        resolver = os.path.realpath(_RESOLVER)  # often a link into /run
        mounts = [
            *(("--ro-bind-try", path, path) for path in (*self._shown, *readable)),
            *self._covers(),
            ("--ro-bind-try", network.resolver or resolver, resolver),
            *(("--bind", path, path) for path in (directory, home)),
        ]
        mounts.sort(key=lambda mount: len(Path(mount[-1]).parts))  # none is to hide one that lies inside it
        words = [
            *network.launcher,
            shutil.which("bwrap") or "bwrap",
            *("--unshare-all", "--share-net", "--unshare-user", "--uid", os.getuid(), "--gid", os.getgid()),
            *("--cap-drop", "ALL", "--die-with-parent", "--new-session"),
            *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"),
            *(word for mount in mounts for word in mount),
            # A host that runs as root owns the kernel's settings, even with no capability.
            *("--ro-bind", "/proc/sys", "/proc/sys", "--chdir", directory, "--"),
        ]
        return tuple(map(str, words))

    def _covers(self) -> list[tuple[str | Path, ...]]:
        """For whatever is private and lies in a folder that is shown, under whichever name."""
        private = [path.resolve() for path in self._private if path.exists()]
        places = [
            (path, shown / path.relative_to(shown.resolve()))
            for path in private
            for shown in self._shown
            if path.is_relative_to(shown.resolve())
        ]
        return [("--tmpfs", place) if path.is_dir() else ("--ro-bind", os.devnull, place) for path, place in places]
