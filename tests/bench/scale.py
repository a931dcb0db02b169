"""Compares one answer in a simulated deployment of the usual `Size` with one in a deployment ten times as large.

One question goes to a named bot, and one to the concierge. New threads alternate with a thread that holds a tenth of
all messages, which is more than a prompt takes at either size. No function has anything in its cache, and reads are
counted as DynamoDB bills them. Each figure is a ratio of medians.

Until a conversation fills the prompt, its length does count. A thread of 500 messages in place of 50 takes up to 1.6
times the read units, 3.2 times the items and 1.4 times the memory. In a Discord thread, catching up reads 200 lines
more.

`tests/behaviour/store/test_scale.py` checks that no role may scan the table, and that no partition is written by
every answer. Requests that wait for one bot do share a partition, and the threads of a web room share its record.
"""

import gc
import time
import tracemalloc
from bisect import bisect_left, bisect_right, insort
from collections import Counter, defaultdict
from contextlib import ExitStack
from math import ceil
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack
from tests.fakes.table import MemoryTable
from tests.fakes.telegram import FakeTelegram
from tests.simulation import Clock, Simulation
from threadcrew.domain.audit import Audit, AuditEvent
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import Envelope
from threadcrew.domain.messages.posts import Posted
from threadcrew.domain.settings import Limits
from threadcrew.domain.task.task import State, Task
from threadcrew.domain.usage import Payer, Spend
from threadcrew.domain.webchat.rooms import Entry
from threadcrew.log import log
from threadcrew.platforms.web import timeline

ROUNDS, WARM_UP = 60, 5
QUESTIONS = {"concierge": "@concierge What is new?", "@bot": "@writer What is new?"}
CARD = "Collects the facts and sources on a subject, checks them, and says what is still uncertain. " * 2
TEXT = "A message of about the usual length, with **some markup** and 一些中文 in it."
ATTRIBUTE_BYTES = 60  # of an item, besides its key and its body
LAST = "\U0010ffff"


class Size(NamedTuple):
    messages: int = 5000
    tasks: int = 1000
    bots: int = 10
    rooms: int = 20
    installations: int = 6

    def times(self, factor):
        return Size(*(factor * each for each in self))


class MeteredTable(MemoryTable):
    """Finds a page by bisection, so that its own size costs nothing, and counts reads as DynamoDB bills them."""

    def __init__(self):
        super().__init__()
        self.used = Counter()
        self._sorted = defaultdict(list)

    def get(self, key):
        self._bill([key])
        return super().get(key)

    def get_many(self, keys):
        for key in keys:
            self._bill([key])
        return super().get_many(keys)

    def query(self, prefix, *, after="", before="", newest_first=False, page=100):
        """A page is paid for whole, however little of it is used."""
        keys, places = self._between(prefix, after and after + LAST, before or LAST)
        places = places[::-1] if newest_first else places
        for start in range(0, len(places) + 1, page):
            self._bill(found := [keys[place] for place in places[start : start + page]])
            yield from [self.rows[key].body for key in found]

    def counts(self, prefix):
        keys, places = self._between(prefix, "", LAST)
        self._bill(found := [keys[place] for place in places])
        return ((key, dict(self.counters[key])) for key in found)

    def get_counts(self, keys):
        for key in keys:
            self._bill([key])
        return super().get_counts(keys)

    def add(self, key, counts):
        super().add(key, counts)
        self._index(key)

    def write(self, writes):
        super().write(writes)
        for write in writes:
            self._index(write.key)

    def _between(self, prefix, first, last):
        keys = self._sorted[prefix.partition]
        ends = [prefix._replace(sort=prefix.sort + end) for end in (first, last)]
        return keys, range(bisect_left(keys, ends[0]), bisect_right(keys, ends[1]))

    def _index(self, key):
        keys = self._sorted[key.partition]
        del keys[bisect_left(keys, key) : bisect_right(keys, key)]
        if key in self.rows or key in self.counters:
            insort(keys, key)

    def _bill(self, keys):
        bodies = {key: self.rows[key].body if key in self.rows else b"" for key in keys}
        size = sum(ATTRIBUTE_BYTES + len(key.partition + key.sort) + len(body) for key, body in bodies.items())
        cards = sum(key.sort.startswith(("CARD#", "RACK#")) for key in keys)
        self.used.update(units=max(ceil(size / 4096), 1), items=len(keys), cards=cards)


def metered_simulation():
    with patch("tests.simulation.MemoryTable", MeteredTable):
        return Simulation(Clock())


