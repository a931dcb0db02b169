"""Erases deleted messages and closed rooms, what deleted bots leave behind, and what is older than we keep.

No unfinished task is deleted for its age.
"""

from collections.abc import Callable
from functools import partial
from itertools import chain

from threadcrew.app import erasure
from threadcrew.deployment import Deployment
from threadcrew.log import log
from threadcrew.platforms.web import inbound as web
from threadcrew.store.store import Overdue

DAY_S = 24 * 3600

_END = object()


def forget_old(deployment: Deployment, overdue: Overdue, seconds_left: Callable[[], float]) -> None:
    """Deletes what has expired, and leaves to a later sweep what there is no time for."""
    expiry, now, kept = deployment.store.expiry, deployment.clock(), deployment.settings.retention
    closed = (room for room in map(deployment.store.rooms.get, overdue.rooms) if room and room.closed_at)
    delete_bytes = deployment.blobs.delete
    deletions = chain(
        erasure.erase_deleted(deployment),
        chain.from_iterable(expiry.bot(bot_id, now) for bot_id in overdue.bots),
        chain.from_iterable(
            expiry.room(room, web.address(room.id), delete_bytes, partial(erasure.erase_request, deployment, room.id))
            for room in closed
        ),
        # A look into the bucket costs forty times a read of the table, so it comes once an hour.
        expiry.bodies(now - kept.files_days * DAY_S, turn=int(now // 3600)) if now % 3600 < 60 else (),
        expiry.files(now - kept.files_days * DAY_S, delete_bytes) if now % 600 < 60 else (),
        expiry.messages(now - kept.messages_days * DAY_S) if kept.messages_days else (),
        expiry.attachments(now - kept.messages_days * DAY_S, delete_bytes) if kept.messages_days else (),
        expiry.audit_events(now - kept.audit_days * DAY_S) if kept.audit_days else (),
    )
    count = 0
    while seconds_left() > 10 and next(deletions, _END) is not _END:
        count += 1
    if count:
        log.info("expired", records=count)
