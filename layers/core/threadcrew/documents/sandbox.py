"""Runs each conversion in a fresh child process, under limits of time and memory."""

import os
import selectors
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import msgspec
import psutil

from threadcrew.documents import limits
from threadcrew.documents.limits import Unreadable
from threadcrew.domain.files.conversions import UNKNOWN_TYPE, Conversion, PageSource, Problem

_PROGRAM = "import sys; sys.path[:] = sys.argv[2:]; from threadcrew.documents.child import main; main(sys.argv[1])"
_LOADER_PATH = "LD_LIBRARY_PATH"  # Lambda's Python may need it to find its own shared library
_CHECK_EVERY_S = 0.05
_MAX_OUTPUT_BYTES = 4 * limits.MAX_TEXT_CHARS + limits.MB
_BY_SIGNAL: dict[int, Problem] = {
    signal.SIGXCPU: "too_slow",
    signal.SIGABRT: "too_large",  # how native code ends when it gets no memory
    signal.SIGKILL: "too_large",
}


def convert(source: bytes | Path, name: str, origin: PageSource | None = None) -> Conversion:
    """Converts a file. A bad file gives a conversion with a `problem`; only a failure of this machine raises."""
    output = bytearray()
    with _opened(source) as file, _child(file, name, origin) as child:
        try:
            _collect(child, output)
            problem = _problem_of(child.wait())
        except Unreadable as unreadable:
            problem = unreadable.problem
    media_type, _, encoded = output.partition(b"\n")
    if problem is None:
        with suppress(msgspec.DecodeError, UnicodeError):
            return msgspec.msgpack.decode(encoded, type=Conversion)
    return Conversion(media_type[:100].decode(errors="replace") or UNKNOWN_TYPE, problem=problem or "damaged")


@contextmanager
def _opened(source: bytes | Path) -> Iterator[IO[bytes]]:
    with source.open("rb") if isinstance(source, Path) else tempfile.TemporaryFile() as file:
        if not isinstance(source, Path):
            file.write(source)
            file.seek(0)
        yield file


@contextmanager
def _child(file: IO[bytes], name: str, origin: PageSource | None) -> Iterator["subprocess.Popen[bytes]"]:
    job = msgspec.json.encode((name[:255].encode(errors="replace").decode(), origin)).hex()
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _PROGRAM, job, *(str(Path(each).absolute()) for each in sys.path)],
        stdin=file,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # a library's complaint may quote the file
        env={key: value for key, value in os.environ.items() if key == _LOADER_PATH},
        cwd="/",
        start_new_session=True,
    ) as child:
        try:
            yield child
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)


def _collect(child: "subprocess.Popen[bytes]", output: bytearray) -> None:
    """Reads the child's output until it has ended. Its memory is watched from here, since macOS has no limit for it."""
    assert child.stdout
    deadline, process = time.monotonic() + limits.MAX_SECONDS, psutil.Process(child.pid)
    with selectors.DefaultSelector() as selector:
        selector.register(child.stdout, selectors.EVENT_READ)
        while time.monotonic() < deadline:
            if not selector.select(_CHECK_EVERY_S):
                with suppress(psutil.Error):
                    if process.memory_info().rss > limits.MAX_MEMORY_BYTES:
                        raise Unreadable("too_large")
            elif chunk := os.read(child.stdout.fileno(), limits.MB):
                output += chunk
                if len(output) > _MAX_OUTPUT_BYTES:
                    raise Unreadable("too_large")
            else:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(deadline - time.monotonic())
                    return
    raise Unreadable("too_slow")


def _problem_of(status: int) -> Problem | None:
    if status > 0:
        raise RuntimeError(f"the converter's process ended with status {status}: a library may be missing")
    return _BY_SIGNAL.get(-status, "damaged") if status else None
