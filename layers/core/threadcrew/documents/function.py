"""The converter function. It has no right to the bucket, and reads and writes through the URLs in its request."""

import shutil
import tempfile
from pathlib import Path
from urllib.request import Request, urlopen

import msgspec

from threadcrew.documents.sandbox import convert
from threadcrew.domain.files.conversions import MAX_INLINE_BYTES, ConversionReply, ConversionRequest

_TIMEOUT_S = 15


def handle(request: ConversionRequest) -> ConversionReply:
    with tempfile.NamedTemporaryFile() as file:
        if request.source_url:
            with urlopen(request.source_url, timeout=_TIMEOUT_S) as response:
                shutil.copyfileobj(response, file)
        else:
            file.write(request.content)
        file.flush()
        result = msgspec.msgpack.encode(convert(Path(file.name), request.name, request.origin))
    if len(result) <= MAX_INLINE_BYTES:
        return ConversionReply(result)
    upload = Request(request.result_url, result, {"Content-Type": "application/octet-stream"}, method="PUT")
    with urlopen(upload, timeout=_TIMEOUT_S):
        return ConversionReply(None)
