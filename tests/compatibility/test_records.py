"""Every kind of record that a release wrote opens in today's code, with nothing lost."""

import inspect
import json
from typing import get_args, get_type_hints

import msgspec
import pytest

from tests.compatibility import formats
from tests.compatibility.kinds import ALIASES, RECORDS, SECRETS, TYPES, UNRELEASED_KEYS
from tests.compatibility.recordings import ENCRYPTED_VALUE, recordings
from tests.compatibility.storage import Storage, counts_in, is_counter, listing_of, number
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.settings import Language
from threadcrew.secret_store import SecretStore
from threadcrew.store import keys
from threadcrew.store.archive import key_of
from threadcrew.store.table import Key

LENT = [f"/MODEL_KEYS.aws_{name}" for name in ("access_key_id", "secret_access_key", "session_token")]
"""A local stack of 0.1.0 copied the user's AWS credentials there. Bedrock is now given them where they are."""


def stored_body(item, bucket):
    if is_counter(item):
        return json.dumps(
            {name.removeprefix("count_"): number(item, name, int) for name in item if name.startswith("count_")}
        )
    return item["body"]["S"] if "body" in item else bucket[item["body_object"]["S"]]


def losses(values):
    """Takes pairs of a kind and a JSON text."""
    found = []
    for kind, body in values:
        try:
            found += [kind + path for path in formats.lost_by_opening(body, TYPES[kind])]
        except msgspec.ValidationError as error:
            found.append(f"{kind}: {error}")
    return sorted(set(found))


def test_every_kind_of_key_has_a_recorded_sample_or_is_unreleased():
    def makes_a_key(value):
        return isinstance(value, Key) or (inspect.isfunction(value) and get_type_hints(value).get("return") is Key)

    recorded = [RECORDS[line["kind"]].key for recording in recordings() for line in recording.records]
    todays = {name: value for name, value in vars(keys).items() if makes_a_key(value) and not name.startswith("_")}
    assert [name for name, key in todays.items() if (key in recorded) == (key in UNRELEASED_KEYS + ALIASES)] == []


def test_each_record_is_looked_for_under_the_key_that_it_has(release):
    def todays_key(line):
        if isinstance(key := RECORDS[line["kind"]].key, Key):
            return key
        return key(*map(msgspec.convert, line["arguments"], get_type_hints(key).values()))

    assert list(map(todays_key, release.records)) == [key_of(line["item"]) for line in release.records]


def test_the_table_reads_each_item_and_finds_it_in_its_indexes(release, aws):
    items = {key_of(line["item"]): line["item"] for line in release.records}
    table = Storage(items.values(), release.bucket).table
    read = {
        key: json.loads(body) for key, body in table.get_many([k for k in items if not is_counter(items[k])]).items()
    }
    read |= {key: counts_in(table, key) for key, item in items.items() if is_counter(item)}
    assert read == {key: json.loads(stored_body(item, release.bucket)) for key, item in items.items()}
    assert any("body_object" in item for item in items.values())

    assert set(table.overdue(1e11)) == {key for key, item in items.items() if "due_at" in item}
    listed = {(listing.name, key) for key, item in items.items() if (listing := listing_of(item))}
    assert {(name, key) for name in dict(listed) for key in table.listed(name, 0, 1e11)} == listed


def test_each_record_keeps_every_field_and_value(release):
    assert losses((line["kind"], stored_body(line["item"], release.bucket)) for line in release.records) == []


def test_each_secret_encrypted_value_and_file_of_a_host_keeps_every_field_and_value(release):
    values = [(line["kind"], json.dumps(line["value"])) for line in release.lines("values.jsonl")]
    assert losses(values + [(name, release.secrets[name]) for name in SECRETS]) == []


def test_each_encrypted_value_opens_with_the_stacks_key(release):
    secret_store, purposes = SecretStore(release.secrets.__getitem__), set()
    for line in release.records:
        encrypted_values = ENCRYPTED_VALUE.findall(stored_body(line["item"], release.bucket))
        for encrypted, opened in zip(encrypted_values, line.get("sealed", []), strict=True):
            assert secret_store.decrypt_text(encrypted, opened["purpose"]) == opened["text"]
            purposes.add(opened["purpose"])
    assert purposes >= {"credentials", "signing key", "press", "post"}


def test_each_field_keeps_its_default_and_each_union_its_members(release):
    """A field at its default is not stored, so no sample would show that the default has changed."""
    then = {
        line["path"]: {"default": line["default"]} if "default" in line else {}
        for line in release.lines("fields.jsonl")
    }
    todays = {feature.path: feature.details for feature in formats.declared(TYPES)}
    assert formats.lost(then, todays) == (LENT if release.is_first else [])


def test_each_member_of_a_tagged_union_has_a_sample(release):
    members = [line for line in release.lines("fields.jsonl") if line["path"].endswith(">")]
    assert members
    assert [line["path"] for line in members if not line.get("sampled", True)] == []


@pytest.mark.parametrize("language", get_args(Language))
def test_each_stored_phrase_can_still_be_put_into_words(release, language):
    """A pending post or a paused task holds a text's key and values, so the text can neither go nor need another."""
    phrases = msgspec.convert(release.lines("phrases.jsonl"), list[Phrase])
    assert [fault for phrase in phrases if (fault := formats.fault_in_wording(phrase, language))] == []


@pytest.mark.parametrize(
    ("stored", "lost"),
    [
        ('[{"key": "a", "values": {"n": 1}}]', []),
        ('[{"key": "a", "dropped": 1}]', ["/0/dropped"]),
        ('[{"key": "a", "values": {"inner": {"key": "b", "dropped": null}}}]', ["/0/values/inner/dropped"]),
    ],
)
def test_the_check_finds_a_field_that_decoding_skips(stored, lost):
    assert formats.lost_by_opening(stored, list[Phrase]) == lost
