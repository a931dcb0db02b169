"""A release's export imports whole. `test_unfinished_work.py` has the work in it go on."""

import gzip
import json

from threadcrew.engines.aws.bodies import LARGEST_INLINE_BODY
from threadcrew.store.archive import key_of


def test_every_item_arrives_unchanged_unless_the_stack_has_its_own(release, after_import):
    _header, *lines = map(json.loads, gzip.decompress((release.path / "export.gz").read_bytes()).splitlines())
    exported = [line for line in lines if "file" not in line]
    own, stored = set(map(key_of, after_import.own)), {key_of(item): item for item in after_import.items}
    new = [item for item in exported if key_of(item) not in own]
    assert [stored.get(key_of(item)) for item in new] == new
    assert any(len(item["body"]["S"].encode()) > LARGEST_INLINE_BODY for item in new if "body" in item)
    assert (after_import.ran.exit_code, f"Added {len(new)} records" in after_import.ran.stdout) == (0, True)


def test_a_message_still_names_its_file_which_only_the_first_release_leaves_out(crew, web, release, imported):
    (message,) = (message for message in web.messages() if message["id"] == release.scene["file"]["message"])
    assert [file["name"] for file in message["files"]] == ["notes.txt"]
    assert (b"THE-NOTES" in crew.blobs.objects.values()) != release.is_first
