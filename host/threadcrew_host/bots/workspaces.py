"""Records of created bots' workspaces. Each is written first, and the host removes only what it has recorded."""

import re
import secrets
from pathlib import Path

from threadcrew.domain.record import Record
from threadcrew_host.home import Home, load, save


class Made(Record, frozen=True):
    """The record of one bot's workspace."""

    id: str
    bot: str
    serial: str
    """The serial that the owning deployment gave this host. No other deployment may use or remove the workspace."""
    url: str
    """The owning deployment's address, which `threadcrew host status` shows."""
    directory: str
    openclaw: tuple[str, ...] = ()
    """The OpenClaw command that added the bot's agent, or empty if it has none."""
    has_agent: bool = False
    """Whether the OpenClaw agent was added and the gateway has listed it."""

    @property
    def name(self) -> str:
        """The directory's name, which is also the OpenClaw agent's id."""
        return Path(self.directory).name


def new_directory(folder: Path, bot: str) -> Path:
    """Return a path with a random name, in the characters that OpenClaw allows in an agent's id."""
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
        """Return the folder that caches a bot's skills and knowledge, outside its workspace."""
        return self._folder / made.name
