"""The template's table and bucket on moto, where items and files have the form that they have on AWS."""

import uuid
from unittest.mock import patch

import boto3

from tests import simulation
from tests.fakes.blobs import MemoryBlobs
from tests.fakes.iam import RESOURCES
from tests.fakes.table import Row
from threadcrew.engines.aws.archive import DynamoArchive
from threadcrew.engines.aws.blobs import PREFIX, S3Blobs
from threadcrew.engines.aws.dynamo import DynamoTable
from threadcrew.engines.embedded import storage as embedded
from threadcrew.store.archive import key_of
from threadcrew.store.table import Listing

_TABLE_PROPERTIES = ("BillingMode", "AttributeDefinitions", "KeySchema", "GlobalSecondaryIndexes")


class Storage:
    """Use it only inside `moto.mock_aws`."""

    def __init__(self, items=(), objects=None):
        self.name = uuid.uuid4().hex
        self.dynamodb, self.s3 = boto3.client("dynamodb"), boto3.client("s3")
        self.s3.meta.events.register("before-parameter-build.s3.PutObject", _body_as_bytes)
        properties = RESOURCES["Table"]["Properties"]
        self.dynamodb.create_table(TableName=self.name, **{name: properties[name] for name in _TABLE_PROPERTIES})
        self.s3.create_bucket(Bucket=self.name)
        clients = {"dynamodb": self.dynamodb, "s3": self.s3}
        self.table, self.blobs = DynamoTable(clients, self.name, self.name), S3Blobs(clients, self.name)
        self.archive = DynamoArchive(clients, self.name, self.name)
        for item in items:
            self.put(item)
        for name, text in (objects or {}).items():
            self.s3.put_object(Bucket=self.name, Key=name, Body=text.encode())

    def put(self, item):
        self.dynamodb.put_item(TableName=self.name, Item=item)

    def items(self):
        pages = self.dynamodb.get_paginator("scan").paginate(TableName=self.name)
        return sorted((item for page in pages for item in page["Items"]), key=key_of)

    def objects(self):
        names = (each["Key"] for each in self.s3.list_objects_v2(Bucket=self.name).get("Contents", ()))
        return {name: self.s3.get_object(Bucket=self.name, Key=name)["Body"].read().decode() for name in names}

    def simulation(self):
        """One that keeps its records and files here."""
        with patch.multiple(simulation, MemoryTable=lambda: self.table, MemoryBlobs=lambda: self.blobs):
            return simulation.Simulation(simulation.Clock())


class EmbeddedStorage(Storage):
    """The same on SQLite, which is many times faster, for a test that does not depend on the engine."""

    def __init__(self, folder):
        self._folder, self.blobs = folder, MemoryBlobs()
        self._open()

    def reopen(self):
        """Closes the database and opens its file again, as a restart does."""
        self._engines.database.close()
        self._open()

    def _open(self):
        self._engines = embedded.Storage(self._folder)
        self.table, self.archive = self._engines.table, self._engines.archive

    def items(self):
        return sorted(self.archive.items(), key=key_of)

    def objects(self):
        return [PREFIX + name for name in self.blobs.objects]


class Snapshot:
    """All of a storage, as today's code reads it. A simulation runs many times faster on a copy in memory."""

    def __init__(self, storage):
        items = {key_of(item): item for item in storage.items()}
        self._counters = {key: counts_in(storage.table, key) for key, item in items.items() if is_counter(item)}
        records = [key for key in items if key not in self._counters]
        self._rows = {key: _row(items[key], body) for key, body in storage.table.get_many(records).items()}
        files = (name.removeprefix(PREFIX) for name in storage.objects() if name.startswith(PREFIX))
        self._files = {name: b"".join(storage.blobs.read(name)) for name in files}

    def load_into(self, crew):
        crew.table.rows, crew.blobs.objects = dict(self._rows), dict(self._files)
        for key, counts in self._counters.items():
            crew.table.add(key, counts)


def is_counter(item):
    return not item.keys() & {"body", "body_object"}


def counts_in(table, key):
    return dict(table.counts(key))[key]


def number(item, name, kind=float):
    return kind(item[name]["N"]) if name in item else None


def listing_of(item):
    return Listing(item["listed_in"]["S"].partition("#")[0], number(item, "listed_at")) if "listed_in" in item else None


def _body_as_bytes(params, **_):
    """S3 takes a bytearray, and moto does not."""
    params["Body"] = bytes(params["Body"])


def _row(item, body):
    return Row(body, number(item, "version", int), number(item, "due_at"), listing_of(item))
