"""The table on DynamoDB, with large bodies in S3."""

import heapq
from collections.abc import Iterator, Mapping, Sequence

from pynamodb.attributes import NumberAttribute, UnicodeAttribute
from pynamodb.exceptions import DeleteError, PutError, TransactWriteError
from pynamodb.expressions.condition import Condition
from pynamodb.indexes import GlobalSecondaryIndex, KeysOnlyProjection
from pynamodb.models import Model
from pynamodb.transactions import TransactWrite

from threadcrew.engines.aws.bodies import LARGEST_INLINE_BODY, PARTS, Bodies
from threadcrew.engines.aws.clients import Clients
from threadcrew.store.archive import COUNT, DUE_SHARDS, LIST_SHARDS, due_shard, list_shard
from threadcrew.store.table import AFTER_EVERY_KEY, FORMAT, Conflict, Delete, DuplicateWrite, Key, NewerFormat, Put

_CONDITION_FAILED = {"ConditionalCheckFailed", "ConditionalCheckFailedException"}
_TRY_AGAIN = _CONDITION_FAILED | {"TransactionConflict", "TransactionConflictException", "ThrottlingError"}


class DueIndex(GlobalSecondaryIndex["Item"]):
    class Meta:
        index_name = "due"
        projection = KeysOnlyProjection()

    due_shard = NumberAttribute(hash_key=True)
    due_at = NumberAttribute(range_key=True)


class ListIndex(GlobalSecondaryIndex["Item"]):
    class Meta:
        index_name = "lists"
        projection = KeysOnlyProjection()

    listed_in = UnicodeAttribute(hash_key=True)
    listed_at = NumberAttribute(range_key=True)


class Item(Model):
    pk = UnicodeAttribute(hash_key=True)
    sk = UnicodeAttribute(range_key=True)
    format = NumberAttribute()
    version = NumberAttribute(null=True)
    body = UnicodeAttribute(null=True)
    body_object = UnicodeAttribute(null=True)
    due_shard = NumberAttribute(null=True)
    due_at = NumberAttribute(null=True)
    expires_at = NumberAttribute(null=True)
    listed_in = UnicodeAttribute(null=True)
    listed_at = NumberAttribute(null=True)


