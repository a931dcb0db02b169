"""The table of inputs, each with its three sizes, the function that makes it, and the ways in that use it.

The large size is a hundred times the small one, unless the product's limit is lower. What an input stores stays for the
later ones. Files of 100 MB, documents, tables, peers and the ranking of knowledge have parts of their own.
"""

import random
import shutil
import sqlite3
import time
import uuid
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import count
from typing import NamedTuple

from tests import triggers
from tests.bench.scale import CARD, TEXT, add_line, add_task
from tests.crews import question
from tests.fakes.chat import Sent
from tests.fakes.models import Use
from tests.fakes.senders import deliver
from tests.schedules import ASKING, scheduled, will_draft
from tests.stack import until
from threadcrew.domain.bots.bot import Memory
from threadcrew.domain.task.task import State
from threadcrew.engines.embedded.storage import DATABASE
from threadcrew.store import Batch

HELLO = "@writer What is new?"
_WORDS = [*CARD.split(), "**figures**", "`total`", "季度报告", "[a page](https://example.invalid/a)", "\n\n", "\n- "]
_NUMBERS = count(1)


class Way(NamedTuple):
    name: str
    run: Callable
    """Takes the workbench, and what `make` has returned."""
    flat: bool = False
    """Whether the job is the same at every size."""


class Input(NamedTuple):
    name: str
    sizes: tuple[int, int, int]
    make: Callable
    ways: list[Way]
    bytes_each: int = 0
    """How much of each unit a job that is not flat has to hold."""


def hundredfold(small):
    return small, 10 * small, 100 * small


