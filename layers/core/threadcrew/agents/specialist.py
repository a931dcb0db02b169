"""Runs a bot's plain answer or chain step, and checks the result. A host's or peer's result is only checked."""

from threadcrew.agents import agent_loop, outputs
from threadcrew.agents.agent_loop import Agent
from threadcrew.agents.job import Job
from threadcrew.agents.models.request import Prompt
from threadcrew.agents.tools.registry import assemble
from threadcrew.agents.tools.tool import Toolset
from threadcrew.domain.bots.bot import Bot
from threadcrew.domain.messages.routing import leading_names
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.attempt_results import PassOn, Result
from threadcrew.domain.task.result_checks import is_checked, judge
from threadcrew.log import log
from threadcrew.prompts import prompt, steps
from threadcrew.prompts.fences import fenced, joined
from threadcrew.prompts.texts import TEXTS
from threadcrew.tasks import bot_resolution

_JUDGED_CHARS = 8_000


async def work(job: Job) -> Result:
    result = job.task.draft or await _answer(job)
    if job.task.tooling and job.task.tooling.denied:  # accept it: on a retry the bot would only ask again
        return result.replace(denied=True)
    accepted = judge(result)
    if isinstance(accepted, Phrase) or accepted.decision:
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
    if card and (card.host or card.home):  # dispatch to its host or peer has just failed
        return Result(error=phrase("reason.moved_to_host" if card.host else "reason.never_started", bot=task.bot))
    if card:
        bot = bot_resolution.bot(job.store, task, card)
        toolset = await assemble(job, bot, card)
    else:
        bot, toolset = Bot(CONCIERGE, prompt.wishes(job.preferences), memory=False), Toolset()
    reply = await agent_loop.run(job, Agent(steps.system(task, job.message, bot, card), bot.model, toolset))
    return reply if isinstance(reply, Result) else reply.as_result()


async def _check(job: Job, result: Result) -> outputs.Verdict | Phrase:
    """Ask a model whether a result fulfils the step's duty. A phrase says why the check itself failed."""
    task, files = job.task, (TEXTS["files"]["earlier"].format(name=file.name) for file in result.files)
    text = joined(*files, result.text)
    duty = task.current.duty or (task.plan.goal if task.plan else "")
    shown = joined(
        fenced("setting", prompt.time_told(job.now)),
        fenced("duty", duty),
        fenced("result", text[:_JUDGED_CHARS], task.bot),
    )
    return (await job.ask(Prompt(TEXTS["checker"], shown, output=outputs.Verdict))).parsed(outputs.Verdict)
