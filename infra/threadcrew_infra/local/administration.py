"""The administration of a stack on the embedded engine."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from threadcrew.domain.bots.trials import Trial
from threadcrew.engines.embedded.archive import SqliteArchive
from threadcrew.engines.embedded.control import RemoteEngine, Unreachable
from threadcrew.engines.embedded.storage import DATABASE, KEY_FILE, Storage, WrongKey
from threadcrew.ports import Signals
from threadcrew.store.reader import END_OF_TIME
from threadcrew_infra import administration
from threadcrew_infra.administration import Administration, LogLine
from threadcrew_infra.local import logs
from threadcrew_infra.problem import Problem
from threadcrew_infra.state import NOT_ANSWERING, StateDirectory


class Engine(Signals, Protocol):
    """The running engine, in this process or in that of `threadcrew up`."""

    def refresh(self) -> None: ...

    def try_model(self, name: str) -> Trial: ...


class EmbeddedAdministration(Administration):
    def __init__(self, state: StateDirectory, storage: Storage, engine: Engine, urls: tuple[str, str]) -> None:
        super().__init__("This stack", storage.deployment(engine), *urls, option=state.option)
        self.state, self.storage, self._engine = state, storage, engine
        self.log_place = str(logs.file_in(state))

    @property
    def own_url(self) -> str:
        return self.state.addresses()["url"]

    def archive(self) -> SqliteArchive:
        return self.storage.archive

    def write_secret(self, name: str, value: str) -> None:
        self.storage.write_secret(name, value)

    def refresh(self) -> str:
        self._engine.refresh()
        return "The running stack uses it now."

    def try_model(self, name: str) -> Trial:
        return self._engine.try_model(name)

    def logged(self, words: str, since: float) -> Iterator[LogLine]:
        return logs.lines_with(self.state, words, since)

    def stuck_conversations(self) -> list[str]:
        """Returns every conversation with unsent posts. The embedded engine has no dead-letter queue."""
        return self.store.overdue(END_OF_TIME).conversations

    def logging(self) -> AbstractContextManager[None]:
        return logs.of_a_command(self.state)


def administration_of(state: StateDirectory) -> EmbeddedAdministration:
    """The administration of the engine that runs from this state directory."""
    addresses, storage = state.addresses(), storage_in(state)
    engine = RemoteEngine(addresses["commands"], commands_token(storage, addresses["run"]))
    engine.refresh()  # a killed one has left its addresses behind
    return EmbeddedAdministration(state, storage, engine, (addresses["public_url"], addresses["preview_url"]))


def storage_in(state: StateDirectory) -> Storage:
    """The storage in this state directory, whether or not its stack is running."""
    if not (state.path / DATABASE).exists():
        raise Problem(f"{state.path} has no data of this release. Start its stack with `threadcrew up` first.")
    return Storage(state.path)


def commands_token(storage: Storage, run: str) -> str:
    return storage.derived_key(f"commands {run}").hex()


@contextmanager
def explained(state: StateDirectory) -> Iterator[None]:
    try:
        with administration.explained():
            yield
    except Unreachable:
        raise Problem(NOT_ANSWERING) from None
    except WrongKey:
        advice = "Put the right one back, or import an export into a new state directory."
        raise Problem(f"{state.path / KEY_FILE} is missing, or is not the key to this data. {advice}") from None
    except sqlite3.Error as error:
        advice = "Free some space if the disk is full. Restore a backup if the file is damaged."
        raise Problem(f"{state.path / DATABASE}: {error}. {advice}") from None
