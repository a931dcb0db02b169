"""Drafts a trigger, or what is to be done to one: from an owner's words to an order, which code checks and shows."""

import json
from functools import partial
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from threadcrew.agents import card_index
from threadcrew.agents.draft_loop import DraftLoop, answered_questions, ask_author
from threadcrew.agents.job import Job
from threadcrew.agents.models.request import Prompt
from threadcrew.agents.outputs import Text
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.attempt_results import Decision, Decline, Result, Suggest
from threadcrew.domain.triggers import definitions
from threadcrew.domain.triggers.orders import Action, TriggerOrder
from threadcrew.domain.triggers.posts import plain_emoji
from threadcrew.domain.triggers.trigger import AwsEvents, Messages, Signature, Source, Trigger, Webhook
from threadcrew.features.triggers import commands, making
from threadcrew.platforms import platform_at
from threadcrew.prompts import prompt
from threadcrew.prompts.fences import fenced, joined
from threadcrew.prompts.texts import TEXTS
from threadcrew.tasks import saved_crews

_CHARS_FOR_BOTS = 8_000
_CHARS_FOR_TRIGGERS = 24_000


class Drafted(BaseModel):
    """Your decision."""

    kind: Literal["make", "change", "pause", "resume", "delete", "question", "other"]
    name: Annotated[str, Field(max_length=100)] = ""
    source: Literal["webhook", "messages"] = "webhook"
    signature: Signature = "bearer"
    header: str = ""
    id_header: str = ""
    apps: Annotated[list[Annotated[str, Field(max_length=100)]], Field(max_length=20)] = []
    pattern: Annotated[str, Field(max_length=1000)] = ""
    emoji: Annotated[str, Field(max_length=100)] = ""
    when: str = ""
    key: str = ""
    request: str = ""
    question: Text = ""


async def draft(job: Job) -> Result:
    try:
        making.check_may(job.task.author)
        outcome = await _drafted(job)
    except Refusal as refusal:
        return Result(decision=Decline(refusal.why))
    if isinstance(outcome, Phrase):
        return Result(decision=Decline(phrase("refusal.no_trigger", reason=outcome)))
    return outcome


async def _drafted(job: Job) -> Result | Phrase:
    here = {each.name: each for each in job.store.triggers.all() if commands.is_of(each, job.task.address)}
    system, context = _briefing(job, here)
    loop = DraftLoop(Drafted, TEXTS["trigger_drafter"]["faults"], quoted_chars=2_000)

    def shown() -> Prompt:
        return Prompt(system, prompt.request(job.message, job.now, context, loop.sent_back), output=Drafted)

    return await loop.run(lambda: job.ask(shown()), partial(_decide, job, here))


def _briefing(job: Job, here: dict[str, Trigger]) -> tuple[str, str]:
    task, texts, store = job.task, TEXTS["trigger_drafter"], job.store
    editing = task.suggestion and joined(fenced("draft", task.suggestion.outline), fenced("edit", task.edit))
    crews = saved_crews.surely_visible(store, task.address, task.author)
    cards = [Card(name, TEXTS["saved_crews"]["card"].format(goal=crew.plan.goal)) for name, crew in crews.items()]
    bots = card_index.index([*cards, *job.catalog.usable(store.bots.cards_for(job.catalog))], _CHARS_FOR_BOTS)[0]
    system = prompt.system(CONCIERGE, job.message, texts["task"], editing and texts["edit"])
    triggers = fenced("triggers", _outlines(job, here) or texts["none"])
    return system, joined(
        fenced("bots", bots), triggers, job.history().text, editing, answered_questions(task.exchange)
    )


def _outlines(job: Job, here: dict[str, Trigger]) -> str:
    """The room's triggers, first those that the author has named. Those that do not fit are only named."""
    said = " ".join((job.message.text, job.task.edit, *(answer for _, answer in job.task.exchange))).lower()
    lines, left = [], _CHARS_FOR_TRIGGERS
    for trigger in sorted(here.values(), key=lambda each: each.name not in said):
        outline = _outline(trigger, state=trigger.state)
        left -= len(outline)
        lines.append(outline if left >= 0 else json.dumps({"name": trigger.name}))
    return "\n".join(lines)


def _outline(trigger: Trigger, **more: str) -> str:
    """A trigger in the fields that the model gives back."""
    fields: dict[str, object]
    match trigger.source:
        case Webhook(signature=signature, header=header, id_header=id_header):
            fields = {"source": "webhook", "signature": signature, "header": header, "id_header": id_header}
        case Messages(apps=apps, pattern=pattern, emoji=emoji):
            fields = {"source": "messages", "apps": apps, "pattern": pattern, "emoji": emoji}
        case AwsEvents():
            fields = {"source": "aws"}
    fields = {**more, "name": trigger.name, **fields, "when": trigger.when, "key": trigger.key}
    given = {name: value for name, value in (fields | {"request": trigger.request}).items() if value}
    return json.dumps(given, ensure_ascii=False)


def _decide(job: Job, here: dict[str, Trigger], drafted: Drafted) -> Decision | Phrase:
    action, name = drafted.kind, drafted.name.strip().lower()
    if action == "other":
        return Decline(phrase("refusal.not_a_trigger"))
    if action == "question":
        return ask_author(drafted.question) if drafted.question else phrase("reason.undecided")
    present = None if action == "make" else here.get(name)
    if action != "make" and present is None:
        return phrase("trigger_fault.name_unknown", name=name)
    if present and action in ("change", "delete"):
        making.check_is_made(present)
    if present and action in making.ACTIONS:
        return _suggestion(action, present.definition, present)
    source, place = _source(drafted), present.address if present else job.task.address
    if platform_at(place).threads_are_replies or isinstance(source, Messages):
        place = place.replace(thread="")
    request, when, key = drafted.request.strip(), drafted.when.strip(), drafted.key.strip()
    definition = Trigger(name, source, place, making.as_person(job.task.author), request, when, key)
    fault = making.fault(job.store, job.catalog, definition, is_new=present is None)
    return fault.why if fault else _suggestion(action, definition, present)


def _source(drafted: Drafted) -> Source:
    if drafted.source == "webhook":
        return Webhook(drafted.signature, drafted.header if drafted.signature == "hmac" else "", drafted.id_header)
    return Messages(tuple(drafted.apps), drafted.pattern, plain_emoji(drafted.emoji))


def _suggestion(action: Action, definition: Trigger, present: Trigger | None) -> Suggest:
    order = TriggerOrder(action, definition, present.definition if present else None)
    words = phrase(f"trigger_order.{action}", name=definition.name, trigger=definitions.presented(definition))
    return Suggest(order, words, _outline(definition, kind=action))
