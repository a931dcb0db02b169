"""Stores what reception has made of a message: a task, a part of another's, a refusal, or a line of history."""

from functools import partial

from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.bursts import join
from threadcrew.domain.messages.conversations import Asked
from threadcrew.domain.messages.deferred import Deferred
from threadcrew.domain.messages.inbound import InboundMessage
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import MAX_MESSAGE_CHARS, Envelope, Message, Quote
from threadcrew.domain.messages.posts import Echo, Notice
from threadcrew.domain.messages.routing import is_empty, leading_names
from threadcrew.domain.messages.tombstones import Copy
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task import direct, steering
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.basic_rules import held_back, refuse, wake
from threadcrew.domain.task.effects import Change, Effect, change
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.task import State, Task, task_id
from threadcrew.intake import admission, bursts
from threadcrew.intake.opening import open_task
from threadcrew.platforms import PLATFORMS
from threadcrew.store import Batch
from threadcrew.tasks.transaction import Transaction

_LONGEST_ECHO = 900
_MOST_COPIES = 20
"""A transaction writes at most 100 items."""


class Recorder:
    """Guarantee 2: each method claims the message's identity, so a second delivery raises `DuplicateWrite`."""

    def __init__(self, transaction: Transaction, incoming: InboundMessage, deferred: Deferred | None) -> None:
        self._transaction, self._incoming, self._deferred = transaction, incoming, deferred
        self.is_counted = deferred is not None
        """Whether the message has been counted against its author's rate limit, as a deferred one already was."""

    def start(
        self,
        message: Message,
        scope: Scope,
        route: admission.Route,
        questions: dict[str, Asked],
        steered: Task | None = None,
    ) -> None:
        """Opens a request. If it steers a task, it is offered to that task as a hint."""
        transaction = self._transaction
        task = admission.with_needs(transaction, message, self._task(message, scope, route.bots, State.WAITING))
        task = task.replace(may_answer={id_: asked.digest for id_, asked in questions.items()})
        if any(asked.is_last_word for asked in questions.values()):
            task = task.replace(state=State.RUNNING, queues=False)
        elif not (self._deferred or (steered and (steered.open_question or steered.hints_taken))):
            admission.check_waiting(transaction, message, route)
        task = task.replace(held_until=0 if questions else self._held_until(message))
        task = task.replace(lacks_request=is_empty(message))
        task = steering.offered_to(task, steered) if steered else task
        task = held_back(route.taken_by(task))
        has_turn = transaction.conversation(message.address.conversation).turn is None
        started = self._started(task.replace(is_direct=has_turn and not route.host and direct.is_plain(task)), message)
        self._open(message, started.task, route.rule, *started.effects)
        self._offer(transaction.rely_on(task), message)

    def redo(self, message: Message, scope: Scope, command: Command) -> None:
        """Starts a task that takes over a finished crew's work."""
        from threadcrew.intake import redo  # a request's cold start does without it

        blank = self._task(message, scope, (), State.WAITING)
        stored, opening = redo.prepare(self._transaction, message, blank, command)
        started = opening.then(lambda task: self._started(task, message))
        self._open(stored, started.task, "redo", *started.effects)
        self.claim_as_history(message)

    def join(self, message: Message, task: Task) -> None:
        """Adds a later message of a burst to its task. An album's caption may come last, and then picks the bots."""
        if self._incoming.album and leading_names(message.text)[0]:
            route = admission.route(self._transaction, message, task.scope, None, was_asked=False)
            task = held_back(route.taken_by(task.replace(route=route.rule)))
        elif task.plan is None:  # its words may say when, but a crew that has begun may have opened its room
            task = held_back(task)
        envelope = Envelope.of(task_id(message), message, task.bots, "burst").replace(joins=task.id)
        self._transaction.also(lambda batch: batch.add_envelope(envelope))
        self._index(message, task)
        self._claim_as_part(message)
        self._remember(message, part_of=task.order)
        needing = admission.with_needs(self._transaction, message, task)
        held_until = 0 if steering.is_offered_answer(task) else self._held_until(message)
        self._offer(self._transaction.apply(join(needing, message, held_until)), message)

    def overflow(self, message: Message, scope: Scope, full: Task) -> None:
        """Starts another task for the same bots, when a burst's task is full."""
        self.start(message, scope, admission.Route(full.bots, "burst", None, full.plan), {})
        self._claim_as_part(message)

    def command(self, message: Message, scope: Scope, command: Command) -> None:
        self._open(message, self._task(message, scope, (), State.DONE), "command", command)
        self.claim_as_history(message)

    def awaited_reply(self, message: Message, scope: Scope) -> None:
        """Stores a reply that has ended a wait. Its task is done at once, which its author sees as a reaction."""
        self._remember(message)
        told = [Notice(phrase("wait.passed_on"))] if self._incoming.press else []
        self._open(message, self._task(message, scope, (), State.DONE), "awaited", *told)
        self.claim_as_history(message)

    def refuse(self, message: Message, scope: Scope, why: Phrase) -> None:
        refused = refuse(self._task(message, scope, (), State.DONE), why)
        self._open(message, refused.task, "refusal", *refused.effects)

    def refuse_unread(self, message: Message, scope: Scope, why: Phrase, *, spare: int = 0) -> None:
        """Refuses a message without storing its content. Over the rate limit, it is dropped silently."""
        if self.count_within_rate(message, spare):
            self.refuse(message.without_content(), scope, why)

    def count_within_rate(self, message: Message, spare: int = 0) -> bool:
        if not self.is_counted and admission.is_over_rate(self._transaction, message, spare=spare):
            return False
        self.count(message)
        return True

    def count(self, message: Message) -> None:
        def write(batch: Batch) -> None:
            # A later message of a burst counts against the rate limit, but is not listed as a task.
            has_joined = self._transaction.task_asked_by(message) != task_id(message)
            (batch.count_message if has_joined else batch.count_request)(message)

        if not self.is_counted:
            self._transaction.also(write)
            self.is_counted = True

    def keep_as_history(self, message: Message) -> None:
        """Stores a message as history only. It has its own idempotency key, so a later mention is no duplicate."""
        self._transaction.also(lambda batch: batch.claim(f"overheard:{message.identity}"))
        self._remember(message)
        self._note_copies(message, Line.of(message).forwards)

    def handle(self) -> str | None:
        """Returns the encrypted handle with which we respond to a button or a native command."""
        if self._deferred:
            lasts_s = PLATFORMS[self._incoming.message.address.platform].press_lasts_s
            return self._deferred.handle(self._transaction.now, lasts_s)
        return self._transaction.encrypt(self._incoming.press.handle, "press") if self._incoming.press else None

    def _started(self, task: Task, message: Message) -> Change:
        """Keeps a request as history, and starts its task. A native command is shown to the room as an echo."""
        self._remember(message)
        start = direct.first_signal(task)
        if not self._incoming.press:
            return change(task, start)
        echo = Echo(_echo(message), task.press or "")
        return change(task.replace(press=None, request_id=message.id, echoed=True), start, echo)

    def _offer(self, request: Task, message: Message) -> None:
        """Offers a hint at once, unless it has to run first: for its files, or for the rest of a split message."""
        transaction = self._transaction
        offered = request.features.offer
        if offered is None or offered.is_set_aside or request.state is not State.WAITING:
            return
        from threadcrew.tasks import hints  # a plain request's cold start does without it

        if message.all_attachments or request.lacks_request or request.held_until > transaction.now:
            transaction.apply(wake(request.replace(state=State.RUNNING)))
        else:
            transaction.apply(hints.offer(transaction, request))

    def _held_until(self, message: Message) -> float:
        return 0 if self._incoming.is_complete else bursts.held_until(message, self._transaction.now)

    def _claim_as_part(self, message: Message) -> None:
        """Keeps a second delivery that comes after the task has begun from counting as history or as an album."""
        transaction, incoming = self._transaction, self._incoming
        self.claim_as_history(message)
        if incoming.album_id:
            album = transaction.store.files.album(incoming.album_id)
            transaction.also(
                lambda batch: batch.put_album(album.replace(taken=(*album.taken, message.id), addressed=True))
            )

    def claim_as_history(self, message: Message) -> None:
        """Whether a message without a mention is for us can change between two deliveries, and only one counts."""
        if not self._incoming.addressed:
            self._transaction.also(lambda batch: batch.claim(f"overheard:{message.identity}"))

    def _remember(self, message: Message, part_of: str | None = None) -> None:
        """While a message was deferred, another request's catching up may have read it from the platform."""
        transaction, address = self._transaction, message.address
        if not (self._deferred and transaction.store.history.line_of(address, message.id, message.sent_at)):
            line = Line.of(message).replace(id="" if self._incoming.press else message.id, part_of=part_of)
            transaction.also(lambda batch: batch.put_line(address, line.replace(stamp=batch.stamp(task_id(message)))))

    def _note_copies(self, message: Message, quotations: tuple[Quote, ...]) -> None:
        """Records the quotations, so that deleting a quoted message finds this one in any thread of the room."""
        address, copy = message.address, Copy(message.address, task_id(message))
        quoted = dict.fromkeys(quote.message_id for quote in quotations if quote.message_id)
        for message_id in list(quoted)[:_MOST_COPIES]:
            self._transaction.also(partial(Batch.add_copy, room=address, message_id=message_id, copy=copy))

    def _task(self, message: Message, scope: Scope, bots: tuple[str, ...], state: State) -> Task:
        task = Task.of(message, scope, bots, state, self._transaction.now)
        return task.replace(press=self.handle(), request_id="") if self._incoming.press else task

    def _open(self, message: Message, task: Task, route: str, *effects: Effect) -> None:
        message = message.replace(text=message.text[:MAX_MESSAGE_CHARS])
        open_task(self._transaction, message, change(task, *effects), route, Audit("received", message.author.id))
        self._index(message, task)

    def _index(self, message: Message, task: Task) -> None:
        """Claims the message's alias, and records the quotations that erasure would not find through its line."""
        has_line = bool(task.steps) and not self._deferred
        # Only in our own chat can a reply be in another conversation than the message that it quotes.
        is_found = has_line and not (PLATFORMS[message.address.platform].own_app or task.features.redo)
        self._note_copies(message, Line.of(message).forwards if is_found else message.quotations)
        if alias := self._incoming.alias:
            self._transaction.also(lambda batch: batch.claim(f"alias:{alias}"))


def _echo(message: Message) -> Phrase:
    text = message.text if len(message.text) <= _LONGEST_ECHO else message.text[:_LONGEST_ECHO] + "…"
    files = "".join(f" [{attachment.name}]" for attachment in message.attachments)
    return phrase("task.echo", author=message.author.name, text=text + files)
