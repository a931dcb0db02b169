"""What a function does while Lambda initialises it, with or without SnapStart. This module imports little."""

import gc
import os
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def initialising() -> Iterator[None]:
    """Collects no garbage during a handler's imports or among them later, since they last as long as the process."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def is_for_a_snapshot() -> bool:
    return os.environ.get("AWS_LAMBDA_INITIALIZATION_TYPE") == "snap-start"


def per_environment(make: Callable[[], T]) -> Callable[[], T]:
    """Calls `make` now, or under SnapStart after each restore, and returns the function that gives its result.

    Many environments start from one snapshot, so it must hold no client, secret, cache or random state that they use.
    """
    made = cache(make)
    if is_for_a_snapshot():
        from snapshot_restore_py import register_after_restore  # a part of Lambda's runtime

        register_after_restore(random.seed)
        register_after_restore(made)
    else:
        made()
    return made
