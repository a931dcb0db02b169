"""Finds the finished crew that `redo 2` means, and prepares the task that takes it over."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from threadcrew.domain.files.file import File
from threadcrew.domain.messages import bursts, hinted
from threadcrew.domain.messages.message import Message, Quote
from threadcrew.domain.messages.posts import ECHO_SLOT, Posted
from threadcrew.domain.messages.routing import NOT_A_BOT
from threadcrew.domain.messages.tombstones import Copy
from threadcrew.domain.phrases import Refusal
from threadcrew.domain.task import redo, redo_words
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.effects import Change
from threadcrew.domain.task.hints import Hint, HintState
from threadcrew.domain.task.task import FinishedStep, Needs, Redo, Task
from threadcrew.intake import admission
from threadcrew.platforms import circle_of
from threadcrew.store import Batch, Store
from threadcrew.tasks.transaction import Transaction

_MOST_WRITES = 70
"""The most results, files and quotations that a redo takes over. A transaction writes at most 100 items."""
_MOST_QUOTATIONS = 20
"""Erasure finds this many quoted messages of one request."""


class Prepared(NamedTuple):
    message: Message
    """The message for the envelope, with the earlier request."""
    opening: Change


def command_in(transaction: Transaction, message: Message, quoted: Posted | None) -> Command | None:
    """Returns the command with the task that it names or replies to, if any. None for an ordinary request."""
    if (words := redo_words.parse(message)) is None:
        return None
    task = words.task or _replied_to(transaction, message, quoted)
    if not (words.is_certain or task or _last_crew(transaction, message)):
        return None
    return Command("redo", task, text=words.instructions, part=words.step)


def prepare(transaction: Transaction, message: Message, task: Task, command: Command) -> Prepared:
    """Makes `task`, which has no steps yet, the redo. Raises `Refusal` before it has changed anything."""
    store, number = transaction.store, command.part
    admission.check_size(message)
    crew = _crew(transaction, message, command)
    task = task.replace(steps=redo.steps_from(crew, number, command.text))
    asked = _request_of(store, crew)
    earlier = redo.request_as_quotations(crew, asked)
    record = redo.record_of(crew, number, asked, earlier)
    results = _results(store, crew, number, with_discarded=bool(command.text))
    _check_can_work(transaction, message, task, crew, number)

    message = message.replace(quote=_quote_to_keep(store, message, crew), forwards=(*earlier, *message.forwards))
    opened = tuple(file for file in crew.files if file.id in crew.opened and store.files.get(file.id))
    files = [*opened, *(file for step in results for file in step.files)]
    writes = _writes(store, task, record, results, files)
    quotations = len(message.quotations)
    if quotations > _MOST_QUOTATIONS or quotations + len(results) + len(writes) > _MOST_WRITES:
        raise Refusal("redo_too_large", task=crew.id)
    for write in writes:
        transaction.also(write)

    task = admission.with_needs(transaction, redo.restated(message), task)
    task = task.replace(files=opened, opened=tuple(file.id for file in opened))
    task = task.replace(needs=task.needs or (Needs(made_files=True) if files else None))
    opens_room = crew.workplace is not None and transaction.task_room(message.address) is None
    return Prepared(message, redo.take_over(task, crew, record, results, opens_room=opens_room))


def _replied_to(transaction: Transaction, message: Message, quoted: Posted | None) -> str | None:
    """The crew whose post or request a message replies to. People also reply to other posts, just to address us."""
    if quoted:
        task = transaction.task(quoted.task) if quoted.task else None
        return quoted.task if (task.is_chain if task else quoted.bot) else None
    if not (message.quote and message.quote.message_id):
        return None
    lines = (line for line in transaction.store.history.recent(message.address) if line.id == message.quote.message_id)
    task = next((transaction.task(line.owner) for line in lines), None)
    return task.id if task and task.is_chain else None


def _last_crew(transaction: Transaction, message: Message) -> str | None:
    """The author's unfinished crew here, else the last finished one, else the one that this place is about."""
    address, conversation = message.address, transaction.conversation(message.address.conversation)
    at_work = (task for task, author in conversation.crews.items() if author == message.author.id)
    if last := next(at_work, None) or conversation.last_crew or conversation.last_report:
        return last
    if room := transaction.task_room(address):
        return room.task
    root = transaction.store.conversations.posted(address, address.thread) if address.thread else None
    return _replied_to(transaction, message, root) if root else None


