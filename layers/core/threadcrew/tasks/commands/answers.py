"""An answer to a task's question, whether it confirms or approves, and whether it is typed, pressed or understood.

`asker` is the task of the answer's own message. Each function raises `Refusal` before it has changed anything.
"""

from threadcrew.domain.messages.message import Author
from threadcrew.domain.people import access
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.task import (
    agent_rights,
    approvals,
    commands,
    guest_rights,
    lifecycle,
    questions,
    steering,
    user_actions,
)
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.questions import VERDICTS, Question
from threadcrew.domain.task.task import State, Task
from threadcrew.platforms import platform_at
from threadcrew.store import Store
from threadcrew.tasks import bot_resolution, kinds
from threadcrew.tasks.transaction import Transaction

_HOW_TO_CHANGE = {
    "reply": "command.what_to_change",
    "mention": "command.what_to_change_by_mention",
    "ask": "command.what_to_change_by_ask",
}


def answer(transaction: Transaction, asker: Task, command: Command) -> Phrase:
    tasks = _meant(transaction, asker, command)
    if len(tasks) != 1:
        return commands.which(command.verb, tasks) if tasks else phrase("command.no_question")
    (task,) = tasks
    _check_is_theirs(transaction, asker, command, task)
    question = still_open(task, command.verb, command.digest, transaction.now)
    agent_rights.check_answer(asker.author, question.kind)
    guest_rights.check_answer(asker.author, question.kind, command.verb)
    _check_seen(transaction, asker, command, task, question)
    if command.fits is not None and question.kind not in command.fits:
        return phrase("command.other_question", task=task.id)
    if on_answer := kinds.QUESTIONS[question.kind].on_answer:
        return on_answer(transaction, asker, task, command)
    if verdict := VERDICTS.get(command.verb):
        transaction.apply(approvals.answer(task, verdict, asker.author, transaction.now))
        return phrase("command.approved" if verdict.permits else "command.denied", task=task.id)
    return _settle(transaction, asker, command, user_actions.with_current_roles(task, asker.author), question)


def still_open(task: Task, verb: str, digest: str | None, now: float) -> Question:
    question = task.open_question
    if question and question.takes(verb, digest, now):
        return question
    raise Refusal("approval_closed" if verb in VERDICTS else "question_closed", task=task.id)


def objection(store: Store, task: Task, person: Author, verb: str, *, is_author: bool) -> Refusal | None:
    """Returns why this person may not give this answer, by the bot's current rules."""
    card = bot_resolution.card(store, task) if verb in VERDICTS else None
    approvers = card.approvers if card else ()
    if not access.may_answer(person, person.id if is_author else None, approvers):
        return Refusal("not_an_approver" if approvers else "not_yours")
    publishes = verb in ("approve", "allow") and task.open_approval and task.open_approval.publishes
    return Refusal("not_a_publisher") if publishes and not access.may_approve_publishing(person, approvers) else None


def _meant(transaction: Transaction, asker: Task, command: Command) -> list[Task]:
    if not command.task:
        conversation = transaction.conversation(asker.address.conversation)
        asking = conversation.tasks_asking(None if command.verb in VERDICTS else asker.author.id)
        return [task for task in map(transaction.task, asking) if task and _takes_bare_answers(task)]
    task = transaction.task(command.task)
    if task and (task.is_in_room_of(asker.address) or _answers_a_copy(command, task)):
        return [task]
    raise Refusal("no_such_task", task=command.task)


def _takes_bare_answers(task: Task) -> bool:
    """A step's question takes any words as its answer, and a bot's wait asks its author nothing."""
    return not (task.question and task.question.kind in ("step", "wait"))


def _answers_a_copy(command: Command, task: Task) -> bool:
    """Whether a command answers an approval from another room. Its digest proves that the person saw the request."""
    has_copies = task.caller or (task.deciders and task.deciders.asked_in)
    return bool(has_copies and command.verb in VERDICTS and command.digest is not None)


def _check_is_theirs(transaction: Transaction, asker: Task, command: Command, task: Task) -> None:
    """Checks that the person may answer. An invited installation's owner has no rights over other installations."""
    person, is_in_room = asker.author, task.is_in_room_of(asker.address)
    if asker.address.installation_key != task.address.installation_key:
        person = person.replace(owner=access.runs_the_deployment(person))
    is_author = is_in_room and person.id == task.author.id
    if refusal := objection(transaction.store, task, person, command.verb, is_author=is_author):
        raise refusal


def _check_seen(transaction: Transaction, asker: Task, command: Command, task: Task, question: Question) -> None:
    """Refuses a typed answer that was written before the question was posted. One without an order is never early."""
    if command.digest and (asker.press is not None or not task.is_in_room_of(asker.address)):
        return
    post = transaction.store.tasks.slot(task.id, questions.slot(question.digest))
    if post is None or "" < asker.order < post.order:
        raise Refusal("question_unseen", task=task.id)


def _settle(transaction: Transaction, asker: Task, command: Command, task: Task, question: Question) -> Phrase:
    now = transaction.now
    if command.verb in questions.CHOICES:
        choice = question.choices[questions.CHOICES.index(command.verb)]
        transaction.apply(steering.choose(task, choice, asker.author, now))
        return commands.outcome(transaction.rely_on(task))
    if command.text and (question.kind == "planner" or (question.can_be_changed and command.verb == "change")):
        transaction.apply(user_actions.tell_drafter(task, asker.author, command.text, now))
        return phrase("command.planning", task=task.id)
    if command.verb == "no":
        task = transaction.apply(user_actions.decline(task, asker.author, now))
        goes_on = phrase("command.files_kept" if question.kind == "files" else "command.skipped", task=task.id)
        return commands.outcome(task) if task.state is State.STOPPED else goes_on
    if command.verb == "yes":
        if on_yes := kinds.QUESTIONS[question.kind].on_yes:
            on_yes(transaction, asker, task)
        transaction.apply(user_actions.agree(task, asker.author, now))
        return phrase("command.confirmed", task=task.id)
    if not question.can_be_changed:
        return phrase("command.other_question", task=task.id)
    return phrase(_HOW_TO_CHANGE[platform_at(asker.address).quoting], task=task.id)


def check_crew(transaction: Transaction, _asker: Task, task: Task) -> None:
    _check_can_work(transaction, task, task.plan.crew if task.plan else ())


def check_next_bot(transaction: Transaction, _asker: Task, task: Task) -> None:
    _check_can_work(transaction, task, (task.question.subject,) if task.question else ())


def check_room_can_go(transaction: Transaction, asker: Task, asking: Task) -> None:
    room = transaction.task_room(asking.address)
    if room is None:
        raise Refusal("not_our_room")
    if (platform := platform_at(room.address)).closes_rooms_by == "nothing":
        raise Refusal("room_stays", platform=platform.title)
    if room.author != asker.author.id:  # not even an owner
        raise Refusal("not_your_room")
    for task in transaction.store.tasks.unfinished_in_room(asker.address):
        if task.id != asker.id and lifecycle.occupies(task, room.address):
            raise Refusal("room_in_use", task=task.id)


def _check_can_work(transaction: Transaction, task: Task, bots: tuple[str, ...]) -> None:
    catalog = transaction.store.bots.catalog_of(task)
    cards = transaction.store.bots.cards_planned(bots, catalog)
    for bot in bots:
        if why := catalog.objection(bot, cards.get(bot)):
            raise Refusal("cannot_run", reason=why)
