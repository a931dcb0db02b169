"""A bot's file goes into the conversation if the platform takes it, and otherwise behind a button."""

from io import BytesIO
from math import ceil

from threadcrew.delivery.attempt import Errand, NotYet
from threadcrew.domain.files.file import DOWNLOAD, MB, File
from threadcrew.domain.messages.posts import Button, Notice
from threadcrew.domain.phrases import phrase
from threadcrew.files import storage
from threadcrew.log import log
from threadcrew.platforms.contract import Part, Refused, Upload

_MOST_UPLOADS = 3
"""One that is too slow for the function would otherwise hold up its conversation for good."""


def share(errand: Errand, file: File) -> str:
    """Returns the id of the message."""
    if errand.wait_s:
        raise NotYet(errand.wait_s)
    if errand.deployment.store.file(file.id) is None:
        raise Refused("file_expired")
    if errand.channel.platform.shows_kept_files:
        return errand.send(Part("", file=file.but(name=errand.filter.clean(file.name))))
    if 0 < file.size <= errand.channel.platform.largest_upload and errand.post.tries < _MOST_UPLOADS:
        try:
            with storage.checked_copy(errand.deployment.blobs, file) as content:
                return errand.send(Upload(errand.filter.clean(file.name), file.media_type, file.size, content))
        except storage.Damaged:
            raise Refused("file_damaged") from None
        except Refused as refusal:
            log.warning("upload refused", task=errand.post.task, reason=str(refusal))
    words = phrase("download.offer", name=file.name, size=ceil(file.size / MB))
    button = Button(phrase("download.button"), f"{DOWNLOAD}:{file.id}")
    offer, outbound = errand.filter.notice(Notice(words, buttons=(button,)))[0], errand.outbound
    upload = Upload(errand.filter.clean(file.name), file.media_type, file.size, BytesIO())  # it may have got through
    return errand.call(
        lambda: outbound.send(errand.post, offer),
        lambda: outbound.find(errand.post, upload) or outbound.find(errand.post, offer),
    )
