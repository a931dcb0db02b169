"""Carries out a command in the transaction that stores it, so that it never queues and happens once.

`asker` is the task of the command's own message. Each function returns what becomes of it, or raises `Refusal`
before it has changed anything.
"""

from collections.abc import Sequence

from threadcrew.domain.builds.project import project_of
from threadcrew.domain.files.file import DOWNLOAD
from threadcrew.domain.hosts.host import host_of, runs_on_host
from threadcrew.domain.messages.deferred import ROUTE
from threadcrew.domain.messages.message import Address, Author, Citation
from threadcrew.domain.messages.posts import Answer, Notice
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task import (
    agent_rights,
    basic_rules,
    commands,
    guest_rights,
    pauses,
    questions,
    reports,
    user_actions,
)
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.placements import Stage
from threadcrew.domain.task.task import State, Task
from threadcrew.platforms import platform_at
from threadcrew.tasks import deferred, hints, kinds
from threadcrew.tasks.commands import answers, downloads, facts, links, logins, resume, rosters
from threadcrew.tasks.transaction import Transaction

_ABOUT_NO_TASK = rosters.COMMANDS | facts.COMMANDS | links.COMMANDS | logins.COMMANDS


def carry_out(transaction: Transaction, asker: Task, command: Command) -> Change:
    agent_rights.check_command(asker.author, command.verb)
    guest_rights.check_command(asker.author, command.verb)
    if respond := _ABOUT_NO_TASK.get(command.verb):
        return change(asker, Notice(respond(transaction, asker, command)))
    if kind := kinds.COMMANDS.get(command.family):
        return kind.carry_out(transaction, asker, command)
    if command.verb == DOWNLOAD:
        return downloads.give_link(transaction, asker, command)
    if command.verb == "part":
        return _resend(transaction, asker, command)
    if command.verb in questions.VERBS:
        return change(asker, Notice(answers.answer(transaction, asker, command)))
    if command.verb == "delete_room":
        return _ask_to_delete_room(transaction, asker)
    tasks = _named(transaction, asker, command) if command.task else _meant(transaction, asker, command.verb)
    if isinstance(tasks, Phrase):
        return change(asker, Notice(tasks))
    return _stop_or_continue(transaction, asker, command, tasks)


def order(transaction: Transaction, task: Task, verb: str, by: Author) -> Task:
    """Stops or continues a task. One that cannot go on comes back paused, and `commands.obstacle` says why."""
    if verb == "continue":
        return resume.resume(transaction, task, by)
    host = transaction.store.hosts.get(name) if (name := host_of(task)) else None
    is_missing = task.placement and task.placement.stage is Stage.MISSING
    if host and runs_on_host(task) and (host.connection is None or is_missing):
        transaction.apply(change(task, Notice(phrase("host.out_of_reach", bot=task.bot, host=host.name))))
    return transaction.apply(user_actions.stop(task, by, transaction.now, transaction.limits))


def task_of_message(transaction: Transaction, address: Address, message_id: str) -> Task | None:
    """The task that posted this message of the room, or the unfinished task that the message asked for."""
    store = transaction.store
    if posted := store.conversations.posted(address, message_id):
        return store.tasks.get(posted.task) if posted.task else None
    return next((task for task in store.tasks.unfinished_in_room(address) if task.was_asked_by(message_id)), None)


def _meant(transaction: Transaction, asker: Task, verb: str) -> Sequence[Task] | Phrase:
    store, address = transaction.store, asker.address
    in_room = *deferred.requests_in(transaction, asker), *store.tasks.unfinished_in_room(address)
    others = {task.id: task for task in in_room if task.id != asker.id}
    unfinished = [task for task in others.values() if not task.is_taken_as_hint]
    if verb == "status":
        return commands.status(asker, unfinished)
    root = task_of_message(transaction, address, address.thread) if address.thread else None
    here = [task for task in unfinished if task.is_at(address) or (root and task.id == root.id)]
    if verb == "stop":
        return commands.to_stop(asker, here, unfinished)
    has_history = any(line.order != asker.order for line in store.history.recent(address))
    is_tasks_thread = bool(address.thread and (here or has_history))
    return commands.to_continue(asker, here, unfinished, is_tasks_thread=is_tasks_thread)


def _named(transaction: Transaction, asker: Task, command: Command) -> Sequence[Task] | Phrase:
    waiting = {task.id: task for task in deferred.requests_in(transaction, asker)}
    task = transaction.task(command.task or "") or waiting.get(command.task or "")
    if task is None or not task.is_in_room_of(asker.address):
        raise Refusal("no_such_task", task=command.task or "")
    if command.verb != "status" and not task.obeys(asker.author):
        raise Refusal("not_yours")
    applies = {"stop": task.unfinished, "continue": task.state is State.PAUSED, "status": False}
    return [task] if applies[command.verb] else commands.listing([task])


def _stop_or_continue(transaction: Transaction, asker: Task, command: Command, tasks: Sequence[Task]) -> Change:
    waiting = {task.id for task in tasks if task.route == ROUTE}
    ordered = deferred.stop(transaction, asker.address, waiting, asker.author.id)
    # Those that wait go first, or stopping the one that has the turn would start the next.
    for chosen in sorted((task for task in tasks if task.id not in waiting), key=lambda t: t.state is State.RUNNING):
        task = user_actions.with_current_roles(transaction.rely_on(chosen), asker.author)
        ordered.append(order(transaction, task, command.verb, asker.author))
        if command.verb == "continue" and (command.text or asker.steps):  # typed with words, or in other words
            asker = hints.add_words(transaction, ordered[-1], asker)
            ordered[-1] = transaction.rely_on(task)
    if held := next((task for task in ordered if task.state is State.PAUSED), None):
        return basic_rules.refuse(asker, commands.obstacle(held).why, pauses.buttons(held))
    for task in ordered:
        if task.address != asker.address or (task.id in waiting and task.press):
            transaction.apply(change(task, Notice(commands.outcome(task))))
    return change(asker, *(Notice(commands.outcome(task)) for task in ordered))


def _ask_to_delete_room(transaction: Transaction, asker: Task) -> Change:
    answers.check_room_can_go(transaction, asker, asker)
    only_leaves = platform_at(asker.address).closes_rooms_by == "leaving"
    words = phrase("question.leave_room" if only_leaves else "question.delete_room", task=asker.id)
    return basic_rules.ask(asker, questions.Question("delete_room", "room", words))


def _resend(transaction: Transaction, asker: Task, command: Command) -> Change:
    """Posts a part of a report again: of the one that the message quotes, or else the conversation's last."""
    for task in (command.task, transaction.conversation(asker.address.conversation).last_report):
        if task and (report := transaction.store.tasks.report(task)):
            if not report.parts[command.part - 1]:
                break
            reported = transaction.store.tasks.get(task)
            cites = Citation(project_of(reported)) if reported else None
            return change(asker, Answer(CONCIERGE, (reports.sections(report)[command.part - 1],), cites=cites))
    raise Refusal("no_report")