def _crew(transaction: Transaction, message: Message, command: Command) -> Task:
    """Returns the crew to redo. Its results go only to people who could read its report (guarantee 5)."""
    if (task_id := command.task or _last_crew(transaction, message)) is None:
        raise Refusal("redo_no_crew")
    crew, here = transaction.task(task_id), message.address
    if crew is None or not crew.is_in_room_of(here):
        raise Refusal("redo_no_task", task=task_id)
    if not crew.obeys(message.author):
        raise Refusal("not_yours")
    if circle_of(crew.address) not in (circle_of(here), here.room_key):
        raise Refusal("redo_elsewhere", task=crew.id)
    if crew.unfinished:
        raise Refusal("redo_unfinished", task=crew.id)
    if not crew.is_chain:
        raise Refusal("redo_not_a_crew", task=crew.id)
    return crew


def _request_of(store: Store, crew: Task) -> list[Message]:
    """The crew's messages with their transcripts, and then the hints and answers that it has kept."""
    ids = [crew.id, *(each.envelope for each in crew.joined)]
    if len(envelopes := store.tasks.envelopes(ids)) < len(ids):  # retention is deleting the task
        raise Refusal("redo_no_task", task=crew.id)
    first, *rest = (bursts.merged([envelopes[id_]], crew.spoken) for id_ in ids)
    first = _as_shown(store, crew.id, first)
    kept = (hint for hint in crew.features.hints if hint.state is HintState.KEPT)
    return [first, *rest, *(message for hint in kept for message in _messages_of(store, crew, hint, first))]


def _messages_of(store: Store, crew: Task, hint: Hint, request: Message) -> Iterator[Message]:
    """Yields a hint's messages one by one, since each can be deleted alone."""
    envelopes = store.tasks.envelopes(hint.envelopes)
    for part in (hint.replace(joined=()), *(Hint(id_, hint.state) for id_ in hint.joined)):
        if message := hinted.message_of(crew, part, request, envelopes):
            yield _as_shown(store, part.id, message).replace(text=NOT_A_BOT + message.text)  # it names no bots


def _as_shown(store: Store, task_id: str, message: Message) -> Message:
    """Gives a native command the id of its echo, by which its deletion would be reported."""
    echo = store.tasks.slot(task_id, ECHO_SLOT)
    return message.replace(id=echo.message_id) if echo else message


def _quote_to_keep(store: Store, message: Message, crew: Task) -> Quote | None:
    """A reply to a whole post or request of the crew only says which crew is meant."""
    if (quote := message.quote) is None or quote.is_excerpt or not quote.message_id:
        return quote
    posted = store.conversations.posted(message.address, quote.message_id)
    return None if crew.was_asked_by(quote.message_id) or (posted and posted.task == crew.id) else quote


def _results(store: Store, crew: Task, number: int, *, with_discarded: bool) -> list[FinishedStep]:
    """The results to take over. New instructions may be about the step's old one, which stays until it is replaced."""
    stored = store.tasks.finished_steps(crew.id)
    results = redo.results_before(crew, stored, number)
    for step in results:
        if gone := next((file for file in step.files if store.files.get(file.id) is None), None):
            raise Refusal("redo_file_gone", task=crew.id, step=step.index + 1, name=gone.name)
    old = (step for step in stored if with_discarded and step.index == number - 1)
    kept = (step.replace(files=tuple(file for file in step.files if store.files.get(file.id))) for step in old)
    return [*results, *(step for step in kept if step.text or step.files)]


def _check_can_work(transaction: Transaction, message: Message, task: Task, crew: Task, number: int) -> None:
    """Checks the asker's current rights and limits, for the bots that will run."""
    bots, names = transaction.store.bots, task.bots[number - 1 :]
    catalog = bots.catalog(task.scope, task.author)
    cards = bots.cards_planned(names, catalog) if crew.plan else bots.cards_named(names)
    for name in names:
        if why := catalog.objection(name, cards.get(name)):
            raise Refusal("redo_cannot_run", reason=why)
    host = cards[names[0]].host if names[0] in cards else None
    admission.check_waiting(transaction, message, admission.Route(names, "redo", host))


def _writes(
    store: Store, task: Task, record: Redo, results: Sequence[FinishedStep], files: Sequence[File]
) -> list[Callable[[Batch], None]]:
    """Lets this conversation read the files, and records the copies that a deletion has to find."""
    reader, copy = task.address.conversation, Copy(task.address, task.id)
    records = filter(None, map(store.files.get, dict.fromkeys(file.id for file in files)))
    shared = (file.replace(readers=(*file.readers, reader)) for file in records if reader not in file.readers)
    writers = dict.fromkeys(step.written_in or record.task for step in results)
    return [
        *(partial(Batch.put_file, file=file) for file in shared),
        *(partial(Batch.add_copy, room=room, message_id=id_, copy=copy) for room, id_ in record.elsewhere),
        *(partial(Batch.add_copy_of_results, task_id=writer, copy=copy) for writer in writers),
    ]
