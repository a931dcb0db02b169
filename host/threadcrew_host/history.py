"""The command `threadcrew-history`, with which an agent reads more of its step's conversation."""

import os
import shlex
import sys
from argparse import ArgumentParser
from pathlib import Path

from threadcrew.domain.messages.lines import LONGEST_PAGE, PAGE_OF_LINES
from threadcrew_host import control
from threadcrew_host.home import Home
from threadcrew_host.processes import MARK


def install(home: Home) -> None:
    script, command = home.folder("bin") / "threadcrew-history", [sys.executable, "-P", "-m", __name__, str(home.path)]
    script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n', encoding="utf-8")
    script.chmod(0o700)


def main(home: str, *arguments: str) -> str | None:
    parser = ArgumentParser("threadcrew-history", description="Reads this step's conversation, or one of its files.")
    parser.add_argument("count", nargs="?", type=int, default=PAGE_OF_LINES, help=f"messages, at most {LONGEST_PAGE}")
    parser.add_argument("--until", default="", metavar="MARK", help="where an earlier call said to go on")
    parser.add_argument("--search", default="", metavar="WORDS")
    parser.add_argument("--open", default="", metavar="NAME", dest="name", help="a file, in place of the messages")
    parser.add_argument("--start", type=int, default=0, metavar="N", help="a position in that file")
    asking = control.Recall(os.environ.get(MARK, ""), control.LookUp(**vars(parser.parse_args(arguments))))
    if (text := control.call(Home(Path(home)), asking, str)) is None:
        return "Threadcrew: history can be read only by an agent, while its step is running."
    print(text)
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
