"""`threadcrew up`, `listen`, `ask` and `chat`."""

import logging
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from threadcrew_infra import attaching, browser, terminal
from threadcrew_infra.client import Client
from threadcrew_infra.commands import login
from threadcrew_infra.commands.options import CONFIG, STATE, Stack, State, Url, administering, connected, need
from threadcrew_infra.config.reading import EXAMPLE, read_config
from threadcrew_infra.locking import locked
from threadcrew_infra.problem import Problem
from threadcrew_infra.state import StateDirectory

Thread = Annotated[str, typer.Option(metavar="NAME", help="A conversation with a history of its own.")]

LISTENER = STATE / "listener"

app = typer.Typer()


@app.command()
def up(
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: threadcrew.yaml, or without one an example crew.")
    ] = None,
    state: Annotated[Path, typer.Option(metavar="DIR", help="Where it keeps its data.")] = STATE,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Default: 8720 if free. 0 takes any.")] = None,
    chat: Annotated[bool, typer.Option("--chat", help="Chat here and in the browser, until you leave.")] = False,
) -> None:
    """Run the whole stack on this machine, until Ctrl-C."""
    settings = read_config(config or (CONFIG if CONFIG.exists() else EXAMPLE), os.environ)
    need("ministack")
    _stay_up()
    print("Starting the local stack…", file=sys.stderr, flush=True)
    from threadcrew_infra.local.stack import local_stack

    with local_stack(settings, StateDirectory(state), port) as url:
        print(f"ready: {url}", flush=True)
        if not chat:
            _wait()
        with administering(None if state == STATE else state, None) as target:
            login.announce(target)
            browser.show(lambda: login.owners_link(target))  # its own, so that the printed one still works
        with connected(state, None) as api:
            if sys.stdin.isatty():
                return terminal.chat(Client(api))
            request = terminal.example_request(
                [name for name, bot in settings.bots.items() if bot.enabled and not bot.host]
            )
            print(f"you> {request}\n", flush=True)
            raise typer.Exit(0 if terminal.ask(Client(api, f"example-{os.getpid()}"), request) else 1)


@app.command()
def listen(
    stack: Stack = None,
    folder: Annotated[Path, typer.Option(metavar="DIR", help="Where events wait until they are stored.")] = LISTENER,
) -> None:
    """Pass Discord's mentions and replies on to a stack on AWS, until Ctrl-C. Also does Socket Mode and polling."""
    if stack is None:
        raise Problem("Name a stack on AWS with --stack. A local one listens by itself.")
    need("discord", extra="listener")
    _stay_up()
    with administering(None, stack) as target:
        from threadcrew_infra.listening.supervising import dialling, listening, prepare

        if not (setups := dialling(target.deployment)):
            raise Problem(
                f"{stack} has nothing to listen to. Add discord, slack.app_token or telegram.polling to its "
                f"configuration, and run {target.command('apply')}."
            )
        if target.has_listener:
            print(f"warning: {stack} has a listener on Fargate too, and Telegram takes only one.", file=sys.stderr)
        with locked(folder, holder="A listener is already running", option="--folder"):
            prepare(setups.values())
            with listening(target.deployment, target.url, folder):
                _wait()


@app.command()
def ask(
    text: Annotated[list[str] | None, typer.Argument(metavar="TEXT")] = None,
    file: Annotated[
        list[Path] | None, typer.Option("--file", metavar="FILE", help="Attach it. Can be repeated.")
    ] = None,
    state: State = None,
    stack: Stack = None,
    url: Url = None,
    thread: Thread = "",
) -> None:
    """Send one request as the owner, and print the answer. Exits with 1 if it is refused, paused or stopped.

    Piped input is attached as a file. Without TEXT it is the request.
    """
    words, files = attaching.request_of(" ".join(text or ()), file or [])
    with connected(state, stack, url) as api:
        raise typer.Exit(0 if terminal.ask(Client(api, thread), words, files) else 1)


@app.command("chat")
def chat_command(state: State = None, stack: Stack = None, url: Url = None, thread: Thread = "") -> None:
    """Talk to the crew as the owner."""
    with connected(state, stack, url) as api:
        terminal.chat(Client(api, thread))


def _stay_up() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _leave)
    listeners = logging.getLogger("threadcrew_infra.listening")
    listeners.setLevel(logging.INFO)
    listeners.addHandler(logging.StreamHandler())


def _wait() -> NoReturn:
    signal.signal(signal.SIGINT, _leave)
    while True:
        signal.pause()


def _leave(*_: object) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # a second one would cut the saving short
    sys.exit(0)
