"""Checks the keys of `limits` that are about money."""

import re
from dataclasses import replace

from threadcrew.domain.settings import Limits
from threadcrew_infra.config.fields import Mistake

KEYS = (
    *("monthly_dollars", "monthly_tokens", "person_daily_share"),
    *("bot_monthly_dollars", "room_monthly_dollars", "free_hosts"),
)

_MOST_DOLLARS = 50_000_000


def checked(limits: Limits) -> Limits:
    """With the names of bots and hosts in lower case, as they are everywhere else."""
    amounts: dict[tuple[str, ...], float | None] = {("monthly_dollars",): limits.monthly_dollars}
    for key in ("bot_monthly_dollars", "room_monthly_dollars"):
        amounts |= {(key, name): dollars for name, dollars in getattr(limits, key).items()}
    for path, dollars in amounts.items():
        if dollars is not None and not 0.01 <= dollars <= _MOST_DOLLARS:
            raise Mistake(f"write a number from 0.01 to {_MOST_DOLLARS:,}", *path)
    if limits.monthly_tokens is not None and limits.monthly_tokens < 1:
        raise Mistake("write a whole number of 1 or more", "monthly_tokens")
    if not 0.001 <= limits.person_daily_share <= 1:
        raise Mistake("write a share of the monthly cap from 0.001 to 1, such as 0.25", "person_daily_share")
    of_rooms = {room.rpartition(":")[2]: dollars for room, dollars in limits.room_monthly_dollars.items()}
    for room in (room for room in of_rooms if not re.fullmatch("[A-Za-z0-9_-]+", room)):
        raise Mistake("write the channel's or chat's id, such as C012AB3CD, not a name", "room_monthly_dollars", room)
    of_bots = {name.lower().removeprefix("@"): dollars for name, dollars in limits.bot_monthly_dollars.items()}
    free_hosts = tuple(map(str.lower, limits.free_hosts))
    return replace(limits, bot_monthly_dollars=of_bots, room_monthly_dollars=of_rooms, free_hosts=free_hosts)