def fill(crew, platform, telegram, size, long_conversation):
    """Gives the deployment a past, and puts as much of it as it can in the way of the next answer.

    Returns a message of the conversation that has `long_conversation` of the messages. Every task is its author's.
    """
    bots = ["writer", *(f"specialist-{n}" for n in range(1, size.bots))]
    chats = [
        *telegram.config["chats"],
        *range(-1002000000000, -1002000000000 + size.installations - Size().installations),
    ]
    crew.price = 0.001
    crew.configure(
        bots={name: {"card": CARD} for name in bots},
        telegram=telegram.config | {"chats": chats},
        limits={"monthly_dollars": 1e6},
    )
    said = crew.tell(platform, "hello")
    first = crew.task(said)
    asked, began = crew.store.tasks.envelope(first.id).message.replace(text=TEXT), crew.clock() - 7 * 24 * 3600

    def message_in(conversation, n):
        room = asked.address.room + str(conversation % size.rooms or "")
        address = asked.address.replace(room=room, thread=f"past-{conversation}") if conversation else asked.address
        return asked.replace(key=f"{first.id}-{n}", id=str(n + 1), address=address)

    for n in range(size.tasks):
        state = State.DONE if n % 21 else State.PAUSED
        add_task(crew.store, message_in(n + 1, n), first.scope, bots[n % size.bots], state, began + n)
    for n in range(size.messages):
        add_line(crew.store, message_in(0 if n < long_conversation else n % size.tasks + 1, n), began + n)
    for n in range(1, size.rooms):
        scope, batch = first.scope.replace(room=f"{first.scope.room}{n}"), crew.store.batch(began)
        roster = crew.store.bots.catalog(scope, asked.author).roster
        batch.put_roster(scope, roster.after("disable", "writer"), crew.store.bots.cards_named(["writer"])["writer"])
        batch.commit()
    if long_conversation:
        crew.tell(platform, QUESTIONS["concierge"], after=said)  # its summary is written after the first answer
    return said


def add_task(store, message, scope, bot, state, at):
    task, batch = Task.of(message, scope, (bot,), state, at), store.batch(at)
    batch.add_envelope(Envelope.of(task.id, message, (bot,), "named"))
    batch.count_request(message)
    batch.put_task(None, task)
    batch.add_audit([AuditEvent.of(Audit("received"), task, at)])
    batch.put_conversation(store.conversations.get(message.address.conversation))
    batch.put_posted(message.address, f"answer-{message.id}", Posted(task.id, bot, TEXT))
    batch.commit()
    payer = Payer(bot, f"{message.address.platform}:{message.author.id}", message.address.room)
    store.usage.charge(payer, Spend.of_call(120, 0.001), at)


def add_line(store, message, at):
    batch = store.batch(at)
    batch.put_line(message.address, Line.of(message).replace(stamp=batch.stamp(message.id)))
    if message.address.platform == "web" and (room := store.rooms.get(message.address.room)):
        batch.put_room(*timeline.appended(room, Entry("person", message.author.id, TEXT), at))
    batch.commit()


def answer(crew, platform, question, after=None):
    """What it reads and how long it takes. No function has anything in its cache, as with rare traffic."""
    crew.clock.now += Limits().refresh_s + 1
    said, before, calls = platform.say(question, after=after), crew.table.used.copy(), len(crew.model.calls)
    began = time.perf_counter()
    crew.deliver(platform, said)
    crew.settle()
    used = crew.table.used - before + Counter(ms=(time.perf_counter() - began) * 1000)
    answers = [bot for bot in crew.model.bots[calls:] if bot != "summariser"]
    assert (platform.statuses(said)[-1], len(answers)) == ("done", 1)
    return used


def _kilobytes(*arguments):
    """The most that is allocated at one time, with what the caches keep."""
    gc.collect()
    tracemalloc.start()
    try:
        answer(*arguments)
        return Counter(kb=tracemalloc.get_traced_memory()[1] / 1000)
    finally:
        tracemalloc.stop()


def _deployment(fakes, size):
    crew = metered_simulation()
    slack, telegram, discord = (
        fakes.enter_context(fake(crew.clock)) for fake in (FakeSlack, FakeTelegram, FakeDiscord)
    )
    crew.configure(slack=slack.config, discord=discord.config)
    said = fill(crew, slack, telegram, size, long_conversation=size.messages // 10)
    assert (len(crew.store.bots.cards()), len(list(crew.store.installations.all()))) == (size.bots, size.installations)
    return crew, slack, said


def _in_turns(deployments, question, probe, rounds):
    """A new thread and the long one alternate, and each round is the mean of the two."""
    samples = [[] for _ in deployments]
    for _ in range(WARM_UP + rounds):
        for its, (crew, slack, said) in zip(samples, deployments, strict=True):
            its.append(probe(crew, slack, question) + probe(crew, slack, question, said))
    return [{name: median(each[name] for each in its[WARM_UP:]) / 2 for name in its[0]} for its in samples]


def measure(_folder):
    figures = {"units": "read units", "items": "items read", "ms": "time, ms", "kb": "memory, KB"}
    with ExitStack() as fakes, patch.object(log.registered_handler, "emit"):
        deployments = [_deployment(fakes, size) for size in (Size(), Size().times(10))]
        gc.collect()
        gc.freeze()  # or the collector would walk the stand-in's rows
        fakes.callback(gc.unfreeze)
        for who, question in QUESTIONS.items():
            timed, traced = (
                _in_turns(deployments, question, answer, ROUNDS),
                _in_turns(deployments, question, _kilobytes, 9),
            )
            usual, tenfold = (one | other for one, other in zip(timed, traced, strict=True))
            for name, title in figures.items():
                remark = f"{tenfold[name]:.1f} ÷ {usual[name]:.1f}"
                yield f"10 × usual, {who}, {title}", tenfold[name] / usual[name], 1.2, remark
