"""The items of the DynamoDB table, for an export."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from threadcrew.engines.aws.bodies import LARGEST_INLINE_BODY, Bodies
from threadcrew.engines.aws.clients import Clients, ignoring
from threadcrew.engines.aws.dynamo import key_attributes
from threadcrew.store.archive import Item, key_of
from threadcrew.store.table import Conflict, Key


class DynamoArchive:
    def __init__(self, clients: Clients, table: str, bucket: str) -> None:
        self._dynamodb = clients["dynamodb"]
        self._table = table
        self._bodies = Bodies({"s3": clients["s3"]}, bucket)  # made now, because making a client is not thread-safe

    def items(self) -> Iterator[Item]:
        for page in self._dynamodb.get_paginator("scan").paginate(TableName=self._table, ConsistentRead=True):
            yield from map(self._with_its_body, page["Items"])

    def get(self, key: Key) -> Item | None:
        item = self._dynamodb.get_item(TableName=self._table, Key=key_attributes(key), ConsistentRead=True).get("Item")
        return item and self._with_its_body(item)

    def add(self, items: Iterable[Item]) -> list[bool]:
        with ThreadPoolExecutor(8) as threads:
            return list(threads.map(lambda item: self._put(item, "attribute_not_exists(pk)"), items))

    def replace(self, item: Item, version: int) -> None:
        if not self._put(item, "version = :read", ExpressionAttributeValues={":read": {"N": str(version)}}):
            raise Conflict

    def _with_its_body(self, item: Item) -> Item:
        if name := item.pop("body_object", None):
            item["body"] = {"S": self._bodies.get(name["S"]).decode()}
        return item

    def _put(self, item: Item, condition: str, **more: Any) -> bool:
        stored = dict(item)
        if len(body := item.get("body", {"S": ""})["S"].encode()) > LARGEST_INLINE_BODY:
            del stored["body"]
            stored["body_object"] = {"S": self._bodies.put(key_of(item), body)}
        with ignoring("ConditionalCheckFailedException"):
            self._dynamodb.put_item(TableName=self._table, Item=stored, ConditionExpression=condition, **more)
            return True
        return False
