"""What exports rely on, held against both engines."""

import uuid

import pytest

from tests.stack import on_both_engines
from threadcrew.engines.aws.dynamo import DynamoTable
from threadcrew.store.archive import key_of
from threadcrew.store.table import Conflict, Key, Listing, Put

pytestmark = on_both_engines


@pytest.fixture
def table(stack):
    if stack.is_emulated:
        return DynamoTable(stack.aws, stack.resources["Table"], stack.resources["Bucket"])
    return stack.owner.storage.table


def test_an_item_has_the_same_form_on_both(stack, table):
    key, counter = Key("TEST#form", "a"), Key("TEST#form", uuid.uuid4().hex)
    table.write([Put(key, "很".encode() * 20_000, 0, due_at=4e9 + 0.25, expires_at=4e9, listing=Listing("tests", 7))])
    table.add(counter, {"calls": 2})
    found = {key_of(item): item for item in stack.owner.archive().items()}
    numbers = {"format": "1", "version": "1", "due_at": "4000000000.25", "due_shard": "1", "expires_at": "4000000000"}
    texts = {"pk": key.partition, "sk": "a", "body": "很" * 20_000, "listed_in": "tests#1"}
    expected = {name: {"N": each} for name, each in (numbers | {"listed_at": "7"}).items()}
    assert found[key] == expected | {name: {"S": each} for name, each in texts.items()}
    assert found[counter]["count_calls"] == {"N": "2"}


def test_adding_overwrites_nothing_and_replacing_needs_the_version(stack, table):
    archive, key = stack.owner.archive(), Key(f"TEST#{uuid.uuid4()}", "a")

    def item(body):
        return {
            "pk": {"S": key.partition},
            "sk": {"S": "a"},
            "format": {"N": "1"},
            "version": {"N": "3"},
            "body": {"S": body},
        }

    assert (archive.get(key), archive.add([item("1")]), archive.add([item("2")])) == (None, [True], [False])
    with pytest.raises(Conflict):
        archive.replace(item("3"), 2)
    assert archive.get(key) == item("1")
    archive.replace(item("4"), 3)
    assert table.get(key) == b"4"
