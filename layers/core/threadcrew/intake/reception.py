"""Decides what becomes of one message, and stores that in one transaction."""

from contextlib import nullcontext, suppress
from typing import NamedTuple

from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.files.file import DOWNLOAD
from threadcrew.domain.messages import mentions
from threadcrew.domain.messages.albums import Album
from threadcrew.domain.messages.conversations import Asked, Conversation
from threadcrew.domain.messages.deferred import Deferred, DeferredQueue, NeedsLookups, queue_id
from threadcrew.domain.messages.inbound import InboundMessage
from threadcrew.domain.messages.message import Message, Quote
from threadcrew.domain.messages.posts import Posted
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task import direct
from threadcrew.domain.task.attempt_results import Command, Privacy
from threadcrew.domain.task.effects import Assemble, FlushOutbox, RetryDeferred, Signal
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.task import Task, task_id
from threadcrew.domain.text.redaction import redact_platform_tokens
from threadcrew.intake import admission, authorization, bare_commands, bursts, floods, hints, installations, quotations
from threadcrew.intake.authorization import LookupFailed
from threadcrew.intake.command_reader import CommandReader
from threadcrew.intake.recorder import Recorder
from threadcrew.log import log
from threadcrew.platforms import PLATFORMS, as_task_room
from threadcrew.platforms.content import unreadable_kind
from threadcrew.platforms.http import BRIEF_S, USUAL_S
from threadcrew.platforms.name_search import IN_THE_INGRESS_S, NameSearch
from threadcrew.store import DuplicateWrite
from threadcrew.tasks import ledger
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction

_REFUSE_UNLINKED_EVERY_S = 24 * 3600
_NEED_PRIVACY = ("remember", "memories", "memories_mine", "link", "login")


class Receipt(NamedTuple):
    signals: list[Signal]
    """The caller sends these signals. If it fails to, the sweeper recovers the task."""
    is_echoed: bool = False


def receive(deployment: Deployment, incoming: InboundMessage) -> Receipt:
    """Stores a message, or finds that it is a duplicate."""
    store, message = deployment.store, incoming.message
    try:
        with store.expecting(message, as_task_room(message.address)) if incoming.addressed else nullcontext():
            # Slack sends a mention twice, and DynamoDB charges for a transaction that it refuses.
            if not (known := incoming.addressed and store.tasks.get(task_id(message))):
                is_echoed, signals = commit(deployment, lambda transaction: decide(transaction, incoming))
                return Receipt(signals, is_echoed)
    except DuplicateWrite:
        return receive_duplicate(deployment, message)
    return _duplicate_of(deployment, known, message)


def decide(transaction: Transaction, incoming: InboundMessage) -> bool:
    """Decides what becomes of a message. Returns whether the room will be shown an echo of it."""
    reception = _Reception(transaction, installations.with_approval_readdressed(transaction, incoming), None)
    reception.decide()
    return reception.is_echoed


def decide_deferred(transaction: Transaction, deferred: Deferred) -> None:
    """Decides on a deferred message. Raises `LookupFailed` if the platform still does not answer."""
    _Reception(transaction, deferred.heard, deferred).decide()


def receive_duplicate(deployment: Deployment, message: Message) -> Receipt:
    task = deployment.store.tasks.get(task_id(message))
    if task is None:
        log.info("duplicate message", conversation=message.address.conversation)
        return Receipt([])
    return _duplicate_of(deployment, task, message)


def _duplicate_of(deployment: Deployment, task: Task, message: Message) -> Receipt:
    ledger.note(deployment, task, Audit("duplicate", actor=message.author.id))
    if task.version > 1:
        return Receipt([], task.echoed)
    # Nothing has happened since the first delivery, which may have ended between its commit and its signals.
    start = [direct.first_signal(task)] if task.active else []
    return Receipt([*start, FlushOutbox(task.address.conversation)], task.echoed)


