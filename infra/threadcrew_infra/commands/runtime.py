"""`threadcrew up`, `listen`, `ask` and `chat`."""

import logging
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from threadcrew.domain.text.lists import one_of
from threadcrew.platforms import EXTERNAL
from threadcrew_infra import browser
from threadcrew_infra.chat import attachments, terminal
from threadcrew_infra.chat.client import Client
from threadcrew_infra.commands import login, options
from threadcrew_infra.commands.options import Stack, State, Url, Yes, administering, connected
from threadcrew_infra.folder_lock import locked
from threadcrew_infra.problem import Problem
from threadcrew_infra.state import StateDirectory

if TYPE_CHECKING:
    from threadcrew_infra.administration import Administration

Thread = Annotated[str, typer.Option(metavar="NAME", help="A conversation with a history of its own.")]

LISTENER = options.STATE / "listener"

app = typer.Typer()


@app.command()
def up(
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Default: threadcrew.yaml. Without one, the stored one, or an example crew."),
    ] = None,
    state: Annotated[Path, typer.Option(metavar="DIR", help="The state directory.")] = options.STATE,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="0 takes any. Default: 8720 if free")] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Listen there, with --public-url.")] = "127.0.0.1",
    public_url: Annotated[str | None, typer.Option(metavar="URL", help="The address of its reverse proxy.")] = None,
    preview_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The address of previews. Default: previews.PUBLIC-NAME")
    ] = None,
    chat: Annotated[bool, typer.Option("--chat", help="Chat here and in the browser, until you leave.")] = False,
    emulate_aws: Annotated[
        bool, typer.Option("--emulate-aws", help="Run the AWS template on emulators, to test it.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Run the whole stack on this machine, until Ctrl-C. It prints `ready: URL` once it serves.

    It applies the configuration, and asks first if that would unlink a chat. --public-url takes no path, goes into
    links and webhooks, and makes cookies Secure. Previews need a host name of their own. --host has no TLS. --chat also
    opens a sign-in link. Without a terminal it sends one example request, and stops.

    --emulate-aws needs the extra `emulators`. Keep real data out of it: other users of the machine can read it, and
    only a clean stop saves it. Its models, platforms and tools must be on loopback, and its alarms never ring.
    """
    settings = options.configuration_in(config or options.CONFIG) if config or options.CONFIG.exists() else None
    options.require_extra(*(("ministack", "emulators") if emulate_aws else ("uvicorn", "local")))
    if emulate_aws and public_url:
        raise Problem("The emulators serve only this machine. Leave out --public-url or --emulate-aws.")
    _stay_up()
    from threadcrew_infra.local import ports, watchdog
    from threadcrew_infra.local.stack import local_stack

    watchdog.end_when_a_thread_dies()
    where, asking = ports.Where(port, host, public_url, preview_url), partial(options.confirm, yes=yes)
    with _ending_at_once(), local_stack(settings, StateDirectory(state), where, asking, emulated=emulate_aws) as stack:
        signal.signal(signal.SIGINT, signal.default_int_handler if chat else _leave)
        print(f"ready: {stack.url}", flush=True)
        if sys.stdout.isatty() and not chat:
            print(f"To sign in there, run {stack.command('login')} in another terminal. Ctrl-C stops the stack.")
        sys.exit(_chat(stack, state) if chat else _wait())


def _chat(stack: "Administration", state: Path) -> int:
    login.announce(stack)
    browser.show(lambda: login.owners_link(stack))  # a second link, so that the printed one still works
    api = options.local_api(state, stack)
    if sys.stdin.isatty():
        terminal.chat(Client(api))
        return 0
    cards = (each.card for each in stack.store.bot_versions.configured() if each.card.room_indexes)
    request = terminal.example_request([card.name for card in cards if not card.host])
    print(f"you> {request}\n", flush=True)
    return 0 if terminal.ask(Client(api, f"example-{os.getpid()}"), request) else 1


@contextmanager
def _ending_at_once() -> Iterator[None]:
    """Exits right after the block. Python would wait for threads in slow calls, but all data is on disk."""
    try:
        yield
    except Problem as problem:
        print(f"error: {problem}", file=sys.stderr)
        status = 2
    except KeyboardInterrupt:
        status = 130
    except SystemExit as exit_:
        status = int(exit_.code or 0)
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)


@app.command()
def listen(
    stack: Stack = None,
    folder: Annotated[Path, typer.Option(metavar="DIR", help="Where events wait until they are stored.")] = LISTENER,
) -> None:
    """Forward events from platforms' sockets and polling to a stack on AWS, until Ctrl-C.

    It needs the extra `listener`, and credentials that can describe the stack and read its table and platform key.
    """
    if stack is None:
        raise Problem("Name a stack on AWS with --stack. A local one listens by itself.")
    options.require_extra("discord", extra="listener")
    _stay_up()
    with administering(None, stack) as target:
        from threadcrew_infra.cloud.account import explained
        from threadcrew_infra.listeners.supervisor import dialling, listening, prepare
        from threadcrew_infra.platforms import setup_type

        if not (setups := dialling(target.deployment)):
            keys = one_of(filter(None, (setup_type(name).listens_with for name in EXTERNAL)))
            raise Problem(
                f"{stack} has nothing to listen to. Add {keys} to its configuration, and run {target.command('apply')}."
            )
        if target.has_listener:
            print(f"warning: {stack} has a listener on Fargate too, and polling allows only one.", file=sys.stderr)
        with locked(folder, holder="A listener is already running", option="--folder"):
            prepare(setups.values())
            with listening(target.deployment, target.url, folder, explained):
                _wait()


@app.command()
def ask(
    text: Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="The request.")] = None,
    file: Annotated[
        list[Path] | None, typer.Option("--file", metavar="FILE", help="Attach this file. Repeatable.")
    ] = None,
    state: State = None,
    stack: Stack = None,
    url: Url = None,
    thread: Thread = "",
) -> None:
    """Send one request as the owner, and print the answer. Exits with 1 if it is refused, paused or stopped.

    Piped input is attached as a file. Without TEXT and --file it is the request. Ctrl-C stops the task. Answer a
    question with the next `ask`. What was posted while the command was not running is not shown.
    """
    words, files = attachments.request_of(" ".join(text or ()), file or [])
    with connected(state, stack, url) as api:
        raise typer.Exit(0 if terminal.ask(Client(api, thread), words, files) else 1)


@app.command("chat")
def chat_command(state: State = None, stack: Stack = None, url: Url = None, thread: Thread = "") -> None:
    """Talk to the crew as the owner."""
    with connected(state, stack, url) as api:
        terminal.chat(Client(api, thread))


def _stay_up() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, _leave)
    listeners = logging.getLogger("threadcrew_infra.listeners")
    listeners.setLevel(logging.INFO)
    listeners.addHandler(logging.StreamHandler())


def _wait() -> NoReturn:
    signal.signal(signal.SIGINT, _leave)
    while True:
        time.sleep(0.5)  # a signal that the system gives to another thread would not end `signal.pause`


def _leave(*_: object) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # a second signal would interrupt the shutdown
    sys.exit(0)
