import platform
import subprocess
import sys

import pytest

from tests.artifacts.builds import built_for
from tests.artifacts.runtime import PYTHON, Runtime


@pytest.fixture(scope="session")
def arm64():
    return built_for("arm64")


@pytest.fixture(scope="session")
def native():
    """The build that this machine can run."""
    architecture = {"aarch64": "arm64", "x86_64": "x86_64"}.get(platform.machine())
    if sys.platform != "linux" or architecture is None:
        pytest.skip("the builds run only on Linux, on arm64 or x86_64")
    return built_for(architecture)


@pytest.fixture(scope="session")
def python():
    if not PYTHON.exists() or subprocess.run([PYTHON, "-c", "import awslambdaric"]).returncode:
        pytest.skip("there is no Python 3.13 with the Lambda runtime client: run `make artifacts`")
    return PYTHON


@pytest.fixture
def runtime(native, python, emulated_stack, tmp_path):
    return Runtime(native, emulated_stack, tmp_path)
