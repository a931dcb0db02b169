"""Carries out a step's tool calls in order, and keeps its transcript. One that may write needs an approval."""

import asyncio
import json
import secrets
from typing import Any

from threadcrew.agents.job import Job
from threadcrew.agents.models.request import Reply, tool_name
from threadcrew.agents.tools.clients.failure import NoAnswer, ToolFailure
from threadcrew.agents.tools.conversation import ReadHistory
from threadcrew.agents.tools.materials import LoadSkill
from threadcrew.agents.tools.tool import MAX_OUTPUT_CHARS, MOST_KEPT_CHARS, WORDS, Interrupted, Output, Tool, Toolset
from threadcrew.domain.bots.bot import covers
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task import approvals, lifecycle
from threadcrew.domain.task.attempt_results import NeedApproval, Result
from threadcrew.domain.task.placements import Approval, ApprovalState
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.transcripts import ToolCall, Turn
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.log import log
from threadcrew.prompts.excerpts import ends
from threadcrew.prompts.fences import fenced
from threadcrew.prompts.texts import TEXTS
from threadcrew.prompts.truncation import cut
from threadcrew.tasks import bot_resolution
from threadcrew.tasks.commits import transition


class Calls:
    def __init__(self, job: Job, toolset: Toolset) -> None:
        self._job = job
        self._tools = {tool.spec.name: tool for tool in toolset.tools}
        self.transcript = self._stored = job.store.tasks.transcript(job.task)

    @property
    def turns(self) -> tuple[Turn, ...]:
        """The transcript's turns, with the tools' outputs fenced and shortened for the model."""
        return tuple(turn.replace(calls=tuple(map(_fenced, turn.calls))) for turn in self.transcript.turns)

    def add(self, reply: Reply) -> None:
        """Record a reply's calls. Past the limit on calls or tokens, the model gets one more turn, to answer."""
        task, limits, done = self._job.task, self._job.deployment.settings.limits, self.transcript.calls
        if done and done[-1].output == WORDS["no_more_calls"] and self._job.spend.calls > 1:
            raise Interrupted(Result(error=phrase("reason.tool_calls", bot=task.bot), final=True))
        has_tokens = task.tokens + self._job.spend.tokens < limits.task_tokens * task.budgets
        left = max(limits.step_tool_calls - len(done), 0) if has_tokens else 0
        # Replace the server's call ids, which may repeat or be refused by another provider.
        calls = [
            call.replace(id=f"call{len(done) + n:05d}", output=None if n < left else WORDS["no_more_calls"])
            for n, call in enumerate(reply.calls[: left + 1])
        ]
        self.transcript = self.transcript.with_turn(Turn(reply.text, tuple(calls), reply.reasoning))

    async def carry_out(self) -> None:
        for call in [call for call in self.transcript.calls if call.output is None and not call.started]:
            try:
                output = await self._make(call)
            except ToolFailure as failure:
                output = Output(WORDS["failed"].format(why=failure))
            self._record(call, output)

    def keep(self) -> None:
        """Store the transcript, for the console and so that a retry need not repeat the calls."""
        if self.transcript.calls and self.transcript != self._stored:
            self._store(acts=False)

    async def _make(self, call: ToolCall) -> Output:
        tool = self._tools.get(call.tool)
        if tool is None and (approved := self._approved_tool(call)) and self._is_granted(approved):
            raise Interrupted(Result(error=phrase("reason.tool_away", tool=approved)))  # a retry can still make it
        if tool is None or (tool.grant and not self._is_granted(tool.grant)):
            raise ToolFailure(WORDS["no_tool"])
        if (arguments := call.parsed) is None:
            raise ToolFailure(WORDS["not_an_object"])
        if tool.may_write or await asyncio.to_thread(tool.needs_approval, arguments, self.transcript):
            self._require_approval(call, tool, arguments)
        self.transcript = self.transcript.with_call(call.id, reaches_out=bool(tool.grant), started=tool.may_write)
        if tool.may_write:
            self._store(acts=True)
        log.info("tool called", task=self._job.task.id, tool=tool.grant or call.tool)
        try:
            return await tool.run(arguments, self.transcript)
        except NoAnswer as failure:
            if not tool.may_write:
                raise
            reason = phrase("reason.tool_silent", tool=tool.grant, detail=str(failure))
            raise Interrupted(Result(error=reason)) from None

    def _record(self, call: ToolCall, output: Output) -> None:
        text = cut(output.text, MOST_KEPT_CHARS).encode(errors="replace").decode()
        known = self.transcript.with_call(call.id, output=text, changed_memory=output.learnt is not None)
        learnt = known.learnt if output.learnt is None else output.learnt
        self.transcript = known.replace(sources=tuple(dict.fromkeys(known.sources + output.sources)), learnt=learnt)
        if any(each.id == call.id and each.started for each in known.calls):
            self._store(acts=False)

    def _is_granted(self, grant: str) -> bool:
        """Check the bot's current grants, which may have changed while the model was thinking."""
        store, task = self._job.store, self._job.task
        card = bot_resolution.card(store, task)
        return card is not None and covers(bot_resolution.bot(store, task, card).tools, grant)

    def _approved_tool(self, call: ToolCall) -> str | None:
        latest = self._job.task.approval
        is_permitted = latest and latest.verdict and latest.verdict.permits
        return latest.kind if latest and is_permitted and latest.number == call.approval else None

    def _require_approval(self, call: ToolCall, tool: Tool, arguments: dict[str, Any]) -> None:
        task, latest = self._job.task, self._job.task.approval
        if task.current.role is Role.TRIAL:
            raise ToolFailure(WORDS["not_on_trial"])
        if latest and latest.verdict and (latest.number, latest.kind) == (call.approval, tool.grant):
            if latest.verdict is ApprovalState.SUPERSEDED:
                raise ToolFailure(TEXTS["approvals"]["superseded"])
            if not latest.verdict.permits:
                raise ToolFailure(WORDS["denied"])
            return
        approval = Approval(
            number=latest.number + 1 if latest else 1,
            token=secrets.token_hex(16),
            kind=tool.grant,
            command=f"{tool.grant} {json.dumps(arguments, ensure_ascii=False, indent=2)}",
            directory="",
            reason=strip_protocol(self.transcript.turns[-1].text)[:150],
            cut=False,
            room="",
            expires_at=0,  # counts from when it is posted
            may_repeat=any(each.is_in_doubt and each.tool == call.tool for each in self.transcript.calls),
        )
        self.transcript = self.transcript.with_call(call.id, approval=approval.number)
        self._store(acts=False)
        raise Interrupted(Result(decision=NeedApproval(approvals.shown(approval))))

    def _store(self, *, acts: bool) -> None:
        job, number = self._job, self._job.task.attempts
        task = transition(
            job.deployment, job.task.id, lambda task, _: lifecycle.transcribe(task, number, self.transcript, acts=acts)
        )
        if task is None or not lifecycle.holds(task, number):
            raise Interrupted(Result(error=phrase("reason.worker_lost")))  # without the lease, this result is ignored
        self._stored = self.transcript


def _fence_of(call: ToolCall) -> str | None:
    """Return the tag for a call's output. A skill is instructions from owners, and history is already fenced."""
    return {tool_name(LoadSkill): "skill", tool_name(ReadHistory): None}.get(call.tool, "tool_output")


def _fenced(call: ToolCall) -> ToolCall:
    output, tag = WORDS["in_doubt"] if call.output is None else call.output, _fence_of(call)
    if call.reaches_out and len(output) > MAX_OUTPUT_CHARS:
        shortened = fenced("tool_output", ends(output, MAX_OUTPUT_CHARS))
        return call.replace(output=shortened + WORDS["cut"].format(call=call.id))
    return call.replace(output=fenced(tag, output) if tag else output)
