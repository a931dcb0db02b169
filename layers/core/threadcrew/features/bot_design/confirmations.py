"""What the author is shown before they say yes. It is made from what would be stored, and leaves nothing of it out."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import unified_diff

from threadcrew.domain.bots.allowances import Permission, grants_of
from threadcrew.domain.bots.bot import BotVersion
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.schedules import timetable_text
from threadcrew.domain.schedules.schedule import Schedule
from threadcrew.domain.task.attempt_results import Suggest
from threadcrew.domain.task.intents import Blueprint, Creation, Deletion, Revision
from threadcrew.domain.task.task import Task

_LISTED = ("tool", "skill", "knowledge")


def creation(
    task: str, blueprints: Sequence[Blueprint], before: Sequence[Blueprint], existing: Phrase | None
) -> Suggest:
    designs: Phrase | str = ""
    for number, blueprint in reversed(list(enumerate(blueprints, 1))):
        designs = _design(blueprint, phrase("design.heading", number=number, count=len(blueprints)), designs)
    text = phrase("design.whole", task=task, existing=existing or "", designs=designs)
    if before:
        changes = tuple(_changes(before, blueprints)) or (phrase("plan.unchanged"),)
        text = phrase("plan.edited", plan=text, changes=changes)
    outline = "\n".join(f"{each.bot_version.card.name}: {each.bot_version.card.text[:200]}" for each in blueprints)
    return Suggest(Creation(tuple(blueprints)), text, outline)


def revision(task: str, old: BotVersion, new: BotVersion) -> Suggest:
    name, is_configured = old.card.name, old.card.origin is None
    text = phrase(
        "design.revision",
        task=task,
        bot=name,
        old=old.number,
        new=old.number + 1,
        difference=difference(old, new),
        note=phrase("design.configured") if is_configured else "",
    )
    return Suggest(Revision(new), text, name)


def deletion(task: Task, card: Card, own: Iterable[Schedule]) -> Suggest:
    """`own` are the asker's schedules. Those of other rooms are only counted, since no room is shown another's."""
    stopping = [each for each in own if each.needs(card)]
    here = [each for each in stopping if each.address.room_key == task.address.room_key]
    elsewhere = len(stopping) - len(here)
    workspace = phrase("design.and_workspace", host=card.host) if card.host else ""
    lines = [phrase("design.schedule", id=each.id, when=timetable_text.when(each.timetable)) for each in here]
    lines += [phrase("design.schedules_elsewhere", count=elsewhere)] * bool(elsewhere)
    yours = phrase("design.your_schedules", schedules=tuple(lines)) if lines else ""
    question = phrase("design.deletion", task=task.id, bot=card.name, workspace=workspace)
    text = phrase("design.and_schedules", deletion=question, schedules=yours)
    return Suggest(Deletion(card.name, card.id), text, card.name)


def difference(old: BotVersion, new: BotVersion) -> str:
    """Returns a diff of two versions, which is empty if they are alike."""
    lines = list(unified_diff(_lines(old), _lines(new), lineterm="", n=1))[3:]  # without its headings
    return "\n".join("…" if line.startswith("@@") else line for line in lines)


def _lines(bot_version: BotVersion) -> list[str]:
    """Lists a version's settings, named as in the configuration."""
    bot = bot_version.bot
    materials = {"skills": bot.skills, "knowledge": bot.knowledge}
    return [
        f"card: {' '.join(bot_version.card.text.split())}",
        f"model: {bot.model}",
        f"memory: {str(bot.memory).lower()}",
        *(f"tools: {tool}" for tool in bot.tools),
        *(f"{key}: {each.name} ({each.digest[:6]})" for key, listed in materials.items() for each in listed),
        "instructions:",
        *(f"  {line}" for line in bot.instructions.split("\n")),
    ]


def _design(blueprint: Blueprint, heading: Phrase, rest: Phrase | str) -> Phrase:
    bot, card = blueprint.bot_version.bot, blueprint.bot_version.card
    permissions = list(grants_of(bot, card))
    return phrase(
        "design.one",
        heading=heading,
        bot=card.name,
        card=card.text,
        instructions=bot.instructions,
        **{sort: _names(permissions, sort) for sort in _LISTED},
        place=phrase("design.on_host", host=card.host) if card.host else phrase("design.in_lambda", model=bot.model),
        users=phrase("design.for_the_room" if card.people is None else "design.for_you"),
        approvers=phrase("design.approvers", people=", ".join(card.approvers)) if card.approvers else "",
        trial=blueprint.trial,
        rest=rest,
    )


def _names(permissions: Sequence[Permission], sort: str) -> str | Phrase:
    return ", ".join(permission.name for permission in permissions if permission.sort == sort) or phrase("design.none")


def _changes(before: Sequence[Blueprint], after: Sequence[Blueprint]) -> Iterator[Phrase]:
    old, new = ({each.bot_version.card.name: each for each in blueprints} for blueprints in (before, after))
    for name in old | new:
        if name not in old or name not in new:
            yield phrase("plan.added" if name in new else "plan.removed", step=f"@{name}")
        elif old[name] != new[name]:
            yield phrase("design.changed", bot=name)
