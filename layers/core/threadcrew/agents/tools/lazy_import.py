"""On a fraction of a processor an import takes seconds, in which the lease has to be renewed."""

import asyncio
from importlib import import_module


async def load(module: str) -> None:
    await asyncio.to_thread(import_module, f"threadcrew.agents.tools.clients.{module}")
