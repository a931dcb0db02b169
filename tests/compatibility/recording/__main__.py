"""Records what this checkout stores, into the folder of its version under `releases/`.

To record a release, set its version in `pyproject.toml`, move the unreleased keys into `RECORDS`, and run
`python -m tests.compatibility.recording`.
"""

import json
import logging
import shutil
import sys
import tarfile
import tempfile
import time
import tomllib
from contextlib import closing, suppress
from pathlib import Path
from typing import get_args

import msgspec
import pytest
from cryptography.fernet import InvalidToken
from moto import mock_aws
from typer.testing import CliRunner

import tests.conftest  # noqa: F401  # for its dummy AWS keys
from tests.compatibility.kinds import SECRETS
from tests.compatibility.recording.harvest import Harvest
from tests.compatibility.recording.sampling import Sampler
from tests.compatibility.recording.scene import Scene
from tests.compatibility.recordings import ENCRYPTED_VALUE, FOLDER
from tests.compatibility.services import Services
from tests.compatibility.storage import Storage, is_counter
from tests.fakes.tools import Tracker
from threadcrew.engines.aws.blobs import PREFIX
from threadcrew.engines.aws.bodies import LARGEST_INLINE_BODY, PARTS
from threadcrew.engines.embedded import storage as embedded
from threadcrew.secret_store import Purpose
from threadcrew.store.archive import key_of
from threadcrew.store.table import Delete, Key, Put
from threadcrew_infra.application import APPLICATION
from threadcrew_infra.cli import app

SCRATCH = Path(tempfile.gettempdir(), "threadcrew-recording")
"""Some records hold a path, which should not have the user's name in it."""


class Recorder:
    def __init__(self, folder, harvest):
        self.folder, self.harvest, self.sampler = folder, harvest, Sampler()
        self.secret_store = None

    def record_stack(self):
        storage, folder = Storage(), self.folder / "stack"
        folder.mkdir(parents=True)
        crew = storage.simulation()
        self.secret_store = crew.secret_store
        with Tracker() as tracker, Services(crew, tracker) as services, tempfile.TemporaryDirectory() as scratch:
            scene = Scene(crew, services, Path(scratch)).play()
            for name in ("home", "state"):  # a host writes `bin` anew at each start
                shutil.copytree(Path(scratch, name), folder / name, ignore=shutil.ignore_patterns("bin"))
        for part in range(PARTS):
            list(storage.table.drop_unused_bodies(time.time() + 60, part))
        lines = [self._line(item, *self.harvest.origins[key_of(item)]) for item in storage.items()]
        for line in lines:
            if not is_counter(line["item"]):
                self.sampler.take(line["kind"], storage.table.get(key_of(line["item"])))
        for name in SECRETS:
            self.sampler.take(name, crew.secrets[name])
        self._write_lines("stack/table.jsonl", lines)
        for name, value in {"bucket": storage.objects(), "secrets": crew.secrets, "scene": scene}.items():
            (folder / f"{name}.json").write_text(json.dumps(value, ensure_ascii=False, indent=1) + "\n", "utf-8")
        export = ["export", str(self.folder / "export.gz"), "--table", storage.name, "--bucket", storage.name]
        print(CliRunner().invoke(app, export, catch_exceptions=False).stdout)
        self._record_embedded(storage, crew.secrets)

    def _record_embedded(self, source, secrets):
        """The same stack, in the folder of the embedded engine."""
        with tempfile.TemporaryDirectory() as scratch:
            storage = embedded.Storage(Path(scratch))
            with closing(storage.database):
                storage.archive.add(source.archive.items())
                for name in embedded.SECRETS:
                    storage.write_secret(name, secrets[name])
                for name, text in source.objects().items():
                    if name.startswith(PREFIX):
                        storage.blobs.write(name.removeprefix(PREFIX), [text.encode()])
            with tarfile.open(self.folder / "embedded.tar.gz", "w:gz") as archive:
                archive.add(scratch, ".", filter=_without_owner)

    def record_samples(self):
        chosen, storage = self.sampler.choose(filter(self._is_portable, self.harvest.written)), Storage()
        records = [each for each in chosen if not isinstance(each.where, str)]
        self._write_lines(
            "records.jsonl", [self._line(_item(storage, each), each.kind, each.arguments) for each in records]
        )
        self._write_lines("values.jsonl", [_value(each) for each in chosen if isinstance(each.where, str)])
        self._write_lines("phrases.jsonl", self.sampler.phrases())
        self._write_lines("fields.jsonl", self.sampler.fields())

    def _is_portable(self, written):
        """It names no folder of this machine's, and what is encrypted in it opens with the stack's key."""
        if len(written.body) > LARGEST_INLINE_BODY:
            return False
        text = written.body.decode()
        is_local = any(str(folder) in text for folder in (Path.cwd(), Path.home(), sys.prefix, sys.base_prefix))
        return not is_local and all(map(self._opened, ENCRYPTED_VALUE.findall(text)))

    def _opened(self, encrypted):
        for purpose in get_args(Purpose):
            with suppress(InvalidToken):
                return {"purpose": purpose, "text": self.secret_store.decrypt_text(encrypted, purpose)}
        return None

    def _line(self, item, kind, arguments):
        line = {"kind": kind, "arguments": msgspec.to_builtins(arguments), "item": dict(sorted(item.items()))}
        encrypted = [self._opened(each) for each in ENCRYPTED_VALUE.findall(item.get("body", {}).get("S", ""))]
        return line | ({"sealed": encrypted} if encrypted else {})

    def _write_lines(self, name, lines):
        (self.folder / name).write_bytes(b"".join(msgspec.json.encode(line) + b"\n" for line in lines))


def _without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def _item(storage, written):
    """Repeats a write on the real table, and returns the item that comes of it."""
    match written.where:
        case Put(key=key, replaces=replaces) as put:
            if replaces:
                storage.put({"pk": {"S": key.partition}, "sk": {"S": key.sort}, "version": {"N": str(replaces)}})
            storage.table.write([put])
        case Key() as key:
            storage.table.add(key, json.loads(written.body))
    (item,) = storage.items()
    storage.table.write([Delete(key)])
    return item


def _value(written):
    return {"kind": written.kind, "path": written.where or None, "value": msgspec.Raw(written.body)}


def main():
    version = tomllib.loads((APPLICATION / "pyproject.toml").read_text())["project"]["version"]
    if (folder := FOLDER / version).exists():
        sys.exit(f"{folder} exists, and what a release has written never changes. Raise the version first.")
    logging.basicConfig(handlers=[logging.NullHandler()])  # or the MCP server sets logging up, which fails tests
    with Harvest() as harvest:
        recorder = Recorder(folder, harvest)
        with mock_aws():
            recorder.record_stack()
        if pytest.main(["tests/behaviour", "--quiet", f"--basetemp={SCRATCH}"]):
            sys.exit(f"The behaviour tests failed. Delete {folder}, and record again.")
    with mock_aws():
        recorder.record_samples()
    print(f"Recorded {folder}.")


if __name__ == "__main__":
    main()
