"""The `builder` section of `host.yaml`. `docs/build-hosts.md` describes each key."""

import re
from contextlib import suppress
from ipaddress import IPv4Network
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from threadcrew_host.fields import Command, Concurrency, whole_path
from threadcrew_host.permissions.flags import check_flags
from threadcrew_infra.config.fields import Section, check

# In a variable, or in settings of any format.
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
    agent_environment: tuple[Variable, ...] = ()
    agent_files: tuple[Annotated[Path, AfterValidator(_own_file)], ...] = ()
    environment: tuple[Variable, ...] = ()
    readable: tuple[Annotated[Path, AfterValidator(_existing)], ...] = ()
    ports: tuple[Annotated[int, Field(ge=1, le=65535)], ...] = ()
    lan: tuple[IPv4Network, ...] = ()
    concurrency: Concurrency = 1
    require_sandbox: bool = True
    acts_without_asking: bool = False
    publish: Command | None = None

    @property
    def must_ask(self) -> bool:
        """Whether its agent has to ask in a round that has no sandbox."""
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
