"""A file of the web chat lasts as long as its message, in what a release stored and across an export."""

import time

import pytest

from tests.behaviour.features.webchat.conftest import Someone
from tests.compatibility.storage import Snapshot, Storage
from tests.fakes.models import Use
from threadcrew_infra.exports import transfer

DAY_S = 24 * 3600


def a_year_passes(crew):
    crew.clock.now += 365 * DAY_S
    crew.wait(601)


@pytest.mark.usefixtures("upgraded")
def test_a_releases_file_stays_until_its_message_is_deleted(crew, release):
    alice, message = Someone(crew, "alice"), "/rooms/alice/messages/{message}".format(**release.scene["file"])
    a_year_passes(crew)
    address = alice.raw("GET", f"{message}/files/{release.scene['file']['file']}")["headers"]["location"]
    assert crew.blobs.objects[address.rpartition("/")[2]] == b"THE-NOTES"
    alice("DELETE", message)
    crew.wait(61)
    assert b"THE-NOTES" not in crew.blobs.objects.values()


@pytest.mark.usefixtures("aws")
@pytest.mark.parametrize("is_old", [False, True])
def test_a_file_is_still_kept_and_opened_after_an_import(crew, tmp_path, is_old):
    source, target = Storage(), Storage()
    first, second = source.simulation(), target.simulation()
    alice = Someone(first, "alice")
    alice.send("alice", "", files=[alice.file("alice", "notes.txt", b"THE-NOTES")], hold=object)
    if is_old:
        list(first.store.expiry.files(first.clock.now + DAY_S, source.blobs.delete))
    assert transfer.export(source.archive, source.blobs, tmp_path / "all.gz").files == 1
    add = target.archive.add

    def add_while_the_sweeper_runs(items):
        added = []
        for item in items:
            added += add([item])
            list(second.store.expiry.files(first.clock.now + DAY_S, target.blobs.delete))
        return added

    target.archive.add = add_while_the_sweeper_runs
    transfer.import_into(target.archive, second.deployment, tmp_path / "all.gz", merge=False)
    Snapshot(target).load_into(crew)
    a_year_passes(crew)
    crew.model.queue("writer", Use("open_file", name="notes"))
    Someone(crew, "alice").send("alice", "@writer what was in it?")
    assert "THE-NOTES" in crew.model.last("writer").outputs[0]


@pytest.mark.usefixtures("aws")
def test_a_message_that_is_too_large_for_an_item_leaves_the_bucket_too():
    storage = Storage()
    crew = storage.simulation()
    crew.model.reply, crew.clock.now = "Fine.", time.time()
    alice = Someone(crew, "alice")
    sent = alice.send("alice", "XYLOPHONE " * 3900)
    assert any("XYLOPHONE" in text for text in storage.objects().values())
    alice("DELETE", f"/rooms/alice/messages/{sent['id']}")
    crew.wait(61)
    crew.clock.now += 16 * 60  # the first pass leaves a body that may belong to a write under way
    crew.wait(61)
    assert "XYLOPHONE" not in repr((storage.items(), storage.objects()))
