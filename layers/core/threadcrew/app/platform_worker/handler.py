"""Routes the platform worker's calls."""

import asyncio
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from threadcrew.accounts import verification
from threadcrew.app.platform_worker import albums, deferred, history, lookups
from threadcrew.app.platform_worker.attachments import fetch_earlier, gather
from threadcrew.deployment import Deployment
from threadcrew.domain.phrases import phrase
from threadcrew.domain.record import Record
from threadcrew.domain.task import effects, lifecycle
from threadcrew.domain.task.attempt_results import CaughtUp, Gathered
from threadcrew.domain.task.effects import ForInstallationWorker, ForPlatformWorker, PlatformCall, Signal
from threadcrew.domain.task.room_calls import RoomCall
from threadcrew.domain.task.task import Task
from threadcrew.features.federation import file_copies, file_grants, outbox, transport
from threadcrew.features.schedules import occurrences
from threadcrew.intake import authorization
from threadcrew.log import log
from threadcrew.tasks import attempts

WorkerCall = ForPlatformWorker | PlatformCall
Reply = Record | Sequence[Record] | Mapping[str, object] | str | bool | None


def handle(
    deployment: Deployment,
    call: WorkerCall,
    seconds_left: Callable[[], float],
    sleep: Callable[[float], None],
    post: transport.HttpPost | None = None,
) -> Reply:
    log.info("platform worker called", call=type(call).__name__)
    if isinstance(call, PlatformCall):
        return _reply_to(deployment, call)
    send = partial(_send, deployment, lambda own: handle(deployment, own, seconds_left, sleep, post))
    match call:
        case effects.Assemble(album):
            albums.assemble(deployment, album, sleep, send)
        case effects.RetryDeferred(queue):
            deferred.retry(deployment, queue, sleep, send)
        case effects.RunSchedule(schedule):
            occurrences.receive(deployment, schedule)
        case effects.RunTrigger(trigger):
            from threadcrew.features.triggers import due_events  # a cold start for a file does without it

            due_events.receive(deployment, trigger)
        case effects.FlushPeerOutbox():
            outbox.send(deployment, post or partial(transport.over_http, deployment.settings.url), call)
        case effects.Gather(task_id, attempt) if task := attempts.claim(deployment, task_id, attempt):
            abandoned, too_slow = threading.Event(), phrase("reason.fetch_timeout")
            work = asyncio.to_thread(gather, deployment, task, abandoned, send)
            with asyncio.Runner() as runner:
                try:
                    runner.run(attempts.see_through(deployment, task, work, seconds_left, too_slow))
                finally:
                    abandoned.set()
    return None


def _reply_to(deployment: Deployment, call: PlatformCall) -> Reply:
    if isinstance(call, RoomCall):
        from threadcrew.app.platform_worker import room_calls  # a cold start for a file does without it

        return room_calls.reply_to(deployment, call)
    if isinstance(call, effects.ConsoleCall):
        return _reply_to_console(deployment, call)
    match call:
        case effects.SignGrant():
            return file_grants.sign(deployment, call)
        case effects.CopyFile():
            return file_copies.make(deployment, call)
        case effects.Verify(identity, installation):
            return verification.verify(deployment, identity, installation)
        case effects.CatchUp(task_id, attempt, count):
            task = _task_of_attempt(deployment, task_id, attempt)
            return history.catch_up(deployment, task, count) if task else CaughtUp(failed=True)
        case effects.FetchFile(task_id, attempt, attachment):
            task = _task_of_attempt(deployment, task_id, attempt)
            return fetch_earlier(deployment, task, attachment) if task else Gathered()
    return None


def _reply_to_console(deployment: Deployment, call: effects.ConsoleCall) -> Reply:
    match call:
        case effects.FindAuthor(task_id) if task := deployment.store.tasks.get(task_id):
            return authorization.is_still_in_room(deployment, task)
        case effects.FindMember(address, person):
            return authorization.as_member(deployment, address, person)
        case effects.SealSecret(secret):
            return deployment.secret_store.encrypt_text(secret, "trigger")
        case effects.FindPerson():
            return lookups.find_person(deployment, call)
        case effects.FindRooms():
            return lookups.find_rooms(deployment, call)
    return None


def _task_of_attempt(deployment: Deployment, task_id: str, attempt: int) -> Task | None:
    """Returns the task, if this attempt is still wanted and its step may see the conversation."""
    task = deployment.store.tasks.get(task_id)
    return task if task and lifecycle.holds(task, attempt) and task.sees_conversation else None


def _send(deployment: Deployment, do: Callable[[ForPlatformWorker], object], signals: Iterable[Signal]) -> None:
    """This worker may invoke neither worker, so it does its own signals now and leaves the others to the sweeper."""
    signals = list(signals)
    deployment.send(signal for signal in signals if not isinstance(signal, ForPlatformWorker | ForInstallationWorker))
    for signal in signals:
        if isinstance(signal, ForPlatformWorker):
            do(signal)
