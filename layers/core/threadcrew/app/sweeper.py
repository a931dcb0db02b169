"""Guarantee 4: once a minute, pushes on whatever is overdue. Then it does the housekeeping."""

from collections.abc import Callable
from functools import partial

from threadcrew.app import alarms, cap_warnings, retention
from threadcrew.deployment import Deployment
from threadcrew.domain.task import lifecycle
from threadcrew.domain.task.effects import (
    Assemble,
    Check,
    Evict,
    FlushOutbox,
    FlushPeerOutbox,
    RetryDeferred,
    Summarise,
    WakeHost,
)
from threadcrew.features.federation import directory
from threadcrew.features.schedules.supervisor import supervise
from threadcrew.features.webchat.shared import guests, mirror_sync
from threadcrew.log import log
from threadcrew.store.store import Overdue
from threadcrew.tasks import auto_resume
from threadcrew.tasks.commits import commit, transition

_CHECKS_A_MINUTE = 200
"""Installations that were linked together must not use up a platform's rate limit, or Lambda's."""


def sweep(deployment: Deployment, seconds_left: Callable[[], float]) -> None:
    overdue = deployment.store.overdue(deployment.clock())
    log.info("sweeping", overdue_tasks=len(overdue.tasks), overdue_conversations=len(overdue.conversations))
    # Tasks first: a recovered task stops being overdue, whereas a platform's outage can keep posts so for hours.
    for task_id in overdue.tasks:
        if seconds_left() < 10:
            break
        try:
            transition(deployment, task_id, lambda task, tx: lifecycle.recover(task, tx.now, tx.limits))
        except Exception:
            log.exception("recovery failed", task=task_id)
    deployment.send([*map(Evict, overdue.evictions), *map(Assemble, overdue.albums), *map(WakeHost, overdue.hosts)])
    deployment.send([*map(FlushOutbox, overdue.conversations), *map(Check, overdue.installations[:_CHECKS_A_MINUTE])])
    deployment.send(map(RetryDeferred, overdue.deferred))
    deployment.send(map(FlushPeerOutbox, overdue.peers))
    deployment.send(map(Summarise, overdue.summaries))
    for schedule_id in overdue.schedules:
        if seconds_left() < 15:
            break
        try:
            deployment.send(commit(deployment, partial(supervise, schedule_id=schedule_id))[1])
        except Exception:
            log.exception("supervision failed", schedule=schedule_id)
    auto_resume.resume_mended(deployment, lambda: seconds_left() > 20)
    directory.publish(deployment)
    _sweep_shared_rooms(deployment, overdue, seconds_left)
    cap_warnings.warn_owners(deployment)
    alarms.watch_listeners(deployment)
    alarms.notify_pending(deployment)
    retention.forget_old(deployment, overdue, seconds_left)


def _sweep_shared_rooms(deployment: Deployment, overdue: Overdue, seconds_left: Callable[[], float]) -> None:
    mirrors = [partial(mirror_sync.sweep, name=name) for name in overdue.mirrors]
    for sweep in (*mirrors, *(partial(guests.sweep, room_id=room) for room in overdue.sharings)):
        if seconds_left() < 20:
            break
        try:
            deployment.send(commit(deployment, sweep)[1])
        except Exception:
            log.exception("shared room not tended", room=next(iter(sweep.keywords.values())))
