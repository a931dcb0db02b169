"""Guarantee 1: a webhook gets 2xx only once what it carried is stored."""

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NamedTuple

from threadcrew import platforms
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.inbound import InboundMessage, Overheard
from threadcrew.domain.messages.message import Address, platform_of
from threadcrew.domain.messages.notes import Note
from threadcrew.domain.task.effects import Signal
from threadcrew.http_events import raw_body
from threadcrew.intake import installations
from threadcrew.intake.reception import receive
from threadcrew.log import log
from threadcrew.platforms.chat_moves import ChatMoves
from threadcrew.platforms.contract import Inbound
from threadcrew.platforms.events import Amended, Event, Handshake, WatchQuery
from threadcrew.store import DuplicateWrite
from threadcrew.tasks import chat_moves
from threadcrew.tasks.commits import commit

LARGEST_BODY = 1024 * 1024
STORE_WITHIN_S = 2.5
REPLY_WITHIN_S = 2.8  # Slack waits for three
SIGNALS_WITHIN_S = 1
"""How long the signals get after a slow write. A platform may wait less long for a button than for a message."""
HEALTH_ROUTE = "GET /health"
PLATFORM_BY_ROUTE = {f"POST {path}": name for name, each in platforms.PLATFORMS.items() for path in each.webhooks}

_threads = ThreadPoolExecutor(max_workers=512)  # made as they are needed, so that no request waits for one


class Reply(NamedTuple):
    status: int
    text: str = ""
    media_type: str = "text/plain; charset=utf-8"


def handle_request(deployment: Deployment, event: Mapping[str, Any]) -> dict[str, Any]:
    """Takes an API Gateway event, and returns its response."""
    reply = Reply(200, "ok")
    if event["routeKey"] != HEALTH_ROUTE:
        reply = handle_webhook(deployment, PLATFORM_BY_ROUTE[event["routeKey"]], event["headers"], raw_body(event))
    return {"statusCode": reply.status, "headers": {"content-type": reply.media_type}, "body": reply.text}


def handle_webhook(deployment: Deployment, platform: str, headers: Mapping[str, str], body: bytes) -> Reply:
    if len(body) > LARGEST_BODY:
        return Reply(413, "The body is over 1 MB.")
    started, extra_s = time.monotonic(), platforms.PLATFORMS[platform].extra_wait_s
    try:
        # A write that we stop waiting for may still land. The platform's retry then finds a duplicate.
        reply, signals = _threads.submit(_store, deployment, platform, headers, body).result(STORE_WITHIN_S + extra_s)
    except Exception:
        log.exception("not stored", platform=platform)
        return Reply(503, "The message was not stored. Send it again.")
    left_s = started + REPLY_WITHIN_S - time.monotonic()
    wait(
        [_threads.submit(deployment.send, [signal]) for signal in signals],
        timeout=min(left_s + extra_s, max(left_s, SIGNALS_WITHIN_S)),
    )
    return reply


def _store(
    deployment: Deployment, platform: str, headers: Mapping[str, str], body: bytes
) -> tuple[Reply, list[Signal]]:
    apps = {key: app for key, app in deployment.settings.apps.items() if platform_of(key) == platform}
    if not apps:
        return Reply(404, "This platform is not configured."), []
    # An event is from the app whose secret it bears, so none can reach another app's installations.
    failure = None
    for key, app in apps.items():
        credentials = deployment.credentials(key)
        inbound = platforms.inbound(platform, app, credentials)
        try:
            if not inbound.is_authentic(headers, body, deployment.clock()):
                continue
        except Exception as error:  # another app may still know the request
            failure = error
            continue
        text, signals = _take(deployment, key, inbound, platforms.chat_moves(platform, app, credentials), body)
        return Reply(200, text or inbound.acknowledge_other(body), platforms.PLATFORMS[platform].replies_in), signals
    if failure:
        raise failure
    log.warning("not authentic", platform=platform)
    return Reply(401, "The signature or secret is wrong, or too old."), []


def _take(
    deployment: Deployment, app: str, inbound: Inbound, moves: ChatMoves | None, body: bytes
) -> tuple[str, list[Signal]]:
    try:
        event, notes = inbound.read(body), inbound.notes(body)
    except (ValueError, RecursionError) as error:
        # A retry would fail alike, and on Telegram it would hold up the whole chat.
        log.warning("unusable body", app=app, error=type(error).__name__)
        return "", []
    if notes:
        _keep_notes(deployment, app, notes)
    match event := _placed(deployment, app, moves, event):
        case None:
            return "", []
        case Handshake(reply):
            return reply, []
        case InboundMessage():
            receipt = receive(deployment, event)
            return inbound.acknowledge(event, in_private=not receipt.is_echoed), receipt.signals
        case Overheard():
            return "", _overhear(deployment, event) if deployment.watching(event.message.address) else []
        case WatchQuery():
            return " ".join(_watched_rooms(deployment, app)), []
        case Amended():
            from threadcrew.intake.edits import amend  # a request's cold start does without it

            return "", commit(deployment, lambda transaction: amend(transaction, event, deployment))[1]
        case _:
            return commit(deployment, lambda transaction: installations.take(transaction, app, event))


def _placed(deployment: Deployment, app: str, moves: ChatMoves | None, event: Event | None) -> Event | None:
    """Returns the event with the address that our records use, or None if it cannot concern us."""
    if isinstance(event, Overheard) and not _watched_rooms(deployment, app):
        return None
    if isinstance(event, Overheard | Amended) and event.is_partial:
        from threadcrew.intake import completion  # a request's cold start does without it

        event = completion.of_event(deployment, event)
    if moves and isinstance(event, InboundMessage | Overheard | Amended):
        return chat_moves.readdressed(deployment, moves, event)
    return event


def _keep_notes(deployment: Deployment, app: str, notes: Sequence[Note]) -> None:
    """Strangers cannot fill the table: only the notes of this app's linked installations are stored."""
    platform = platform_of(app)
    places = {Address(platform, note.installation, "") for note in notes}
    linked = {place.installation for place in places if place.app == app and deployment.installation(place)}
    deployment.notes(platform).keep(note for note in notes if note.installation in linked)


def _watched_rooms(deployment: Deployment, app: str) -> list[str]:
    return sorted({each.address.room for each in deployment.message_triggers if each.address.app == app})


def _overhear(deployment: Deployment, heard: Overheard) -> list[Signal]:
    from threadcrew.intake import overheard  # a room without triggers does without it

    try:
        return commit(deployment, lambda transaction: overheard.receive(transaction, heard))[1]
    except DuplicateWrite:
        log.info("duplicate message", conversation=heard.message.address.conversation)
        return []
