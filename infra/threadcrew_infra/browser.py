"""Opens a page in the user's browser."""

import os
import sys
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

_IN_A_TERMINAL = ("www-browser", "links", "links2", "elinks", "lynx", "w3m")


def show(address: Callable[[], str]) -> None:
    """Opens the page only on a graphical desktop. A text browser would take over the terminal, and cannot run it."""
    has_desktop = sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ
    has_display = has_desktop or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if not (has_display and sys.stdin.isatty() and sys.stdout.isatty()):
        return
    try:
        browser = webbrowser.get()
    except webbrowser.Error:
        return
    if Path(getattr(browser, "name", "")).name not in _IN_A_TERMINAL:
        threading.Thread(target=browser.open, args=(address(),), daemon=True).start()  # some browsers block
