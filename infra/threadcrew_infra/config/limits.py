"""Checks the sections `limits` and `retention`, whose dataclasses belong to the domain."""

import math
import re
from dataclasses import asdict, replace

from threadcrew.domain.messages.message import ROOM_ID
from threadcrew.domain.settings import Limits, Retention
from threadcrew.platforms import with_our_room_id
from threadcrew_infra.config.fields import Mistake

LARGEST = 50_000_000

_DOLLARS = 0.01, LARGEST, f"write a number from 0.01 to {LARGEST:,}"
_CAPS = {
    **dict.fromkeys(("monthly_dollars", "bot_monthly_dollars", "room_monthly_dollars"), _DOLLARS),
    "monthly_tokens": (1, math.inf, "write a whole number of 1 or more"),
    "person_daily_share": (0.001, 1, "write a share of the monthly cap from 0.001 to 1, such as 0.25"),
}
_LEAST = {"retry_delay_s": 0, "task_hops": 0, "lease_s": 3, "host_lease_s": 3}
_MOST = {
    "wake_window_s": (600, "the wake buffer keeps work for 600 seconds. Write at most that"),
    "tool_approval_s": (604_800, "an approval waits for a week at most. Write at most 604800"),
    "refresh_s": (60, "a change has to reach the functions within a minute. Write at most 60"),
}
_RETENTION_DAYS = 2, 10_000


def range_of(key: str) -> tuple[float, float]:
    """The least and the greatest number that a key of either section takes."""
    if hasattr(Retention, key):
        return _RETENTION_DAYS
    return _CAPS[key][:2] if key in _CAPS else (_LEAST.get(key, 1), _MOST[key][0] if key in _MOST else LARGEST)


def checked_retention(retention: Retention) -> Retention:
    """Requires two days or more: a platform may redeliver for a day, and only the stored task shows the duplicate."""
    least, most = _RETENTION_DAYS
    for name, days in asdict(retention).items():
        if days is not None and not least <= days <= most:
            raise Mistake(f"write a number of days from {least} to {most:,}", name)
    return retention


def checked_limits(limits: Limits) -> Limits:
    for name, value in asdict(limits).items():
        if name in (*_CAPS, "free_hosts"):
            continue
        numbers = list(value) if isinstance(value, tuple) else [value]
        if not numbers or numbers != sorted(set(numbers)):
            raise Mistake("list one or more times in seconds, each later than the one before", name)
        if numbers[0] < (least := _LEAST.get(name, 1)) or numbers[-1] > LARGEST:
            raise Mistake(f"write a whole number from {least} to {LARGEST:,}", name)
        if name in _MOST and value > _MOST[name][0]:
            raise Mistake(_MOST[name][1], name)
    return _checked_caps(limits)


def _checked_caps(limits: Limits) -> Limits:
    """Checks the spending caps, and normalises the names of their bots, rooms and hosts."""
    for key, (least, most, advice) in _CAPS.items():
        value = getattr(limits, key)
        for name, amount in value.items() if isinstance(value, dict) else [(None, value)]:
            if amount is not None and not least <= amount <= most:
                raise Mistake(advice, key) if name is None else Mistake(advice, key, name)
    of_rooms = {with_our_room_id(room).rpartition(":")[2]: cap for room, cap in limits.room_monthly_dollars.items()}
    for room in (room for room in of_rooms if not re.fullmatch(ROOM_ID, room)):
        raise Mistake("write the channel's or chat's id, such as C012AB3CD, not a name", "room_monthly_dollars", room)
    of_bots = {name.lower().removeprefix("@"): dollars for name, dollars in limits.bot_monthly_dollars.items()}
    free_hosts = tuple(map(str.lower, limits.free_hosts))
    return replace(limits, bot_monthly_dollars=of_bots, room_monthly_dollars=of_rooms, free_hosts=free_hosts)
