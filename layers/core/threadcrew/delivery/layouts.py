"""Chooses the parts that an answer is sent in. The post stores this layout, since `parts_sent` counts its parts."""

import hashlib
from collections.abc import Sequence

from threadcrew.delivery.attempt import DeliveryAttempt
from threadcrew.domain.messages.posts import Answer, Layout, Notice
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task.result_checks import MAX_RESULT_CHARS
from threadcrew.platforms.contract import Part, Upload

Parts = Sequence[Part | Upload]


def chosen(attempt: DeliveryAttempt, answer: Answer) -> tuple[Parts, int]:
    """Return the parts for the answer's text, and the value of `parts_sent` at the first of them.

    An upgrade or a new setting can change how a half-sent answer is split. Resuming by number would then skip or repeat
    some of it, so it is attached whole.
    """
    post = attempt.post
    if not attempt.destination.platform.largest_upload:  # the web chat, whose parts are the Markdown itself
        return _usual(attempt, answer), 0
    if not _has_begun(attempt, answer):
        return _adopt(attempt, _usual(attempt, answer), post.parts_sent)
    if post.layout:
        for layout in (_usual, _in_full, _after_refusal, _as_a_file):
            if _digest(parts := layout(attempt, answer)) == post.layout.digest:
                return parts, post.layout.start
    elif _is_cut_as_ever(answer, parts := _in_full(attempt, answer)):
        return _adopt(attempt, parts, 0)
    if post.in_doubt:  # that part's number may be taken
        attempt.post = post.part_sent()
    return _adopt(attempt, _as_a_file(attempt, answer), attempt.post.parts_sent)


def do_without_a_file(attempt: DeliveryAttempt, answer: Answer) -> bool:
    """Switch to plain posts after a refused upload. Return False if the answer is too long for that."""
    if parts := _after_refusal(attempt, answer):
        _adopt(attempt, parts, attempt.post.parts_sent)
        attempt.save(attempt.post)
    return bool(parts)


def _usual(attempt: DeliveryAttempt, answer: Answer) -> Parts:
    return attempt.filter.answer(answer)


def _in_full(attempt: DeliveryAttempt, answer: Answer) -> Parts:
    return [] if len(answer.text) > MAX_RESULT_CHARS else attempt.filter.in_full(answer)


def _after_refusal(attempt: DeliveryAttempt, answer: Answer) -> Parts:
    parts = _in_full(attempt, answer.replace(mention=None))
    return parts and [*attempt.filter.notice(Notice(phrase("task.not_attached"))), *parts]


def _as_a_file(attempt: DeliveryAttempt, answer: Answer) -> Parts:
    return [*attempt.filter.notice(Notice(phrase("task.attached_whole"))), attempt.filter.attached(answer)]


def _has_begun(attempt: DeliveryAttempt, answer: Answer) -> bool:
    """Whether a part may have been posted. An edit of a partial answer does not count, since it is idempotent."""
    post = attempt.post
    if post.parts_sent or not post.in_doubt:
        return post.parts_sent > 0
    streamed = attempt.slot(answer.slot)
    return not (streamed and streamed.message_id)


def _is_cut_as_ever(answer: Answer, parts: Parts) -> bool:
    """Whether every release splits this text into these parts. Release 0.1.0 stored posts without a layout."""
    from threadcrew.platforms.spans import is_standard  # keeps the parser out of the web chat's deliveries

    if not answer.text:
        return True
    is_ascii = all(isinstance(part, Part) and part.text.isascii() for part in parts)  # Slack also counts bytes
    return bool(parts) and (len(parts) == 1 or is_ascii) and is_standard(answer.text)


def _adopt(attempt: DeliveryAttempt, parts: Parts, start: int) -> tuple[Parts, int]:
    """Record the layout on the post, which is saved before its next part is sent."""
    attempt.post = attempt.post.replace(layout=Layout(_digest(parts), start))
    return parts, start


def _digest(parts: Parts) -> str:
    contents = [part.text if isinstance(part, Part) else part.size for part in parts]
    return hashlib.sha256(repr(contents).encode()).hexdigest()[:16]
