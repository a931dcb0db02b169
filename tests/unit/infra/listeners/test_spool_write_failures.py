import asyncio
from contextlib import closing

from threadcrew_infra.listeners.spool import Spool


def test_while_the_disk_takes_no_write_events_keep_their_order_and_none_is_lost(tmp_path, caplog):
    def take(count):
        for _ in range(count):
            yield asyncio.run(spool.oldest())
            spool.drop_oldest()

    with closing(Spool(tmp_path / "spool")) as spool:
        spool.add("1")
        spool._database.execute("PRAGMA query_only = ON")
        for event in "234":
            spool.add(event)
        taken = list(take(2))
        spool._database.execute("PRAGMA query_only = OFF")
        spool.add("5")
        assert ([*taken, *take(3)], "waits in memory" in caplog.text) == (list("12345"), True)
