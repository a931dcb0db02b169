"""Measures the embedded engine: against the emulators, in a burst, and with a million stored messages.

Starts are timed on a state directory that exists. Idle memory is the proportional set size of all of a stack's
processes, after it has answered. The burst's memory is the peak resident size; its client and the fakes share the
stack's cores. The million messages are copies of the rows that one answered message leaves.

The comparison with OpenClaw in `docs/performance.md` is no part of this program. Both ran in turns against the same
fake Slack and model, for 3 starts and 15 answers. Ours against OpenClaw's, with the target for the ratio: a start 0.9 s
against 16.7 s (0.07), an answer 24 ms against 425 ms (0.15), and idle memory 155 MB against 929 MB (0.25).
"""

import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial

import httpx
import psutil

from tests.bench import memory
from tests.bench.rounds import ROUNDS, WARM_UP, in_turns
from tests.fakes.models import echo
from tests.stack import ENGINES, Stack, until
from threadcrew.engines.embedded.storage import DATABASE

STARTS, SETTLE_S = 5, 15
BURST, MILLION = 500, 1_000_000


def _stacks(running, folder, **engines):
    stacks = {}
    for name, engine in engines.items():
        (folder / name).mkdir()
        stack = stacks[name] = running.enter_context(Stack(folder / name, engine))
        del stack.config["discord"]
        stack.config |= {"models": {"default": stack.models.config()}, "bots": {}}
        stack.start()
    return stacks


def _answer(stack):
    started, said = time.perf_counter(), stack.tell(stack.slack, "What is new?")
    assert stack.outcome(stack.slack, said) == "done"
    return stack.slack.posts[-1].at - started


def _start(stack):
    started = time.perf_counter()
    stack.launch(stderr=subprocess.DEVNULL)
    seconds = time.perf_counter() - started
    _end(stack)
    return seconds


def _end(stack):
    with stack.process as process:
        process.terminate()
    stack.process = None


def _idle_mb(stack):
    """Proportional set size, of the process and all of its descendants."""
    process = psutil.Process(stack.process.pid)
    return sum(each.memory_full_info().pss for each in (process, *process.children(recursive=True))) / 2**20


def _each(timed, stacks):
    return {name: partial(timed, stack) for name, stack in stacks.items()}


def _ratio(name, figures, target, unit, scale=1):
    first, second = figures.values()
    return name, first / second, target, f"{first * scale:.0f} {unit} ÷ {second * scale:.0f} {unit}"


def _answers_and_starts(stacks, starts, between=lambda: None):
    in_turns(WARM_UP, **_each(_answer, stacks))
    answers, found = in_turns(ROUNDS, **_each(_answer, stacks)), between()
    for stack in stacks.values():
        _end(stack)
    return answers, in_turns(starts, **_each(_start, stacks)), found


def beside_the_emulators(folder):
    def idle():
        time.sleep(SETTLE_S)
        return {name: _idle_mb(stack) for name, stack in stacks.items()}

    with ExitStack() as running:
        stacks = _stacks(running, folder, **dict(zip(ENGINES, ENGINES, strict=True)))
        answers, starts, sizes = _answers_and_starts(stacks, STARTS, idle)
    yield _ratio("start to ready ÷ emulated", starts, 0.35, "ms", 1000)
    yield _ratio("mention to answer ÷ emulated", answers, 0.33, "ms", 1000)
    yield _ratio("idle memory ÷ emulated", sizes, 0.34, "MB")


def burst(folder):
    """All are sent at once, each on a connection of its own, to a stack that has answered once."""
    with ExitStack() as running:
        (stack,) = _stacks(running, folder, only="embedded").values()
        _answer(stack)
        stack.model.reply = lambda call: time.sleep(1) or echo(call)
        requests = [stack.slack.webhook(stack.slack.say(f"Question {n}").body) for n in range(BURST)]
        http = running.enter_context(
            httpx.Client(timeout=60, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))
        )

        def send(request):
            path, headers, body = request
            return http.post(stack.url + path, headers=headers, content=body).status_code, time.perf_counter()

        before, started = len(stack.slack.posts), time.perf_counter()
        with ThreadPoolExecutor(BURST) as threads:
            replies = list(threads.map(send, requests))
        refused = sum(status != 200 for status, _ in replies)

        def answers():
            return [post for post in stack.slack.posts[before:] if post.text.startswith("concierge answers: Question")]

        until(lambda: len(answers()) >= BURST - refused, 300, every=0.5)
        seconds, peak = max(post.at for post in answers()) - started, memory.peak_of(stack.process.pid)
    yield (
        f"burst of {BURST}: not taken",
        refused,
        0,
        f"the last was acknowledged after {max(at for _, at in replies) - started:.1f} s",
    )
    yield "  all answered, s", seconds, 30, "by a model that takes a second"
    yield "  peak memory, MB", peak, 400, ""


def million(folder):
    with ExitStack() as running:
        stacks = _stacks(running, folder, full="embedded", empty="embedded")
        rows = _multiply_one_message(stacks["full"])
        answers, starts, _ = _answers_and_starts(stacks, 3 * STARTS)
    yield "rows of a million messages, millions", rows / 1e6, None, ""
    yield _ratio("answer, a million messages ÷ none", answers, 1.2, "ms", 1000)
    yield _ratio("start, a million messages ÷ none", starts, 1.2, "ms", 1000)


def _multiply_one_message(stack):
    """Copies all that an answered message leaves for good, each time for another task in another thread."""
    said = stack.tell(stack.slack, "What is new?")
    stack.outcome(stack.slack, said)
    until(lambda: not stack.deployment.store.overdue(time.time() + 3600).conversations)
    task, thread = next(iter(stack.deployment.store.tasks.finished())).id, said.place.thread
    _end(stack)
    stack.owner.storage.database.close()
    with closing(sqlite3.connect(stack.state.path / DATABASE, isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000")
        own = "SELECT rowid FROM items WHERE expires_at IS NULL AND (instr(pk, ?) OR instr(pk, ?))"
        copy = """
            WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < :count)
            INSERT INTO items SELECT replace(replace(pk, :task, printf('0%011d', n)), :thread, printf('1.%010d', n)),
                sk, format, version, due_at, expires_at, listed_in, listed_at - n, counts, body
            FROM copies, items WHERE items.rowid = :row"""
        for (row,) in database.execute(own, [task, thread]).fetchall():
            database.execute(copy, {"count": MILLION, "task": task, "thread": thread, "row": row})
        (rows,) = database.execute("SELECT max(rowid) FROM items").fetchone()
    stack.start()
    return rows
