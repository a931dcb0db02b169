"""`threadcrew connect` and `doctor`."""

import signal
import time
from collections.abc import Generator
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threadcrew.platforms import EXTERNAL
from threadcrew_infra import progress
from threadcrew_infra.cloud import event_sources
from threadcrew_infra.commands import listings, options
from threadcrew_infra.commands.configuration import apply_to, wanted_for
from threadcrew_infra.commands.connections import connect_server
from threadcrew_infra.commands.options import ConfigFile, Json, PublicUrl, Stack, State, Yes
from threadcrew_infra.findings import Finding
from threadcrew_infra.problem import Problem

Connectable = StrEnum("Connectable", [*EXTERNAL, "mcp"])  # type: ignore[misc]

if TYPE_CHECKING:
    from threadcrew_infra.administration import Administration
    from threadcrew_infra.platforms.contract import Package

app = typer.Typer()


@app.command()
def connect(
    platform: Annotated[Connectable, typer.Argument(case_sensitive=False, help="The chat platform, or `mcp`.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="The MCP server.", show_default=False)] = "",
    config: ConfigFile = options.CONFIG,
    state: State = None,
    stack: Stack = None,
    url: PublicUrl = None,
    take_over: Annotated[bool, typer.Option("--take-over", help="Move a webhook that points elsewhere.")] = False,
    yes: Yes = False,
) -> None:
    """Print the steps to set up a platform. Once the configuration has its section, apply that and verify it.

    `connect mcp NAME` applies the configuration, and signs the whole team in to that server.
    """
    if (platform == "mcp") != bool(name):
        raise Problem("Give a platform alone, or `mcp` and a server's name: threadcrew connect mcp NAME")
    if name:
        with options.administering(state, stack) as target:
            return connect_server(target, name.lower(), config, yes=yes)
    from threadcrew_infra.platforms import setup_type

    settings = options.configuration_in(config)
    with options.administering(state, stack) as target:
        from threadcrew_infra.operations import doctor as checks

        public = url or target.public_url or ""
        if platform not in settings.platforms:
            return print(setup_type(platform).guide(url=public, config=str(config)), end="")
        if not (public or settings.platforms[platform].app.dials_out):
            otherwise = ", or do without one" if setup_type(platform).listens_with else ""
            raise Problem(
                f"{platform.title()} needs a public address. Point a tunnel at {target.url} and give its address as "
                f"--url{otherwise}: see docs/{platform}.md."
            )
        wanted, refresh_s = wanted_for(target, settings), target.deployment.settings.limits.refresh_s
        with event_sources.following(target):
            apply_to(target, wanted, yes=yes)
        deadline = time.monotonic() + refresh_s + 1  # until then, a function may still have the old secrets
        setups = {key: setup for key, setup in wanted.setups.items() if setup.name == platform}
        left_to_do = [setup.attach(public, take_over=take_over) for setup in setups.values()]
        for package in filter(None, (setup.package(public) for setup in setups.values())):
            _write(package, config.parent)
        while True:
            findings = [found for key in setups for found in checks.platform(target, key, public or None)]
            has_failed = any(found.status == "failed" for found in findings)
            if not has_failed or time.monotonic() > deadline:
                break
            time.sleep(2)
    for found in findings:
        listings.finding(found)
    print(*left_to_do, sep="\n")
    raise typer.Exit(has_failed)


def _write(package: "Package", folder: Path) -> None:
    path = folder / package.file_name
    try:
        path.write_bytes(package.content)
    except OSError as error:
        raise Problem(f"{path} cannot be written ({error.strerror}). Mend that, and run this command again.") from None
    print(f"Wrote {path}.")


@app.command()
def doctor(
    state: State = None,
    stack: Stack = None,
    deep: Annotated[bool, typer.Option("--deep", help="First send real requests through every part.")] = False,
    wait: Annotated[
        int, typer.Option(min=1, max=900, metavar="SECONDS", help="How long --deep waits for each request.")
    ] = 120,
    as_json: Json = False,
) -> None:
    """Check a running stack, and say how to fix what fails. This sends four short requests to each model.

    It checks the address, Lambda's quota and queues or the free disk, platforms, installations, refused signatures, the
    OpenID provider, models, the monthly cap, hosts, peers, overdue work and dead letters. It exits with 1 if any of
    them fails. It cannot tell whether a listener runs.

    --deep also tries the public route, a socket, an answer, each model with a tool, a chain and a file, and writes to
    each platform's owners. It works as the first owner, in a room and with bots that it deletes afterwards.
    """
    findings = []
    if deep:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up, as after Ctrl-C
    with options.administering(state, stack) as target, closing(_findings(target, wait if deep else None)) as examined:
        for found in examined:
            findings.append(found)
            if not as_json:
                listings.finding(found)
    if as_json:
        listings.as_json(findings=[found._asdict() for found in findings])
    raise typer.Exit(any(found.status == "failed" for found in findings))


def _findings(target: "Administration", deep_wait_s: int | None) -> Generator[Finding, None, None]:
    """The deep checks come first, since the others would warm the functions."""
    from threadcrew_infra.operations.doctor import examine

    if deep_wait_s:
        from threadcrew_infra.operations.deep import checks

        yield from checks.examine(target, deep_wait_s)
    yield from progress.awaited("Checking", examine(target))
