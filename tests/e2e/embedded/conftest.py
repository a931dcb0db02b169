import pytest

from tests.stack import Stack


@pytest.fixture
def alone(tmp_path):
    """A stack that is not started yet, for a test that ends it."""
    with Stack(tmp_path) as stack:
        del stack.config["discord"]
        yield stack
