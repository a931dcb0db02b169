import random
import time
from collections.abc import Callable
from typing import TypeVar

from threadcrew.store.table import Conflict

T = TypeVar("T")

_RETRIES = 12


def retrying(read_and_write: Callable[[], T]) -> T:
    """Optimistic locking: retries a function on `Conflict`, with jittered backoff, for about a second in all."""
    for failures in range(_RETRIES):
        try:
            return read_and_write()
        except Conflict:
            time.sleep(random.uniform(0, min(0.01 * 2**failures, 0.3)))
    return read_and_write()
