"""The concierge: the bot for requests that name none. It answers with its tools, or decides what should happen."""

import re
from collections.abc import Sequence
from functools import partial

from pydantic import BaseModel

from threadcrew.agents import agent_loop, outputs
from threadcrew.agents.agent_loop import Agent
from threadcrew.agents.card_choice import CardChoice
from threadcrew.agents.decisions import Decisions
from threadcrew.agents.job import Job
from threadcrew.agents.tools import waits
from threadcrew.agents.tools.registry import assemble
from threadcrew.agents.tools.tool import Toolset
from threadcrew.domain.bots.catalog import CONCIERGES_CARD, EVERY_ROOM, Card
from threadcrew.domain.messages.message import Message
from threadcrew.domain.messages.readings import ROOM_TOOLS
from threadcrew.domain.messages.routing import NAME, bot_name, leading_names
from threadcrew.domain.people import access
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import CONCIERGE, Preferences
from threadcrew.domain.task.attempt_results import AskFor, Command, Decision, Decline, HandOver, Personalise, Result
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.task import Task
from threadcrew.domain.task.transcripts import Turn
from threadcrew.prompts import hand_overs, prompt
from threadcrew.prompts.fences import fenced, joined, wire_size
from threadcrew.prompts.texts import TEXTS
from threadcrew.tasks import bot_resolution

CARD_BYTES = 1_900
"""Cards and memories share these bytes, so that a plain question's request stays under 8 KB."""
_BYTES_OF_MEMORY_TOOLS = 600  # `forget`, `recall` and the sentences that come with the first memories
_BYTES_OF_TRIGGER_TOOL, _LEAST_FOR_CARDS = 260, 450
"""An owner is offered `trigger` only where the cards can pay for it. `schedule` leads to the same drafter."""
_MOST_ADDED, _MOST_INDEXED = 100, 2_000
_UNATTENDED_TOOLS = (outputs.HandOver, outputs.AskPlanner)
TOOLS = (
    *_UNATTENDED_TOOLS,
    outputs.AskDesigner,
    outputs.Schedule,
    outputs.Build,
    outputs.Control,
    outputs.Personalise,
)
_GUESTS_TOOLS = (*_UNATTENDED_TOOLS, outputs.Control, outputs.AnswerQuestion)
_BINDING = ("yes", "no", "continue", "stop")
"""The commands that take effect without a question to the author, and cannot be undone."""
_DRAFTS = {
    outputs.AskPlanner: Role.PLAN,
    outputs.AskDesigner: Role.DESIGN,
    outputs.Schedule: Role.SCHEDULE,
    outputs.Trigger: Role.TRIGGER,
    outputs.Build: Role.CONTRACT,
}


async def answer(job: Job) -> Result:
    if why := job.objection(CONCIERGE):
        return Result(error=phrase("reason.permission", reason=why), final=True)
    bot, asking = bot_resolution.bot(job.store, job.task, CONCIERGES_CARD), _open_questions(job)
    own = await assemble(job, bot, CONCIERGES_CARD)
    memories = sum(map(wire_size, own.context))
    left = CARD_BYTES - (memories and memories + _BYTES_OF_MEMORY_TOOLS) - waits.bytes_for_events(job)
    has_room = left - _BYTES_OF_TRIGGER_TOOL >= _LEAST_FOR_CARDS
    for_owners = (outputs.Trigger,) if has_room and access.runs_the_deployment(job.task.author) else ()
    cards = CardChoice(_usable_cards(job), left - (_BYTES_OF_TRIGGER_TOOL if for_owners else 0))
    is_from_author = job.message.text and not job.task.is_unattended  # a forward alone can command nothing
    answering = (outputs.AnswerQuestion,) if asking else ()
    forms: tuple[type[BaseModel], ...] = (*TOOLS, *for_owners, *answering) if is_from_author else _UNATTENDED_TOOLS
    if job.task.author.home:
        forms = tuple(form for form in forms if form in _GUESTS_TOOLS)
    questions = "\n\n".join(map(_question, asking.values()))
    told = joined(hand_overs.so_far(job.task.features.hand_overs), questions and fenced("questions", questions))
    agent = Agent(
        system(job.message, bot.instructions, prompt.wishes(job.preferences)),
        bot.model,
        Toolset.joined(cards.toolset, own)._replace(is_needed=False),  # a model without tool calls can still answer
        Decisions(forms, partial(_checked_decision, job, asking), are_needed=True),
        cards.background,
        lambda history: joined(cards.for_request(job.message.text, history), told),
    )
    result = await agent_loop.run(job, agent)
    return result.replace(denied=True) if job.task.tooling and job.task.tooling.denied else result


