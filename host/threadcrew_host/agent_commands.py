"""The commands with which an agent reads more than its prompt has, asks its author, waits, or passes a request on."""

import os
import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from threadcrew.domain.messages.lines import LONGEST_PAGE, PAGE_OF_LINES
from threadcrew.domain.task.waits import WaitRequest
from threadcrew_host import control
from threadcrew_host.home import Home
from threadcrew_host.processes import MARK


def install(home: Home) -> None:
    for name in _COMMANDS:
        script, command = home.folder("bin") / name, [sys.executable, "-P", "-m", __name__, str(home.path), name]
        script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n', encoding="utf-8")
        script.chmod(0o700)


def _history(mark: str, arguments: Sequence[str]) -> control.Message:
    parser = ArgumentParser("threadcrew-history", description="Reads this step's conversation, or one of its files.")
    parser.add_argument("count", nargs="?", type=int, default=PAGE_OF_LINES, help=f"messages, at most {LONGEST_PAGE}")
    parser.add_argument("--until", default="", metavar="MARK", help="where an earlier call said to go on")
    parser.add_argument("--search", default="", metavar="WORDS")
    parser.add_argument("--open", default="", metavar="NAME", dest="name", help="a file, in place of the messages")
    parser.add_argument("--start", type=int, default=0, metavar="N", help="a position in that file")
    return control.Recall(mark, control.LookUp(**vars(parser.parse_args(arguments))))


def _room(mark: str, arguments: Sequence[str]) -> control.Message:
    parser = ArgumentParser("threadcrew-room", description="Reads or searches the rooms that this step may read.")
    parser.add_argument("--room", default="", metavar="NAME_OR_LINK", help="by default, the room that asked")
    parser.add_argument("--since", default="", metavar="ISO", help="a date or a time")
    parser.add_argument("--until", default="", metavar="ISO")
    parser.add_argument("--search", default="", metavar="WORDS", dest="words")
    return control.ReadRoom(mark, control.RoomLookUp(**vars(parser.parse_args(arguments))))


def _ask(mark: str, arguments: Sequence[str]) -> control.Message:
    parser = ArgumentParser("threadcrew-ask", description="Asks this step's author, who replies in a later turn.")
    parser.add_argument("question")
    parser.add_argument("choices", nargs="*", metavar="choice")
    return control.Ask(mark, control.Asked(**vars(parser.parse_args(arguments))))


def _pass(mark: str, arguments: Sequence[str]) -> control.Message:
    parser = ArgumentParser("threadcrew-pass", description="Passes this step's request on when the turn ends.")
    parser.add_argument("bot", nargs="?", default="", help="by default, the concierge picks")
    return control.Pass(mark, control.Passed(**vars(parser.parse_args(arguments))))


def _wait(mark: str, arguments: Sequence[str]) -> control.Message:
    parser = ArgumentParser("threadcrew-wait", description="Has this step wait when the turn ends, and go on later.")
    parser.add_argument("until", metavar="ISO_TIME", help="the deadline")
    parser.add_argument("--say", default="", metavar="WORDS", help="what to post")
    parser.add_argument("--reply-from", default="", metavar="NAME", help="a person whom the author has mentioned")
    parser.add_argument("--trigger", metavar="NAME", help="one of the room's triggers")
    parser.add_argument("--filter", default="", metavar="JMESPATH", help="what the trigger's event has to meet")
    given = parser.parse_args(arguments)
    if given.filter and not given.trigger:
        parser.error("--filter needs --trigger")
    return control.Wait(mark, WaitRequest(**vars(given)))


_COMMANDS = {
    "threadcrew-history": _history,
    "threadcrew-room": _room,
    "threadcrew-ask": _ask,
    "threadcrew-pass": _pass,
    "threadcrew-wait": _wait,
}


def main(home: str, name: str, *arguments: str) -> str | None:
    message = _COMMANDS[name](os.environ.get(MARK, ""), arguments)
    if (text := control.call(Home(Path(home)), message, str)) is None:
        return f"Threadcrew: {name} can be run only by an agent, while its step is running."
    print(text)
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
