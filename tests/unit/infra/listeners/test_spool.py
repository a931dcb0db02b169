"""Where events wait that their platform will not send again."""

import asyncio
import stat
from contextlib import closing

import pytest

from threadcrew_infra.listeners.spool import Spool
from threadcrew_infra.problem import Problem


@pytest.fixture
def path(tmp_path):
    return tmp_path / "events.sqlite"


def oldest(spool):
    return asyncio.run(asyncio.wait_for(spool.oldest(), 30))


def taken(spool):
    event = oldest(spool)
    spool.drop_oldest()
    return event


def test_an_event_outlasts_a_restart_until_it_is_dropped_and_then_leaves_no_trace(path):
    with closing(Spool(path)) as spool:
        for event in ("FIRST-WORDS", "second", "third"):
            spool.add(event)
        assert (taken(spool), oldest(spool)) == ("FIRST-WORDS", "second")
    with closing(Spool(path)) as spool:
        spool.add("fourth")
        assert [taken(spool) for _ in range(3)] == ["second", "third", "fourth"]
    assert (b"FIRST-WORDS" in path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (False, 0o600)


def test_a_reader_waits_for_the_next_event(path):
    async def read_and_write(spool):
        reading = asyncio.create_task(spool.oldest())
        await asyncio.sleep(0)
        assert not reading.done()
        spool.add("news")
        return await reading

    with closing(Spool(path)) as spool:
        assert asyncio.run(read_and_write(spool)) == "news"


def test_a_full_spool_keeps_what_it_has_and_says_what_it_loses(path, caplog):
    with closing(Spool(path, most=2)) as spool:
        for event in ("first", "second", "lost"):
            spool.add(event)
        assert taken(spool) == "first"
        spool.add("later")
        assert [taken(spool), taken(spool)] == ["second", "later"]
    assert caplog.messages == ["An event is lost, because 2 already wait for the ingress."]


def test_a_damaged_file_is_named_and_left_alone(path):
    path.write_text("not a database" * 20)
    with pytest.raises(Problem, match=r"events\.sqlite cannot be used .* Move it away"):
        Spool(path)
    assert path.read_text() == "not a database" * 20
