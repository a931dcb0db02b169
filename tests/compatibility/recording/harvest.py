"""Collects what the code writes to the table and to a host's home, and what it encrypts, while tests drive it."""

import inspect
import sys
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import msgspec

from tests.compatibility.kinds import HOME_FILES, RECORDS
from tests.fakes.table import MemoryTable
from threadcrew.secret_store import SecretStore
from threadcrew.store import keys
from threadcrew.store.table import Key, Put
from threadcrew.wire.keys import seal
from threadcrew_host.home import save

_KINDS_BY_PURPOSE = {"credentials": "credentials", "connection": "tokens"}


class Written(NamedTuple):
    kind: str
    body: bytes
    """A counter's has its counts."""
    where: Put | Key | str = ""
    """A record's write, a counter's key, or a file's path in the home."""
    arguments: list = []
    """Those that its key was made from."""


class Harvest(ExitStack):
    def __enter__(self):
        self.written = []
        self.origins = {kind.key: (name, []) for name, kind in RECORDS.items() if isinstance(kind.key, Key)}
        """The kind and the arguments of each key that has been made."""
        for name, kind in RECORDS.items():
            if callable(kind.key):
                self._watch(keys, kind.key.__name__, self._key_noter(name, kind.key))
        self._watch(MemoryTable, "write", self._note_writes)
        self._watch(MemoryTable, "add", self._note_counts)
        self._watch(SecretStore, "encrypt_text", self._note_secret)
        self._watch_everywhere(seal, lambda _result, work, *_: self._note_value("work", work))
        self._watch_everywhere(save, self._note_file)
        return self

    def _watch_everywhere(self, function, note):
        """Also in the modules that have imported it by name."""
        for module in list(sys.modules.values()):
            if module.__name__.startswith("threadcrew") and vars(module).get(function.__name__) is function:
                self._watch(module, function.__name__, note)

    def _watch(self, owner, name, note):
        """Calls `note` with the result and the arguments of each call that succeeds."""
        function = getattr(owner, name)

        @wraps(function)
        def watched(*args, **kwargs):
            result = function(*args, **kwargs)
            note(result, *args, **kwargs)
            return result

        self.enter_context(patch.object(owner, name, watched))

    def _key_noter(self, kind, function):
        signature = inspect.signature(function)

        def note(key, *args, **kwargs):
            self.origins[key] = kind, signature.bind(*args, **kwargs).args

        return note

    def _note_writes(self, _result, _table, writes):
        for put in writes:
            if isinstance(put, Put):
                self._note_record(put.key, put.body, put)

    def _note_counts(self, _result, _table, key, counts):
        self._note_record(key, msgspec.json.encode(counts), key)

    def _note_record(self, key, body, where):
        if key in self.origins:
            kind, arguments = self.origins[key]
            self.written.append(Written(kind, body, where, arguments))

    def _note_secret(self, _result, _secret_store, text, purpose):
        if kind := _KINDS_BY_PURPOSE.get(purpose):
            self.written.append(Written(kind, text.encode()))

    def _note_value(self, kind, value):
        self.written.append(Written(kind, msgspec.json.encode(value)))

    def _note_file(self, _result, path, _value):
        for pattern in filter(path.match, HOME_FILES):
            in_home = Path(*path.parts[-len(Path(pattern).parts) :])
            self.written.append(Written(pattern, path.read_bytes(), in_home.as_posix()))
