"""All of a table's items, for moving them to another stack. Each is DynamoDB's own JSON, with its body inside."""

from collections.abc import Iterator
from typing import Any

import msgspec
from botocore.exceptions import ClientError

from threadcrew.aws.clients import Clients
from threadcrew.domain.bots import Edition
from threadcrew.domain.catalog import Card
from threadcrew.domain.installations import Installation
from threadcrew.domain.rooms import Room
from threadcrew.store import keys
from threadcrew.store.bodies import LARGEST_INLINE_BODY, Bodies
from threadcrew.store.table import Key

Item = dict[str, dict[str, Any]]


class Archive:
    def __init__(self, clients: Clients, table: str, bucket: str) -> None:
        self._dynamodb = clients["dynamodb"]
        self._table = table
        self._bodies = Bodies({"s3": clients["s3"]}, bucket)  # made now, because making a client is not thread-safe

    def items(self) -> Iterator[Item]:
        for page in self._dynamodb.get_paginator("scan").paginate(TableName=self._table, ConsistentRead=True):
            for item in page["Items"]:
                if name := item.pop("body_object", None):
                    item["body"] = {"S": self._bodies.get(name["S"]).decode()}
                yield item

    def add(self, item: Item) -> bool:
        """False if the table has an item of that key, which then stays."""
        stored = dict(item)
        if len(body := item.get("body", {"S": ""})["S"].encode()) > LARGEST_INLINE_BODY:
            del stored["body"]
            stored["body_object"] = {"S": self._bodies.put(key_of(item), body)}
        try:
            self._dynamodb.put_item(TableName=self._table, Item=stored, ConditionExpression="attribute_not_exists(pk)")
        except ClientError as error:
            if error.response["Error"]["Code"] != "ConditionalCheckFailedException":
                raise
            if room := room_of(item):
                self._make_way(room)
            return False
        return True

    def _make_way(self, coming: Room) -> None:
        """Both stacks have the owner's room. Ours has to count the messages that come, or its next id is taken."""
        key = {name: {"S": part} for name, part in zip(("pk", "sk"), keys.room(coming.id), strict=True)}
        item = self._dynamodb.get_item(TableName=self._table, Key=key, ConsistentRead=True)["Item"]
        ours = msgspec.json.decode(item["body"]["S"], type=Room)
        both = ours.but(last=max(ours.last, coming.last), version=max(ours.version, coming.version))
        self._dynamodb.put_item(
            TableName=self._table,
            Item=item | {"body": {"S": msgspec.json.encode(both).decode()}, "version": {"N": str(both.version)}},
            ConditionExpression="version = :read",
            ExpressionAttributeValues={":read": item["version"]},
        )


def key_of(item: Item) -> Key:
    return Key(item["pk"]["S"], item["sk"]["S"])


def portable(item: Item, now: float) -> Item | None:
    """As much of it as is good in another stack. No token is, so an installation with one of its own ends."""
    if (installation := installation_of(item)) and installation.sealed_credentials:
        ended = installation if installation.ended_by else installation.ended("revoked", now)
        body = msgspec.json.encode(ended.but(sealed_credentials="")).decode()
        return {name: value for name, value in item.items() if not name.startswith("due_")} | {"body": {"S": body}}
    return None if keys.stays_with_its_stack(key_of(item)) else item


def installation_of(item: Item) -> Installation | None:
    is_one = key_of(item) == keys.installation(key_of(item).partition.removeprefix(keys.INSTALLATION))
    return msgspec.json.decode(item["body"]["S"], type=Installation) if is_one else None


def room_of(item: Item) -> Room | None:
    is_one = key_of(item) == keys.room(key_of(item).partition.removeprefix(keys.WEB_ROOM))
    return msgspec.json.decode(item["body"]["S"], type=Room) if is_one else None


def edition_of(item: Item) -> Edition | None:
    return msgspec.json.decode(item["body"]["S"], type=Edition) if keys.is_edition(key_of(item)) else None


def copied_card(item: Item) -> Card | None:
    is_one = key_of(item).partition == keys.card().partition and key_of(item).sort.startswith(keys.RACK)
    return msgspec.json.decode(item["body"]["S"], type=Card) if is_one else None


def is_file(item: Item) -> bool:
    return key_of(item) == keys.file(key_of(item).partition.removeprefix(keys.FILE))


def is_version(item: Item) -> bool:
    """Of delivered software."""
    partition, sort = key_of(item)
    versions = keys.version(partition.removeprefix(keys.project("").partition))
    return partition == versions.partition and sort.startswith(versions.sort)


def task_of(item: Item) -> str | None:
    """The id, if the item is a task's state."""
    task = key_of(item).partition.removeprefix(keys.TASK)
    return task if key_of(item) == keys.task(task) else None


def is_due(item: Item) -> bool:
    """Whether it is work that the sweeper will take up. An installation is only due for a check."""
    return "due_at" in item and installation_of(item) is None
