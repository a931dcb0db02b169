"""Keeps botocore from using a connection that may have been dropped."""

import time
from collections.abc import Callable
from typing import Any

POOL_LASTS_S = 5


def recycle_connections(client: Any, clock: Callable[[], float] = time.time) -> None:
    """Has a botocore client close its pooled connections before a request, once they may be a few seconds old.

    Lambda drops idle connections while a function is frozen, and a request on one can wait out its whole timeout.
    The age is by the wall clock, because the monotonic clock may stop during a freeze. It counts from the pool's
    start and not from its last use, because a busy pool can hold idle connections too.
    """
    started_at = clock()

    def before_send(**_: object) -> None:
        nonlocal started_at
        if not 0 <= clock() - started_at < POOL_LASTS_S:
            client.close()  # requests under way are not disturbed
            started_at = clock()

    client.meta.events.register("before-send", before_send)
