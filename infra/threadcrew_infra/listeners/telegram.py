"""Long polling. Telegram keeps an update until a later offset is asked for.

Not through python-telegram-bot, which reads each update into its own classes: one that it cannot read would hold up
all the others, and the ingress has to get what a webhook would carry.
"""

import asyncio
from pathlib import Path

import httpx2
import msgspec

from threadcrew.bounded_http import bounded
from threadcrew.domain.record import Record
from threadcrew.intake.webhooks import LARGEST_BODY
from threadcrew.platforms.http import LARGEST_RESPONSE, decoded
from threadcrew.platforms.telegram.lookups import Outcome
from threadcrew_infra.addresses import is_local
from threadcrew_infra.listeners.ingress import Ingress
from threadcrew_infra.listeners.tokens import Tokens
from threadcrew_infra.platforms.telegram.setup import PATH, UPDATES, TelegramSetup
from threadcrew_infra.problem import Problem

_POLL_S = 25
_UPDATES_A_POLL = LARGEST_RESPONSE // LARGEST_BODY


class _Polled(Record, frozen=True):
    result: list[msgspec.Raw]


class _Numbered(Record, frozen=True):
    update_id: int


async def listen(setup: TelegramSetup, ingress: Ingress, _folder: Path, _tokens: Tokens) -> None:
    credentials, offset = setup.credentials, 0
    secret = {"x-telegram-bot-api-secret-token": credentials.webhook_secret}
    url = f"{credentials.api_url.rstrip('/')}/bot{credentials.token}/getUpdates"
    async with httpx2.AsyncClient(
        timeout=_POLL_S + 10, trust_env=not is_local(url), **bounded(httpx2, LARGEST_RESPONSE)
    ) as http:
        while True:
            updates, offset = read(await _poll(http, url, offset))
            for update in updates:
                await ingress.insist(PATH, lambda _: secret, update)


def read(polled: bytes) -> tuple[list[bytes], int]:
    """Return the updates and the offset that confirms them, or 0 for none: after an idle week, ids restart."""
    updates = list(map(bytes, decoded(polled, _Polled).result))
    return updates, decoded(updates[-1], _Numbered).update_id + 1 if updates else 0


async def _poll(http: httpx2.AsyncClient, url: str, offset: int) -> bytes:
    asked = {"offset": offset, "limit": _UPDATES_A_POLL, "timeout": _POLL_S, "allowed_updates": UPDATES}
    while True:
        response = await http.post(url, json=asked)
        if response.status_code == httpx2.codes.OK:
            return response.content
        if response.status_code == httpx2.codes.CONFLICT:
            raise Problem("Something else has begun to take this bot's messages. Give each stack a bot of its own.")
        if response.status_code != httpx2.codes.TOO_MANY_REQUESTS:
            raise Problem(f"It answered a poll with status {response.status_code}.")
        await asyncio.sleep(decoded(response.content, Outcome).parameters.retry_after)
