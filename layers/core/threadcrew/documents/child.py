"""The main program of the sandbox's process: a file on standard input, and its conversion on standard output."""

import gc
import os
import resource
import sys
from contextlib import suppress

import msgspec

from threadcrew.documents import confinement, limits, media_types, readers
from threadcrew.domain.files.conversions import PageSource

_RESOURCE_LIMITS = {
    resource.RLIMIT_AS: 2 * limits.MAX_MEMORY_BYTES,  # threads and libraries reserve more than they use
    resource.RLIMIT_CPU: 2 * limits.MAX_SECONDS,  # this ends a child whose parent has gone
    resource.RLIMIT_CORE: 0,
    resource.RLIMIT_FSIZE: limits.MB,  # an unconfined Python writes bytecode
    resource.RLIMIT_NOFILE: 64,
}


def main(job: str) -> None:
    """Writes the media type on a line of its own first, so that it is known even if the reader crashes."""
    for kind, most in _RESOURCE_LIMITS.items():
        with suppress(ValueError, OSError):  # a lower limit holds already, or macOS refuses this kind
            resource.setrlimit(kind, (most, most))
    confinement.confine()
    gc.set_threshold(100_000)  # or the collector would keep rescanning a workbook's rows
    name, origin = msgspec.json.decode(bytes.fromhex(job), type=tuple[str, PageSource | None])
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library may print
    content = sys.stdin.buffer.read(limits.MAX_SOURCE_BYTES + 1)
    media_type = media_types.detect(content, origin)
    output.write(f"{media_type}\n".encode())
    output.flush()
    output.write(msgspec.msgpack.encode(readers.read_as(media_type, content, name, origin)))
    output.flush()
    os._exit(0)  # skips the slow clean-up at exit
