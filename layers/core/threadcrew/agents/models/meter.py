"""Counts what one attempt's requests cost, and sends none once a cap is reached.

A cost is known only afterwards. So an estimate for an expensive request is reserved in the ledger first, where other
attempts see it and a crash cannot lose it. The estimate is corrected when the attempt ends.
"""

import asyncio

from threadcrew.agents.models import context_fit, prices
from threadcrew.agents.models.failover import Sleep
from threadcrew.agents.models.request import Asker, Cause, Listener, ModelFailure, Prompt, Reply
from threadcrew.deployment import Deployment
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.settings import Model, ModelKey
from threadcrew.domain.usage import BYTES_PER_TOKEN, Payer, Spend
from threadcrew.tasks import ledger

_RESERVE_FROM = 0.01
"""The share of a cap that an attempt may have in flight without reserving it."""
_EXPECTED_OUTPUT_TOKENS, _MOST_OUTPUT_TOKENS = 4_000, 32_000
_TOKENS_A_SECOND = 50
_POLLS, _POLL_EVERY_S = 60, 5


class Meter:
    def __init__(self, deployment: Deployment, models: Asker, payer: Payer, sleep: Sleep) -> None:
        self._deployment, self._models, self._payer, self._sleep = deployment, models, payer, sleep
        self._began = deployment.clock()
        self._booked = Spend()
        self.spend = Spend()

    async def ask(self, model: Model, key: ModelKey, prompt: Prompt, listener: Listener | None = None) -> Reply:
        sent, received = context_fit.estimated_tokens(prompt), 0
        most = min(model.max_tokens or _MOST_OUTPUT_TOKENS, _MOST_OUTPUT_TOKENS)
        if why := await self.admit(prices.spend(model, sent, most if model.max_tokens else _EXPECTED_OUTPUT_TOKENS)):
            return Reply(failure=ModelFailure(why, Cause.CAPPED))
        began = self._deployment.clock()

        def until_cut_off() -> Spend:
            """Estimate a broken-off request. Reasoning and arguments are not streamed to us, so its duration counts."""
            unreported = min(int((self._deployment.clock() - began) * _TOKENS_A_SECOND), most)
            return prices.spend(model, sent, max(received // BYTES_PER_TOKEN, unreported))

        def on_text(piece: str, *, has_thoughts: bool = False) -> None:
            nonlocal received
            received += len(piece)
            if listener:
                listener(piece, has_thoughts=has_thoughts)

        try:
            reply = await self._models.ask(model, key, prompt, on_text)
        except asyncio.CancelledError:
            self.spend += until_cut_off()
            raise
        if reply.tokens:
            self.spend += Spend.of_call(reply.tokens, reply.dollars)
        elif reply.failure is None:
            written = len(reply.text) + sum(len(call.arguments) for call in reply.calls)
            self.spend += prices.spend(model, sent, written // BYTES_PER_TOKEN)
        elif reply.failure.was_cut_off or received:
            self.spend += until_cut_off()
        elif not reply.failure.was_turned_away:
            self.spend += Spend.of_call()
        return reply

    def close(self) -> None:
        self._book(self.spend)

    async def admit(self, estimate: Spend) -> Phrase | None:
        """Reserve an estimate, or return which cap is reached. If only other reservations fill it, wait for them."""
        deployment, payer = self._deployment, self._payer
        unbooked = self.spend + estimate - self._booked
        if all(cap.share(unbooked) < _RESERVE_FROM for cap in ledger.caps_of(deployment, payer)):
            return None
        self._book(self.spend)
        for _ in range(_POLLS):
            if (why := ledger.reached_cap(deployment, payer, with_pending=True)) is None:
                self._book(self.spend + estimate.as_pending)
                return None
            if ledger.reached_cap(deployment, payer):
                break
            await self._sleep(_POLL_EVERY_S)
        return why

    def _book(self, total: Spend) -> None:
        if total != self._booked:
            ledger.add_usage(self._deployment, self._payer, total - self._booked, self._began)
            self._booked = total
