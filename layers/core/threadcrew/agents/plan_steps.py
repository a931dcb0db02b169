"""The steps of a plan, as the planner has given or edited them."""

import re
from collections.abc import Sequence

from threadcrew.agents.outputs import PlannedStep
from threadcrew.domain.messages.routing import bot_name
from threadcrew.domain.task.plans import Plan, Role, Step

_NUMBER = r"\d+|one|two|three|four|five|six|seven|eight|nine|ten"
_ORDINAL = r"\d+(?:st|nd|rd|th)|first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|last|final"
_CHINESE_NUMBER = r"[\d一二三四五六七八九十]+"
_A_STEP = re.compile(
    rf"(?a:\bstep\s*#?(?:{_NUMBER})\b|\b(?:{_ORDINAL})\s+step\b)"
    rf"|第\s*{_CHINESE_NUMBER}\s*个?步|步骤\s*{_CHINESE_NUMBER}|最后一个?步",
    re.IGNORECASE,
)


def in_order(asked: Sequence[PlannedStep], current: Sequence[Step]) -> tuple[Step, ...]:
    """Sort steps by round, and then by `order`. `current` holds the steps of the plan being edited."""
    steps = [(_step(each, place, current), each.order) for place, each in enumerate(asked)]
    if not current:
        return tuple(step for step, _ in sorted(steps, key=lambda pair: (pair[0].round, pair[1])))
    if in_place := _in_the_places_left(asked, [step for step, _ in steps], current):
        return in_place
    ordered: list[Step] = []
    for number in sorted({step.round for step, _ in steps}):
        ordered += _edited_round([pair for pair in steps if pair[0].round == number], len(ordered))
    return tuple(ordered)


def replaces_all_for_one(old: Plan, new: Plan, edit: str) -> bool:
    """Whether an edit that names only one step, by number or bot, has replaced the goal and every step."""
    if new.goal == old.goal or set(new.steps) & set(old.steps):
        return False
    numbers = {found.lower() for found in _A_STEP.findall(edit)}
    bots = [step.bot for step in old.steps if re.search(rf"(?a)(?<![\w-]){re.escape(step.bot)}(?![\w-])", edit.lower())]
    return len(old.steps) > 1 and len(numbers or bots) == 1


def _step(asked: PlannedStep, place: int, current: Sequence[Step]) -> Step:
    """Copy a kept step, so that the model cannot reword it. A step with no round takes that of its position."""
    if asked.keep and 1 <= asked.keep <= len(current):
        return current[asked.keep - 1]
    has_round = "round" in asked.model_fields_set or not current
    number = asked.round if has_round else current[min(place, len(current) - 1)].round
    return Step(bot_name(asked.bot), Role.WORK, asked.duty, number)


def _in_the_places_left(
    asked: Sequence[PlannedStep], steps: Sequence[Step], current: Sequence[Step]
) -> tuple[Step, ...] | None:
    """Handle the usual edit: as many steps as before, with the kept ones in their old order and no `order`.

    Each other step takes a place that no kept step has, provided that its own `order` or its listing agrees.
    """
    kept = [each.keep for each in asked if each.keep]
    new = [(place, each) for place, each in enumerate(asked, 1) if not each.keep]
    left = [place for place in range(1, len(current) + 1) if place not in kept]
    is_moved = kept != sorted(set(kept)) or any(each.keep and each.order for each in asked)
    if is_moved or len(asked) != len(current) or len(new) != len(left):
        return None
    if any(place not in (listed, each.order) for place, (listed, each) in zip(left, new, strict=True)):
        return None
    by_place = dict(zip(left, (steps[listed - 1] for listed, _ in new), strict=True))
    placed = (by_place.get(place, step) for place, step in enumerate(current, 1))
    return tuple(sorted(placed, key=lambda step: step.round))


def _edited_round(steps: list[tuple[Step, int]], steps_before: int) -> list[Step]:
    """Order one round. Kept steps, which models give no `order`, stay as listed; the others are inserted."""
    orders = [order for _, order in steps]
    if orders == sorted(set(orders)):
        return [step for step, _ in steps]
    first = steps_before + 1 if max(orders) > len(steps) else 1  # some count on from the rounds before
    placed, place = [step for step, order in steps if order < 1], -1
    for step, order in sorted((pair for pair in steps if pair[1] >= 1), key=lambda pair: pair[1]):
        place = max(order - first, place + 1)
        placed.insert(place, step)
    return placed
