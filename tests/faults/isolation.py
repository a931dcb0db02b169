"""Keeps the real clock, real randomness and real threads out of a schedule, so that its seed replays it."""

import asyncio
import logging
import sys
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import cached_property
from logging.handlers import BufferingHandler
from random import Random
from unittest.mock import patch

from threadcrew import platforms
from threadcrew.intake import webhooks
from threadcrew.platforms import fetched_tokens


class _Inline:
    def submit(self, function, *arguments):
        future = Future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


def _without_a_lock(cached, instance, _owner=None):
    """Before Python 3.12 all instances share one lock, which a frozen function would keep from the others."""
    return cached if instance is None else vars(instance).setdefault(cached.attrname, cached.func(instance))


@contextmanager
def isolated(seed):
    """Gives the list that the log goes to."""
    noise, kept, logger = (
        Random(seed).randbytes,
        BufferingHandler(capacity=sys.maxsize),
        logging.getLogger("threadcrew"),
    )
    platforms.inbound.cache_clear()  # a fake may get an earlier one's port, and would inherit its keys and tokens
    with ExitStack() as patches:
        for each in (
            patch("os.urandom", noise),
            patch("random._urandom", noise),
            patch("time.sleep", lambda _: None),
            patch.object(asyncio.BaseEventLoop, "time", lambda _: 0),
            patch.object(cached_property, "__get__", _without_a_lock),
            patch.object(webhooks, "_threads", _Inline()),
            patch.dict(fetched_tokens._tokens, clear=True),
            patch.object(logger, "handlers", [kept]),
            patch.object(logger, "propagate", False),
        ):
            patches.enter_context(each)
        yield kept.buffer
