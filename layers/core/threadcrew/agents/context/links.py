"""Reads a request's links to messages as quotations, for a bot in Lambda or on a host."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import tzinfo

from threadcrew.agents.context.audience import ask
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.message import Message, Quote
from threadcrew.domain.messages.readings import MOST_LINKS, Reading
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.room_calls import ReadLinks
from threadcrew.domain.task.task import Task
from threadcrew.platforms import PLATFORMS
from threadcrew.prompts import readings

_CHARS = 32_000
_WITHIN_S = 12
"""The function that sends a step to its host has 20 seconds in all."""


def in_request(task: Task, message: Message) -> list[str]:
    """Return the links to messages of any platform. A step that does not see its conversation follows none."""
    if not (task.sees_conversation and "://" in message.text):
        return []
    patterns = filter(None, (platform.message_links for platform in PLATFORMS.values()))
    return list(dict.fromkeys(found[0] for pattern in patterns for found in re.finditer(pattern, message.text)))


def with_linked(
    deployment: Deployment, task: Task, message: Message, zone: tzinfo | None
) -> tuple[Message, list[Phrase]]:
    """Return the request with a quotation for each link, and notes for the room on what was not read."""
    if not (links := in_request(task, message)):
        return message, []
    wanted = links[:MOST_LINKS]
    failed = [Reading(gaps=(phrase("room.link_failed", link=link),)) for link in wanted]
    read = dict(zip(wanted, _read(deployment, task, wanted) or failed, strict=True))
    if more := links[MOST_LINKS:]:
        read[more[0]] = Reading(gaps=(phrase("room.more_links", count=MOST_LINKS),))
    quotes = (Quote(readings.text(each, zone), link, is_linked=True) for link, each in read.items())
    notes = [gap for each in read.values() for gap in each.gaps]
    return message.replace(forwards=(*message.forwards, *quotes)), notes


def _read(deployment: Deployment, task: Task, links: list[str]) -> list[Reading] | None:
    thread, call = ThreadPoolExecutor(1), ReadLinks(task.id, tuple(links), _CHARS // len(links))
    try:
        return thread.submit(ask, deployment, call, list[Reading]).result(_WITHIN_S)
    except TimeoutError:
        return None
    finally:
        thread.shutdown(wait=False)
