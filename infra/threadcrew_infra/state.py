"""The state directory of a stack on this machine."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from threadcrew_infra.folder_lock import locked
from threadcrew_infra.problem import Problem

USUAL = Path(".threadcrew")
OLD_DATA = "aws"
"""Where release 0.1.0 kept its records."""
EMULATED = "emulated"
NOT_ANSWERING = "The local stack does not answer. Start it with `threadcrew up`."

_ANYWHERE = {"lost+found", ".DS_Store", "listener"}
_BESIDE_A_LOCK = {
    ".gitignore",
    "lock",
    "logs",
    "owner-token",
    "preview-port",
    "running.json",
    "s3",
    "tmp",
    OLD_DATA,
    EMULATED,
}
"""The entries that a state directory can hold before it has a key."""


@dataclass(frozen=True)
class StateDirectory:
    path: Path

    @property
    def option(self) -> str:
        """The command-line option that selects this directory."""
        return "" if self.path == USUAL else f"--state {self.path}"

    @property
    def owner_token(self) -> Path:
        return self.path / "owner-token"

    @property
    def preview_port(self) -> Path:
        return self.path / "preview-port"

    @property
    def is_emulated(self) -> bool:
        return (self.path / EMULATED).exists()

    @property
    def _addresses(self) -> Path:
        return self.path / "running.json"

    @contextmanager
    def locked(self, *, emulated: bool = False) -> Iterator[None]:
        """Locks the directory, makes it private to this user, and has git ignore it."""
        self._check_is_ours(emulated=emulated)
        with locked(self.path, holder="A stack is already running", option="--state"):
            try:
                self.path.chmod(0o700)
                if not (ignored := self.path / ".gitignore").exists() or ignored.read_bytes() != b"*\n":
                    ignored.write_bytes(b"*\n")
                yield
            except OSError as error:
                raise Problem(f"{error.filename or self.path}: {error.strerror}.") from None
            finally:
                self._addresses.unlink(missing_ok=True)

    def read_owner_token(self) -> str:
        """The token in `owner-token`, which may have been revoked. Empty if there is no such file."""
        try:
            return self.owner_token.read_text().strip()
        except FileNotFoundError:
            return ""

    def private(self, name: str) -> Path:
        folder = self.path.resolve() / name
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def announce(self, **addresses: str) -> None:
        self._addresses.write_text(json.dumps(addresses))

    def addresses(self) -> dict[str, str]:
        try:
            addresses: dict[str, str] = json.loads(self._addresses.read_text())
        except (OSError, ValueError):
            advice = "Start one with `threadcrew up`, or name one on AWS with --stack."
            raise Problem(f"No stack is running from {self.path}. {advice}") from None
        return addresses

    def _check_is_ours(self, *, emulated: bool) -> None:
        names = {each.name for each in self.path.glob("*") if not each.name.startswith(".draft-")} - _ANYWHERE
        others = names - _BESIDE_A_LOCK if "lock" in names else names
        if others and not ("lock" in names and others & {"key", "threadcrew.sqlite"}):
            raise Problem(
                f"{self.path} has other files in it, such as {min(others)}. Give --state a folder of its own, and "
                "move an earlier stack's files there."
            )
        if names & {EMULATED, OLD_DATA, "key"} and self.is_emulated != emulated:
            whose = (
                "`threadcrew up --emulate-aws`"
                if self.is_emulated
                else "a real stack, which the emulators must not get"
            )
            raise Problem(f"{self.path} has the data of {whose}. Choose another --state.")
