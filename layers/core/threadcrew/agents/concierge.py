"""The concierge: one model call, which answers or says what should happen instead."""

import re

from pydantic import BaseModel

from threadcrew.agents import agent_loop, card_index, outputs
from threadcrew.agents.agent_loop import Agent
from threadcrew.agents.job import Job
from threadcrew.agents.models.request import tool_name
from threadcrew.domain.bots.catalog import EVERY_ROOM
from threadcrew.domain.messages.routing import NAME, bot_name, leading_names
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import CONCIERGE, Preferences
from threadcrew.domain.task.attempt_results import AskFor, Command, Decision, HandOver, Personalise, Result
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.task import Task
from threadcrew.prompts import prompt
from threadcrew.prompts.fences import fenced, joined
from threadcrew.prompts.texts import TEXTS

_LIST_BYTES = 3_000  # a plain question's request stays under 8 KB however many bots there are
_MOST_OF_A_KIND = 16
_UNATTENDED_TOOLS = (outputs.HandOver, outputs.AskPlanner)
_TOOLS = (
    *_UNATTENDED_TOOLS,
    outputs.AskDesigner,
    outputs.Schedule,
    outputs.Build,
    outputs.Control,
    outputs.Personalise,
)
_DRAFTS = {
    outputs.AskPlanner: Role.PLAN,
    outputs.AskDesigner: Role.DESIGN,
    outputs.Schedule: Role.SCHEDULE,
    outputs.Build: Role.CONTRACT,
}


async def answer(job: Job) -> Result:
    if why := job.objection(CONCIERGE):
        return Result(error=phrase("reason.permission", reason=why), final=True)
    asking = _open_questions(job)
    is_from_author = job.message.text and not job.task.is_unattended  # a forward alone can command nothing
    tools = _UNATTENDED_TOOLS if not is_from_author else (*_TOOLS, outputs.AnswerQuestion) if asking else _TOOLS
    questions = "\n\n".join(map(_question, asking.values()))
    persona = TEXTS["concierge"], TEXTS["answering"], prompt.wishes(job.preferences)
    system = prompt.system(CONCIERGE, job.message, *persona)
    agent = Agent(
        system, decisions=tools, background=_listed_bots(job), context=questions and fenced("questions", questions)
    )
    reply = await agent_loop.run(job, agent)
    if isinstance(reply, Result):
        return reply
    call = reply.parsed(next(tool for tool in tools if tool_name(tool) == reply.tool))
    decision = call if isinstance(call, Phrase) else _decision(job, call, asking)
    return Result(error=decision) if isinstance(decision, Phrase) else Result(decision=decision)


def _listed_bots(job: Job) -> str:
    """List a bounded number of bots, the room's own first. Only the planner reads all of them."""
    scope, roster = job.catalog.scope, job.catalog.roster
    names = [name for name in scope.only or roster.guesses if "." not in name]
    chosen = sorted(job.store.bots.cards_named(names[: 2 * _MOST_OF_A_KIND]).values(), key=lambda card: card.name)
    own, common = (job.deployment.recent_cards(room_index, _MOST_OF_A_KIND) for room_index in (scope.room, EVERY_ROOM))
    cards = *own, *chosen, *job.store.directory.references(job.catalog), *common
    listed = card_index.index(list({card.name: card for card in job.catalog.usable(cards)}.values()), _LIST_BYTES)[0]
    is_partial = max(len(own), len(chosen), len(common)) >= _MOST_OF_A_KIND
    return joined(listed and fenced("bots", listed), TEXTS["more_bots"] if is_partial else "")


def _open_questions(job: Job) -> dict[str, Task]:
    """Return the author's tasks with open questions, or the one that an owner replies to (guarantee 5)."""
    tasks = map(job.store.tasks.get, job.task.may_answer)
    return {task.id: task for task in tasks if task and task.question and task.obeys(job.task.author)}


def _question(task: Task) -> str:
    assert task.question
    about = prompt.outline(task.plan) if task.plan and task.question.kind == "plan" else task.question.subject
    return str(TEXTS["questions"][task.question.kind].format(task=task.id, about=about))


def _decision(job: Job, call: BaseModel, asking: dict[str, Task]) -> Decision | Phrase:
    match call:
        case outputs.HandOver(bot=bot):
            bot = bot_name(bot)
            return AskFor(Role.PLAN) if bot == CONCIERGE or job.objection(bot) else HandOver(bot)
        case outputs.Control(action="resend_part", part=part):
            return Command("part", part=part)
        case outputs.Control(action=action, task=task):
            return Command(action, task or None)
        case outputs.AnswerQuestion(task=task, answer=verb):
            if task not in asking:
                return phrase("reason.malformed", detail="no such open question")
            words = leading_names(job.message.text, job.message.bots)[1]
            return Command(verb, task, job.task.may_answer[task], text=words)
        case outputs.Personalise(name=name, instructions=instructions):
            name = job.preferences.name if name is None else "-".join(re.findall(NAME, name))
            wishes = job.preferences.instructions if instructions is None else instructions
            return Personalise(Preferences(name, wishes))
        case _:
            return AskFor(_DRAFTS[type(call)])
