"""Finds a message's task by its link, and prints a task's timeline."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from threadcrew import platforms
from threadcrew.domain.audit import SYSTEM, AuditEvent
from threadcrew.domain.messages.message import Message, platform_of
from threadcrew.domain.settings import App
from threadcrew.domain.task.task import task_id
from threadcrew_infra.problem import Problem

if TYPE_CHECKING:
    from threadcrew.deployment import Deployment


def as_id(text: str) -> str | None:
    return named if re.fullmatch(r"[0-9][0-9a-z]{11}", named := text.strip(" `<>").lower()) else None


def task_named(deployment: "Deployment", link: str) -> str:
    """Returns the id of the task behind a link to a request, or to any of our posts about it."""
    messages = [
        _as_stored(deployment, key, app, message)
        for key, app in deployment.settings.apps.items()
        for message in platforms.inbound(
            platform_of(key), _with_all(deployment, key, app), deployment.credentials(key)
        ).locate(link.strip(" <>"))
    ]
    tasks = [
        posted.task if (posted := deployment.store.conversations.posted(each.address, each.id)) else task_id(each)
        for each in messages
    ]
    joined = {id_: envelope.joins for id_, envelope in deployment.store.tasks.envelopes(set(tasks)).items()}
    tasks = [joined.get(task) or task for task in tasks]
    if tasks:  # a Slack link does not say which workspace or app it is for
        return next((task for task in tasks if deployment.store.audit.of_task(task)), tasks[0])
    raise Problem(
        "Give a task's id, or the link to a message in one of this stack's chats. "
        "`threadcrew audit --person ID` finds a task that no link leads to."
    )


def _as_stored(deployment: "Deployment", key: str, app: App, message: Message) -> Message:
    """Gives a message its chat's original id. If the chat has moved, the link has the new one."""
    moves = platforms.chat_moves(platform_of(key), app, deployment.credentials(key))
    known = deployment.store.installations.get(message.address.installation_key)
    return moves.readdressed(message, known.id) if moves and known and known.keeps_its_address else message


def _with_all(deployment: "Deployment", key: str, app: App) -> App:
    return app.replace(installations=tuple(each.id for each in deployment.store.installations.all() if each.app == key))


def timeline(events: list[AuditEvent]) -> Iterator[tuple[str, ...]]:
    for index, event in enumerate(events):
        mark = "┌" if index == 0 else "└" if index == len(events) - 1 else "├"
        yield f"+{event.at - events[0].at:.2f} s", f"{mark} {event.event}", details(event)


def details(event: AuditEvent) -> str:
    parts = (
        event.bot,
        event.actor != SYSTEM and f"by {event.actor}",
        event.attempt and f"attempt {event.attempt}",
        event.reason,
        event.seconds is not None and f"took {event.seconds:.1f} s",
        event.tokens and f"{event.tokens:,} tokens",
        event.event == "charged" and ("cost unknown" if event.dollars is None else f"${event.dollars:.4f}"),
    )
    return ", ".join(str(part) for part in parts if part)
