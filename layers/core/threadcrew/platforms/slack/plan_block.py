"""A checklist as Slack's own task display, the `plan` block.

A stream's `task_update` chunks draw the same, but a stream expires within minutes and cannot be edited while it lasts.
"""

from threadcrew.domain.messages.posts import Mark, PlainChecklist, PlainItem
from threadcrew.platforms.contract import Refused
from threadcrew.platforms.slack import markup

_LONGEST_TITLE = 250
_NOT_OFFERED = ("invalid_arguments", "feature_disabled", "feature_not_enabled")


def of(checklist: PlainChecklist) -> dict[str, object]:
    """Build the block. Slack collapses a plan at every edit, so its title also says what is under way."""
    groups: list[list[PlainItem]] = []
    for item in checklist.items:
        if item.is_nested and groups:
            groups[-1].append(item)
        else:
            groups.append([item])
    current = [item.text for item in checklist.items if item.mark is Mark.CURRENT]
    cards = [_card(number, *group) for number, group in enumerate(groups, 1)]
    return {"type": "plan", "title": _title(" · ".join([checklist.title, *current[-1:]])), "tasks": cards}


def is_refused(refusal: Refused) -> bool:
    """Whether a refusal may be about the block, so that the same message could be sent as text."""
    return "block" in str(refusal) or str(refusal) in _NOT_OFFERED


def _card(number: int, item: PlainItem, *nested: PlainItem) -> dict[str, object]:
    card: dict[str, object] = {"task_id": f"item-{number}", "title": _title(item.text), "status": item.mark.value}
    if nested:
        text = markup.inert_markdown("\n".join(f"{each.mark.symbol} {each.text}" for each in nested))
        section = {"type": "rich_text_section", "elements": [{"type": "text", "text": text}]}
        card["details"] = {"type": "rich_text", "elements": [section]}
    return {"type": "task_card", **card}


def _title(text: str) -> str:
    text = markup.inert_markdown(text)
    return text if len(text) <= _LONGEST_TITLE else f"{text[: _LONGEST_TITLE - 1]}…"
