"""Runs each parser on the largest and deepest inputs that can reach it, and then on those of `excess.py`.

The inputs repeat each language's slowest pieces up to the limit, and add deep nesting, YAML aliases and archives of
zeros. Each case runs under a cap on memory and on time.
"""

import gc
import gzip
import logging
import resource
import signal
import sys
import time
from contextlib import suppress
from functools import partial
from itertools import chain, product
from random import Random

import psutil

import tests.conftest  # noqa: F401  for its dummy AWS environment
from tests.fuzz import pieces, readers, teams
from tests.fuzz.excess import EXCESSES
from tests.fuzz.scene import scene
from tests.fuzz.subjects import phrases
from tests.fuzz.targets import TARGETS
from threadcrew.agents.tools.clients.http import MAX_BYTES
from threadcrew.domain.bots.bot import MAX_MATERIAL_CHARS
from threadcrew.domain.messages.message import MAX_MESSAGE_CHARS
from threadcrew.domain.task.result_checks import MAX_RESULT_CHARS
from threadcrew.domain.triggers.event import MAX_EVENT_BYTES
from threadcrew.features.triggers.bodies import FORM
from threadcrew.intake.webhooks import LARGEST_BODY
from threadcrew.platforms.discord import markup as discord
from threadcrew.platforms.feishu import markup as feishu
from threadcrew.platforms.slack import markup as slack
from threadcrew.platforms.teams import posts as teams_posts
from threadcrew.platforms.telegram import markup as telegram
from threadcrew.wire.messages import LONGEST_DETAIL, LONGEST_RESULT
from threadcrew_host.builds.children import MOST_OUTPUT
from threadcrew_infra.config.reader import LARGEST_FILE
from threadcrew_infra.workspaces.reader import MOST_MEMORY_LINES

SECONDS, MEGABYTES = 5, 512
WAITING_S = 30
"""By the clock, for a case that hangs without using the processor."""
PAIRS, PROBE_CHARS, SLOWEST = 300, 4000, 3

TEXTS = {
    "leading names": (pieces.NAMES, MAX_MESSAGE_CHARS),
    "command": (pieces.COMMANDS, MAX_MESSAGE_CHARS),
    "words of time": (phrases.TIMES, MAX_MESSAGE_CHARS),
    "redo": (phrases.REDOS, MAX_MESSAGE_CHARS),
    "names in Chinese": (phrases.NAMES, MAX_MESSAGE_CHARS),
    "topic of a room": (phrases.TOPICS, MAX_RESULT_CHARS),
    "markdown in a card": (pieces.MARKDOWN, MAX_RESULT_CHARS),
    "markdown in a terminal": (pieces.MARKDOWN, MAX_RESULT_CHARS),
    "possible reasoning": (pieces.PROTOCOL, MAX_RESULT_CHARS),
    "index of knowledge": (pieces.SHELL, MAX_MATERIAL_CHARS),
    "name in a notice": (pieces.MARKDOWN, MAX_MESSAGE_CHARS),
    "text from Slack": (pieces.SLACK, LARGEST_BODY),
    "HTML from Teams": (teams.HTML, LARGEST_BODY),
    "file name": (pieces.PATHS, MAX_MESSAGE_CHARS),
    "preview path": (pieces.PATHS, MAX_MESSAGE_CHARS),
    "text in a prompt": (pieces.FENCES, MAX_RESULT_CHARS),
    "protocol": (pieces.PROTOCOL, MAX_RESULT_CHARS),
    "reasoning": (pieces.PROTOCOL, LONGEST_RESULT),
    "written calls": (pieces.CALLS, MAX_RESULT_CHARS),
    "filter": (pieces.PROTOCOL + pieces.SECRETS, MAX_RESULT_CHARS),
    "unfinished text": (pieces.PROTOCOL, MAX_RESULT_CHARS),
    "attached text": (pieces.PROTOCOL, MAX_RESULT_CHARS),
    "markdown": (pieces.MARKDOWN, MAX_RESULT_CHARS),
    "sources": (pieces.LINKS, MAX_RESULT_CHARS),
    "redaction": (pieces.SECRETS, LONGEST_DETAIL),
    "shell line": (pieces.SHELL, LONGEST_DETAIL),
    "kind of action": (pieces.SHELL, LONGEST_DETAIL),
    "evidence": (pieces.SECRETS, MOST_OUTPUT),
    "screening": (pieces.SECRETS, MAX_MATERIAL_CHARS),
    "search of knowledge": (pieces.SHELL, MAX_MATERIAL_CHARS),
    "page": (pieces.HTML, MAX_BYTES),
}
"""What each is made of, and the limit that holds before it."""


class TooSlow(BaseException):
    pass


def seconds_of(work):
    began = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    signal.alarm(WAITING_S)
    try:
        work()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.alarm(0)
    return time.process_time() - began


def parse(name, given):
    """A refusal is as good as a result."""
    with suppress(*TARGETS[name].refusals):
        TARGETS[name].parse(given)


