"""The agent loop: give a model its files and tools, and carry out its tool calls until it answers.

Within a step, a prompt only grows at its end: any other change would miss the provider's cache, and Claude would refuse
its own earlier reasoning. The first prompt is stored with the transcript, so this holds across approvals and outages.
Only a picture in a hint, or a tool that has become useful since, changes it.
"""

import asyncio
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from threadcrew.agents import citations, steering
from threadcrew.agents.context import window
from threadcrew.agents.decisions import Decisions
from threadcrew.agents.job import Job
from threadcrew.agents.models.request import ModelFailure, Prompt, Reply
from threadcrew.agents.tool_calls import Calls
from threadcrew.agents.tools import conversation, data, files, make_files, memory, outputs, waits
from threadcrew.agents.tools.tool import Interrupted, Toolset
from threadcrew.domain.settings import DEFAULT_MODEL
from threadcrew.domain.task.attempt_results import Result
from threadcrew.domain.task.hints import HintState
from threadcrew.domain.task.transcripts import Opening, ToolSpec, Turn
from threadcrew.files.model_inputs import Reading
from threadcrew.prompts import prompt, steps
from threadcrew.prompts.attachments import attachments
from threadcrew.prompts.fences import joined
from threadcrew.prompts.history import History
from threadcrew.prompts.texts import TEXTS


class Agent(NamedTuple):
    system: str
    model: str = DEFAULT_MODEL
    toolset: Toolset = Toolset()
    decisions: Decisions = Decisions()
    background: str = ""
    """Fenced data that seldom changes, for before the history."""
    context: Callable[[History], str] = lambda _: ""
    """Gives the fenced data about this request, for after the history."""


async def run(job: Job, agent: Agent) -> Result:
    """Return the step's result: an answer, a decision or a failure."""
    given, history = await asyncio.to_thread(_read, job, agent.model)  # or it would hold up the lease's renewal
    earlier = conversation.toolset(job, history, window.history_capacity(job.model(agent.model)))
    toolset = Toolset.joined(earlier, files.toolset(job, history, given), agent.toolset, outputs.toolset(agent.toolset))
    toolset = Toolset.joined(toolset, agent.decisions.toolset)
    try:
        return await _Loop(job, agent._replace(toolset=toolset), history).run()
    except Interrupted as interruption:
        return interruption.result


def _read(job: Job, model: str) -> tuple[Reading, History]:
    return job.reading(model, can_query=True), job.history(model)


