"""`delete this room`."""

from threadcrew.domain.phrases import Refusal, phrase
from threadcrew.domain.task import basic_rules
from threadcrew.domain.task.effects import Change
from threadcrew.domain.task.questions import Question
from threadcrew.domain.task.task import Task
from threadcrew.tasks.transaction import Transaction


def ask_to_delete(transaction: Transaction, asker: Task) -> Change:
    check_can_go(transaction, asker, asker)
    return basic_rules.ask(asker, Question("delete_room", "room", phrase("question.delete_room", task=asker.id)))


def check_can_go(transaction: Transaction, asker: Task, asking: Task) -> None:
    room = transaction.task_room(asking.address)
    if room is None:
        raise Refusal("not_our_room")
    if room.author != asker.author.id:  # not even an owner
        raise Refusal("not_your_room")
    for task in transaction.store.tasks.unfinished_in_room(asker.address):
        if task.id != asker.id and task.occupies(room.address):
            raise Refusal("room_in_use", task=task.id)
