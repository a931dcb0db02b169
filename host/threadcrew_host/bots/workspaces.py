"""What the host has made for created bots. Each is on record before it exists, and nothing else is ever removed."""

import re
import secrets
from pathlib import Path

from threadcrew.domain.record import Record
from threadcrew_host.home import Home, load, save


class Made(Record, frozen=True):
    """One bot's workspace."""

    id: str
    bot: str
    serial: str
    """Of the host, as the deployment that asked for it knows it. No other may use or remove it."""
    url: str
    """Of that deployment, for the host's user."""
    directory: str
    openclaw: tuple[str, ...] = ()
    """The command by which it was given an agent, if it was."""
    has_agent: bool = False
    """The agent is known to be whole."""

    @property
    def name(self) -> str:
        """Also its OpenClaw agent's."""
        return Path(self.directory).name


def new_directory(folder: Path, bot: str) -> Path:
    """Random, so that it is nobody else's, and in the letters that OpenClaw allows in an agent's id."""
    return folder / "-".join(["threadcrew", *re.findall("[a-z0-9]+", bot.lower()[:32]), secrets.token_hex(6)])


class Register:
    def __init__(self, home: Home) -> None:
        self._folder = home.folder("workspaces")

    def entries(self) -> list[Made]:
        return [made for path in sorted(self._folder.glob("*.json")) if (made := load(path, Made))]

    def write(self, made: Made) -> None:
        save(self._folder / f"{made.name}.json", made)

    def forget(self, made: Made) -> None:
        (self._folder / f"{made.name}.json").unlink(missing_ok=True)

    def cache(self, made: Made) -> Path:
        """For its materials, out of its agent's way."""
        return self._folder / made.name
