"""What a bot is told about its own step."""

from collections.abc import Sequence

from threadcrew.domain.bots.bot import Bot
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.federation.calls import Caller
from threadcrew.domain.messages.message import Message
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.quiet import NO_POST
from threadcrew.domain.task.task import FinishedStep, Task
from threadcrew.prompts import prompt
from threadcrew.prompts.fences import fenced, joined
from threadcrew.prompts.texts import TEXTS


def system(task: Task, message: Message, bot: Bot, card: Card | None) -> str:
    about = card and card.text and TEXTS["card"].format(card=card.text)
    place = card and card.host and TEXTS["hosted"]
    part = _called(task, task.caller) if task.caller else joined(TEXTS["answering"], task.is_chain and _part(task))
    return prompt.system(bot.name, message, about, bot.instructions, place, part)


def in_chain(task: Task, earlier: Sequence[FinishedStep]) -> str:
    """Returns the plan, the earlier results and the duty, for a step that is no turn in the conversation."""
    is_trial = task.current.role is Role.TRIAL
    discarded = [step for step in earlier if task.features.redo and step.index == task.step]
    callers_plan = task.caller.place.plan if task.caller and task.caller.place else ""
    plan = prompt.outline(task.plan) if task.plan else callers_plan
    return joined(
        plan and fenced("plan", plan),
        not is_trial and prompt.results([step for step in earlier if step not in discarded]),
        *(joined(prompt.result(step), TEXTS["discarded"]) for step in discarded),
        not is_trial and task.current.duty and fenced("duty", task.current.duty),
    )


def about_event(task: Task, message: Message) -> str:
    """Says what a trigger's event is, and while the room has seen nothing, how to decide on no post."""
    if not (task.features.firing and any(quote.is_event for quote in message.quotations)):
        return ""
    words = TEXTS["triggers"]
    return joined(words["event"], task.is_quiet and words["no_post"].format(word=NO_POST))


def sent_back(task: Task) -> str:
    """Returns the step's last result, with the reason why it was rejected."""
    last = task.sent_back
    return joined(fenced("sent_back", f"{last.text}\n\n{last.fault}"), TEXTS["sent_back"]) if last else ""


def _called(task: Task, caller: Caller) -> str:
    """Describes a peer's call. None of the peer's own words may go into a system prompt."""
    place = caller.place
    return joined(
        TEXTS["for_a_peer"].format(peer=caller.peer),
        TEXTS["answering" if caller.our_url else "for_a_peer_without_files"],
        place and TEXTS["in_a_peers_chain"].format(step=place.step, steps=place.steps),
        place and place.plan and TEXTS["in_a_peers_plan"],
        place and place.is_proposal and TEXTS["proposal"],
    )


def _part(task: Task) -> str:
    step, plan, bots = task.current, task.plan, [step.bot for step in task.working_steps]
    return joined(
        TEXTS["chain"].format(step=task.step + 1, steps=len(bots), bots=", ".join(bots)),
        plan and TEXTS["planned"].format(round=step.round, reports_to=step.reports_to),
        TEXTS["proposal"] if plan and plan.kind == "proposal" else None,
        task.features.redo and TEXTS["redone"].format(step=task.features.redo.step + 1),
        step.called_by and TEXTS["called"].format(caller=step.called_by),
    )
