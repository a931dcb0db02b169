"""Runs a bot's plain answer or chain step, and checks the result. A host's or peer's result is only checked."""

from collections.abc import Sequence
from functools import partial

from pydantic import BaseModel

from threadcrew.agents import agent_loop, outputs, steering
from threadcrew.agents.agent_loop import Agent
from threadcrew.agents.decisions import Decisions
from threadcrew.agents.job import Job
from threadcrew.agents.models.request import Prompt
from threadcrew.agents.tools.registry import assemble
from threadcrew.domain.messages.routing import bot_name, leading_names
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.attempt_results import AskFor, Decision, Decline, HandOver, PassOn, Result
from threadcrew.domain.task.basic_rules import may_pass_on
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.quiet import wants_no_post
from threadcrew.domain.task.result_checks import is_checked, judge
from threadcrew.domain.task.transcripts import Turn
from threadcrew.log import log
from threadcrew.prompts import hand_overs, prompt, steps
from threadcrew.prompts.fences import fenced, joined
from threadcrew.prompts.texts import TEXTS
from threadcrew.tasks import bot_resolution

_JUDGED_CHARS = 8_000


class PassRequest(BaseModel):
    """Only if the request is not your kind of work, or needs a tool that you lack. Without bot, the concierge picks."""

    bot: str = CONCIERGE


async def work(job: Job) -> Result:
    if job.task.draft and isinstance(wish := job.task.draft.decision, HandOver):  # from an agent on a host
        return Result(decision=_hand_over(job, wish.bot, wish.done))
    result = job.task.draft or await _answer(job)
    if job.task.tooling and job.task.tooling.denied:  # accept it: on a retry the bot would only ask again
        return result.replace(denied=True)
    accepted = judge(result)
    if isinstance(accepted, Phrase) or accepted.decision or wants_no_post(job.task, accepted):
        return result
    if is_checked(job.task):
        verdict = await _check(job, accepted)
        if isinstance(verdict, Phrase):  # the result gets the benefit of the doubt
            log.warning("result not checked", task=job.task.id, bot=job.task.bot)
            job.notes.append(phrase("note.unchecked", bot=job.task.bot))
        elif verdict.finding != "done":
            return accepted.replace(fault=verdict.reason or verdict.finding)
    called, _ = leading_names(accepted.text)
    if called and not result.peer and called[0] != CONCIERGE and not job.objection(called[0]):
        return result.replace(decision=PassOn(called[0]))
    return result


async def _answer(job: Job) -> Result:
    task, card = job.task, bot_resolution.card(job.store, job.task)
    if why := bot_resolution.objection(job.store, task, card):
        return Result(error=phrase("reason.permission", reason=why), final=True)
    assert card, "a bot without a card meets an objection"
    if card.host or card.home:  # dispatch to its host or peer has just failed
        return Result(error=phrase("reason.moved_to_host" if card.host else "reason.never_started", bot=task.bot))
    bot = bot_resolution.bot(job.store, task, card)
    system = joined(
        steps.system(task, job.message, bot, card), bot.name == CONCIERGE and prompt.wishes(job.preferences)
    )
    can_pass = may_pass_on(task, job.deployment.settings.limits.task_hops)
    offered = ((PassRequest, can_pass), (outputs.Schedule, _may_schedule(job)))
    decisions = Decisions(tuple(form for form, is_offered in offered if is_offered), partial(_decision, job))
    so_far = hand_overs.so_far(task.features.hand_overs) if task.current.role is Role.ANSWER else ""
    toolset = await assemble(job, bot, card)
    return await agent_loop.run(job, Agent(system, bot.model, toolset, decisions, context=lambda _: so_far))


def _may_schedule(job: Job) -> bool:
    """Whether the step is the first to see a person's own words, which may say that the job is for later."""
    task = job.task
    is_as_asked = task.plan is None or task.route == "saved_crew"
    is_first = task.step == 0 and is_as_asked and task.current.role in (Role.ANSWER, Role.WORK)
    return is_first and task.has_message and bool(job.message.text) and not task.features.redo


def _decision(job: Job, call: BaseModel, _: Sequence[Turn]) -> Decision:
    return _hand_over(job, call.bot) if isinstance(call, PassRequest) else to_scheduler(job)


def to_scheduler(job: Job) -> Decision:
    why = job.objection(CONCIERGE)  # which drafts schedules
    return Decline(phrase("refusal.no_schedule", reason=why)) if why else AskFor(Role.SCHEDULE)


def _hand_over(job: Job, named: str, done: str = "") -> Decision:
    """The concierge gets the request in place of a bot that has had it, or that the author may not use."""
    bot = bot_name(named)
    if bot not in (CONCIERGE, job.task.bot, *job.task.features.hand_overs.by) and not job.objection(bot):
        return HandOver(bot, done)
    why = job.objection(CONCIERGE)
    return Decline(phrase("hand_over.nobody", bot=job.task.bot, reason=why)) if why else HandOver(CONCIERGE, done)


def _new_request(job: Job) -> str:
    """A saved or redone plan has the duties of an earlier request, so its checker needs the present one as well."""
    task = job.task
    if not (task.features.redo or (task.plan and task.plan.saved_as)):
        return ""
    return str(TEXTS["new_request"].format(words=job.message.text[-_JUDGED_CHARS:]))


async def _check(job: Job, result: Result) -> outputs.Verdict | Phrase:
    """Ask a model whether a result fulfils the step's duty. A phrase says why the check itself failed."""
    task, files = job.task, (TEXTS["files"]["earlier"].format(name=file.name) for file in result.files)
    text = joined(*files, result.text)
    duty = task.current.duty or (task.plan.goal if task.plan else "")
    shown = joined(
        fenced("setting", prompt.time_told(job.now)),
        fenced("duty", joined(duty, _new_request(job), steering.words_taken(job))),
        fenced("result", text[:_JUDGED_CHARS], task.bot),
    )
    return (await job.ask(Prompt(TEXTS["checker"], shown, output=outputs.Verdict))).parsed(outputs.Verdict)
