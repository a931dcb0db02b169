import asyncio
from collections.abc import Coroutine
from typing import Any


async def until_one_ends(*work: Coroutine[Any, Any, None]) -> None:
    """Run these concurrently. When one returns or raises, cancel the others, and do as it did."""
    running = [asyncio.create_task(each) for each in work]
    try:
        await next(asyncio.as_completed(running))
    finally:
        for task in running:
            task.cancel()
        await asyncio.wait(running)