class DynamoTable:
    def __init__(self, clients: Clients, table: str, bucket: str) -> None:
        class TableItem(Item):
            class Meta:
                table_name = table

            due = DueIndex()
            lists = ListIndex()

        self._items = TableItem
        self._name = table
        self._client = clients["dynamodb"]
        self._bodies = Bodies(clients, bucket)
        # PynamoDB takes no client, and a session of its own would load botocore's data a second time.
        self._connection = TableItem._get_connection().connection
        self._connection._client = self._client

    def get(self, key: Key) -> bytes | None:
        item = self._read(key)
        return None if item is None else self._body(item)

    def get_many(self, keys: Sequence[Key]) -> dict[Key, bytes]:
        return {Key(item.pk, item.sk): self._body(item) for item in self._items.batch_get(keys, consistent_read=True)}

    def query(
        self, prefix: Key, *, after: str = "", before: str = "", newest_first: bool = False, page: int = 100
    ) -> Iterator[bytes]:
        first = prefix.sort + (after and after + AFTER_EVERY_KEY)
        items = self._items.query(
            prefix.partition,
            Item.sk.between(first, prefix.sort + (before or AFTER_EVERY_KEY)),
            consistent_read=True,
            scan_index_forward=not newest_first,
            page_size=page,
        )
        return map(self._body, items)

    def overdue(self, now: float) -> Iterator[Key]:
        for shard in range(DUE_SHARDS):
            for item in self._items.due.query(shard, Item.due_at <= now):
                yield Key(item.pk, item.sk)

    def listed(self, name: str, since: float, until: float) -> Iterator[Key]:
        shards = (
            self._items.lists.query(
                f"{name}#{shard}", Item.listed_at.between(since, until), scan_index_forward=False, page_size=200
            )
            for shard in range(LIST_SHARDS)
        )
        return (Key(item.pk, item.sk) for item in heapq.merge(*shards, key=lambda item: -item.listed_at))

    def keys(self, partition: str) -> Iterator[Key]:
        return (Key(item.pk, item.sk) for item in self._items.query(partition, consistent_read=True))

    def counts(self, prefix: Key) -> Iterator[tuple[Key, dict[str, int]]]:
        """The counts' names are the caller's, so PynamoDB's model does not know them."""
        pages = self._client.get_paginator("query").paginate(
            TableName=self._name,
            KeyConditionExpression="pk = :pk AND begins_with(sk, :sk)",
            ExpressionAttributeValues={":pk": {"S": prefix.partition}, ":sk": {"S": prefix.sort}},
            ConsistentRead=True,
        )
        for item in (item for page in pages for item in page["Items"]):
            counts = {name.removeprefix(COUNT): int(item[name]["N"]) for name in item if name.startswith(COUNT)}
            yield Key(prefix.partition, item["sk"]["S"]), counts

    def add(self, key: Key, counts: Mapping[str, int]) -> None:
        self._client.update_item(
            TableName=self._name,
            Key={"pk": {"S": key.partition}, "sk": {"S": key.sort}},
            UpdateExpression="SET #format = :format ADD " + ", ".join(f"{COUNT}{name} :{name}" for name in counts),
            ExpressionAttributeNames={"#format": "format"},
            ExpressionAttributeValues={f":{name}": {"N": str(n)} for name, n in {**counts, "format": FORMAT}.items()},
        )

    def drop_unused_bodies(self, before: float, turn: int | None, since: float = 0) -> Iterator[Key]:
        parts = range(PARTS) if turn is None else [turn]
        for name, key in (found for part in parts for found in self._bodies.written_between(since, before, part)):
            if (item := self._read(key)) is None or item.body_object != name:
                self._bodies.delete(name)
                yield key

    def write(self, writes: Sequence[Put | Delete]) -> None:
        # PynamoDB sends a transaction's deletes first, and DynamoDB gives its reasons in the order sent.
        writes = sorted(writes, key=lambda write: isinstance(write, Put))
        try:
            if len(writes) == 1:  # half the price of a transaction
                self._write_one(writes[0])
            else:
                self._transact(writes)
        except TransactWriteError as error:
            reasons = [reason.code if reason else None for reason in error.cancellation_reasons]
            raise _explained(writes, reasons) or error from error
        except (PutError, DeleteError) as error:
            raise _explained(writes, [error.cause_response_code]) or error from error

    def _read(self, key: Key) -> Item | None:
        try:
            return self._items.get(*key, consistent_read=True)
        except self._items.DoesNotExist:
            return None

    def _write_one(self, write: Put | Delete) -> None:
        if isinstance(write, Put):
            self._item(write).save(_condition(write))
        else:
            self._items(*write.key).delete(_condition(write))

    def _transact(self, writes: Sequence[Put | Delete]) -> None:
        with TransactWrite(connection=self._connection) as transaction:
            for write in writes:
                if isinstance(write, Put):
                    transaction.save(self._item(write), _condition(write))
                else:
                    transaction.delete(self._items(*write.key), _condition(write))

    def _item(self, put: Put) -> Item:
        item = self._items(*put.key, format=FORMAT, expires_at=put.expires_at and int(put.expires_at))
        if put.replaces is not None:
            item.version = put.replaces + 1
        if put.due_at is not None:
            item.due_at, item.due_shard = put.due_at, due_shard(put.key)
        if put.listing:
            item.listed_at, item.listed_in = put.listing.at, list_shard(put.key, put.listing.name)
        if len(put.body) <= LARGEST_INLINE_BODY:
            item.body = put.body.decode()
        else:
            item.body_object = self._bodies.put(put.key, put.body)
        return item

    def _body(self, item: Item) -> bytes:
        if item.format > FORMAT:
            raise NewerFormat
        return item.body.encode() if item.body_object is None else self._bodies.get(item.body_object)


def _condition(write: Put | Delete) -> Condition | None:
    if isinstance(write, Put) and write.claim:
        return Item.pk.does_not_exist()
    if (version := write.required_version) is None:
        return None
    return Item.version == version if version else Item.version.does_not_exist()


def _explained(writes: Sequence[Put | Delete], reasons: Sequence[str | None]) -> Exception | None:
    """Only a claim's failed condition means a duplicate. A conflict between transactions never does."""
    for write, reason in zip(writes, reasons, strict=False):
        if isinstance(write, Put) and write.claim and reason in _CONDITION_FAILED:
            return DuplicateWrite(write.key.partition)
    return Conflict(reasons) if _TRY_AGAIN.intersection(reasons) else None
