"""`threadcrew host`: the commands for the machine itself."""

import json
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from threadcrew_infra.addresses import is_local
from threadcrew_infra.problem import Problem

if TYPE_CHECKING:
    from threadcrew_host.config import HostConfig
    from threadcrew_host.control import StepStatus
    from threadcrew_host.home import Home

HOME = Path("~/.threadcrew-host")

HomeOption = Annotated[Path, typer.Option("--home", metavar="DIR", help="The host's keys, journal and work.")]
ConfigOption = Annotated[Path, typer.Option(metavar="FILE", help="The host's configuration file.")]
Url = Annotated[str, typer.Argument(metavar="URL", help="The deployment's address. Only loopback may be http://.")]
Code = Annotated[str, typer.Argument(metavar="CODE", help="The pairing code from `threadcrew hosts add`.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
RequestId = Annotated[str, typer.Argument(metavar="ID", help="An approval, from `threadcrew host status`.")]

app = typer.Typer(help="Run bots on this machine.", no_args_is_help=True)


@app.command()
def pair(url: Url, code: Code, folder: HomeOption = HOME) -> None:
    """Make this machine's keys, and pair it with a deployment."""
    import asyncio

    from threadcrew.wire.keys import PrivateKeys
    from threadcrew_host import link
    from threadcrew_host.home import Identity, load, save

    home, url = _home(folder), _checked(url.strip().rstrip("/"))
    with home.locked():
        # The keys are on the disk before the deployment has them, and the same again if this has to be repeated.
        earlier = load(home.identity_file, Identity)
        identity = Identity(earlier.keys if earlier and not earlier.host else PrivateKeys.generate(), url)
        if not (earlier and earlier.host):
            save(home.identity_file, identity)
        try:
            name = asyncio.run(link.pair(identity, code))
        except link.Unreachable as error:
            raise Problem(f"{url} did not pair this machine: {error}. Check the address, and try again.") from None
        save(home.identity_file, identity.replace(host=name))
    print(f"Paired as {name}. Next: threadcrew host run --config host.yaml" + (f" --home {folder}" * (folder != HOME)))


@app.command()
def check(config: ConfigOption = Path("host.yaml")) -> None:
    """Check host.yaml, and say how its bots will be run."""
    print(f"{config} is valid.", *_read(config).notes(), sep="\n")


@app.command()
def run(config: ConfigOption = Path("host.yaml"), folder: HomeOption = HOME) -> None:
    """Take work from the deployment, until Ctrl-C or SIGTERM. Exits with 2 for a bad host.yaml or a removed host."""
    import asyncio

    from threadcrew_host.daemon import Daemon

    settings, home = _read(config), _home(folder)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log = logging.getLogger(__package__)
    log.setLevel(logging.INFO)
    for note in settings.notes():
        log.info("%s", note)
    with home.locked():
        home.drop_drafts()
        asyncio.run(Daemon(home, settings).run())


@app.command()
def status(folder: HomeOption = HOME, as_json: Json = False) -> None:
    """Show the pairing, the connection, the created bots, the builds, the trash, the steps and their approvals."""
    from threadcrew_host import control
    from threadcrew_host.bots.workspaces import Register
    from threadcrew_host.builds.capabilities import described
    from threadcrew_host.builds.folders import build_folders
    from threadcrew_host.trash import KEPT_FOR_DAYS, Trash

    home = _home(folder)
    identity, live = home.identity(), control.call(home, control.Look(), control.Status)
    state = "not running" if live is None else "connected" if live.connected else "connecting"
    steps = live.steps if live else _from_journal(home)
    created = [
        {"bot": made.bot, "id": made.id, "directory": made.directory, "url": made.url}
        for made in Register(home).entries()
    ]
    builder = live.builder if live else None
    builds = [{"directory": str(folder.source)} for folder in build_folders(home)]
    trash = [str(entry) for entry in Trash(home).entries()]
    if as_json:
        about = {"host": identity.host, "url": identity.url, "state": state, "created_bots": created, "trash": trash}
        return print(json.dumps(about | msgspec.to_builtins({"builder": builder, "builds": builds, "steps": steps})))
    print(f"{identity.host}, paired with {identity.url}: {state}")
    for each in created:
        print("{bot}, created by {url}, is in {directory}".format_map(each))
    if builder:
        print(f"Takes builds, and can start {builder.offer.free} more. {described(builder.abilities)}")
    for each in builds:
        print("A build is in {directory}".format_map(each))
    for entry in trash:
        print(f"In the trash, for {KEPT_FOR_DAYS} days from the time in its name: {entry}")
    for step in steps:
        print("\n" + "  ".join(filter(None, (step.task, step.bot, step.build, step.state))))
        if step.request:
            for line in step.request_in_full.split("\n"):
                print("    " + (line if line.isprintable() else repr(line)))
            print(f"  threadcrew host approve {step.request_id}\n  threadcrew host deny {step.request_id}")
    return None


@app.command()
def approve(request: RequestId, folder: HomeOption = HOME) -> None:
    """Approve what an agent on this machine asks for."""
    _settle(_home(folder), request, "approved")


@app.command()
def deny(request: RequestId, folder: HomeOption = HOME) -> None:
    """Deny what an agent on this machine asks for."""
    _settle(_home(folder), request, "denied")


def _read(config: Path) -> "HostConfig":
    from threadcrew_host.config import HostConfig
    from threadcrew_infra.config.reader import read_file

    return read_file(config, HostConfig, os.environ, "Write one that lists this machine's bots.")


def _home(folder: Path) -> "Home":
    from threadcrew_host.home import Home

    return Home(folder.expanduser().resolve())


def _checked(url: str) -> str:
    import httpx2

    with suppress(httpx2.InvalidURL):
        if httpx2.URL(url).scheme == "https" or (httpx2.URL(url).scheme == "http" and is_local(url)):
            return url
    raise Problem("Give the deployment's address first, starting with https://. Only loopback may be http://.")


def _from_journal(home: "Home") -> tuple["StepStatus", ...]:
    from threadcrew_host import control
    from threadcrew_host.steps.journal import Journal

    return tuple(
        control.StepStatus(
            entry.task, entry.bot, "finished, not yet sent" if entry.outcome else "cut off", None, None, entry.build
        )
        for entry in Journal(home).entries()
    )


def _settle(home: "Home", request: str, verdict: str) -> None:
    from threadcrew_host import control

    settled = control.call(home, control.Settle(request, verdict), bool)
    if settled is None:
        raise Problem(f"No host is running from {home.path}. Start it, or name its folder with --home.")
    if not settled:
        raise Problem(f"There is no open request {request}. `threadcrew host status` lists the open ones.")
    print(f"{verdict.title()}.")
