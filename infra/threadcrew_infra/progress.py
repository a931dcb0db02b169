"""Shows what a slow command is doing, in one line of the terminal that is erased afterwards.

The line goes to standard error, and only if that is a terminal, so piped output and logs stay clean.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stderr
from typing import TextIO, TypeVar, cast

from threadcrew_infra.output import Guarded, sanitized

T = TypeVar("T")


@contextmanager
def working(doing: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Shows a spinner and the time taken, and yields a function that counts one more piece of work.

    Warnings on standard error appear above the line. The block must not ask, or write to standard output.
    """
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda: None
        return
    from rich.console import Console
    from rich.file_proxy import FileProxy
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    doing, done = f"{sanitized(doing)}…", 0
    console = Console(file=Console(stderr=True).file)
    line = Progress(*columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
    with line, redirect_stderr(Guarded(cast(TextIO, FileProxy(console, sys.stderr)))):
        task = line.add_task(doing, total=None)

        def count() -> None:
            nonlocal done
            done += 1
            line.update(task, description=f"{doing} {done:,}" + (f" of {total:,}" if total else ""))

        yield count


def awaited(doing: str, items: Iterable[T]) -> Iterator[T]:
    """Shows progress while each item is waited for. The line is gone in between, so the caller may print."""
    remaining = iter(items)
    while True:
        with working(doing):
            try:
                item = next(remaining)
            except StopIteration:
                return
        yield item


def counted(items: Iterable[T], count: Callable[[], None]) -> Iterator[T]:
    for item in items:
        count()
        yield item
