"""The connections to models, shared by all attempts. Each attempt has a thread and an event loop of its own."""

import asyncio
from functools import partial

from anyio import to_thread

from threadcrew.agents.models.request import Listener, Prompt, Reply
from threadcrew.app.model_worker import RealModels
from threadcrew.domain.settings import Model, ModelKey
from threadcrew.loop_thread import LoopThread


class SharedModels:
    def __init__(self, at_once: int) -> None:
        self._models, self._loop, self._at_once = RealModels(), LoopThread("models"), at_once

    async def ask(self, model: Model, key: ModelKey, prompt: Prompt, listener: Listener | None = None) -> Reply:
        """The listener is called in the attempt's own thread, since it may write to the table."""
        own_loop = asyncio.get_running_loop()

        def pass_on(piece: str, *, has_thoughts: bool = False) -> None:
            if listener and not own_loop.is_closed():
                own_loop.call_soon_threadsafe(partial(listener, piece, has_thoughts=has_thoughts))

        return await asyncio.wrap_future(self._loop.submit(self._ask(model, key, prompt, listener and pass_on)))

    async def _ask(self, model: Model, key: ModelKey, prompt: Prompt, listener: Listener | None) -> Reply:
        to_thread.current_default_thread_limiter().total_tokens = self._at_once  # a call to Bedrock holds a thread
        return await self._models.ask(model, key, prompt, listener)
