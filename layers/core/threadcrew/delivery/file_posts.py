"""A bot's file goes into the conversation if the platform takes it, and otherwise behind a button."""

from io import BytesIO
from math import ceil

from threadcrew.delivery.attempt import DeliveryAttempt, RetryLater
from threadcrew.domain.files.file import DOWNLOAD, MB, File
from threadcrew.domain.messages.posts import Button, Notice
from threadcrew.domain.phrases import phrase
from threadcrew.files import storage
from threadcrew.log import log
from threadcrew.platforms.contract import Part, Refused, Upload

_MOST_UPLOADS = 3
"""The most tries at an upload. One that outlasts the function would otherwise block its conversation."""


def share(attempt: DeliveryAttempt, file: File) -> str:
    """Post a file, or else a button that downloads it. Return the message's id."""
    if attempt.wait_s:
        raise RetryLater(attempt.wait_s)
    if attempt.deployment.store.files.get(file.id) is None:
        raise Refused("file_expired")
    if attempt.destination.platform.shows_kept_files:
        return attempt.send(Part("", file=file.replace(name=attempt.filter.clean(file.name))))
    if 0 < file.size <= attempt.destination.platform.largest_upload and attempt.post.tries < _MOST_UPLOADS:
        try:
            with storage.checked_copy(attempt.deployment.blobs, file) as content:
                return attempt.send(Upload(attempt.filter.clean(file.name), file.media_type, file.size, content))
        except storage.Damaged:
            raise Refused("file_damaged") from None
        except Refused as refusal:
            log.warning("upload refused", task=attempt.post.task, reason=str(refusal))
    words = phrase("download.offer", name=file.name, size=ceil(file.size / MB))
    button = Button(phrase("download.button"), f"{DOWNLOAD}:{file.id}")
    offer, outbound = attempt.filter.notice(Notice(words, buttons=(button,)))[0], attempt.outbound
    upload = Upload(attempt.filter.clean(file.name), file.media_type, file.size, BytesIO())  # it may have got through
    return attempt.call(
        lambda: outbound.send(attempt.post, offer),
        lambda: outbound.find(attempt.post, upload) or outbound.find(attempt.post, offer),
    )
