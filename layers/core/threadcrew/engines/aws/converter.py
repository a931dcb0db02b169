"""Converts a file by invoking the converter function. Data too large for a Lambda payload goes through S3."""

import uuid
from collections.abc import Mapping
from contextlib import ExitStack

import msgspec

from threadcrew.domain.files.conversions import (
    MAX_INLINE_BYTES,
    Conversion,
    ConversionReply,
    ConversionRequest,
    PageSource,
)
from threadcrew.engines.aws.clients import CONVERTER_CLIENT, Clients
from threadcrew.ports import Blobs

PREFIX = "conversions/"
_LASTS_S = 180


class ConverterFailed(Exception):
    """The function crashed or ran out of time, which no file can cause."""


class LambdaConverter:
    def __init__(self, clients: Clients, blobs: Blobs, environment: Mapping[str, str]) -> None:
        self._clients = clients
        self._blobs = blobs
        self._environment = environment

    def convert(self, name: str, source: str | bytes, origin: PageSource | None = None) -> Conversion:
        s3, result = self._clients["s3"], self._scratch()
        request = ConversionRequest(name, s3.generate_presigned_url("put_object", result, _LASTS_S), origin=origin)
        with ExitStack() as cleanup:
            if isinstance(source, str):
                request = request.replace(source_url=self._blobs.address(source, "source", _LASTS_S))
            elif len(source) <= MAX_INLINE_BYTES:
                request = request.replace(content=source)
            else:
                cleanup.callback(s3.delete_object, **(copy := self._scratch()))
                s3.put_object(**copy, Body=source)
                request = request.replace(source_url=s3.generate_presigned_url("get_object", copy, _LASTS_S))
            cleanup.callback(s3.delete_object, **result)  # even on failure, since the upload may have happened
            encoded = self._invoke(request).result or s3.get_object(**result)["Body"].read()
        return msgspec.msgpack.decode(encoded, type=Conversion)

    def _scratch(self) -> dict[str, str]:
        return {"Bucket": self._environment["BUCKET"], "Key": PREFIX + uuid.uuid4().hex}

    def _invoke(self, request: ConversionRequest) -> ConversionReply:
        function, payload = self._environment["CONVERTER_FUNCTION"], msgspec.json.encode(request)
        response = self._clients[CONVERTER_CLIENT].invoke(FunctionName=function, Payload=payload)
        reply = response["Payload"].read()
        if "FunctionError" in response:
            raise ConverterFailed
        return msgspec.json.decode(reply, type=ConversionReply)
