"""The options that commands share, and how a command reaches the stack that they name."""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threadcrew.domain.people.accounts import OWNER
from threadcrew.platforms import EXTERNAL
from threadcrew_infra.addresses import is_local
from threadcrew_infra.api import Api, RenewedToken
from threadcrew_infra.problem import Problem
from threadcrew_infra.progress import working
from threadcrew_infra.state import USUAL, StateDirectory

if TYPE_CHECKING:
    from threadcrew_infra.administration import Administration
    from threadcrew_infra.config.schema import Config

CONFIG, STATE = Path("threadcrew.yaml"), USUAL
_STRAY_TOKEN_LASTS_S = 24 * 3600
_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 24 * 3600}


def stack_name(name: str) -> str:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9-]{0,39}", name):
        raise Problem("A stack's name starts with a letter, and has up to 40 letters, digits and hyphens.")
    return name


def public_url(url: str) -> str:
    if not url.strip().startswith(("https://", "http://")):
        raise Problem("Give a whole address, with https://.")
    return url.strip().rstrip("/")


def moment(text: str) -> float:
    """Parses a time ago, such as `2h`, or an ISO date or time, which is local unless it names a zone."""
    if ago := re.fullmatch(r"(\d{1,5}) ?([smhd])", text.strip().lower()):
        return max(time.time() - int(ago[1]) * _UNITS_S[ago[2]], 0)
    try:
        return max(datetime.fromisoformat(text.strip()).timestamp(), 0)
    except (ValueError, OverflowError):
        raise Problem(
            f"{text!r} is not a time. Write one such as 30m, 2h, 7d, 2026-12-01 or 2026-12-01T09:30."
        ) from None


ConfigFile = Annotated[Path, typer.Option("--config", metavar="FILE", help="The configuration file.")]
State = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A local stack's state directory. Default: .threadcrew")
]
Stack = Annotated[
    str | None, typer.Option(metavar="NAME", parser=stack_name, help="A stack on AWS, in place of a local one.")
]
Platform = StrEnum("Platform", list(EXTERNAL))  # type: ignore[misc]
PlatformName = Annotated[Platform, typer.Argument(case_sensitive=False, help="The chat platform.")]
PublicUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", parser=public_url, help="A local stack's public address, such as a tunnel's."),
]
Url = Annotated[
    str | None,
    typer.Option(
        "--url",
        metavar="URL",
        parser=public_url,
        help="Reach a stack by its address and the API token in THREADCREW_TOKEN. Default: THREADCREW_URL",
    ),
]
Moment = Annotated[float | None, typer.Option(metavar="TIME", parser=moment, help="A time such as 2h or 2026-12-01.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask. This is needed where there is no terminal.")]
Limit = Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="Show at most this many.")]


def configuration_in(file: Path) -> "Config":
    from threadcrew_infra.config.reader import read_config

    with working(f"Reading {file}"):
        return read_config(file, os.environ)


def require_extra(module: str, extra: str = "local") -> None:
    if find_spec(module) is None:
        raise Problem(f'This command needs more packages. In Threadcrew\'s checkout, run: pip install ".[{extra}]"')


def can_ask(*, yes: bool) -> None:
    if not (yes or sys.stdin.isatty()):
        raise Problem("There is no terminal to ask on, so nothing was changed. Add --yes to go ahead.")


def confirm(question: str, *, yes: bool) -> None:
    can_ask(yes=yes)
    if not (yes or typer.confirm(question)):
        raise Problem("Nothing was changed.")


@contextmanager
def administering(state: Path | None, stack: str | None) -> Iterator["Administration"]:
    """Opens the stack that a command names. Its engine's errors within the block become a `Problem`."""
    if state and stack:
        raise Problem("Give --state for a local stack or --stack for one on AWS, not both.")
    require_extra("pynamodb")
    directory = StateDirectory(state or STATE)
    if stack is None and not directory.is_emulated:
        from threadcrew_infra.local import administration

        with administration.explained(directory):
            embedded = administration.administration_of(directory)
            with embedded.logging():
                yield embedded
        return
    from threadcrew_infra.cloud.account import Account, explained
    from threadcrew_infra.cloud.administration import AwsAdministration
    from threadcrew_infra.emulated.emulators import administration_of

    with explained(is_local=stack is None):
        if stack:
            found = AwsAdministration(Account(), stack, option=f"--stack {stack}")
        else:
            found = administration_of(directory)
        with found.logging():
            yield found


@contextmanager
def connected(state: Path | None, stack: str | None, url: str | None = None) -> Iterator[Api]:
    """Opens the API of the stack that a command names.

    On AWS, the owner's credentials make a token that lasts as long as the command and is never on a disk.
    """
    if url and (state or stack):
        raise Problem("Give --url, or else --state or --stack, not both.")
    if url := address(state, stack, url):
        yield Api(url, _token_for(url))
    elif stack is None:
        yield local_api(state or STATE)
    else:
        with administering(state, stack) as target, _owners_token(target) as token:
            yield Api(target.url, token)


def local_api(state: Path, running: "Administration | None" = None) -> Api:
    """Opens the local stack's API. `threadcrew up` passes its own stack as `running`.

    Whoever has the state directory is the first owner, so a revoked `owner-token` is replaced through that directory.
    """
    directory = StateDirectory(state)

    def renew() -> str:
        with nullcontext(running) if running else administering(state, None) as target:
            from threadcrew_infra.local import owner_token

            return owner_token.ensure(target.deployment, directory)

    return Api(directory.addresses()["url"], RenewedToken(directory.read_owner_token(), renew))


def address(state: Path | None, stack: str | None, url: str | None) -> str | None:
    """Returns the URL from `--url` or `THREADCREW_URL`, if the command names its stack that way."""
    from_environment = None if state or stack else os.environ.get("THREADCREW_URL")
    return url or (public_url(from_environment) if from_environment else None)


def command_for(words: str, state: Path | None, stack: str | None) -> str:
    """Formats another command for the same stack, so that the user can paste it."""
    return f"`threadcrew {words}{f' --stack {stack}' if stack else f' --state {state}' if state else ''}`"


def _token_for(url: str) -> str:
    if not (url.startswith("https://") or is_local(url)):
        raise Problem("A token is sent only over https, or to this machine.")
    if not re.fullmatch(r"[!-~]+", token := os.environ.get("THREADCREW_TOKEN", "").strip()):
        raise Problem("Put an API token in THREADCREW_TOKEN. You can make one in the web chat's settings.")
    return token


@contextmanager
def _owners_token(target: "Administration") -> Iterator[str]:
    from threadcrew.accounts import sign_ins
    from threadcrew.tasks.commits import commit

    deployment, secret = target.deployment, sign_ins.new_secret()
    made, _ = commit(
        deployment,
        lambda tx: sign_ins.add(tx, OWNER, secret, "token", "command", _STRAY_TOKEN_LASTS_S, grants_access=True),
    )
    try:
        yield secret
    finally:
        sign_ins.revoke(deployment, OWNER, lambda each: each == made, OWNER.id)
