"""The main program of the sandbox's process: a job on standard input, and its outcome on standard output."""

import gc
import os
import resource
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import msgspec

from threadcrew.documents import confinement, jobs, limits
from threadcrew.domain.files.jobs import ConverterJob

_RESOURCE_LIMITS = {
    resource.RLIMIT_AS: 2 * limits.MAX_MEMORY_BYTES,  # threads and libraries reserve more than they use
    resource.RLIMIT_CPU: 2 * limits.MAX_SECONDS,  # this ends a child whose parent has gone
    resource.RLIMIT_CORE: 0,
    resource.RLIMIT_FSIZE: limits.MAX_SCRATCH_BYTES,
    resource.RLIMIT_NOFILE: 64,
}


def main() -> None:
    """Writes a file's media type on a line of its own first, so that it is known even if the reader crashes."""
    for kind, most in _RESOURCE_LIMITS.items():
        with suppress(ValueError, OSError):  # a lower limit holds already, or macOS refuses this kind
            resource.setrlimit(kind, (most, most))
    job, paths = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=tuple[ConverterJob, list[str]])
    sources, scratch = list(map(Path, paths)), Path.cwd()
    confinement.confine(sources, scratch)
    tempfile.tempdir = str(scratch)
    gc.set_threshold(100_000)  # or the collector would keep rescanning a workbook's rows
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library may print
    outcome = jobs.perform(job, sources, lambda media_type: os.write(output.fileno(), media_type.encode()))
    output.writelines([b"\n", msgspec.msgpack.encode(outcome)])
    output.flush()
    os._exit(0)  # skips the slow clean-up at exit
