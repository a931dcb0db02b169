"""`threadcrew-history [COUNT]`, on an agent's path: more of the conversation that its step belongs to."""

import os
import shlex
import sys
from pathlib import Path

from threadcrew.domain.lines import MAX_EARLIER_MESSAGES, MAX_HISTORY_MESSAGES
from threadcrew_host import control
from threadcrew_host.home import Home
from threadcrew_host.processes import MARK


def install(home: Home) -> None:
    script, command = home.folder("bin") / "threadcrew-history", [sys.executable, "-P", "-m", __name__, str(home.path)]
    script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n', encoding="utf-8")
    script.chmod(0o700)


def main(home: str, count: str = str(MAX_HISTORY_MESSAGES), *_: str) -> str | None:
    if not count.isdecimal():
        return f"Give a number of messages, at most {MAX_EARLIER_MESSAGES}."
    asking = control.Recall(os.environ.get(MARK, ""), min(int(count), MAX_EARLIER_MESSAGES))
    if (text := control.call(Home(Path(home)), asking, str)) is None:
        return "Threadcrew: this works only during a step."
    print(text)
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
