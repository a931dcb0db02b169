"""What the command shows in a terminal, and that no foreign text steers it."""

import json
import logging
import re
import sys
from contextlib import nullcontext

import pytest

from tests.markdown_cases import AS_WRITTEN, READINGS, WIDE_TABLE, WIDE_TABLE_CELLS
from threadcrew_infra import cli
from threadcrew_infra.commands import listings, runtime
from threadcrew_infra.problem import Problem

OUR_STYLES = re.compile(r"\x1b\[(?:0|1|3|4|9|3[0-79]|49|9[0-7]|;)+m")
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
STEERING = "a\x1b]52;c;aGk=\x1b\\ \x9d0;title\x9c \x9b2J \x1b[8m \x07\x08\r\x7fz"


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs the command, and gives all that it wrote."""

    def run(*words):
        with monkeypatch.context() as patch:
            for stream in ("stdout", "stderr"):  # the command replaces them
                patch.setattr(sys, stream, getattr(sys, stream))
            patch.setattr(sys, "argv", ["threadcrew", *words])
            with pytest.raises(SystemExit):
                cli.main()
        return "".join(capsys.readouterr())

    return run


@pytest.fixture
def ask(run, monkeypatch):
    """What `ask` writes for this answer."""

    def ask(answer, *, is_terminal=True, columns=80):
        class Answering:
            def send(self, text, files):
                return "task"

            def follow(self, tasks):
                yield {"statuses": [], "card": None, "text": answer, "files": [], "buttons": []}

        for name, value in {"TTY_COMPATIBLE": int(is_terminal), "COLUMNS": columns, "TERM": "xterm"}.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr(runtime, "connected", lambda *_: nullcontext())
        monkeypatch.setattr(runtime, "Client", lambda *_: Answering())
        return run("ask", "hello")

    return ask


@pytest.fixture
def run_as_a_command(run, monkeypatch):
    def run_as_a_command(work):
        monkeypatch.setattr(runtime, "connected", lambda *_: work() or sys.exit())
        return run("chat")

    return run_as_a_command


@pytest.mark.parametrize("is_terminal", [True, False])
@pytest.mark.parametrize(
    "answer",
    [
        "<http://example.com/%1B%5D52;c;aGk=%1B%5C>",
        "[a](http://example.com/%1B%5D0;x%07) ![&#27;c](http://example.com/&#27;c)",
        "&#27;]52;c;aGk=&#7; &#x9b;2J &#13; &#12; &#8;",
        STEERING,
        f"`{STEERING}`\n\n```py\n{STEERING}\n```\n\n> $x_{STEERING}$\n\n|a|\n|-|\n|{STEERING}|",
    ],
)
def test_no_answer_steers_the_terminal(ask, answer, is_terminal):
    shown = ask(answer, is_terminal=is_terminal)
    assert shown.strip()
    assert CONTROL.findall(OUR_STYLES.sub("", shown) if is_terminal else shown) == []


def test_nothing_that_a_command_prints_logs_or_fails_with_steers_the_terminal(run_as_a_command):
    def work():
        print(STEERING)
        sys.stderr.writelines(STEERING)
        logging.StreamHandler().emit(logging.makeLogRecord({"msg": STEERING}))
        raise Problem(STEERING)

    shown = run_as_a_command(work)
    assert (CONTROL.findall(shown), shown.count(r"a\u001b]52;c;aGk=")) == ([], 4)


def test_json_steers_nothing_and_loses_nothing(run_as_a_command):
    shown = run_as_a_command(lambda: listings.as_json(name=STEERING))
    assert (CONTROL.findall(shown), json.loads(shown)) == ([], {"name": STEERING})


def test_an_answer_keeps_its_styles(ask):
    assert ask(READINGS["bold beside chinese"][0]) == "\x1b[1m优点：\x1b[0m部署简单，适合\x1b[1m小团队\x1b[0m使用\n\n"


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        (AS_WRITTEN["windows paths"], AS_WRITTEN["windows paths"]),
        ("$$\na\n=\n- b\n$$", "a\n=\n- b"),
        ("1. a\n1. `Vec<T>`", "1. a\n2. Vec<T>"),
        ("> a\n> **b**\n\n[c](https://e.com) https://e.com/x查看", "▌ a\n▌ b\n\nc (https://e.com) https://e.com/x查看"),
    ],
)
def test_an_answer_keeps_its_meaning(ask, answer, shown):
    assert OUR_STYLES.sub("", ask(answer)).strip() == shown


@pytest.mark.parametrize("columns", [30, 200])
def test_a_table_keeps_every_cell_at_any_width(ask, columns):
    shown = ask(WIDE_TABLE, columns=columns)
    assert [cell for cell in WIDE_TABLE_CELLS if cell not in shown] == []
