"""Reads what each release has written, from its folder under `releases/`."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "releases"
ENCRYPTED_VALUE = re.compile(r"gAAAAA[\w=-]+")
"""A Fernet token."""
SWEPT_WITHIN_S = 180
"""A recording has no executions, so a task that had one goes on only when the sweeper starts another."""


@dataclass
class Recording:
    path: Path

    @property
    def is_first(self):
        return self.path.name == "0.1.0"

    def json(self, name):
        return json.loads((self.path / name).read_bytes())

    def lines(self, name):
        return [json.loads(line) for line in (self.path / name).read_bytes().splitlines()]

    @cached_property
    def records(self):
        return self.lines("records.jsonl") + self.lines("stack/table.jsonl")

    @cached_property
    def bucket(self):
        return self.json("stack/bucket.json")

    @cached_property
    def scene(self):
        return self.json("stack/scene.json")

    @cached_property
    def secrets(self):
        return self.json("stack/secrets.json")


def recordings():
    """Oldest first."""
    return [Recording(path) for path in sorted(FOLDER.iterdir())]


def as_params(releases):
    one_process = pytest.mark.xdist_group("compatibility")  # each would load the recordings again
    return [pytest.param(each, id=each.path.name, marks=one_process) for each in releases]


def on_releases(releases):
    """Marks a test that runs on these recordings, and not on all."""
    return pytest.mark.parametrize("release", as_params(releases), indirect=True, scope="session")
