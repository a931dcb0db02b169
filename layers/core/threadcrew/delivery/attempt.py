"""One attempt to deliver an outbox record. Each platform call is recorded first, so a crash at any point is safe."""

from collections.abc import Callable
from typing import NoReturn, TypeVar

from cryptography.fernet import InvalidToken

from threadcrew import platforms
from threadcrew.delivery import pressure
from threadcrew.delivery.filter import ATTACHED_TYPE, Filter
from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit, AuditEvent
from threadcrew.domain.files.file import File
from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.posts import (
    ECHO_SLOT,
    MOST_TRIES,
    Answer,
    Content,
    Echo,
    Notice,
    Post,
    Reaction,
    Retraction,
    Slot,
)
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.task.effects import Check, Signal
from threadcrew.log import log, log_audit
from threadcrew.platforms.chat_moves import ChatMoved
from threadcrew.platforms.contract import Home, Part, RateLimited, Refused, Sent, Unauthorized, Upload
from threadcrew.platforms.events import Moved
from threadcrew.store import Batch, retrying
from threadcrew.tasks import chat_moves

T = TypeVar("T")

_TIME_FOR_ONE_CALL_S = 20
_MOST_UPLOADS = 3
"""The most tries at an upload. One that outlasts the function would otherwise block its conversation."""


class NoCredentials(Exception):
    """We no longer have an app or a token for this conversation."""


class RetryLater(Exception):
    """Stops the flush. This post and the later ones are tried again after `wait_s`."""

    def __init__(self, wait_s: float) -> None:
        self.wait_s = wait_s


class Skipped(Exception):
    """A call that can be done without was rate-limited. Nothing was sent, and the post is not postponed."""


class Destination:
    """The adapter and filter for one conversation, with its current credentials."""

    def __init__(self, deployment: Deployment, address: Address) -> None:
        self.platform, app = platforms.PLATFORMS[address.platform], deployment.app(address.app)
        linked = deployment.installation(address)
        known = linked or deployment.store.installations.get(address.installation_key)
        credentials = deployment.credentials(address.app, known or Installation(address.platform, address.installation))
        self.installation = linked
        if app is None or not (credentials.can_post or self.platform.own_app):
            raise NoCredentials
        home = Home(deployment.store, deployment.send, deployment.clock, deployment.sleep)
        self.outbound = platforms.outbound(address.platform, app, credentials, home, Moved.of(known))
        can_attach = not self.platform.uploads_on_consent and self.outbound.can_upload(address, ATTACHED_TYPE, 1)
        language = deployment.settings.language
        self.filter = Filter(self.platform, self.outbound, language, credentials.secrets, can_attach=can_attach)

    @property
    def is_linked(self) -> bool:
        return self.installation is not None


