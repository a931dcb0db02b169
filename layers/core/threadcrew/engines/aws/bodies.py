"""The bodies that are too large for an item, as files in the bucket."""

import base64
import hashlib
import json
import time
from collections.abc import Iterator

from threadcrew.engines.aws.clients import Clients
from threadcrew.store.table import Key

LARGEST_INLINE_BODY = 32_000
PARTS = 16


class Altered(Exception):
    """The object's content does not match the hash in its name."""


class Bodies:
    def __init__(self, clients: Clients, bucket: str) -> None:
        self._clients = clients
        self._bucket = bucket

    def put(self, owner: Key, body: bytes) -> str:
        """Stores a body and returns the object's name.

        The name includes the content's hash, so a write that then fails its condition overwrites nothing in use. It
        includes the day, so that no write reuses an old object just as the sweeper deletes it.
        """
        digest, item = hashlib.sha256(body).hexdigest(), base64.urlsafe_b64encode(json.dumps(owner).encode())
        name = f"records/{digest[0]}/{item.decode().rstrip('=')}/{time.strftime('%Y%m%d', time.gmtime())}-{digest}"
        self._clients["s3"].put_object(Bucket=self._bucket, Key=name, Body=body)
        return name

    def get(self, name: str) -> bytes:
        """Reads a body and checks its hash, because IAM lets even the model function overwrite these objects."""
        body: bytes = self._clients["s3"].get_object(Bucket=self._bucket, Key=name)["Body"].read()
        if not name.endswith(hashlib.sha256(body).hexdigest()):
            raise Altered(name)
        return body

    def delete(self, name: str) -> None:
        self._clients["s3"].delete_object(Bucket=self._bucket, Key=name)

    def written_between(self, since: float, before: float, part: int) -> Iterator[tuple[str, Key]]:
        """Yields the name of each object in one of the `PARTS`, with the key of its item."""
        paginator = self._clients["s3"].get_paginator("list_objects_v2")
        for page in paginator.paginate(Bucket=self._bucket, Prefix=f"records/{part % PARTS:x}/"):
            for file in page.get("Contents", ()):
                if since <= file["LastModified"].timestamp() < before:
                    yield file["Key"], Key(*json.loads(base64.urlsafe_b64decode(file["Key"].split("/")[2] + "==")))
