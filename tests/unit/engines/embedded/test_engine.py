"""The embedded engine's own parts, and that it keeps to the template."""

import os
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.fakes.iam import RESOURCES, logical_id
from tests.simulation import FUNCTIONS, STATE_MACHINE
from tests.stack import until
from threadcrew.engines.embedded import routes
from threadcrew.engines.embedded.engine import SECRET_OF, TIMEOUT_S, Engine
from threadcrew.engines.embedded.storage import DATABASE, SECRETS, Storage
from threadcrew.engines.embedded.timers import ThreadTimers
from threadcrew.engines.embedded.workers import Workers
from threadcrew.store.archive import key_of
from threadcrew.store.table import Key, NewerFormat, Put
from threadcrew_infra.application import APPLICATION


@pytest.fixture
def storage(tmp_path):
    return Storage(tmp_path)


def of(function):
    return RESOURCES[logical_id(function)]["Properties"]


def test_it_has_the_templates_routes(storage):
    events = [event["Properties"] for function in FUNCTIONS for event in of(function).get("Events", {}).values()]
    declared = {f"{each['Method']} {each['Path']}" for each in events if each.get("ApiId") == {"Ref": "HttpApi"}}
    served = routes.chat(Engine(storage, STATE_MACHINE), APPLICATION / "functions/web/static").routes
    assert {route.name for route in served if " " in route.name} == declared


def test_each_function_has_the_templates_secret_and_time(storage):
    variables = {function: of(function).get("Environment", {}).get("Variables", {}) for function in FUNCTIONS}
    assert {name: secret for name, secret in SECRET_OF.items() if secret} == {
        function: secret for function in FUNCTIONS for secret in SECRETS if secret in variables[function]
    }
    assert {function: of(function)["Timeout"] for function in TIMEOUT_S} == TIMEOUT_S
    with pytest.raises(PermissionError):
        Engine(storage, STATE_MACHINE).deployments["model"].secret_store.encrypt_text("a token", "credentials")


def test_a_commit_waits_for_the_disk(storage):
    assert storage.database.write(lambda connection: connection.execute("PRAGMA synchronous").fetchone()) == (2,)


def test_a_write_that_raises_takes_none_of_those_with_it_that_share_its_commit(storage):
    def write(number):
        def work(connection):
            connection.execute("INSERT INTO items (pk, sk, format) VALUES ('a', ?, 1)", [f"{number:03}"])
            return 1 / (number % 2)

        return storage.database.write(work)

    with ThreadPoolExecutor(16) as threads:
        failed = [bool(each.exception()) for each in [threads.submit(write, number) for number in range(200)]]
    assert (failed, [int(key.sort) for key in storage.table.keys("a")]) == ([True, False] * 100, [*range(1, 200, 2)])


def test_an_export_sees_one_moment(storage):
    storage.table.write([Put(Key("a", str(number)), b"old") for number in range(9)])
    first = next(items := storage.archive.items())
    storage.table.write([Put(Key("a", str(number)), b"new") for number in range(10)])
    assert {key_of(item).sort: item["body"]["S"] for item in (first, *items)} == dict.fromkeys("012345678", "old")


def test_what_has_expired_is_deleted(storage, tmp_path):
    storage.table.write([Put(Key("a", str(at)), b"1", expires_at=at) for at in (10, 30)])
    for name, age_s in (("old", 90_000), ("new", 0)):
        storage.transfers.share(name, name.encode())
        (path,) = (each for each in tmp_path.glob("transfers/*") if each.read_bytes() == name.encode())
        os.utime(path, (time.time() - age_s,) * 2)
    storage.table.drop_expired(20)
    storage.folders.drop_old(time.time())
    assert list(storage.table.keys("a")) == [Key("a", "30")]
    assert [path.read_bytes() for path in tmp_path.glob("transfers/*")] == [b"new"]


def test_a_later_releases_item_or_database_is_not_misread(storage, tmp_path):
    storage.archive.add([{"pk": {"S": "a"}, "sk": {"S": "a"}, "format": {"N": "2"}, "body": {"S": "1"}}])
    with pytest.raises(NewerFormat):
        storage.table.get(Key("a", "a"))
    sqlite3.connect(tmp_path / DATABASE).execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(NewerFormat):
        Storage(tmp_path)


def test_no_name_leads_out_of_the_folder(storage):
    for name in ("../key", "/etc/passwd", ""):
        with pytest.raises(KeyError):
            storage.blobs.write(name, [b"bad"])


def test_a_lane_is_worked_in_order_and_holds_up_no_other():
    workers, done, gate = Workers("tests", 2), [], threading.Event()
    workers.submit(gate.wait, "slow", "first")
    for name in ("second", "third", "second"):
        workers.submit(lambda name=name: done.append(name), "slow", name)
    workers.submit(lambda: 1 / 0)
    workers.submit(lambda: done.append("other"))
    until(lambda: done == ["other"])
    gate.set()
    until(lambda: done == ["other", "second", "third"])


def test_no_more_threads_work_than_are_allowed():
    workers, threads, gate = Workers("tests", 3), [], threading.Event()
    for _ in range(20):
        workers.submit(lambda: (threads.append(threading.get_ident()), gate.wait()))
    until(lambda: len(threads) == 3)
    gate.set()
    until(lambda: len(threads) == 20)
    assert len(set(threads)) == 3


def test_timers_fire_in_order_unless_they_are_cancelled():
    timers, fired = ThreadTimers(lambda action: action()), []
    keys = [timers.after(seconds, lambda seconds=seconds: fired.append(seconds)) for seconds in (600, 1, 0.01, 1.1)]
    assert timers.cancel(keys[1])
    until(lambda: fired == [0.01, 1.1])
    assert [timers.cancel(key) for key in keys] == [True, False, False, False]
