"""Runs one attempt of a step against a model."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from threadcrew import imports
from threadcrew.agents import concierge, summariser
from threadcrew.agents.context import window
from threadcrew.agents.job import Fetch, Job
from threadcrew.agents.models import trial
from threadcrew.agents.models.failover import Sleep
from threadcrew.agents.models.meter import Meter
from threadcrew.agents.models.request import Asker, Listener, Prompt, Reply
from threadcrew.agents.tools import tool_lists
from threadcrew.app import direct_start
from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.bots.trials import Trial
from threadcrew.domain.federation import clearance
from threadcrew.domain.phrases import phrase
from threadcrew.domain.settings import CONCIERGE, EMBEDDINGS, TRANSCRIPTION, Model, ModelKey
from threadcrew.domain.task.attempt_results import Propose, Result
from threadcrew.domain.task.effects import CheckServer, Dispatch, ForModel, IndexKnowledge, StartInWorker, Summarise
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.task import Task
from threadcrew.domain.usage import Payer
from threadcrew.features.builds import handover
from threadcrew.features.schedules import timing
from threadcrew.files.bot_files import has_written_files, with_written_files
from threadcrew.tasks import attempts, kinds, ledger, summaries
from threadcrew.tasks.commits import commit

_TIME_TO_CHARGE_S = 15
_WORK = {role: kind.work.load() for role, kind in kinds.STEPS.items()}  # no import may hold up a lease's renewal


class RealModels:
    def __init__(self) -> None:
        self._models: Asker | None = None

    async def ask(self, model: Model, key: ModelKey, prompt: Prompt, listener: Listener | None = None) -> Reply:
        if self._models is None:
            client = await imports.load("agents.models.client")
            self._models = self._models or client.Models()
        return await self._models.ask(model, key, prompt, listener)


class Worker:
    def __init__(
        self,
        deployment: Deployment,
        models: Asker | None = None,
        fetch: Fetch = handover.fetch,
        sleep: Sleep = asyncio.sleep,
    ) -> None:
        self._deployment = deployment
        self._models = models or RealModels()
        self._fetch, self._sleep = fetch, sleep
        self._loop = asyncio.new_event_loop()

    def handle(self, signal: ForModel, seconds_left: Callable[[], float]) -> None:
        match signal:
            case StartInWorker():
                if task := direct_start.claim(self._deployment, signal):
                    self._run_claimed(task, seconds_left)
            case Dispatch(task_id, attempt):
                self.run(task_id, attempt, seconds_left)
            case Summarise(conversation):
                self.summarise(conversation, seconds_left)
            case CheckServer(name):
                self._loop.run_until_complete(tool_lists.check(self._deployment, name))
            case IndexKnowledge():
                self.index_knowledge(seconds_left)

    def run(self, task_id: str, attempt: int, seconds_left: Callable[[], float]) -> None:
        if task := attempts.claim(self._deployment, task_id, attempt):
            self._run_claimed(task, seconds_left)

    def _run_claimed(self, task: Task, seconds_left: Callable[[], float]) -> None:
        job = Job(self._deployment, task, self._models, self._fetch, self._sleep)
        too_slow = phrase("reason.model_timeout")
        run = attempts.see_through(self._deployment, task, _work(job), seconds_left, too_slow, lambda: job.spend.tokens)
        try:
            self._loop.run_until_complete(run)
        finally:
            job.meter.close()
            if (spend := job.spend).calls:
                charged = Audit("charged", tokens=spend.known_tokens, dollars=spend.known_dollars)
                ledger.note(self._deployment, task, charged)
        if model := job.summarises_with:
            capacity = window.history_capacity(job.model(model))
            request = partial(summaries.commission, task=task, model=model, history_chars=capacity)
            if commit(self._deployment, request)[0]:
                self.summarise(task.address.conversation, seconds_left)

    def summarise(self, conversation: str, seconds_left: Callable[[], float]) -> None:
        summary = commit(self._deployment, partial(summaries.begin, conversation=conversation))[0]
        if summary is None or (commission := summary.commission) is None:
            return
        payer = Payer(commission.bot, commission.person, summary.address.room)
        if ledger.reached_cap(self._deployment, payer):
            return
        meter = Meter(self._deployment, self._models, payer, self._sleep)
        work = summariser.bring_up_to_date(self._deployment, meter, summary, commission)
        try:
            with suppress(TimeoutError):  # it stays due, and goes on from the last portion
                self._loop.run_until_complete(asyncio.wait_for(work, seconds_left() - _TIME_TO_CHARGE_S))
        finally:
            meter.close()

    def index_knowledge(self, seconds_left: Callable[[], float]) -> None:
        with imports.ONE_AT_A_TIME:
            from threadcrew.agents.knowledge.indexer import Indexer

        meter_for = partial(Meter, self._deployment, self._models, sleep=self._sleep)
        self._loop.run_until_complete(Indexer(self._deployment, meter_for, seconds_left).run())

    def close(self) -> None:
        self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        self._loop.close()

    def try_model(self, name: str) -> Trial:
        """A trial runs here, since it is this function's role, keys and network that count."""
        self._deployment.refresh()
        if name == TRANSCRIPTION:
            from threadcrew.agents.models import audio

            return self._loop.run_until_complete(audio.try_out(self._deployment))
        if name == EMBEDDINGS:
            with imports.ONE_AT_A_TIME:
                from threadcrew.agents.models import embeddings

            return self._loop.run_until_complete(embeddings.try_out(self._deployment))
        return self._loop.run_until_complete(trial.run(self._deployment, self._models, name))


async def _work(job: Job) -> Result:
    if job.task.needs:
        from threadcrew.agents import transcription  # a plain answer does without its HTTP client

        return await transcription.transcribe(job)
    if job.task.may_be_for_later:
        return await timing.decide(job)
    with job.store.expecting_step(job.task):
        result = await _step(job)
    result = result.replace(notes=(*result.notes, *job.notes))
    if isinstance(result.decision, Propose):
        given = tuple(file.id for file in clearance.of_request(job.task, job.message))
        result = result.replace(decision=result.decision.replace(files=given))
    if not has_written_files(result):
        return result
    return await asyncio.to_thread(with_written_files, job.deployment, job.task, result)


async def _step(job: Job) -> Result:
    if not job.task.draft:
        await job.read_links()
    step, showing = job.task.current, asyncio.create_task(job.display.keep_up())
    try:
        is_front_door = step.role is Role.ANSWER and step.bot == CONCIERGE
        return await (concierge.answer if is_front_door else _WORK[step.role])(job)
    finally:
        showing.cancel()
