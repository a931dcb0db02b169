"""`save as` and `crews`, in a chat. A conversation is told only of the crews that it may see."""

from threadcrew.domain.crews.crew import Crew
from threadcrew.domain.messages.posts import Echo, Notice
from threadcrew.domain.phrases import Phrase, Refusal, phrase, with_rest_counted
from threadcrew.domain.settings import PLANNER
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.effects import Change, Start, change
from threadcrew.domain.task.plans import Role, Step, step_lines
from threadcrew.domain.task.task import State, Task
from threadcrew.features.crews import operations, saving
from threadcrew.tasks import saved_crews
from threadcrew.tasks.transaction import Transaction

_MOST_LISTED = 30
_LONGEST_LISTED_GOAL = 100


def obey(transaction: Transaction, asker: Task, command: Command) -> Change:
    deployment = transaction.deployment
    if command.verb == "crews":
        return change(asker, Notice(_listing(saved_crews.visible(deployment, asker.address, asker.author))))
    if command.verb == "crews_save":
        return change(asker, Notice(saving.save(transaction, asker, command)))
    name, *words = command.text.replace("：", " ", 1).split(maxsplit=1)
    name = name.strip("`:,，").lower()
    crew = saved_crews.visible(deployment, asker.address, asker.author, [name]).get(name)
    if crew is None:
        raise Refusal("no_such_crew")
    if command.verb == "crews_show":
        return change(asker, Notice(_whole(crew)))
    operations.check_may_change(crew, asker.author)
    if command.verb == "crews_change":
        return _redraft(transaction, asker, crew, "".join(words))
    operations.delete(transaction, crew, asker.author.id)
    return change(asker, Notice(phrase("crew.deleted", crew=name)))


def _redraft(transaction: Transaction, asker: Task, crew: Crew, words: str) -> Change:
    """Makes the command's task a planner's edit of the crew's plan. The crew changes once that plan is saved."""
    if not words:
        raise Refusal("no_crew_change", crew=crew.name)
    saving.check_may_replace(crew, asker, saved_crews.audience_of(transaction.deployment, asker.address))
    task = asker.replace(state=State.WAITING, steps=(Step(PLANNER, Role.PLAN),), plan=crew.plan_to_run, edit=words)
    effects = Notice(phrase("crew.changing", crew=crew.name)), Start(task.id, task.run)
    if asker.press is None:
        return change(task, *effects)
    echo = Echo(phrase("crew.change_asked", author=asker.author.name, crew=crew.name), asker.press)
    return change(task.replace(press=None, request_id=task.id, echoed=True), echo, *effects)


def _listing(crews: dict[str, Crew]) -> Phrase:
    lines = [_line(crews[name]) for name in sorted(crews)[:_MOST_LISTED]]
    return phrase("crew.all", crews=with_rest_counted(lines, len(crews))) if crews else phrase("crew.none")


def _line(crew: Crew) -> Phrase:
    goal, bots = crew.plan.goal, " → ".join(step.bot for step in crew.plan.steps)
    goal = goal if len(goal) <= _LONGEST_LISTED_GOAL else goal[:_LONGEST_LISTED_GOAL] + "…"
    return phrase("crew.line", crew=crew.name, bots=bots, goal=goal, origin=_origin(crew))


def _whole(crew: Crew) -> Phrase:
    plan = crew.plan
    return phrase(
        "crew.whole",
        crew=crew.name,
        origin=_origin(crew),
        reach=saving.reach(crew),
        goal=plan.goal,
        bounds=plan.bounds or phrase("plan.no_bounds"),
        steps=step_lines(plan),
    )


def _origin(crew: Crew) -> Phrase:
    return phrase("crew.saved_by", person=crew.saving.author.name) if crew.saving else phrase("crew.from_configuration")