def prose(length):
    """Markdown that is never the same twice, so that no cache knows it."""
    return " ".join(random.Random(next(_NUMBERS)).choices(_WORDS, k=length // 3))[:length].strip()


def size_only(_bench, size):
    return size


def scripted(bench, bot, *replies):
    bench.stack.model.queue(bot, *replies)
    return bench


def brief(bench, bot="writer"):
    return scripted(bench, bot, "Read.")


def tool(way, bot, use, expected):
    """A request for which a bot calls a tool, whose output must have the expected words."""

    def run(bench, _):
        scripted(bench, bot, use, "Done.")
        (bench.chat if way == "chat" else bench.send)(f"@{bot} Well?")
        assert expected in (output := bench.stack.model.last(bot).outputs[-1]), output

    return Way(f"{way}, {use.tool.rpartition('__')[2]}", run)


def page(path, name="console", *, flat=True):
    return Way(name, lambda bench, _: bench.get(path), flat)


def said(text, *, flat=True):
    return Way("chat" if text == HELLO else f"chat, {text}", lambda bench, _: bench.chat(text), flat)


def command(*words, flat=True):
    return Way(" ".join(words), lambda bench, _: bench.command(*words), flat)


def chain(bench, steps):
    bench.configure(bots={f"bot-{n}": {} for n in range(steps)})
    return " ".join(f"@bot-{n}" for n in range(steps)) + " Pass it on."


def tool_output(bench, length):
    bench.tracker.listing = "THE-LIST " + prose(length)


def _latest_task(bench):
    return next(iter(bench.store.tasks.finished()))


def history(bench, lines):
    """A thread in Slack and one in the web chat, each with this many messages before the next request."""
    in_slack, thread = bench.chat(HELLO), uuid.uuid4().hex
    tasks = _latest_task(bench).id, bench.send(HELLO, thread)
    for message in (bench.store.tasks.envelope(task).message for task in tasks):
        for n in range(lines):
            add_line(bench.store, message.replace(id=str(n + 1)), time.time())
    return in_slack, thread


def memories(name, bench, number):
    bench.chat(HELLO)
    bot, room = bench.store.bots.card(name).id, _latest_task(bench).address.room_key
    bench.fill(Batch.put_memory, [Memory(bot, f"{n:010d}", f"Fact {n}. {prose(200)}", room) for n in range(number)])


def knowledge(bench, documents):
    (folder := bench.folder / "handbook").mkdir(exist_ok=True)
    for n in range(documents):
        (folder / f"{n}.md").write_text(f"# Page {n}\n\n{prose(2000)} {'lighthouse' * (n == 1)}")
    bench.configure(bots={"librarian": {"knowledge": ["handbook"]}})
    until(lambda: bench.store.indexes.job().due_at is None)


def change_a_document(bench, _):
    (bench.folder / "handbook/0.md").write_text(prose(2000))
    assert "Applied" in bench.command("apply", "--yes")


def bots(bench, number):
    bench.configure(bots=_specialists(number))
    return number


def _specialists(number):
    return {f"specialist-{n}": {"card": f"{CARD} {next(_NUMBERS)}"} for n in range(number)}


def change_every_bot(bench, number):
    bench.write_config(bots=_specialists(number))
    assert "Applied" in bench.command("apply", "--yes")


def crews(bench, number):
    crew = {"goal": "A short report.", "steps": [{"bot": "writer", "duty": "Write one page."}]}
    bench.configure(crews={f"crew-{n}": crew for n in range(number)})


def some_triggers(bench, number):
    webhook = triggers.section(when="state == 'failed'")
    bench.configure(triggers={"ci": webhook} | {f"hook-{n}": webhook for n in range(1, number)})


def fire(bench, length=200):
    """An event, until the answer to it is posted."""
    posts = bench.stack.slack.posts
    before, body = len(posts), {"state": "failed", "lines": prose(length).split("\n")}
    assert deliver(scripted(bench, "writer", "THE-CAUSE").stack, body, uuid.uuid4().hex)[0] == 202
    until(lambda: any("THE-CAUSE" in post.text for post in posts[before:]), every=0.004)


def event_of(bench, length):
    some_triggers(bench, 1)
    return length


def past_events(bench, number):
    some_triggers(bench, 1)
    for _ in range(number):
        assert deliver(bench.stack, {"state": "passed", "id": next(_NUMBERS)}, uuid.uuid4().hex)[0] == 202


def schedules(bench, number):
    stack = bench.stack
    if not bench.store.schedules.of("slack:U0ALICE"):
        will_draft(stack.model, scheduled("0 9 1 1 *", time_zone="Europe/Berlin", bots=["writer"]))
        shown = question(stack.slack, bench.chat(ASKING, ends="asking"))
        stack.deliver(stack.slack, stack.slack.press(shown, shown.buttons["Schedule"]))
    made = until(lambda: bench.store.schedules.of("slack:U0ALICE"))
    bench.fill(Batch.add_schedule, [made[0].replace(id=f"{n:06d}", version=0) for n in range(len(made), number)])


def waits(bench, number):
    tomorrow = time.strftime("%FT%TZ", time.gmtime(time.time() + 24 * 3600))
    for _ in range(number - len(list(bench.store.tasks.unfinished()))):
        asked = scripted(bench, "writer", Use("wait", until=tomorrow)).stack.tell(bench.stack.slack, HELLO)
        until(lambda asked=asked: bench.stack.slack.texts(asked), every=0.004)


def past_tasks(bench, number):
    task = bench.store.tasks.get(bench.send(HELLO))
    message = bench.store.tasks.envelope(task.id).message
    for _ in range(number):
        another = message.replace(key=uuid.uuid4().hex, address=message.address.replace(thread=uuid.uuid4().hex))
        add_task(bench.store, another, task.scope, "writer", State.DONE, time.time())
    return task.id


def export(bench, _):
    (bench.folder / "export.gz").unlink(missing_ok=True)
    assert "Wrote" in bench.command("export", "export.gz")


def import_anew(bench, _):
    """Into a copy of the stack as it was before it had any task."""
    shutil.rmtree(bench.folder / "copy", ignore_errors=True)
    shutil.copytree(bench.folder / "empty", bench.folder / "copy")
    assert "Added" in bench.command("import", "export.gz", "--state", "copy")


def keep_empty_copy(bench):
    state, copy = bench.stack.state.path, bench.folder / "empty"
    shutil.copytree(state, copy, ignore=shutil.ignore_patterns(f"{DATABASE}*", "*.sock"))
    with closing(sqlite3.connect(state / DATABASE)) as source, closing(sqlite3.connect(copy / DATABASE)) as target:
        source.backup(target)


def _file(bench, size):
    (path := bench.folder / "log.txt").write_text(prose(size))
    return path


INPUTS = [
    Input("tasks", hundredfold(30), past_tasks, [
        said(HELLO),
        said("status"),
        page("/tasks"),
        page("/audit", "console, audit"),
        page("/usage", "console, usage"),
        page("/summary", "console, summary", flat=False),
        command("tasks", "list"),
        Way("tasks show", lambda bench, task: bench.command("tasks", "show", task), flat=True),
        command("tasks", "summary", flat=False),
        command("audit"),
        Way("export", export),
        Way("import", import_anew),
    ]),
    Input("message", hundredfold(390), size_only, [
        Way("chat", lambda bench, n: brief(bench).chat(f"@writer {prose(n)}")),
        Way("API", lambda bench, n: brief(bench).send(f"@writer {prose(n)}")),
        Way("ask", lambda bench, n: brief(bench).ask(f"@writer {prose(n)}")),
        Way("MCP", lambda bench, n: brief(bench).mcp("ask", bot="writer", text=prose(n))),
        Way("host", lambda bench, n: brief(bench, "coder").chat(f"@coder {prose(n)}")),
    ], 4),
    Input("answer", hundredfold(1000), size_only, [
        Way("chat", lambda bench, n: scripted(bench, "writer", prose(n)).chat(HELLO)),
        Way("API", lambda bench, n: scripted(bench, "writer", prose(n)).send(HELLO)),
        Way("MCP", lambda bench, n: scripted(bench, "writer", prose(n)).mcp("ask", bot="writer", text="Well?")),
        Way("host", lambda bench, n: scripted(bench, "coder", prose(n)).chat("@coder Well?")),
        Way("host's agent", lambda bench, n: bench.chat(f"@tester do yes A line of the log. | head -c {n}")),
    ], 4),
    Input("chain's steps", (2, 5, 20), chain, [
        Way("chat", lambda bench, text: bench.chat(text)),
        Way("API", lambda bench, text: bench.send(text)),
    ]),
    Input("file", hundredfold(50_000), _file, [
        Way("chat", lambda bench, path: bench.chat(HELLO, files=[Sent(path.name, path.read_bytes(), "text/plain")])),
        Way("API", lambda bench, path: bench.send(HELLO, file=path.read_bytes())),
        Way("ask", lambda bench, path: bench.ask("--file", path, HELLO)),
        Way("host", lambda bench, path: bench.send("@tester do wc $FILE1", file=path.read_bytes())),
    ], 1),
    Input("tool's output", hundredfold(5000), tool_output, [
        tool("chat", "researcher", Use("tracker__list_incidents"), "THE-LIST"),
    ], 4),
    Input("history", hundredfold(20), history, [
        Way("chat", lambda bench, threads: bench.chat(HELLO, after=threads[0])),
        Way("API", lambda bench, threads: bench.send(HELLO, threads[1])),
        Way("host", lambda bench, threads: bench.send("@coder Well?", threads[1])),
        tool("API", "writer", Use("read_room"), TEXT),
        tool("API", "writer", Use("search_messages", words="markup"), TEXT),
        page("/rooms/owner/messages", "web chat"),
    ], 100),
    Input("memories searched", (10, 40, 200), partial(memories, "researcher"), [
        tool("chat", "researcher", Use("recall", query="fact"), "Fact"),
    ]),
    Input("memories", hundredfold(2), partial(memories, "writer"), [
        said(HELLO, flat=False),
        page("/bots/writer/memories"),
    ]),
    Input("knowledge", hundredfold(20), knowledge, [
        tool("chat", "librarian", Use("search_knowledge", query="lighthouse"), "1.md"),
        page("/bots/librarian", flat=False),
        Way("apply", change_a_document),
    ], 2000),
    Input("bots", hundredfold(10), bots, [
        said(HELLO),
        page("/bots", flat=False),
        page("/rooms/owner/bots", "web chat", flat=False),
        Way("MCP", lambda bench, _: bench.mcp("list_bots")),
        command("bots", "list", flat=False),
        Way("apply", change_every_bot),
    ], 2000),
    Input("saved crews", hundredfold(1), crews, [
        said("@crew-0 for March"),
        said("crews", flat=False),
        page("/crews", flat=False),
    ]),
    Input("triggers", hundredfold(2), some_triggers, [
        Way("webhook", lambda bench, _: fire(bench), flat=True),
        said(HELLO),
        page("/triggers", flat=False),
        command("triggers", "list", flat=False),
    ]),
    Input("event", hundredfold(5000), event_of, [Way("webhook", fire)], 4),
    Input("past events", hundredfold(5), past_events, [
        Way("webhook", lambda bench, _: fire(bench), flat=True),
        page("/triggers/ci/events"),
    ]),
    Input("schedules", hundredfold(2), schedules, [
        said(HELLO),
        said("schedules", flat=False),
        page("/schedules", flat=False),
    ]),
    Input("waits", hundredfold(2), waits, [
        said(HELLO),
        said("status", flat=False),
        page("/tasks", flat=False),
    ]),
]  # fmt: skip