class _Loop:
    def __init__(self, job: Job, agent: Agent, history: History) -> None:
        self._job, self._agent, self._history = job, agent, history
        self._reading = cache(partial(job.reading, agent.model))
        self._steering = Toolset.joined(steering.toolset(job), waits.toolset(job))
        self._data = Toolset.joined(data.toolset(job), make_files.toolset(job))
        self._calls = Calls(job, Toolset.joined(agent.toolset, self._steering, self._data))
        self._opening = self._calls.transcript.opening or self._open((), has_tools=True)

    async def run(self) -> Result:
        if decided := await self._carry_out():
            return decided
        self._append_changes()
        if self._job.task.features.hints or self._calls.transcript.turns:
            await asyncio.to_thread(self._take_hints, is_first_turn=True)
        while True:
            if question := steering.open_question(self._calls.transcript):
                self._calls.keep()
                return Result(decision=question)
            reply = await self._ask()
            if reply.failure or not reply.calls:
                self._calls.keep()
                return self._result(reply)
            if decided := self._agent.decisions.made_in(reply, self._calls.transcript):
                steering.set_aside_if_asked(self._job, reply, self._calls.transcript)
                self._calls.keep()
                return decided
            self._calls.add(reply)
            if decided := await self._carry_out():
                return decided
            await asyncio.to_thread(self._take_hints, is_first_turn=False)

    def _take_hints(self, *, is_first_turn: bool) -> None:
        before = self._calls.transcript.replace(opening=self._opening)
        told = waits.with_thread(self._job, before, self._agent.model)
        self._calls.transcript = steering.with_hints(self._job, told, self._agent.model, is_first_turn=is_first_turn)
        if self._calls.transcript.told != before.told:
            self._reading.cache_clear()
            self._calls.keep()

    @property
    def _data_tools(self) -> tuple[ToolSpec, ...]:
        is_useful = data.is_useful(self._job, self._history, self._agent.toolset, self._calls.transcript)
        return tuple(tool.spec for tool in self._data.tools) if is_useful else ()

    @property
    def _useful_tools(self) -> tuple[ToolSpec, ...]:
        return *(tool.spec for tool in (*self._agent.toolset.tools, *self._steering.tools)), *self._data_tools

    def _add_tools(self) -> None:
        """Offer the useful tools that the first prompt lacks. The reasoning so far is signed for other tools."""
        offered, transcript = {spec.name for spec in self._opening.tools}, self._calls.transcript
        if offered and (added := [spec for spec in self._useful_tools if spec.name not in offered]):
            self._opening = self._opening.replace(tools=(*self._opening.tools, *added))
            self._calls.transcript = transcript.replace(
                trim=transcript.trim.replace(reasoning_from=len(transcript.turns))
            )

    async def _carry_out(self) -> Result | None:
        """Make the last turn's calls. Return the step's result, if a decision among them ends it."""
        self._calls.transcript = self._calls.transcript.replace(opening=self._opening)
        await self._calls.carry_out()
        if decided := self._agent.decisions.noted_in(self._calls.transcript):
            self._calls.keep()
        return decided

    def _append_changes(self) -> None:
        """Append what changed since an earlier attempt (a rejection, the time), leaving the first prompt as it is."""
        job, transcript = self._job, self._calls.transcript
        told = self._opening.request, *(turn.note for turn in transcript.turns)
        last, why = job.task.sent_back, steps.sent_back(job.task)
        if last and not any(why in each for each in told):
            transcript = transcript.with_turn(Turn(last.text, (), note=why))
        if transcript.turns and job.now.timestamp() > self._opening.told_time + prompt.STALE_AFTER_S:
            self._opening = self._opening.replace(told_time=job.now.timestamp())
            transcript = transcript.with_note(TEXTS["setting"]["later"].format(now=prompt.time_told(job.now)))
        self._calls.transcript = transcript

    async def _ask(self) -> Reply:
        self._add_tools()
        told_after = self._calls.transcript.told_after
        turns = tuple(
            turn.replace(note=joined(turn.note, told_after(n))) for n, turn in enumerate(self._calls.turns, 1)
        )
        reply = await self._ask_with(self._opening, turns)
        if reply.failure and reply.failure.may_object_to_content and self._calls.withdraw_media():
            return await self._ask()
        if reply.failure and not self._calls.transcript.calls:
            for plainer in self._plainer_openings(reply.failure):
                if reply.failure and reply.failure.may_object_to_content:
                    self._opening, reply = plainer, await self._ask_with(plainer, turns)
        transcript = self._calls.transcript.replace(opening=self._opening)
        if asked := reply.asked:
            transcript = transcript.replace(turns=transcript.turns + asked.turns[len(turns) :], trim=asked.trim)
        self._calls.transcript = transcript
        return reply

    async def _ask_with(self, opening: Opening, turns: tuple[Turn, ...]) -> Reply:
        returned = self._job.read(self._calls.transcript.shown, self._agent.model)
        shown = Prompt(
            opening.system,
            joined(opening.request, self._calls.transcript.told_after(0)),
            opening.tools,
            media=self._reading(opening.refused, bool(opening.tools)).media + returned.media,
            history=opening.history,
            turns=turns,
            trim=self._calls.transcript.trim,
        )
        return await self._job.ask(shown, self._agent.model)

    def _plainer_openings(self, failure: ModelFailure) -> Iterator[Opening]:
        """Yield prompts without some files, then without tools. Providers do not say what a model accepts."""
        agent, refused = self._agent, [tuple(sorted(ids)) for ids in self._reading((), True).plainer()]
        yield from (self._open(each, has_tools=True) for each in refused)
        may_do_without = "tool" in failure.message.lower() or (
            (agent.toolset.tools or self._data_tools) and not agent.decisions.are_needed
        )
        if may_do_without and not agent.toolset.is_needed:
            yield from (self._open(each, has_tools=False) for each in ((), *refused))

    def _open(self, refused: tuple[str, ...], *, has_tools: bool) -> Opening:
        job, agent, task, given = self._job, self._agent, self._job.task, self._reading(refused, has_tools)
        tools = self._useful_tools if has_tools else ()
        no_tools = agent.decisions.are_needed and not tools and TEXTS["no_tools"]
        system = joined(agent.system, *agent.toolset.instructions, no_tools)
        history, since = self._history.as_turns(task.bot, joined(agent.background, job.facts, *agent.toolset.context))
        chain = task.stands_alone and steps.in_chain(task, job.earlier)
        attached = attachments(given._replace(unread=given.unread + task.missing))
        context = joined(agent.context(self._history), steps.about_event(task, job.message))
        request = prompt.request(job.message, job.now, since, chain, steps.sent_back(task), context, attached)
        kept = tuple(hint.id for hint in task.features.hints if hint.state is HintState.KEPT)
        return Opening(system, history, request, tools, refused, job.now.timestamp(), kept)

    @property
    def _given(self) -> str:
        opening = self._opening
        history = (joined(each.messages, each.answer) for each in opening.history)
        return joined(opening.system, *history, opening.request, *(each.text for each in self._calls.transcript.told))

    @property
    def _turns_since_sent_back(self) -> tuple[Turn, ...]:
        turns, why = self._calls.transcript.turns, steps.sent_back(self._job.task)
        return turns[max((n for n, turn in enumerate(turns) if why and why in turn.note), default=0) :]

    def _result(self, reply: Reply) -> Result:
        transcript = self._calls.transcript
        if not reply.failure:
            reply = reply._replace(text=memory.with_words_beside(self._turns_since_sent_back, reply.text))
        result = reply.as_result()
        self._job.tell(*(file.note for file in self._reading(self._opening.refused, bool(self._opening.tools)).unread))
        notes = *result.notes, *citations.notes(reply.text, self._given, transcript), *memory.notes(transcript.learnt)
        sources, made = citations.cited_urls(reply.text, transcript), () if reply.failure else transcript.files
        return result.replace(notes=notes, learnt=transcript.learnt, sources=sources, files=made)
