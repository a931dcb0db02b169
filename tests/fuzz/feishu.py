"""Feishu's events and content, which are spoilt before they are encrypted."""

import json
from functools import cache

import msgspec
from hypothesis import strategies as st

from tests.fakes.feishu import FakeFeishu, samples
from tests.fakes.feishu.state import DIRECT
from tests.fuzz.mutating import bodies, spoilt, values
from tests.simulation import Clock, Simulation
from threadcrew.platforms.feishu.inbound import FeishuInbound
from threadcrew.platforms.feishu.rich_text import ContentReader


@cache
def _scene():
    """Its fake stays open, for the look-ups that an event leads to."""
    crew = Simulation(Clock())
    feishu = FakeFeishu(crew.clock)
    crew.configure(feishu=feishu.config)
    return crew, feishu, samples.every_event(feishu), dict(crew.table.rows)


def events():
    return st.deferred(lambda: bodies(_scene()[2]))


def status_of(event):
    crew, feishu, _, rows = _scene()
    crew.table.rows = dict(rows)
    crew.signals.clear()
    return crew.request(*feishu.webhook(event))[0]


def unsigned_bodies():
    def encrypted():
        _, feishu, every_event, _ = _scene()
        return [feishu.webhook(each)[2] for each in (*every_event[:-1], feishu.say("", room=DIRECT).body)]

    return st.deferred(lambda: spoilt(st.sampled_from(encrypted())))


def is_authentic(unsigned):
    crew, feishu, _, _ = _scene()
    return FeishuInbound(*feishu.app).is_authentic({}, unsigned, crew.clock())


def contents():
    return st.one_of(st.tuples(st.just(kind), values([content])) for kind, content, _ in samples.CONTENT)


def read(given):
    """Returns what would be stored."""
    reader, (kind, content) = ContentReader(), given
    return msgspec.json.encode([reader.message(kind, json.dumps(content), {}, "om_1"), reader.files, reader.mentions])
