"""Imports a tool's client in a thread. On Lambda that takes seconds, during which the lease must be renewed."""

import asyncio
from importlib import import_module


async def load(module: str) -> None:
    await asyncio.to_thread(import_module, f"threadcrew.agents.tools.clients.{module}")
