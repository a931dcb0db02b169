"""The embedded engine's log: JSON lines in the state directory, and its errors on the terminal too."""

import json
import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path

from threadcrew.log import cause_of, log
from threadcrew_infra.administration import LogLine, logging_to
from threadcrew_infra.state import StateDirectory

_FILE_BYTES, _OLDER_FILES = 20_000_000, 4


class _Briefly(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info and record.exc_info[1]
        return f"error: {record.getMessage()}" + (f" ({cause_of(error)})" if error else "")


def file_in(state: StateDirectory) -> Path:
    return state.path / "logs/threadcrew.log"


def of_the_engine(state: StateDirectory) -> None:
    """Sends this process's log to the file. Errors also go to the terminal, since a full disk would lose them."""
    state.private("logs")
    file = RotatingFileHandler(file_in(state), maxBytes=_FILE_BYTES, backupCount=_OLDER_FILES, encoding="utf-8")
    file.setFormatter(log.registered_formatter)
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.ERROR)
    terminal.setFormatter(_Briefly())
    logging.raiseExceptions = False
    logging.getLogger(log.name).handlers = [file, terminal]
    for library in ("uvicorn", "asyncio"):  # our formatter omits exceptions' messages, which may quote secrets
        logger = logging.getLogger(library)
        logger.handlers, logger.propagate = [file], False
        logger.setLevel(logging.ERROR)


@contextmanager
def of_a_command(state: StateDirectory) -> Iterator[None]:
    with closing(logging.FileHandler(file_in(state), encoding="utf-8", delay=True)) as file, logging_to(file):
        file.setFormatter(log.registered_formatter)
        yield


def lines(state: StateDirectory) -> Iterator[str]:
    """Yields the log's lines, starting with the newest file."""
    for path in sorted(file_in(state).parent.glob(f"{file_in(state).name}*")):
        with suppress(FileNotFoundError), path.open(encoding="utf-8", errors="replace") as file:
            yield from file


def lines_with(state: StateDirectory, words: str, since: float) -> Iterator[LogLine]:
    for line in (each for each in lines(state) if words in each):
        with suppress(ValueError):  # a full disk may have cut it short
            at = datetime.strptime(json.loads(line)["timestamp"], "%Y-%m-%d %H:%M:%S,%f%z").timestamp()
            if at >= since:
                yield LogLine(at, line)
