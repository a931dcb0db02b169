"""The planner: turns a request and a room's cards into a plan, which code then validates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from threadcrew.agents import card_index, plan_steps
from threadcrew.agents.draft_loop import DraftLoop, answered_questions, ask_author
from threadcrew.agents.job import Job
from threadcrew.agents.models.request import Ask, Prompt
from threadcrew.agents.outputs import Planned
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.messages.message import Message
from threadcrew.domain.messages.routing import bot_name
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import CONCIERGE, PLANNER
from threadcrew.domain.task.attempt_results import AskBack, AskFor, Decision, Decline, HandOver, Propose, Result
from threadcrew.domain.task.plans import Kind, Plan, Role, Step
from threadcrew.domain.text.topics import LONGEST_TOPIC, topic_of
from threadcrew.prompts import prompt
from threadcrew.prompts.attachments import by_name
from threadcrew.prompts.fences import fenced, joined, wire_size
from threadcrew.prompts.texts import TEXTS
from threadcrew.tasks import kinds

LARGEST_REQUEST = 100_000
_BYTES_FOR_FETCHED_CARDS = 25_000
_BYTES_FOR_THE_REST = 8_000  # the output's schema, and a plan that is sent back
_LEAST_BYTES_FOR_INDEX = 20_000
_FETCHES = 2
_KINDS: dict[str, Kind] = {
    "one_bot": "crew",
    "crew": "crew",
    "discussion": "discussion",
    "proposal": "proposal",
    "software": "proposal",
}


@dataclass(frozen=True)
class Brief:
    message: Message
    now: datetime
    cards: Sequence[Card]
    """The cards of the bots that this author may use here."""
    objection: Callable[[str], Phrase | None]
    wishes: str = ""
    background: str = ""
    current: Plan | None = None
    edit: str = ""
    exchange: Sequence[tuple[str, str]] = ()
    project: str = ""
    """The id of the author's project whose report the request may be about."""
    quotes_project: bool = False


async def plan(job: Job) -> Result:
    cards = {card.name: card for card in job.store.bots.cards_for(job.catalog)}
    project = kinds.project_to_revise(job.store, job.task, job.message)
    brief = Brief(
        job.message,
        job.now,
        job.catalog.usable(cards.values()),
        lambda bot: job.catalog.objection(bot, cards.get(bot)),
        prompt.wishes(job.preferences),
        joined(job.facts, job.history().text, by_name(job.task.files)),
        job.task.plan,
        job.task.edit,
        job.task.exchange,
        project.id if project else "",
        bool(job.message.quote and job.message.quote.cites),
    )
    return (await consult(brief, job.ask))[1]


async def consult(brief: Brief, ask: Ask) -> tuple[Planned | None, Result]:
    """Run the planner, showing it the cards that it asks for. Return its last draft and the result."""
    show, loop = _prompter(brief), DraftLoop(Planned, {}, quoted_chars=600)
    fetched: list[str] = []
    fetches = 0

    def decide(planned: Planned) -> Decision | Phrase | None:
        nonlocal fetches, fetched
        if planned.kind == "need_cards" and fetches < _FETCHES:
            fetches, fetched = fetches + 1, [*map(bot_name, planned.cards), *fetched]
            return None
        decision = _decide(planned, brief)
        if not loop.sent_back and _goes_too_far(decision, brief):  # if the planner insists, the author sees the changes
            return phrase("reason.edit_too_wide")
        return decision

    outcome = await loop.run(lambda: ask(show(fetched, loop.sent_back)), decide)
    if isinstance(outcome, Phrase):
        outcome = Result(error=phrase("reason.no_plan", reason=outcome), final=True)
    return loop.draft, outcome


def _goes_too_far(decision: Decision | Phrase, brief: Brief) -> bool:
    edited = decision.plan if isinstance(decision, Propose) else None
    return bool(edited and brief.current and plan_steps.replaces_all_for_one(brief.current, edited, brief.edit))


def _prompter(brief: Brief) -> Callable[[Sequence[str], str], Prompt]:
    texts, cards = TEXTS["planner"], {card.name: card for card in brief.cards}
    editing = brief.current and joined(fenced("plan", prompt.outline(brief.current)), fenced("edit", brief.edit))
    told = joined(editing, answered_questions(brief.exchange))
    taken = wire_size(prompt.request(brief.message, brief.now, brief.background, told, brief.wishes))
    capacity = LARGEST_REQUEST - _BYTES_FOR_FETCHED_CARDS - _BYTES_FOR_THE_REST - 4_000 - taken
    index, whole = card_index.index(brief.cards, max(capacity, _LEAST_BYTES_FOR_INDEX))
    persona = (texts["task"].format(count=len(cards)), not whole and texts["index"], editing and texts["edit"])
    system = prompt.system(PLANNER, brief.message, *persona, brief.wishes)

    def show(fetched: Sequence[str], sent_back: str) -> Prompt:
        lines = [card_index.line(cards[name]) for name in dict.fromkeys(fetched) if name in cards]
        full = card_index.first_lines(lines, _BYTES_FOR_FETCHED_CARDS)
        context = (fenced("bots", index), full and fenced("cards", full), brief.background, told, sent_back)
        return Prompt(system, prompt.request(brief.message, brief.now, *context), output=Planned)

    return show


def _decide(planned: Planned, brief: Brief) -> Decision | Phrase:
    """Turn a draft into a decision or a fault. This checks that its bots can be used, not that it is sensible."""
    match planned.kind:
        case "new_bot" if not brief.current:
            return AskFor(Role.DESIGN)
        case "new_bot":
            return Decline(phrase("refusal.new_bot"))
        case "question" if planned.question:
            return ask_author(planned.question)
        case "question" | "need_cards":
            return phrase("reason.undecided")
    steps = _steps(planned, brief.current)
    if isinstance(steps, Phrase):
        return steps
    if why := next(filter(None, (brief.objection(step.bot) for step in steps)), None):
        return why
    old = brief.current or Plan("crew", brief.message.text[:200], ())
    goal = planned.goal or old.goal
    made = Plan(
        _KINDS[planned.kind],
        goal,
        steps,
        planned.bounds or old.bounds,
        _topic(planned.topic or old.topic, goal, [card.name for card in brief.cards]),
        planned.place or old.place,
        for_software=planned.kind == "software" or (old.for_software and planned.kind == "proposal"),
        revises=old.revises or (brief.project if planned.revises or brief.quotes_project else ""),
        saved_as=old.saved_as,
    )
    if planned.asked_for_bots and planned.asked_for_bots != len(made.crew) and not brief.exchange:
        numbers = {"asked": planned.asked_for_bots, "needed": len(made.crew), "available": len(brief.cards)}
        return AskBack(phrase("question.number_of_bots", **numbers), TEXTS["planner"]["number"].format(**numbers))
    is_plain = (
        planned.kind == "one_bot" and len(made.crew) == len(steps) == 1 and not (brief.current or made.wants_room)
    )
    return HandOver(steps[0].bot) if is_plain else Propose(made)


def _topic(topic: str, goal: str, bots: Sequence[str]) -> str:
    return topic_of(topic, bots) or topic_of(goal, bots) or " ".join((topic or goal).split())[:LONGEST_TOPIC]


def _steps(planned: Planned, current: Plan | None) -> tuple[Step, ...] | Phrase:
    if planned.steps:
        return plan_steps.in_order(planned.steps, current.steps if current else ())
    if _KINDS[planned.kind] == "proposal":
        return (Step(CONCIERGE, Role.WORK, planned.goal),)
    return phrase("reason.no_steps")
