"""Turns the designer's output into a bot. The designer only chooses among what the code allows."""

from threadcrew.domain.bots.allowances import Allowance, Permission, Sort, grants_of
from threadcrew.domain.bots.bot import MAX_INSTRUCTIONS_CHARS, Bot, BotVersion, Material, covers
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.bots.facts import flattened
from threadcrew.domain.phrases import phrase
from threadcrew.domain.settings import Language
from threadcrew.domain.task.intents import Blueprint
from threadcrew.domain.task.origins import Origin
from threadcrew.domain.task.task import Task
from threadcrew.domain.text.redaction import redact
from threadcrew.features.bot_design.designs import Alteration, Design
from threadcrew.prompts.texts import TEXTS

_NEEDED = ("duty", "persona", "card", "bounds", "inputs", "deliverables", "trial")
_PARTS = ("duty", "persona", "bounds", "teamwork", "inputs", "deliverables")


class Fault(Exception):
    """Goes back to the designer once, and then to the author."""

    def __init__(self, key: str, **values: str | int) -> None:
        self.why = phrase(f"fault.{key}", **values)


def blueprint(design: Design, task: Task, allowance: Allowance, language: Language) -> Blueprint:
    name, labels = design.name, TEXTS["designer"]["labels"][language]
    if missing := [field for field in _NEEDED if not getattr(design, field).strip()]:
        raise Fault("incomplete", bot=name, fields=", ".join(missing))
    if design.host and design.tools:
        raise Fault("tools_on_host", bot=name)
    parts = (f"{labels[part]}{flattened(text)}" for part in _PARTS if (text := getattr(design, part).strip()))
    bot = Bot(name, redact("\n".join(parts)), design.model or allowance.offered.model, lenders=())
    bot = _given(bot, allowance, design.tools, design.skills, design.knowledge)
    origin = Origin(task.id, task.author, task.scope)
    card = Card(name, _one_line(design.card), rooms=(task.scope.room,), host=design.host or None, origin=origin)
    permissions = list(grants_of(bot, card))
    _check(allowance, permissions)
    card = allowance.guarded(card, permissions)
    if lost := allowance.to(card).lacks(permissions):  # its permission sources have no approver in common
        raise Fault("not_together", bot=name, name=lost.name)
    bot_version = BotVersion(_with_permission_sources(bot, card, allowance.to(card)), card, task.author.name)
    return Blueprint(bot_version, _one_line(design.trial), design.model_dump_json(exclude_defaults=True))


def altered(present: BotVersion, alteration: Alteration, allowance: Allowance) -> BotVersion:
    """What the bot has, it may keep. `allowance` is asked only for what it gains."""
    instructions = present.bot.instructions
    for each in alteration.instructions:
        if each.old and instructions.count(each.old) != 1:
            raise Fault("not_once", text=each.old[:100])
        new = redact(each.new)
        instructions = instructions.replace(each.old, new) if each.old else f"{instructions}\n{new}".strip()
    if len(instructions) > MAX_INSTRUCTIONS_CHARS:
        raise Fault("too_long", limit=MAX_INSTRUCTIONS_CHARS)
    has_no_place_for_them = present.card.origin is None and (alteration.skills or alteration.knowledge)
    if present.card.host and (alteration.tools or has_no_place_for_them):
        raise Fault("tools_on_host", bot=present.card.name)
    bot = _given(present.bot, allowance, alteration.tools, alteration.skills, alteration.knowledge)
    card = present.card if alteration.card is None else present.card.replace(text=_one_line(alteration.card))
    return BotVersion(_with_permission_sources(bot.replace(instructions=instructions), card, allowance), card)


def restored(present: BotVersion, earlier: BotVersion, allowance: Allowance) -> BotVersion:
    """Restores an earlier version within the person's allowance, since an owner may have taken a tool away."""
    bot = earlier.bot
    skills, knowledge = ([each.name for each in materials] for materials in (bot.skills, bot.knowledge))
    given = _given(present.bot, allowance, list(bot.tools), skills, knowledge).replace(instructions=bot.instructions)
    card = present.card.replace(text=earlier.card.text)
    return BotVersion(_with_permission_sources(given, present.card, allowance), card)


def _given(
    bot: Bot, allowance: Allowance, tools: list[str] | None, skills: list[str] | None, knowledge: list[str] | None
) -> Bot:
    def materials(sort: Sort, names: list[str] | None, had: tuple[Material, ...]) -> tuple[Material, ...]:
        if names is None:
            return had
        kept = {each.name: each for each in had}
        _check(allowance, [Permission(sort, name) for name in names if name not in kept])
        found = (kept.get(name) or allowance.material(Permission(sort, name)) for name in dict.fromkeys(names))
        return tuple(filter(None, found))

    _check(allowance, [Permission("tool", tool) for tool in tools or () if not covers(bot.tools, tool)])
    return bot.replace(
        tools=bot.tools if tools is None else tuple(dict.fromkeys(tools)),
        skills=materials("skill", skills, bot.skills),
        knowledge=materials("knowledge", knowledge, bot.knowledge),
    )


def _with_permission_sources(bot: Bot, card: Card, allowance: Allowance) -> Bot:
    if bot.lenders is None:
        return bot
    return bot.replace(lenders=tuple(source.name for source in allowance.behind(grants_of(bot, card))))


def _check(allowance: Allowance, permissions: list[Permission]) -> None:
    if lacking := allowance.lacks(permissions):
        raise Fault("not_allowed", name=lacking.name[:100])


def _one_line(text: str) -> str:
    return redact(flattened(text))
