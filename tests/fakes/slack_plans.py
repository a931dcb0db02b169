"""Slack's `plan` block: what a reader sees of it, and the rules that `descriptions/slack.yaml` cannot state."""

SYMBOLS = {"pending": "○", "in_progress": "▸", "complete": "✓", "error": "✗"}


def is_valid(blocks):
    """Whether a message has one plan at most, in which no two tasks share an id."""
    plans = [block for block in blocks if block["type"] == "plan"]
    ids = [task["task_id"] for plan in plans for task in plan["tasks"]]
    return len(plans) <= 1 and len(set(ids)) == len(ids)


def shown(plan):
    """The plan's text once it is expanded, with a symbol for each task's icon."""
    lines = [plan["title"]]
    for task in plan["tasks"]:
        lines.append(f"{SYMBOLS[task['status']]} {task['title']}")
        sections = task.get("details", {}).get("elements", [])
        lines += [element["text"] for section in sections for element in section["elements"]]
    return "\n".join(lines)