class _Reception:
    def __init__(self, transaction: Transaction, incoming: InboundMessage, deferred: Deferred | None) -> None:
        self._deployment = transaction.deployment
        self._transaction = transaction
        self._incoming = incoming
        self._recorder = Recorder(transaction, incoming, deferred)
        self._commands = CommandReader(transaction, incoming, deferred)
        self._message = incoming.message.with_texts(redact_platform_tokens)
        self._platform = PLATFORMS[incoming.message.address.platform]
        self._scope = Scope(incoming.message.address.installation_key, incoming.message.address.room)
        self._quote: Quote | None = None
        """The quotation as the platform gave it, before our own records completed it."""
        self._deferred = deferred
        """Set when the platform worker retries a deferred message, which has already passed the limits."""
        self._look_within_s = USUAL_S if deferred else BRIEF_S
        self._may_look_up = bool(deferred or self._platform.own_app)
        """Whether there is time to look up audiences. If not, a message that needs them is deferred."""
        self._needs_lookups = False
        self._queue = DeferredQueue(queue_id(incoming.message.address, incoming.message.author.id))
        self._burst: Task | None = None
        """The task that waits for this message, if the platform has split it from an earlier one."""
        self._continues_album = False
        """Each part of an album repeats what the album replies to."""
        self.is_echoed = False

    def decide(self) -> None:
        transaction, incoming, address = self._transaction, self._incoming, self._message.address
        if incoming.refusal:
            return self._refuse_unread(incoming.refusal)
        installation = installations.of_message(transaction, self._message)
        if installation is None:
            return self._refuse_unlinked()
        album = transaction.store.files.album(incoming.album_id) if incoming.album_id else None
        self._burst = None if incoming.press else bursts.continued_by(transaction, self._message, album)
        if album and not self._burst:
            return self._collect(album)
        self._continues_album = bool(album and album.taken)
        conversation = transaction.conversation(address.conversation)
        is_for_us = self._is_for_us(installation, conversation)
        is_followed = conversation.partner is not None and self._platform.hears_everything
        is_followed = is_followed or conversation.may_await(self._message)
        self._complete(installation, conversation, is_for_us=is_for_us, is_followed=is_followed)
        if not is_for_us:
            self._revoke_code(self._commands.typed_link(self._message))
            self._offer_to_triggers()
        if not (is_for_us or is_followed) and self._platform.has_history:
            return None  # we can read it from the platform if a request ever needs it
        if is_for_us and self._is_deferred_already():
            return transaction.signal(RetryDeferred(self._queue.id))  # the first signal may have been lost
        author, objection, failure = self._identify(installation)
        if author.is_app or (incoming.through_app and failure and not is_for_us):
            return self._keep_app_post(conversation, is_for_us=is_for_us)
        may_ask = is_for_us and not failure
        self._note_in(conversation, is_anothers=may_ask and self._is_anothers_thread(installation, conversation))
        quoted = self._resolve_quotations(opens_conversation=conversation.partner is None)
        if self._is_awaited_reply(quoted):
            return self._recorder.awaited_reply(self._message, self._scope)
        if not is_for_us or (objection and author.roles and not incoming.addressed):
            return self._recorder.keep_as_history(self._message)
        return self._serve_or_refuse(installation, quoted, objection, failure)

    def _is_for_us(self, installation: Installation, conversation: Conversation) -> bool:
        incoming, message = self._incoming, self._message
        if incoming.addressed or self._burst or (conversation.invites(incoming.message) and not incoming.for_another):
            return True
        if self._platform.steers_in_threads and hints.steers_without_mention(self._transaction, message):
            return True
        return bare_commands.fitting(self._transaction, installation, message, message.text) is not None

    def _complete(
        self, installation: Installation, conversation: Conversation, *, is_for_us: bool, is_followed: bool
    ) -> None:
        """Completes a partial message that will be used: a request in the platform worker, and any other here."""
        incoming = self._incoming
        if not incoming.is_partial:
            return
        is_request = is_for_us and not (incoming.through_app or conversation.waiting_for(self._message))
        is_kept = is_for_us or is_followed or not self._platform.has_history
        if is_request and not self._deferred:
            self._needs_lookups = True
        elif is_kept or self._deployment.watching(self._message.address):
            from threadcrew.intake import completion  # a request's cold start does without it

            self._incoming = completion.of_message(self._deployment, installation, incoming, self._look_within_s)
            self._message = self._incoming.message.with_texts(redact_platform_tokens)

    def _is_anothers_thread(self, installation: Installation, conversation: Conversation) -> bool:
        """Asks who began a thread whose start we have not seen. A failed look-up holds up no request."""
        if self._incoming.thread_root and not (conversation.is_whole or conversation.crowded_from):
            with suppress(Exception):
                return self._deployment.lookups(installation).is_anothers_thread(self._message, self._look_within_s)
        return False

    def _note_in(self, conversation: Conversation, *, is_anothers: bool) -> None:
        incoming = self._incoming
        if not (incoming.press and incoming.press.command):
            heard = conversation.with_message(incoming.message, others_present=incoming.others_present or is_anothers)
            self._transaction.update(heard.with_aside(incoming.message))

    def _is_awaited_reply(self, quoted: Posted | None) -> bool:
        """Ends the waits for a message that is no command. Its words are data, so its author needs no access."""
        message = self._message
        conversation = self._commands.conversation_answered(message, quoted)
        if not conversation.waiting_for(message) or self._commands.read(message, [], quoted):
            return False
        from threadcrew.intake import replies  # a request's cold start does without it

        return replies.end_waits(self._transaction, conversation, message)

    def _serve_or_refuse(
        self, installation: Installation, quoted: Posted | None, objection: Phrase | None, failure: LookupFailed | None
    ) -> None:
        self._scope = admission.scope_of(self._transaction, installation, self._message.address)
        try:
            self._read_names()
            return self._serve(installation, quoted, objection, failure)
        except Refusal as refusal:
            self._revoke_code(self._commands.typed_link(self._message))
            return self._recorder.refuse(self._message, self._scope, refusal.why)

    def _read_names(self) -> None:
        try:
            self._message = admission.with_names_read(
                self._deployment, self._message, self._scope, may_look_up=self._may_look_up
            )
        except NeedsLookups:
            self._needs_lookups = True

    def _identify(self, installation: Installation) -> authorization.Authorization:
        """Looks up the author and, at the same time, the names that the message mentions."""
        message, search = self._message, None
        if not all(mention.name for mention in message.mentions):
            within_s = USUAL_S if self._deferred else IN_THE_INGRESS_S
            with suppress(Exception):  # without credentials, the author's look-up fails too, and says why
                search = NameSearch(self._deployment.lookups(installation), message.address, message.mentions, within_s)
        known = authorization.of_author(self._deployment, installation, message, self._look_within_s)
        self._message = mentions.named(message.replace(author=known.author), search.found() if search else {})
        return known

    def _offer_to_triggers(self) -> None:
        """A person's message that is for us is only a request, so it has one task even if it fits a trigger too."""
        if self._deployment.watching(self._message.address):
            from threadcrew.intake import overheard  # a room without triggers does without it

            overheard.receive(self._transaction, self._incoming.as_overheard)

    def _keep_app_post(self, conversation: Conversation, *, is_for_us: bool) -> None:
        """Keeps an app's post as history, in a conversation that we take part in. It ends nobody's follow-ups."""
        if is_for_us:  # an app's mention is no request, but it may be a trigger's event
            self._offer_to_triggers()
        if conversation.partner is not None:
            self._resolve_quotations(opens_conversation=False)
            self._recorder.keep_as_history(self._message)

    def _is_deferred_already(self) -> bool:
        """Loads the author's deferred queue, and says whether the message is in it. The web chat has no such queue."""
        if not (self._deferred or self._platform.own_app):
            self._queue = self._transaction.store.deferred.get(self._queue.id)
        return self._queue.has(self._incoming)

    def _revoke_code(self, refused: Command | None) -> None:
        from threadcrew.tasks.commands import links  # a request's cold start does without it

        links.revoke_code(self._transaction, refused)

    def _resolve_quotations(self, *, opens_conversation: bool) -> Posted | None:
        """Completes the message's quotations from our own records. Returns the post that it replies to, if ours."""
        message, root, store = self._message, self._incoming.thread_root, self._transaction.store
        implied = Quote("", message_id=root) if root and opens_conversation else None
        self._quote = self._incoming.message.quote or implied
        quote, quoted = quotations.resolve(store, message, message.quote or implied)
        forwards = (quotations.resolve(store, message, each)[0] for each in message.forwards)
        unseen = None
        if root and self._incoming.addressed and not self._platform.has_history:
            conversation = self._transaction.conversation(message.address.conversation)
            unseen = quotations.unseen_start(store, conversation, message.address, root)
        self._message = message.replace(quote=quote, forwards=tuple(filter(None, (*forwards, unseen))))
        return quoted

    def _serve(
        self, installation: Installation, quoted: Posted | None, objection: Phrase | None, failure: LookupFailed | None
    ) -> None:
        transaction, message = self._transaction, self._message
        questions = self._commands.conversation_answered(message, quoted).questions_about(message.author.id, quoted)
        if not message.text and any(quote.is_forward for quote in message.quotations):
            questions = {}  # a forward alone answers no question
        asked = [question.kind for question in questions.values() if question.is_last_word]
        command = self._commands.read(message, asked, quoted)
        command = command or bare_commands.to_a_bot(transaction, installation, message)
        # A file is for all who can read its room. Its link is never deferred, or it could no longer come in private.
        if is_download := command is not None and command.verb == DOWNLOAD:
            objection = failure = None
        if objection and not failure:
            self._revoke_code(command)
            return self._refuse_unread(objection)
        # Whoever has sent too much, or cannot be looked up just now, must still be able to stop their own task.
        is_stop = command is not None and command.verb == "stop"
        needs_lookups = self._needs_lookups or (command and command.family == "crews" and not self._may_look_up)
        if not (is_stop or is_download) and (failure or needs_lookups or self._queue.has_any_in(message.address)):
            return self._defer(command, failure)
        if not (is_stop or (command and command.digest) or self._recorder.is_counted):
            admission.check_rate(transaction, message)
            self._recorder.count(self._message)
        if command is None:
            _check_readable(message)
            return self._request(quoted, questions, was_asked=bool(asked))
        return self._obey(installation, command, quoted)

    def _obey(self, installation: Installation, command: Command, quoted: Posted | None) -> None:
        if command.verb == "redo" and not self._message.author.home:  # a guest's is refused like any other command
            self._recorder.redo(self._message, self._scope, command)
            self.is_echoed = bool(self._incoming.press)
            return None
        if not command.task:
            command = self._commands.with_task(command, self._message.address, self._quote, quoted)
        try:
            if command.verb in _NEED_PRIVACY:
                command = command.replace(privacy=self._privacy(installation))
        except LookupFailed as failure:
            if command.verb == "remember":  # the others ask only whether the room is direct, which needs no look-up
                return self._defer(command, failure)
        return self._recorder.command(self._message, self._scope, command)

    def _privacy(self, installation: Installation) -> Privacy:
        if self._incoming.is_direct:
            return "direct"
        return authorization.of_room(self._deployment, installation, self._message.address, self._look_within_s)

    def _defer(self, command: Command | None, failure: LookupFailed | None) -> None:
        """Queues the message for a look-up that has failed or takes long, or behind an earlier one that waits."""
        from threadcrew.intake import deferral  # a request's cold start does without it

        transaction, incoming = self._transaction, self._incoming
        if self._deferred and failure:
            raise failure
        press = incoming.press and incoming.press.replace(handle=self._recorder.handle() or "")
        kept = incoming.replace(message=incoming.message.replace(quote=self._quote), press=press)
        sealed_code = transaction.encrypt(command.text, "code") if command and command.verb == "link" else ""
        deferred = Deferred(kept, self._scope, transaction.now, is_request=command is None, sealed_code=sealed_code)
        try:
            deferral.defer(transaction, self._queue, deferred, command, failure)
        except Refusal as refusal:
            self._revoke_code(command)
            return self._refuse_unread(refusal.why, spare=1)  # so that the first over the rate limit is told
        self.is_echoed = bool(press) and command is None
        return self._recorder.count(self._message)

    def _request(self, quoted: Posted | None, questions: dict[str, Asked], *, was_asked: bool) -> None:
        transaction, message = self._transaction, self._message
        if self._burst and (self._continues_album or not (quoted or was_asked)):
            admission.check_size(message)
            if bursts.has_capacity(transaction, self._burst, message):
                return self._recorder.join(message, self._burst)
            return self._recorder.overflow(message, self._scope, self._burst)
        asked = questions.get(quoted.task) if quoted and quoted.digest else None
        if asked and asked.takes_changes_from(message.author):
            message = message.replace(bots=(CONCIERGE,))  # the bots that it names are a part of the change
        if steered := hints.replied_to(transaction, message, quoted):
            return self._start(message, hints.route_of_reply(message, steered), {}, steered)
        try:
            route = admission.route(
                transaction, message, self._scope, quoted, was_asked=was_asked, may_look_up=self._may_look_up
            )
        except NeedsLookups:
            return self._defer(None, None)
        questions = questions if route.bots == (CONCIERGE,) else {}
        waiting = None if questions or self._incoming.press else bursts.waiting_for(transaction, message, route)
        steered = None if waiting or (questions and was_asked) else hints.steered_by(transaction, message, route)
        if steered and not (steered.open_question or self._incoming.press):
            waiting = bursts.last_hint(transaction, message, route, steered)
        if waiting:
            return self._recorder.join(message, waiting)
        return self._start(message, route, {} if steered else questions, steered)

    def _start(
        self, message: Message, route: admission.Route, questions: dict[str, Asked], steered: Task | None
    ) -> None:
        if steered:
            hints.check_is_no_bare_yes(message, steered)
        self._recorder.start(message, self._scope, route, questions, steered)
        if self._platform.steers_in_threads:
            self._recorder.claim_as_history(message)
        self.is_echoed = bool(self._incoming.press)

    def _collect(self, known: Album) -> None:
        """Adds the message to its album. The platform worker makes one message of that once no more parts come."""
        transaction, message = self._transaction, self._message
        if (album := known.with_part(message, addressed=self._incoming.addressed, now=transaction.now)) != known:
            transaction.also(lambda batch: batch.put_album(album))
        if not known.parts:
            transaction.signal(Assemble(known.id))

    def _refuse_unlinked(self) -> None:
        """Refuses a chat that is not linked, once a day. Strangers cannot make us post at will or keep their text."""
        transaction, message = self._transaction, self._message
        log.info("not linked", conversation=message.address.conversation)
        if not (self._incoming.addressed and self._platform.reaches_strangers):
            return None
        if (command := self._commands.read(message, [], None)) and command.verb == "link" and command.text:
            return self._try_invitation(command)
        room = transaction.conversation(message.address.replace(thread="").conversation)
        is_due = room.refused_at is None or transaction.now > room.refused_at + _REFUSE_UNLINKED_EVERY_S
        if is_due or self._incoming.press:
            transaction.update(room.replace(refused_at=transaction.now))
            self._refuse_unread(phrase("refusal.not_linked", room=message.address.installation))
        return None

    def _try_invitation(self, command: Command) -> None:
        if objection := authorization.of_author(self._deployment, None, self._message).objection:
            self._revoke_code(command)
            self._refuse_unread(objection)
        elif self._recorder.count_within_rate(self._message):
            self._recorder.command(self._message, self._scope, command)
        else:
            floods.note(self._transaction, self._message)

    def _refuse_unread(self, why: Phrase, *, spare: int = 0) -> None:
        self._recorder.refuse_unread(self._message, self._scope, why, spare=spare)
        if not self._recorder.is_counted:
            floods.note(self._transaction, self._message)


def _check_readable(message: Message) -> None:
    """Refuses a message, or a forward alone, of which no part could be read."""
    said = message.text or "\n".join(quote.text for quote in message.quotations if quote.is_forward)
    if (kind := unreadable_kind(said)) and not message.attachments:
        raise Refusal("unreadable", kind=kind)
