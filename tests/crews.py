"""Scripts for a model that plans, shared by the tests in one process and on the stack."""

from tests.fakes.models import Use
from threadcrew.domain.task.questions import VERBS

SPECIALISTS = ("researcher", "analyst", "writer", "editor", "lawyer")
BOTS = {
    name: {"card": f"Does the {name}'s part of a report.", "instructions": f"Be the {name}."} for name in SPECIALISTS
}


def planned(*bots, kind="crew", **fields):
    """A bot is a name, or a step's fields."""
    steps = [bot if isinstance(bot, dict) else {"bot": bot, "duty": f"DUTY-{bot}"} for bot in bots]
    fields = {"goal": "THE-GOAL", "bounds": "THE-BOUNDS", "topic": "Spring Sales"} | fields
    return Use("planned", kind=kind, steps=[{"order": n} | step for n, step in enumerate(steps)], **fields)


def will_plan(model, *replies):
    model.queue("concierge", Use("ask_planner"))
    model.queue("planner", *replies)


def question(chat, said):
    """The newest post in this message's conversation whose buttons answer a question."""
    asking = (post for post in reversed(chat.posts) if any(each.startswith(VERBS) for each in post.buttons.values()))
    return next((post for post in asking if post.place == said.place), None)