def repeated(name):
    """A short probe picks the pieces whose repetition is slowest."""
    parts, limit = TEXTS[name]

    def text(piece, length):
        whole = piece * (length // len(piece.encode()))
        return whole.encode() if name == "page" else whole

    pairs = [a + b for a, b in product(parts, parts)]
    candidates = [*parts, *Random(0).sample(pairs, min(PAIRS, len(pairs)))]
    for piece in sorted(candidates, key=lambda piece: -seconds_of(partial(parse, name, text(piece, PROBE_CHARS))))[
        :SLOWEST
    ]:
        yield name, f"{piece!r} to {limit:,} bytes", text(piece, limit)


def bombs():
    for about, body in {"lists": b"[" * LARGEST_BODY, "objects": b'{"a":' * (LARGEST_BODY // 5)}.items():
        plain = (
            "slack",
            "telegram",
            "discord",
            "activity from Teams",
            "peer message",
            "pairing and tickets",
            "search results",
            "configuration",
        )
        answers = ("peer's response", "identity provider", "frame to a host", "Telegram's poll", "Discord's Gateway")
        yield from ((name, f"nested {about}", b'{"b":' + body) for name in answers)
        yield from ((name, f"nested {about}", body) for name in plain)
        yield "unsigned body for Feishu", f"nested {about}", body
        yield "Feishu's long connection", f"nested {about}", [body]
        yield "mcp", f"nested {about}", body
        yield "an MCP tool's result", f"nested {about}", b'{"content": [], "structuredContent": {"a":' + body
        yield "a trigger's webhook", f"nested {about}", (body, FORM, "")
        yield "event's filter", f"nested {about}", ("a", body.decode())
        yield "event from AWS", f"nested {about}", ("Alarm", body.decode(), None)
        yield "frame", f"nested {about}", body[:30_000]
        yield "api", f"nested {about}", ("POST", "/rooms/alice/messages", body)
        yield "plan", f"nested {about}", body[:MAX_RESULT_CHARS].decode()
        yield "completion stream", f"nested {about}", [b'data: {"error": %s\n\n' % body]
        yield "export", f"nested {about}", readers.exported(b'{"threadcrew_export": 1}', b'{"pk": {"S": ' + body)
    for piece in (b"a=1&", b"%", b"\xff"):
        yield "event's body", f"a form of {piece!r}", (piece * (MAX_EVENT_BYTES // len(piece)), FORM)
    for charset in ("punycode", "idna", "utf-7"):
        yield "event's body", f"in {charset}", (b"a" * (MAX_EVENT_BYTES - 1) + b"\xff", f"a; charset={charset}")
    yield "trigger's pattern", "nested repeats", "((a{1000}){1000}){1000}"
    aliases = b"".join(b"k%d: &k%d [*k%d, *k%d, *k%d]\n" % (n + 1, n + 1, n, n, n) for n in range(40))
    yield "configuration", "3 ** 40 aliases", b"k0: &k0 a\n" + aliases
    yield "workspace", "3 ** 40 aliases", {"skills/a/SKILL.md": b"---\nk0: &k0 a\n%sdescription: *k40\n---\n" % aliases}
    yield "export", "1 GB of zeros", gzip.compress(bytes(10**7)) * 100
    fences = "".join("`" * length + "a\n" for length in range(400, 3, -1))
    yield "filter", "ever shorter fences", fences.ljust(MAX_RESULT_CHARS, "\n")
    yield "reasoning", "blocks that are never closed", "<think><final>" * (LONGEST_RESULT // 14)
    for piece in ("- a\n", "# a\n", "> ", "a", "\n", "<!--a-->\n\n"):
        lines = "".join((piece * MAX_MATERIAL_CHARS).splitlines(keepends=True)[:MOST_MEMORY_LINES])
        memories = lines[:MAX_MATERIAL_CHARS].encode()
        yield "workspace", f"memories of {piece!r}", {"MEMORY.md": memories}
    yield "configuration", "5 MB of comments", b"# a comment\n" * (LARGEST_FILE // 12)
    for count in (3_000, 300_000):
        old, new = ("".join(f"{n * step % 101}\n" for n in range(count)) for step in (1, 2))
        edit = {"type": "diff", "path": "a", "oldText": old, "newText": new}
        yield "agent's request", f"{count:,} changed lines", {"toolCallId": "1", "content": [edit]}


def short_lines():
    """A card for Teams has a block for each line, so these make the most parts."""
    rules = "---\n" * (MAX_RESULT_CHARS // 4)
    for module, live in product((discord, feishu, slack, teams_posts, telegram), (False, True)):
        yield f"{module.__name__}, horizontal rules, {live=}", partial(module.render, rules, live=live)


def cases():
    for name, about, given in chain(*map(repeated, TEXTS), bombs()):
        yield f"{name}, {about}", partial(parse, name, given)
    yield from short_lines()
    yield from ((f"{name}, past its limit", excess.check) for name, excess in EXCESSES.items())


def cap_memory():
    """The interpreter, the libraries that are loaded by now and what earlier cases have left do not count."""
    gc.collect()
    data = psutil.Process().memory_info().data
    resource.setrlimit(resource.RLIMIT_DATA, (data + MEGABYTES * 2**20, resource.RLIM_INFINITY))


def interrupt(*_):
    raise TooSlow


def main():
    logging.disable()
    scene()
    signal.signal(signal.SIGPROF, interrupt)
    signal.signal(signal.SIGALRM, interrupt)
    cap_memory()
    failures = 0
    for about, work in cases():
        cap_memory()
        try:
            verdict = f"{seconds_of(work):.2f} s"
        except (Exception, TooSlow) as error:
            verdict, failures = f"FAILED with {error!r:.200}", failures + 1
        print(f"{about}: {verdict}", flush=True)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
