"""The `builder` section of `host.yaml`."""

import re
from contextlib import suppress
from ipaddress import IPv4Network
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from threadcrew_host.fields import Command, Concurrency, whole_path
from threadcrew_host.permissions.flags import check_flags
from threadcrew_infra.config.fields import Section, check

# These match a credential in a variable, or in a settings file of any format.
_CREDENTIALS = (
    r"""(?i)(?:key|token|secret|password|credential|access|refresh)["']?\s*[:=]\s*["']?([^\s"',]{8,})""",
    r"://[^\s:/@]*:([^\s/@]{8,})@",
)


def _existing(path: Path) -> Path:
    if not (path := whole_path(path)).exists():
        raise ValueError("there is no such file or folder. Name another")
    return path


def _own_file(path: Path) -> Path:
    if not ((path := whole_path(path)).is_file() and path.is_relative_to(Path.home())):
        raise ValueError("name a file in your home, starting with ~/. It gets the same place in a build's home")
    return path


Variable = Annotated[str, check(re.compile(r"[A-Za-z_]\w*=[^\0]*", re.ASCII).fullmatch, "write NAME=value")]


class BuilderConfig(Section):
    """How builds run on this host. A build gets nothing of the machine's user that is not named here."""

    command: Command
    """The command that starts the coding agent, which speaks the Agent Client Protocol."""
    agent_environment: tuple[Variable, ...] = ()
    """`NAME=value` entries for the agent alone. It can read them and reach the internet, so give it a key of its own,
    with a spending limit."""
    agent_files: tuple[Annotated[Path, AfterValidator(_own_file)], ...] = ()
    """Files in your home, such as `~/.local/share/opencode/auth.json`, of which the agent has copies during its turn.
    Its changes are dropped, so prefer a key to a login that it has to renew."""
    environment: tuple[Variable, ...] = ()
    """`NAME=value` entries for the agent and the check, such as a proxy or a package mirror."""
    readable: tuple[Annotated[Path, AfterValidator(_existing)], ...] = ()
    """More paths that a build may read, such as `~/.nvm` or `/etc/pip.conf`. Name toolchains in your home or `/opt`,
    and an agent that is more than one file. A folder that a build cannot see is dropped from its `PATH`."""
    ports: tuple[Annotated[int, Field(ge=1, le=65535)], ...] = ()
    """The ports of this machine's loopback that a build may reach, such as `11434` for a local model."""
    lan: tuple[IPv4Network, ...] = ()
    """The addresses or networks on your LAN that a build may reach, such as a package mirror's. Add `198.18.0.0/15` if
    a proxy answers every name with such an address."""
    concurrency: Concurrency = 1
    """How many builds run at once."""
    require_sandbox: bool = True
    """Whether the host refuses to start and build without the whole sandbox. If not, it takes the best that works."""
    acts_without_asking: bool = False
    """Whether the agent may act without approvals where there is no sandbox."""
    publish: Command | None = None
    """The command that publishes a site or a server, after its check and an approval. It runs outside the sandbox."""

    @property
    def must_ask(self) -> bool:
        """Whether the agent must ask for approvals in a round that has no sandbox."""
        return not (self.require_sandbox or self.acts_without_asking)

    @property
    def secrets(self) -> list[str]:
        """The credentials in the environment and the agent's files, read anew because a login gets renewed."""
        texts = [*self.agent_environment, *self.environment]
        for path in self.agent_files:
            with suppress(OSError):
                texts.append(path.read_text(encoding="utf-8", errors="replace"))
        return [secret for pattern in _CREDENTIALS for secret in re.findall(pattern, "\n".join(texts))]

    @model_validator(mode="after")
    def _can_ask(self) -> Self:
        if self.must_ask:
            check_flags(self.command)
        return self
