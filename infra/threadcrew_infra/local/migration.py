"""Moves a state directory of release 0.1.0, which holds what the AWS emulator saved, to the embedded engine.

The old files are only read until the new database is complete. One rename then decides, so a run that is interrupted
before it begins anew, and one that is interrupted after it only has to tidy up.
"""

import ast
import hashlib
import json
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from threadcrew.disk import rename_durably
from threadcrew.engines.embedded.storage import DATABASE, Storage
from threadcrew.log import cause_of
from threadcrew.ports import CHUNK_BYTES
from threadcrew.store.archive import Item
from threadcrew_infra.problem import Problem
from threadcrew_infra.state import OLD_DATA, StateDirectory

_DRAFT, _MIGRATED = f"{DATABASE}.migrating", f"{OLD_DATA}.migrated"
_SECRETS = {"PlatformKey": "PLATFORM_KEY", "ModelKeys": "MODEL_KEYS", "HostKeys": "HOST_KEYS"}


def migrate(state: StateDirectory) -> None:
    folder = state.path
    if (folder / OLD_DATA).exists():
        if (folder / DATABASE).exists():
            raise Problem(
                f"{folder} has the data of two releases. Move its {OLD_DATA} and s3 elsewhere, or its {DATABASE}."
            )
        print("Moving the data of an earlier release to this one's form…", file=sys.stderr, flush=True)
        try:
            _build(folder)
        except (OSError, sqlite3.Error, ValueError, LookupError) as error:
            _drop_draft(folder)
            why = cause_of(error) if isinstance(error, OSError | sqlite3.Error) else "its files are damaged"
            raise Problem(f"{folder} could not be upgraded ({why}). Its data is as it was.") from None
        rename_durably(folder / OLD_DATA, folder / _MIGRATED)
    if (folder / _MIGRATED).exists():
        if (folder / _DRAFT).exists():
            rename_durably(folder / _DRAFT, folder / DATABASE)
        for name in ("ministack", "moto"):
            (folder / f"logs/{name}.log").unlink(missing_ok=True)
        for name in ("s3", "tmp", _MIGRATED):  # they have secrets in the clear
            shutil.rmtree(folder / name, ignore_errors=True)


def _drop_draft(folder: Path) -> None:
    for left in folder.glob(f"{_DRAFT}*"):
        left.unlink()


def _build(folder: Path) -> None:
    _drop_draft(folder)
    storage = Storage(folder, _DRAFT)
    with closing(storage.database):
        if (folder / OLD_DATA / "dynamodb.json").exists():  # a first run that was killed has saved nothing
            _copy(folder, storage)
        storage.database.empty_log()


def _copy(folder: Path, storage: Storage) -> None:
    resources, objects = _resources(folder), dict(_objects(folder))
    table = _saved(folder, "dynamodb", "tables")[resources["Table"]]
    storage.archive.add(_with_body(item, objects) for items in table["items"].values() for item in items.values())
    for key, path in objects.items():
        if key.startswith("files/"):
            with path.open("rb") as file:
                storage.blobs.write(key.removeprefix("files/"), iter(partial(file.read, CHUNK_BYTES), b""))
    secrets = {
        each[name]: each for each in _saved(folder, "secretsmanager", "secrets").values() for name in ("ARN", "Name")
    }
    for resource, name in _SECRETS.items():
        for version in secrets[resources[resource]]["Versions"].values():
            if "AWSCURRENT" in version["Stages"] and version["SecretString"]:
                storage.write_secret(name, version["SecretString"])


def _saved(folder: Path, service: str, part: str) -> dict[str, Any]:
    """Reads the emulator's saved entries by name. It keys each by account, region and the `repr` of the name."""
    entries = json.loads((folder / OLD_DATA / f"{service}.json").read_bytes())["payload"][part]["data"]
    return {ast.literal_eval(key.rpartition("\0")[2]): value for key, value in entries.items()}


def _resources(folder: Path) -> dict[str, str]:
    stack = _saved(folder, "cloudformation", "stacks")["threadcrew"]
    return {name: each["PhysicalResourceId"] for name, each in stack["_resources"].items()}


def _objects(folder: Path) -> Iterator[tuple[str, Path]]:
    """Yields each saved S3 object's key and path. The key is in a file beside the object."""
    for about in (folder / "s3").rglob("*.meta.json"):
        yield json.loads(about.read_bytes())["key"], about.with_name(about.name.removesuffix(".meta.json"))


def _with_body(item: Item, objects: dict[str, Path]) -> Item:
    if name := item.pop("body_object", None):
        body = objects[name["S"]].read_bytes()
        if not name["S"].endswith(hashlib.sha256(body).hexdigest()):
            raise ValueError(name)
        item["body"] = {"S": body.decode()}
    return item
