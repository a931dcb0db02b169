"""Opening a browser for whoever runs `threadcrew up --chat`."""

import os
import pty
import subprocess
import sys

import pytest

PROGRAM = """
import sys, threading
from threadcrew_infra import browser
sys.platform = "linux"
browser.show(lambda: "http://127.0.0.1/the-link")
for thread in set(threading.enumerate()) - {threading.current_thread()}:
    thread.join()
"""


@pytest.mark.parametrize(
    ("installed", "display", "has_terminal", "opens"),
    [
        ("a-browser", ":0", True, True),
        ("a-browser", "", True, False),
        ("a-browser", ":0", False, False),
        ("lynx", ":0", True, False),
        (None, ":0", True, False),
    ],
)
def test_only_a_real_browser_is_opened_and_only_for_a_person(tmp_path, installed, display, has_terminal, opens):
    environment, opened = {"PATH": str(tmp_path), "DISPLAY": display, "TERM": "xterm"}, tmp_path / "opened"
    if installed:
        (tmp_path / installed).write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
        (tmp_path / installed).chmod(0o700)
        environment["BROWSER"] = installed
    ours, theirs = pty.openpty()
    stream = theirs if has_terminal else subprocess.DEVNULL
    subprocess.run([sys.executable, "-c", PROGRAM], env=environment, stdin=stream, stdout=stream, check=True)
    os.close(ours)
    os.close(theirs)
    assert (opened.exists() and opened.read_text()) == (opens and "http://127.0.0.1/the-link\n")
