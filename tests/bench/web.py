"""Measures the web chat: what a first visit downloads, and whether a long room costs more to open than a short one.

The first load leaves out the highlighter and the console, which are fetched when needed. A room is compared both in
read units and in time.
"""

import os
import re
import statistics
import time
from unittest.mock import patch

from tests.bench import costs
from tests.stack import Stack
from threadcrew.domain.webchat.rooms import Entry
from threadcrew.platforms.web import timeline
from threadcrew_infra.api import Api

ROUNDS = 30
TEXT = "A message of about the usual length, with **some markup** and 一些中文 in it. "


def first_load_kb(stack):
    """The page and all that it names, the font in its styles too. Chunks that are imported later do not count."""
    size, seen, names = 0, set(), [""]
    while names:
        if (name := names.pop()) not in seen:
            seen.add(name)
            path = name and f"assets/{name}"
            response = stack.http.get(f"{stack.url}/{path}", headers={"accept-encoding": "gzip"}).raise_for_status()
            size += response.num_bytes_downloaded
            names += re.findall(r'(?:="assets/|(?:from|import|url\()"\./)([^"]+)"', response.text)
    assert {name.rpartition(".")[2] for name in seen} >= {"js", "css", "woff2"}
    return size / 1000


def filled(store, api, messages):
    room = store.rooms.get(api.call("POST", "/rooms", json={"client_id": f"of-{messages}", "name": "Long"})["id"])
    for n in range(messages):
        room, entry = timeline.appended(room, Entry("person", "owner", TEXT + str(n)), time.time())
        batch = store.batch(time.time())
        batch.put_room(room, entry)
        batch.commit()
        room = room.replace(version=room.version + 1)
    return room


def visit(api, room):
    """Opens it as the page does, and refreshes it once with ten new messages and once with none."""
    path = f"/rooms/{room.id}"
    assert len(api.call("GET", f"{path}/messages")["messages"]) == 50
    version = api.call("GET", path)["version"]
    pages = [api.call("GET", f"{path}/changes", params={"after": version - behind}) for behind in (10, 0)]
    assert [len(page["messages"]) for page in pages] == [10, 0]


def measure(folder):
    with patch.dict(os.environ, PYTHONPATH=str(costs.HERE / "meter")), Stack(folder, "emulated") as stack:
        stack.start()
        yield "first load, KB compressed", first_load_kb(stack), 200, "the page, with its scripts, styles and font"
        api = Api(stack.url, (folder / ".threadcrew/owner-token").read_text().strip())
        rooms, meter = [filled(stack.deployment.store, api, size) for size in (100, 10_000)], costs.Meter(stack)
        units, seconds = ([], []), ([], [])
        for _ in range(ROUNDS):
            for index, room in enumerate(rooms):
                before, began = meter.calls(), time.perf_counter()
                visit(api, room)
                seconds[index].append(time.perf_counter() - began)
                units[index].append((meter.calls() - before)["read_units"])
    for name, (short, long), unit in (("read units", units, 1), ("time", seconds, 1000)):
        short, long = statistics.median(short), statistics.median(long)
        yield f"10,000 ÷ 100 messages, {name}", long / short, 1.2, f"{long * unit:.0f} ÷ {short * unit:.0f}"
