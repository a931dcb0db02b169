"""Slack's `plan` block: what the Web API takes, and what a reader sees of it.

The fields and statuses are those of slack_sdk's `PlanBlock` and `TaskCardBlock`. Slack names no limit for a title in a
block, so this applies the one for a stream's `task_update` chunk.
"""

from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import PlanBlock, TaskCardBlock

SYMBOLS = {"pending": "○", "in_progress": "▸", "complete": "✓", "error": "✗"}
LONGEST_TITLE, MOST_TASKS = 256, 50


def is_valid(blocks):
    """Whether a message's plan is well formed. A message has one at most, and then no task card outside it."""
    plans = [block for block in blocks if block["type"] == "plan"]
    if len(plans) != 1:
        return not plans
    (plan,), tasks = plans, plans[0].get("tasks", [])
    return (
        all(block["type"] != "task_card" for block in blocks)
        and _fits(PlanBlock, plan)
        and 0 < len({task.get("task_id") for task in tasks}) == len(tasks) <= MOST_TASKS
        and all(_fits(TaskCardBlock, task) and _has_rich_text(task) for task in tasks)
    )


def shown(plan):
    """The plan's text once it is expanded, with a symbol for each task's icon."""
    lines = [plan["title"]]
    for task in plan["tasks"]:
        lines.append(f"{SYMBOLS[task['status']]} {task['title']}")
        sections = task.get("details", {}).get("elements", [])
        lines += [element["text"] for section in sections for element in section["elements"]]
    return "\n".join(lines)


def _fits(model, block):
    try:
        known = model(**{key: value for key, value in block.items() if key != "type"})
        known.validate_json()
    except (TypeError, SlackObjectFormationError):
        return False
    title = block["title"]
    return set(block) <= {"type", *known.attributes} and isinstance(title, str) and 0 < len(title) <= LONGEST_TITLE


def _has_rich_text(task):
    values = [task[key] for key in ("details", "output") if key in task]
    return all(isinstance(value, dict) and value.get("type") == "rich_text" for value in values)
