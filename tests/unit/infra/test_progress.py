import os
import pty
import sys
from contextlib import contextmanager, suppress

import pytest

from threadcrew_infra.output import Guarded
from threadcrew_infra.progress import awaited, counted, working

ERASE_LINE = "\x1b[2K"


@pytest.fixture
def terminal(monkeypatch):
    """Makes standard error a terminal within a block, and then gives what it was sent."""

    @contextmanager
    def terminal(kind="xterm"):
        monkeypatch.setenv("TERM", kind)
        (ours, theirs), shown = pty.openpty(), bytearray()
        with os.fdopen(theirs, "w", encoding="utf-8") as stream, monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", Guarded(stream))
            yield shown
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(ours, 4096):
                shown += chunk
        os.close(ours)

    return terminal


def test_a_terminal_sees_the_count_of_a_long_job_and_the_line_is_erased(terminal, capsys):
    with terminal() as shown, working("Exporting [all]", 2000) as count:
        assert sum(counted(range(1500), count)) == 1124250
    assert "Exporting [all]… 1,500 of 2,000" in shown.decode()
    assert (shown.decode().endswith(ERASE_LINE), capsys.readouterr().out) == (True, "")


def test_a_warning_gets_a_line_of_its_own_and_cannot_control_the_terminal(terminal):
    with terminal() as shown, working("Reading \x1b]0;title\x07"):
        print("warning: [bold]a\x1b]0;title\x07.md", file=sys.stderr)
    assert f"{ERASE_LINE}warning: [bold]a\\u001b]0;title\\u0007.md\r\n" in shown.decode()
    assert "\x07" not in shown.decode()


def test_the_line_is_gone_whenever_an_awaited_item_is_printed(terminal):
    with terminal() as shown:
        for item in awaited("Working", ["ONE", "TWO"]):
            print(item, file=sys.stderr)
    assert [f"{ERASE_LINE}{item}\r\n" in shown.decode() for item in ("ONE", "TWO")] == [True, True]


def test_a_pipe_and_a_terminal_that_cannot_erase_get_no_progress(terminal, capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    with working("Exporting") as count:
        count()
    with terminal("dumb") as shown, working("Exporting"):
        pass
    assert (shown, *capsys.readouterr()) == (b"", "", "")
