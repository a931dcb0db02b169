"""A unit of work: stores the rules' changes atomically, posts included (a transactional outbox)."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain

from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit, AuditEvent
from threadcrew.domain.messages.conversations import Conversation, works_outside
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import Address, Message
from threadcrew.domain.messages.posts import Answer, Content, Notice, Post, Reaction
from threadcrew.domain.messages.tombstones import Copy
from threadcrew.domain.phrases import Phrase, Refusal
from threadcrew.domain.task import basic_rules
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.deadlines import due_at
from threadcrew.domain.task.effects import Change, Effect, Elsewhere, Kept, Outgoing, Signal
from threadcrew.domain.task.status_posts import with_updates
from threadcrew.domain.task.task import State, Task, task_id
from threadcrew.log import log_audit
from threadcrew.store import Batch, Conflict, DuplicateWrite
from threadcrew.tasks import feature_hooks, kept_records

_TICK_S = 1e-5


class Transaction:
    """Uses optimistic locking: each record is read once, and written only if it has not changed since."""

    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.store = deployment.store
        self.task_room = deployment.task_room
        self.installation = deployment.installation
        self.app = deployment.app
        self.encrypt = deployment.secret_store.encrypt_text
        self.settings = deployment.settings
        self.limits = self.settings.limits
        self.now = deployment.clock()
        self._stored_tasks: dict[str, Task] = {}
        self._stored_conversations: dict[str, Conversation] = {}
        self._tasks: dict[str, Task] = {}
        self._conversations: dict[str, Conversation] = {}
        self._followed: set[str] = set()
        """Conversations that are written even if they look the same: one that was read too early lacks the task."""
        self._effects: defaultdict[str, list[Effect]] = defaultdict(list)
        self._also: list[Callable[[Batch], object]] = []
        self._notes: defaultdict[str, list[AuditEvent]] = defaultdict(list)
        self._signals: list[Signal] = []
        self._retries_on_duplicate = False
        self._outgoing: list[Outgoing] = []

    def task(self, task_id: str) -> Task | None:
        task = self._known(task_id) or self.store.tasks.get(task_id)
        return task and self.rely_on(task)

    def rely_on(self, task: Task) -> Task:
        """Takes a task that was read elsewhere, and returns it as this transaction has it."""
        return self._known(task.id) or self._stored_tasks.setdefault(task.id, task)

    def task_asked_by(self, message: Message) -> str:
        """The id of the task that this transaction has opened for a message, or has added it to."""
        joined = (task.id for task in self._tasks.values() if task.joined and task.was_asked_by(message.id))
        return next(joined, task_id(message))

    def has_changed(self, task_id: str) -> bool:
        return task_id in self._tasks

    def conversation(self, key: str) -> Conversation:
        if key not in self._conversations:
            self._stored_conversations[key] = self._conversations[key] = self.store.conversations.get(key)
        return self._conversations[key]

    def has_turn(self, task: Task) -> bool:
        """Whether a task has its conversation's turn. The commit fails if the turn has been passed on meanwhile."""
        conversation = self.conversation(task.address.conversation)
        self._followed.add(conversation.key)
        return conversation.turn is not None and conversation.turn.task == task.id

    def notices(self, task_id: str) -> list[Phrase]:
        return [effect.phrase for effect in self._effects[task_id] if isinstance(effect, Notice)]

    def update(self, conversation: Conversation) -> None:
        self._conversations[conversation.key] = conversation

    def also(self, write: Callable[[Batch], object]) -> None:
        self._also.append(write)

    def retry_on_duplicate(self) -> None:
        """Treats a lost race for a key as a conflict, to be retried. Call it after finding that key free."""
        self._retries_on_duplicate = True

    def amend(self, address: Address, lines: Sequence[Line]) -> None:
        """Rewrites lines of the history. The summary is written too, so that a summariser at work meets a conflict."""
        summary = self.store.history.summary(address).without(min(each.stamp for each in lines), self.now)
        self.also(lambda batch: batch.put_summary(summary))
        self.also(lambda batch: batch.put_lines(address, lines))

    def note(self, subject: str, audit: Audit) -> None:
        """Audits an event that belongs to no task, such as one about an installation or a person."""
        self._notes[subject].append(AuditEvent.about(subject, audit, self.now))

    def signal(self, signal: Signal) -> None:
        self._signals.append(signal)

    def send(self, what: Outgoing) -> None:
        """Queues a peer message, or a post that belongs to no task."""
        self._outgoing.append(what)

    def apply(self, change: Change) -> Task:
        """Records a rule's outcome, and carries out each command among its effects."""
        task = self._record(change)
        for command in (effect for effect in change.effects if isinstance(effect, Command)):
            from threadcrew.tasks.commands import executor  # a request's cold start does without all the commands

            try:
                task = self.apply(executor.carry_out(self, task, command))
            except Refusal as refusal:
                task = self.apply(basic_rules.refuse(task, refusal.why))
        return task

    def _record(self, change: Change) -> Task:
        """Notes a change for the commit, and keeps the task's conversation in step with it."""
        before = self._known(change.task.id)
        change = feature_hooks.with_echo_held(change)
        task = feature_hooks.before_change(self.deployment, before, change.task)
        if task.features.hints:  # first, so that a hint that was taken never gets the turn
            from threadcrew.tasks import hints  # a plain request's cold start does without it

            task = hints.settle(self, before, task)
        if before and before.features.offer and before.features.offer.followers:
            from threadcrew.tasks import hints

            task = hints.release_followers(self, before.features.offer.followers, task)
        # The task that was changed last posts last: a command's response follows what the command did.
        self._tasks.pop(task.id, None)
        self._tasks[task.id] = task
        self._effects[task.id] += change.effects
        if _tracked_parts(task) != _tracked_parts(before):
            conversation = self.conversation(task.address.conversation).following(task)
            self._followed.add(conversation.key)
            self.update(feature_hooks.on_conversation(conversation, task, change.effects))
            holder = self.task(conversation.turn.task) if conversation.turn else None
            if conversation.turn and not (holder and holder.needs_turn):
                raise Conflict  # two reads can see half of another transaction
            if holder and holder.state is State.WAITING:
                self.apply(basic_rules.take_turn(holder, self.now))
        return self._tasks[task.id]

    def commit(self) -> list[Signal]:
        # Posts are ordered by this time. It never runs backwards for a task, whatever the functions' clocks say.
        latest = max((task.updated_at for task in self._tasks.values()), default=0)
        stamp = max(self.now, latest + _TICK_S)
        batch = self.store.batch(stamp)
        for write in self._also:
            write(batch)
        audits = [*self._notes.values(), *(self._audit(task, stamp) for task in self._tasks.values())]
        for events in filter(None, audits):
            batch.add_audit(events)
        signals = [signal for task in self._tasks.values() for signal in self._write_task(batch, task, stamp)]
        signals += map(batch.send, self._outgoing)
        for key, conversation in self._conversations.items():
            if key in self._followed or conversation != self._stored_conversations[key]:
                batch.put_conversation(conversation)
        try:
            batch.commit()
        except DuplicateWrite:
            if self._retries_on_duplicate:
                raise Conflict from None
            raise
        for event in chain(*audits):
            log_audit(event)
        for task in self._tasks.values():
            if stored := self._stored_tasks.get(task.id):
                feature_hooks.after_commit(self.deployment, stored, task)
        return list(dict.fromkeys(signals + self._signals))

    def _known(self, task_id: str) -> Task | None:
        return self._tasks.get(task_id) or self._stored_tasks.get(task_id)

    def _audit(self, task: Task, at: float) -> list[AuditEvent]:
        return [AuditEvent.of(effect, task, at) for effect in self._effects[task.id] if isinstance(effect, Audit)]

    def _write_task(self, batch: Batch, task: Task, stamp: float) -> list[Signal]:
        stored = self._stored_tasks.get(task.id)
        if task != stored:
            batch.put_task(stored, task.replace(updated_at=stamp, due_at=due_at(task, self.now, self.limits)))
        if stored and stored.tooling and not task.tooling:
            ended = self.store.tasks.transcript(stored)
            batch.put_transcript(task.id, stored.step, ended.tools_only if task.deleted else ended.calls_only)
        self._note_answer(batch, stored, task)
        signals: list[Signal] = []
        for effect in feature_hooks.routed(batch, stored, task, with_updates(stored, task, self._effects[task.id])):
            if isinstance(effect, Content):
                signals.append(self._write_post(batch, task, task.address, effect))
            elif isinstance(effect, Elsewhere):
                signals.append(self._write_post(batch, task, effect.address, effect.content))
            elif isinstance(effect, Outgoing):
                self.send(effect)
            elif isinstance(effect, Kept):
                kept_records.write(self.store, batch, stored, task, effect)
            elif isinstance(effect, Signal):
                signals.append(effect)
        return signals

    def _note_answer(self, batch: Batch, before: Task | None, task: Task) -> None:
        """Records which message a task has taken words from, so that deleting the message erases them."""
        if before is None or (before.edit, before.exchange) == (task.edit, task.exchange):
            return
        from threadcrew.domain.messages import erasure  # a request's cold start does without it

        answer = erasure.new_answer(before, task)
        for source in self._tasks.values() if answer else ():
            if source.request_id and any(isinstance(effect, Command) for effect in self._effects[source.id]):
                batch.add_copy(source.address, source.request_id, Copy(task.address, task.id, answer))

    def _write_post(self, batch: Batch, task: Task, address: Address, content: Content) -> Signal:
        request, stamp = task.request_id if address == task.address else "", batch.stamp(task.id)
        if isinstance(content, Answer):
            self._write_line(batch, address, _line_of(task, content).replace(stamp=stamp))
        elif isinstance(content, Reaction):
            request = content.message_id or request
        said = task.as_said(content)
        return batch.enqueue(Post(stamp, task.id, address, request, said, echoed=task.echoed, created_at=self.now))

    def _write_line(self, batch: Batch, address: Address, line: Line) -> None:
        batch.put_line(address, line)
        if not line.is_step:
            self.update(self.conversation(address.conversation).having_answered(line.stamp))


def _line_of(task: Task, answer: Answer) -> Line:
    line = Line(answer.bot, answer.text, attachments=tuple(file.as_attachment for file in answer.files))
    line = line.replace(sources=answer.sources, has_lost_a_file=any(file.is_lost for file in task.missing))
    return line.replace(ends_a_chain=task.state is State.DONE) if task.is_chain else line.replace(answers=task.order)


def _tracked_parts(task: Task | None) -> tuple[object, ...]:
    """Returns the parts of a task that its conversation tracks. The conversation is written when they change."""
    if task is None:
        return False, None, False, False, False
    has_answered = task.state is State.DONE and bool(task.steps)
    return task.needs_turn, task.open_question, has_answered, task.is_chain and task.unfinished, works_outside(task)
