"""Counts what the requests of one attempt cost, and sends none past a cap.

A cost is known only afterwards. So a request that may be dear is booked by an estimate before it is sent, where other
attempts see it and a crash cannot lose it, and the estimate is corrected at the end.
"""

import asyncio

from threadcrew.bots import prices, trimming
from threadcrew.bots.asking import Asker, Cause, Failure, Listener, Prompt, Reply
from threadcrew.deployment import Deployment
from threadcrew.domain import caps
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.settings import Model, ModelKey
from threadcrew.domain.spending import Payer, Spend
from threadcrew.tasks import ledger

_DEAR_FROM = 0.01
"""The share of a cap that an attempt may have in flight without booking it."""
_EXPECTED_OUTPUT_TOKENS = 4_000
_CHARS_A_TOKEN = 3


class Meter:
    def __init__(self, deployment: Deployment, models: Asker, payer: Payer) -> None:
        self._deployment, self._models, self._payer = deployment, models, payer
        self._began = deployment.clock()
        self._booked = Spend()
        self.spend = Spend()

    async def ask(self, model: Model, key: ModelKey, prompt: Prompt, listener: Listener | None = None) -> Reply:
        sent, heard = trimming.estimated_tokens(prompt), 0
        if why := self._admit(prices.spend(model, sent, model.max_tokens or _EXPECTED_OUTPUT_TOKENS)):
            return Reply(failure=Failure(why, Cause.CAPPED))

        def hear(piece: str, *, has_thoughts: bool = False) -> None:
            nonlocal heard
            heard += len(piece)
            if listener:
                listener(piece, has_thoughts=has_thoughts)

        try:
            reply = await self._models.ask(model, key, prompt, hear)
        except asyncio.CancelledError:
            self.spend += prices.spend(model, sent, heard // _CHARS_A_TOKEN)
            raise
        if reply.tokens:
            self.spend += Spend.of_call(reply.tokens, reply.dollars)
        elif reply.failure is None or reply.failure.was_cut_off or heard:
            written = len(reply.text) + sum(len(call.arguments) for call in reply.calls)
            self.spend += prices.spend(model, sent, max(heard, written) // _CHARS_A_TOKEN)
        elif not reply.failure.was_turned_away:
            self.spend += Spend.of_call()
        return reply

    def close(self) -> None:
        self._book(self.spend)

    def _admit(self, estimate: Spend) -> Phrase | None:
        unbooked, limits = self.spend + estimate - self._booked, self._deployment.settings.limits
        if all(cap.share(unbooked) < _DEAR_FROM for cap in caps.caps_of(self._payer, limits)):
            return None
        self._book(self.spend)
        if (why := ledger.reached_cap(self._deployment, self._payer)) is None:
            self._book(self.spend + estimate)
        return why

    def _book(self, total: Spend) -> None:
        if total != self._booked:
            ledger.add_usage(self._deployment, self._payer, total - self._booked, self._began)
            self._booked = total