def system(message: Message, instructions: str, wishes: str = "") -> str:
    duty = joined(TEXTS["concierge"], not message.author.home and TEXTS["saved_crews"]["for_the_concierge"])
    return prompt.system(CONCIERGE, message, duty, instructions, TEXTS["answering"], wishes)


def _usable_cards(job: Job) -> list[Card]:
    """Return the cards of the bots that may get this request, the room's own first. The indexes' cards are cached."""
    scope, roster = job.catalog.scope, job.catalog.roster
    names = [name for name in scope.only or roster.guesses if "." not in name]
    added = sorted(job.store.bots.cards_named(names[:_MOST_ADDED]).values(), key=lambda card: card.name)
    own, common = (job.deployment.recent_cards(room_index, _MOST_INDEXED) for room_index in (scope.room, EVERY_ROOM))
    cards = job.catalog.usable((*own, *added, *job.store.directory.references(job.catalog), *common))
    return list({card.name: card for card in cards if card.name not in job.task.features.hand_overs.by}.values())


def _open_questions(job: Job) -> dict[str, Task]:
    """Return the author's tasks with open questions, or the one that an owner replies to (guarantee 5)."""
    tasks = map(job.store.tasks.get, job.task.may_answer)
    return {task.id: task for task in tasks if task and task.question and task.obeys(job.task.author)}


def _question(task: Task) -> str:
    assert task.question
    about = prompt.outline(task.plan) if task.plan and task.question.kind == "plan" else task.question.subject
    return str(TEXTS["questions"][task.question.kind].format(task=task.id, about=about))


def _checked_decision(job: Job, asking: dict[str, Task], call: BaseModel, seen: Sequence[Turn]) -> Decision | Phrase:
    """After outside text, which a stranger may have written, the concierge cannot speak for the author."""
    decision = _decision(job, call, asking)
    if isinstance(decision, Personalise) and job.task.author.via_agent:
        return Decline(phrase("refusal.not_by_an_agent"))
    is_binding = isinstance(decision, Personalise) or (isinstance(decision, Command) and decision.verb in _BINDING)
    return Decline(phrase("hand_over.only_in_person")) if is_binding and _has_read_outside(job, seen) else decision


def _has_read_outside(job: Job, seen: Sequence[Turn]) -> bool:
    calls = (call for turn in seen for call in turn.calls)
    has_called = any(call.reaches_out or call.tool in ROOM_TOOLS for call in calls)
    has_followed_link = any(quote.is_linked for quote in job.message.forwards)
    return has_called or has_followed_link or bool(job.task.features.hand_overs.done)


def _handed_to(job: Job, name: str) -> Decision:
    """The planner gets the request in place of a bot that has had it, or that the author may not use."""
    if name in (CONCIERGE, *job.task.features.hand_overs.by):
        return AskFor(Role.PLAN)
    if not job.objection(name):
        return HandOver(name)
    from threadcrew.agents import crew_choice  # a plain question's cold start does without it

    return crew_choice.proposal(job, name) or AskFor(Role.PLAN)


def _decision(job: Job, call: BaseModel, asking: dict[str, Task]) -> Decision | Phrase:
    match call:
        case outputs.HandOver(bot=bot):
            return _handed_to(job, bot_name(bot))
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
