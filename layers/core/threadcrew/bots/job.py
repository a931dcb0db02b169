"""One attempt's view of the deployment."""

import asyncio
from datetime import datetime
from functools import cached_property

from threadcrew.bots import demo
from threadcrew.bots.asking import Asker, Listener, Prompt, Reply
from threadcrew.bots.display import Display
from threadcrew.bots.failover import Failover, Sleep
from threadcrew.builds.handover import Fetch
from threadcrew.deployment import Deployment
from threadcrew.domain.catalog import Card, Catalog
from threadcrew.domain.lines import MAX_HISTORY_CHARS
from threadcrew.domain.messages import Message
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.settings import CONCIERGE, DEFAULT_MODEL, Model, ModelKey, Preferences
from threadcrew.domain.spending import Spend
from threadcrew.domain.tasks import FinishedStep, Task
from threadcrew.domain.time_zones import local_time
from threadcrew.prompts import history, prompt
from threadcrew.tasks import casting


class _Meter:
    """Counts what each request to a model costs."""

    def __init__(self, models: Asker) -> None:
        self._models = models
        self.spend = Spend()

    async def ask(self, model: Model, key: ModelKey, prompt: Prompt, listener: Listener | None = None) -> Reply:
        try:
            reply = await self._models.ask(model, key, prompt, listener)
        except asyncio.CancelledError:
            self.spend += Spend.of_call()  # the provider may still charge for it
            raise
        if not (reply.failure and reply.failure.was_turned_away):
            self.spend += Spend.of_call(reply.tokens, reply.dollars)
        return reply


class Job:
    def __init__(self, deployment: Deployment, task: Task, models: Asker, fetch: Fetch, sleep: Sleep) -> None:
        self.deployment = deployment
        self.store = deployment.store
        self.task = task
        self.display = Display(deployment, task)
        self.notes: list[Phrase] = []
        """For the room, under the answer."""
        self.fetch = fetch
        self._meter = _Meter(models)
        self._failover = Failover(deployment, self._meter, self.display, sleep, is_in_outage=task.outage is not None)

    @property
    def spend(self) -> Spend:
        return self._meter.spend

    @cached_property
    def now(self) -> datetime:
        """When the attempt began, in the author's time zone."""
        return local_time(self.deployment.clock(), self.task.author, self.deployment.settings)

    @cached_property
    def message(self) -> Message:
        return casting.request(self.task, self.store.envelope(self.task.id).message)

    @cached_property
    def earlier(self) -> list[FinishedStep]:
        return casting.earlier(self.store, self.task)

    @cached_property
    def preferences(self) -> Preferences:
        return self.store.preferences(self.task.address.platform, self.task.author.id)

    @cached_property
    def facts(self) -> str:
        return prompt.facts(self.store.facts(self.task.scope.installation))

    @cached_property
    def catalog(self) -> Catalog:
        return self.store.catalog(self.task.scope, self.task.author)

    def history(self, room: int = MAX_HISTORY_CHARS) -> history.History:
        return history.latest(self.store.history(self.task.address), self.message, self.now.tzinfo, room)

    def card(self, bot: str) -> Card | None:
        return self.store.cards_planned([bot], self.catalog).get(bot)

    def objection(self, bot: str) -> Phrase | None:
        return self.catalog.objection(bot, None if bot == CONCIERGE else self.card(bot))

    def tool_key(self, name: str, url: str) -> ModelKey | None:
        """None while the configuration changes, so that a key never goes to an address that is not its own."""
        if (key := self.deployment.vault.tool_key(name, url)) is None:
            self.deployment.refresh()
        return key or self.deployment.vault.tool_key(name, url)

    async def ask(self, shown: Prompt, model_name: str = DEFAULT_MODEL) -> Reply:
        settings = self.deployment.settings
        if model_name == DEFAULT_MODEL and not settings.has_default_model:
            return Reply(demo.answer(self.task.bot, self.message, self.earlier, settings.language))
        return await self._failover.ask(shown, model_name)
