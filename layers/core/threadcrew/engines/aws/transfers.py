"""Temporary objects in S3: browsers' uploads, and messages too large for a host's socket. They last a day."""

from collections.abc import Iterator

from threadcrew.engines.aws.blobs import chunks_of
from threadcrew.engines.aws.clients import Clients
from threadcrew.ports import TRANSFER_LASTS_S

PREFIX = "transfers/"


class S3Transfers:
    def __init__(self, clients: Clients, bucket: str) -> None:
        self._clients = clients
        self._bucket = bucket

    def upload_form(self, name: str, largest: int) -> tuple[str, dict[str, str]]:
        form = self._clients["s3"].generate_presigned_post(
            self._bucket, PREFIX + name, Conditions=[["content-length-range", 1, largest]], ExpiresIn=TRANSFER_LASTS_S
        )
        return form["url"], form["fields"]

    def read(self, name: str) -> Iterator[bytes]:
        return chunks_of(self._clients["s3"], {"Bucket": self._bucket, "Key": PREFIX + name})

    def share(self, name: str, body: bytes) -> str:
        s3, where = self._clients["s3"], {"Bucket": self._bucket, "Key": PREFIX + name}
        s3.put_object(**where, Body=body)
        return str(s3.generate_presigned_url("get_object", where, ExpiresIn=TRANSFER_LASTS_S))

    def delete(self, name: str) -> None:
        self._clients["s3"].delete_object(Bucket=self._bucket, Key=PREFIX + name)
