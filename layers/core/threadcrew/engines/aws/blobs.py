"""The bytes of files, in the bucket. They pass through a function one part at a time."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any
from urllib.parse import quote

from botocore.exceptions import ClientError

from threadcrew.engines.aws.clients import Clients
from threadcrew.ports import CHUNK_BYTES

PREFIX = "files/"

_PART_BYTES = 8 * 1024 * 1024


class S3Blobs:
    """S3 checks each part against its SHA-256."""

    def __init__(self, clients: Clients, bucket: str) -> None:
        self._clients = clients
        self._bucket = bucket

    def write(self, name: str, chunks: Iterable[bytes]) -> None:
        s3, where, parts = self._clients["s3"], self._where(name), _parts(chunks)
        if len(first := next(parts)) < _PART_BYTES:
            s3.put_object(**where, Body=first, ChecksumSHA256=_checksum(first))
            return
        where["UploadId"] = s3.create_multipart_upload(**where, ChecksumAlgorithm="SHA256")["UploadId"]
        sent = []
        for number, part in enumerate(filter(None, chain([first], parts)), 1):  # the bucket expires unfinished uploads
            about = {"PartNumber": number, "ChecksumSHA256": _checksum(part)}
            sent.append(about | {"ETag": s3.upload_part(**where, **about, Body=part)["ETag"]})
        s3.complete_multipart_upload(**where, MultipartUpload={"Parts": sent})

    def read(self, name: str) -> Iterator[bytes]:
        yield from chunks_of(self._clients["s3"], self._where(name))

    def address(self, name: str, saved_as: str, lasts_s: int) -> str:
        headers = {
            "ResponseContentDisposition": f"attachment; filename*=UTF-8''{quote(saved_as, safe='')}",
            "ResponseContentType": "application/octet-stream",
        }
        return str(self._clients["s3"].generate_presigned_url("get_object", self._where(name) | headers, lasts_s))

    def delete(self, name: str) -> None:
        self._clients["s3"].delete_object(**self._where(name))

    def _where(self, name: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": PREFIX + name}


def chunks_of(s3: Any, where: dict[str, Any]) -> Iterator[bytes]:
    """Yields an object's bytes. Raises `KeyError` if there is no such object.

    S3 reports a missing object as "access denied" to a role that may not list the bucket. Its message names
    `s3:GetObject` where the role may not read the object at all.
    """
    try:
        stream = s3.get_object(**where)["Body"]
    except ClientError as error:
        code = error.response["Error"]["Code"]
        if code == "NoSuchKey" or (code == "AccessDenied" and "s3:GetObject" not in str(error)):
            raise KeyError(where["Key"]) from None
        raise
    with stream as body:
        yield from iter(lambda: body.read(CHUNK_BYTES), b"")


def _parts(chunks: Iterable[bytes]) -> Iterator[bytearray]:
    """Regroups the chunks into the parts of a multipart upload. The last part may be empty."""
    part = bytearray()
    for chunk in chunks:
        part += chunk
        if len(part) >= _PART_BYTES:
            yield part
            part = bytearray()
    yield part


def _checksum(part: bytearray) -> str:
    return base64.b64encode(hashlib.sha256(part).digest()).decode()
