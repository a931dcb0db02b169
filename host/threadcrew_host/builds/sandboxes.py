"""What a build's processes can see of this machine."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from threadcrew.domain.builds.contracts import SANDBOX, SHARED_NETWORK
from threadcrew_host.builds.config import BuilderConfig
from threadcrew_host.builds.networks import Network
from threadcrew_host.home import Home

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu")
_SETTINGS = """
    alternatives ld.so.* passwd group hosts host.conf gai.conf nsswitch.conf protocols services
    localtime timezone locale.alias os-release debian_version mime.types magic* terminfo
    ssl/certs ssl/cert.pem ssl/ca-bundle.pem ssl/openssl.cnf static/ssl/certs ca-certificates crypto-policies
    pki/ca-trust pki/java pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf
    fonts chromium chromium.d python3* perl php php.ini php.d java* maven/m2.conf maven/logging dotnet mono R
"""
"""The parts of /etc that programs need. The rest is hidden, like /opt, since services keep secrets there."""
_RESOLVER = "/etc/resolv.conf"


class Unconfined:
    name = ""
    has_own_network = False
    needed_programs: tuple[str, ...] = ()

    def shows(self, path: Path) -> bool:
        return True

    def launcher(self, network: Network, directory: Path, home: Path, readable: Sequence[Path] = ()) -> tuple[str, ...]:
        return ()


class Bubblewrap:
    """A sandbox that starts empty, and mounts the system's folders and the configured ones read-only."""

    def __init__(self, home: Home, config: BuilderConfig, *, has_own_network: bool) -> None:
        self.name = SANDBOX if has_own_network else SHARED_NETWORK
        self.needed_programs: tuple[str, ...] = ("bwrap", "slirp4netns", "nsenter") if has_own_network else ("bwrap",)
        self.has_own_network = has_own_network
        settings = [path for pattern in _SETTINGS.split() for path in Path("/etc").glob(pattern)]
        settings = [path for path in settings if not any(map(path.is_relative_to, config.readable))]
        self._shown = [*map(Path, _SYSTEM), *settings, *config.readable]
        self._private = [home.path, *config.agent_files, *[Path.home()] * (Path.home() not in config.readable)]

    def shows(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._shown))

    def launcher(self, network: Network, directory: Path, home: Path, readable: Sequence[Path] = ()) -> tuple[str, ...]:
        """Return the prefix for a command that may write only to `directory` and `home`."""
        resolver = os.path.realpath(_RESOLVER)  # often a link into /run
        place = resolver if self.shows(Path(_RESOLVER)) else _RESOLVER
        mounts = [
            *(("--ro-bind-try", path, path) for path in (*self._shown, *readable)),
            *self._masks([*self._shown, *readable]),
            ("--ro-bind-try", network.resolver or resolver, place),
            *(("--bind", path, path) for path in (directory, home)),
        ]
        mounts.sort(key=lambda mount: len(Path(mount[-1]).parts))  # parents first, so that none hides a child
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

    def _masks(self, folders: Sequence[Path]) -> list[tuple[str | Path, ...]]:
        """Return mounts that hide the private paths inside these folders, also where a link gives them another name."""
        private = [path.resolve() for path in self._private if path.exists()]
        places = [
            (path, shown / path.relative_to(shown.resolve()))
            for path in private
            for shown in folders
            if path.is_relative_to(shown.resolve())
        ]
        return [("--tmpfs", place) if path.is_dir() else ("--ro-bind", os.devnull, place) for path, place in places]


Sandbox = Bubblewrap | Unconfined
