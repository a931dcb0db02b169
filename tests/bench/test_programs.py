"""Checks that the long-running programs still start, since CI does not run them."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("program", ["bench", "soak", "faults"])
def test_a_long_program_finds_all_that_it_imports(program):
    started = subprocess.run([sys.executable, "-c", f"import tests.{program}.__main__"], capture_output=True, text=True)
    assert (started.returncode, started.stderr) == (0, "")