class DeliveryAttempt:
    def __init__(
        self, deployment: Deployment, destination: Destination, post: Post, seconds_left: Callable[[], float]
    ) -> None:
        self.deployment = deployment
        self.destination, self.outbound, self.filter = destination, destination.outbound, destination.filter
        self.post = post
        self._now = deployment.clock
        self._seconds_left = seconds_left
        self._batch: Batch | None = None
        self._orders: dict[str, str] = {}
        self._signals: list[Signal] = []
        if post.echoed and post.request_id:
            echo = self.slot(ECHO_SLOT)
            self.post = post.replace(request_id=echo.message_id if echo else "")

    def slot(self, name: str | None) -> Slot | None:
        return self.deployment.store.tasks.slot(self.post.task, name) if name else None

    def decrypted(self, words: Phrase) -> Phrase:
        try:
            values = {
                name: self.deployment.secret_store.decrypt_text(value, "post") for name, value in words.sealed.items()
            }
        except InvalidToken:
            raise Refused("sealed_under_another_key") from None
        return Phrase(words.key, words.values | values)

    @property
    def batch(self) -> Batch:
        """The writes to commit with the post's next change."""
        self._batch = self._batch or self.deployment.store.batch(self._now())
        return self._batch

    @property
    def wait_s(self) -> float:
        return max(self.post.not_before - self._now(), 0)

    @property
    def is_an_update(self) -> bool:
        """Whether the post only changes what is shown and asks nothing new, so that later posts may overtake it."""
        match content := self.post.content:
            case Notice():
                return not content.digest and self.slot(content.slot) is not None
            case Reaction():
                return content.replaces is not None
        return isinstance(content, Retraction)

    def waits_out(self, error: Exception) -> bool:
        """Whether an error uses up no try: after a rate limit an update goes on, or stale ornament would stay."""
        return _limit_s(error) is not None and self.is_an_update

    def check_time(self) -> None:
        if self._seconds_left() < _TIME_FOR_ONE_CALL_S:
            self.save(self.post)
            raise RetryLater(0)

    def call(self, act: Callable[[], T], look: Callable[[], T | None] = lambda: None, *, may_skip: bool = False) -> T:
        """Mark the post as in doubt, and call `act`. If it was in doubt already, first `look` for the outcome.

        With `may_skip`, a rate limit on `act` raises `Skipped` instead of being waited out.
        """
        if self.wait_s:
            raise RetryLater(self.wait_s)
        if self.post.tries >= MOST_TRIES and not self._must_arrive():
            raise Refused("too_many_tries")
        self.check_time()
        was_in_doubt = self.post.in_doubt
        self.save(self.post.sending(self._now()))
        try:
            outcome = look() if was_in_doubt else None
            was_in_doubt = False
            outcome = act() if outcome is None else outcome
        except Exception as error:
            if isinstance(error, Refused) and not (isinstance(error, Unauthorized) and self.destination.is_linked):
                self.post = self.post.replace(in_doubt=False, not_before=0)
                raise
            if isinstance(error, ChatMoved) and not self.destination.is_linked:
                raise Refused("chat_moved") from None
            if may_skip and not was_in_doubt and (limit_s := _limit_s(error)) is not None:
                pressure.note(self.deployment, self.post, limit_s, leaves_stale=False)
                self.post = self.post.replace(in_doubt=False, not_before=0, tries=0)
                raise Skipped from None
            self.postpone(error, in_doubt=was_in_doubt or not isinstance(error, RateLimited | Unauthorized))
            if isinstance(error, Unauthorized) and self.destination.installation:  # only Slack announces a revocation
                self.deployment.send([Check(self.destination.installation.key)])
            raise RetryLater(self.wait_s) from None
        self.post = self.post.part_sent()
        return outcome

    def send(self, part: Part | Upload) -> str:
        """Send the post's next part, and return its message id."""
        outbound = self.outbound

        def act() -> str | Sent:
            return outbound.upload(self.post, part) if isinstance(part, Upload) else outbound.send(self.post, part)

        return self.id_of(self.call(act, lambda: outbound.find(self.post, part)))

    def can_upload(self, file: File) -> bool:
        """Whether the room takes a file, and the post has tries left for it."""
        fits = 0 < file.size <= self.destination.platform.largest_upload and self.post.tries < _MOST_UPLOADS
        return fits and self.outbound.can_upload(self.post.address, file.media_type, file.size)

    def id_of(self, sent: str | Sent) -> str:
        """Return a message's id, and remember any order that came with it."""
        if isinstance(sent, str):
            return sent
        self._orders[sent.id] = sent.order
        return sent.id

    def slot_at(self, message_id: str) -> Slot:
        """Return a slot for a message that this attempt has posted or taken over."""
        return Slot(message_id, self._orders.get(message_id) or self.outbound.order(message_id))

    def postpone(self, error: Exception, *, in_doubt: bool = False) -> None:
        if isinstance(error, ChatMoved):
            chat_moves.follow(self.deployment, self.post.address.platform, Moved(self.post.address.room, error.new_id))
        # Only the error's type is kept: an SDK's message can hold a URL with the token in it.
        audit = Audit("delivery_postponed", reason=type(error).__name__)
        post, now = self.post.replace(in_doubt=in_doubt), self._now()
        waits_out = self.waits_out(error)
        if (limit_s := _limit_s(error)) is not None and (waits_out or isinstance(post.content, Reaction)):
            pressure.note(self.deployment, post, limit_s, leaves_stale=waits_out)
        post = post.replace(tries=post.tries - waits_out)
        later = post.deferred(now, error.retry_after_s) if isinstance(error, RateLimited) else post.failed(now)
        self.save(later, audit)

    def save(self, post: Post, audit: Audit | None = None) -> None:
        self.post = self.batch.put_outgoing(post)
        self._commit(audit)

    def finish(self, audit: Audit | None = None) -> None:
        self.batch.delete_outgoing(self.post)
        self._commit(audit)

    def give_up(self, refusal: Refused, *instead: Content) -> NoReturn:
        """Drop a post that the platform refuses, and enqueue `instead` to say so (guarantee 3)."""
        is_linked = self.destination.is_linked
        for content in instead if is_linked else ():
            self._enqueue(content)
        self.finish(Audit("undeliverable" if is_linked else "discarded", reason=str(refusal)))
        raise RetryLater(0)  # the outbox has changed

    def follow_with(self, content: Content) -> None:
        """Enqueue another post of this task, together with this post's next change."""
        self._signals.append(self._enqueue(content))

    def _enqueue(self, content: Content) -> Signal:
        post, id_ = self.post, self.batch.stamp(self.post.task)
        request = (isinstance(content, Reaction) and content.message_id) or post.request_id
        return self.batch.enqueue(Post(id_, post.task, post.address, request, content, created_at=self._now()))

    def _must_arrive(self) -> bool:
        """Whether to retry without end, as for answers and new notices (guarantee 3), unlike edits and rooms."""
        content = self.post.content
        return self.slot(content.slot) is None if isinstance(content, Notice) else isinstance(content, Answer | Echo)

    def _commit(self, audit: Audit | None) -> None:
        batch, self._batch = self.batch, None
        signals, self._signals = self._signals, []
        commit_about(self.deployment, self.post, batch, audit)
        self.deployment.send(signals)


def _limit_s(error: Exception) -> float | None:
    """Return the wait that a rate limit asks for. None for any other error, such as a chat's move."""
    return error.retry_after_s if isinstance(error, RateLimited) and not isinstance(error, ChatMoved) else None


def commit_about(deployment: Deployment, post: Post, batch: Batch, audit: Audit | None) -> None:
    task = deployment.store.tasks.get(post.task) if audit and post.task else None
    event = AuditEvent.of(audit, task, deployment.clock()) if audit and task else None
    if event:
        batch.add_audit([event])
    retrying(batch.commit)
    if event:
        log_audit(event)
    elif audit:
        log.info(audit.event, event=audit.event, conversation=post.address.conversation, reason=audit.reason)
