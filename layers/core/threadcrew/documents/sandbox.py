"""Runs each job in a fresh child process, under limits of time, memory and disk."""

import os
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import msgspec
import psutil

from threadcrew.documents import limits
from threadcrew.documents.limits import Unreadable
from threadcrew.domain.files.conversions import UNKNOWN_TYPE, Conversion, PageSource, Problem
from threadcrew.domain.files.jobs import Convert, ConverterJob, Failure, Outcome

_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from threadcrew.documents.child import main; main()"
_LOADER_PATH = "LD_LIBRARY_PATH"  # Lambda's Python may need it to find its own shared library
_FOLDER_PREFIX, _ABANDONED_AFTER_S = "threadcrew-job-", 600
_CHECK_EVERY_S = 0.05
_LONGEST_TYPE = 100
_MAX_OUTPUT_BYTES = 4 * limits.MAX_TEXT_CHARS + limits.MAX_SOURCE_BYTES + limits.MB
_BY_SIGNAL: dict[int, Problem] = {
    signal.SIGXCPU: "too_slow",
    signal.SIGABRT: "too_large",  # how native code ends when it gets no memory
    signal.SIGKILL: "too_large",
}


def convert(source: bytes | Path, name: str, origin: PageSource | None = None) -> Conversion:
    conversion = run(Convert.of(name, origin), [source])
    assert isinstance(conversion, Conversion)
    return conversion


def run(job: ConverterJob, sources: Sequence[bytes | Path]) -> Outcome:
    """Bad input gives a `Failure`, or a conversion with a `problem`. Only a failure of this machine raises."""
    _remove_abandoned_folders()
    output = bytearray()
    with tempfile.TemporaryDirectory(prefix=_FOLDER_PREFIX) as folder:
        (scratch := Path(folder, "scratch")).mkdir()
        paths = [_as_file(source, Path(folder, str(number))) for number, source in enumerate(sources)]
        with _child(job, paths, scratch) as child:
            try:
                _collect(child, scratch, output)
                problem = _problem_of(child.wait())
            except Unreadable as unreadable:
                problem = unreadable.problem
    media_type = output[:_LONGEST_TYPE].partition(b"\n")[0]
    encoded = memoryview(output)[len(media_type) + 1 :]
    if problem is None:
        with suppress(msgspec.DecodeError, UnicodeError):
            outcome: Outcome = msgspec.msgpack.decode(encoded, type=Outcome)
            if isinstance(outcome, Conversion) == isinstance(job, Convert):
                return outcome
            problem = outcome.problem if isinstance(outcome, Failure) else None
    if isinstance(job, Convert):
        return Conversion(media_type.decode(errors="replace") or UNKNOWN_TYPE, problem=problem or "damaged")
    return Failure(problem or "damaged")


def _remove_abandoned_folders() -> None:
    """A process that was killed has left its job's folder, with copies of people's files."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_FOLDER_PREFIX}*"):
        with suppress(OSError):
            if (found := folder.lstat()).st_uid == os.getuid() and found.st_mtime < time.time() - _ABANDONED_AFTER_S:
                shutil.rmtree(folder)


def _as_file(source: bytes | Path, copy: Path) -> str:
    if isinstance(source, Path):
        return str(source.resolve(strict=True))
    copy.write_bytes(source)
    return str(copy.resolve())


@contextmanager
def _as_input(content: bytes) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        yield file


@contextmanager
def _child(job: ConverterJob, paths: list[str], scratch: Path) -> Iterator["subprocess.Popen[bytes]"]:
    with (
        _as_input(msgspec.msgpack.encode((job, paths))) as file,
        subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _PROGRAM, *(str(Path(each).absolute()) for each in sys.path)],
            stdin=file,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a library's complaint may quote the file
            env={key: value for key, value in os.environ.items() if key == _LOADER_PATH},
            cwd=scratch,
            start_new_session=True,
        ) as child,
    ):
        try:
            yield child
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)


def _collect(child: "subprocess.Popen[bytes]", scratch: Path, output: bytearray) -> None:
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
                if _size_of(scratch) > limits.MAX_SCRATCH_BYTES:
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


def _size_of(folder: Path) -> int:
    with suppress(OSError):  # the child has just deleted a file
        return sum(each.lstat().st_size for each in folder.rglob("*"))
    return 0


def _problem_of(status: int) -> Problem | None:
    if status > 0:
        raise RuntimeError(f"the converter's process ended with status {status}: a library may be missing")
    return _BY_SIGNAL.get(-status, "damaged") if status else None
