"""Checks the sections `limits` and `retention`, whose dataclasses belong to the domain."""

import math
import re
from dataclasses import asdict, replace

from threadcrew.domain.settings import Limits, Retention
from threadcrew_infra.config.fields import Mistake

LARGEST = 50_000_000

_CAPS = {
    **dict.fromkeys(("monthly_dollars", "bot_monthly_dollars", "room_monthly_dollars"), (0.01, LARGEST)),
    "monthly_tokens": (1, math.inf),
    "person_daily_share": (0.001, 1),
}
_LEAST = {"retry_delay_s": 0, "task_hops": 0, "lease_s": 3, "host_lease_s": 3}
_MOST = {
    "wake_window_s": (600, "the wake buffer keeps work for 600 seconds. Write at most that"),
    "refresh_s": (60, "a change has to reach the functions within a minute. Write at most 60"),
}
_RETENTION_DAYS = 2, 10_000


def range_of(key: str) -> tuple[float, float]:
    """The least and the greatest number that a key of either section takes."""
    if hasattr(Retention, key):
        return _RETENTION_DAYS
    return _CAPS.get(key) or (_LEAST.get(key, 1), _MOST[key][0] if key in _MOST else LARGEST)


def checked_retention(retention: Retention) -> Retention:
    """A platform may deliver a message again for a day, and only its stored task shows that to be a duplicate."""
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


def _is_allowed(key: str, number: float | None) -> bool:
    return number is None or _CAPS[key][0] <= number <= _CAPS[key][1]


def _checked_caps(limits: Limits) -> Limits:
    """Also puts the names of bots and hosts in lower case, as they are everywhere else."""
    amounts: dict[tuple[str, ...], float | None] = {("monthly_dollars",): limits.monthly_dollars}
    for key in ("bot_monthly_dollars", "room_monthly_dollars"):
        amounts |= {(key, name): dollars for name, dollars in getattr(limits, key).items()}
    for path, dollars in amounts.items():
        if not _is_allowed(path[0], dollars):
            raise Mistake(f"write a number from 0.01 to {LARGEST:,}", *path)
    if not _is_allowed("monthly_tokens", limits.monthly_tokens):
        raise Mistake("write a whole number of 1 or more", "monthly_tokens")
    if not _is_allowed("person_daily_share", limits.person_daily_share):
        raise Mistake("write a share of the monthly cap from 0.001 to 1, such as 0.25", "person_daily_share")
    of_rooms = {room.rpartition(":")[2]: dollars for room, dollars in limits.room_monthly_dollars.items()}
    for room in (room for room in of_rooms if not re.fullmatch("[A-Za-z0-9_-]+", room)):
        raise Mistake("write the channel's or chat's id, such as C012AB3CD, not a name", "room_monthly_dollars", room)
    of_bots = {name.lower().removeprefix("@"): dollars for name, dollars in limits.bot_monthly_dollars.items()}
    free_hosts = tuple(map(str.lower, limits.free_hosts))
    return replace(limits, bot_monthly_dollars=of_bots, room_monthly_dollars=of_rooms, free_hosts=free_hosts)
