"""The type checker refuses a change that would make a record unreadable."""

import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.mypy_plugin import FORWARDERS

ROOT = Path(__file__).parents[2]
ACCEPTED = [
    "task.replace(step=1, state=State.DONE, attempt=None)",
    "task.attempted(claimed=True)",
    "task.id.replace('a', 'b')",
]
REFUSED = [
    "task.replace(stpe=1)",
    "task.replace(state='banana')",
    "task.replace(step=None)",
    "task.address.replace(thread=1)",
    "(task.placement or task.author).replace(denied=True)",
    "task.attempted(claimd=True)",
    "task.placed(stage='banana')",
]


def test_mypy_refuses_a_wrong_field_or_type(tmp_path):
    calls = [*ACCEPTED, *REFUSED]
    lines = ["from threadcrew.domain.task.task import State, Task", "task: Task", *calls]
    (tmp_path / "changes.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--cache-dir", tmp_path / "cache", tmp_path / "changes.py"]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert [lines[int(number) - 1] for number in re.findall(r"changes\.py:(\d+): error", output)] == REFUSED


@pytest.mark.parametrize("name", [*FORWARDERS, *FORWARDERS.values()])
def test_each_name_that_the_plugin_knows_exists(name):
    assert pkgutil.resolve_name(name)
