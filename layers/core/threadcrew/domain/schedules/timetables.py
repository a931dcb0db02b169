"""Validates a timetable and computes its occurrences. The ingress imports this module only when it needs it."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from threadcrew.domain.bots.facts import flattened
from threadcrew.domain.messages.routing import MAX_CHAIN_STEPS, bot_name, leading_names
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.intents import Timetable

LEAST_INTERVAL_MINUTES = 15
LONGEST_REQUEST = 1500

_LONGEST_CRON = 200
_MINUTES_A_DAY = 24 * 60


def tidied(timetable: Timetable) -> Timetable:
    """Normalizes a timetable. Names in front of its request pick bots, as they do in a message."""
    leading, request = leading_names(flattened(timetable.request))
    bots = tuple(map(bot_name, timetable.bots)) or leading
    return Timetable(request, " ".join(timetable.cron.split()), timetable.time_zone.strip(), bots)


def fault(timetable: Timetable, now: float) -> Phrase | None:
    if not 0 < len(timetable.request) <= LONGEST_REQUEST:
        return phrase("timetable.request", limit=LONGEST_REQUEST)
    if len(timetable.bots) > MAX_CHAIN_STEPS:
        return phrase("timetable.bots", limit=MAX_CHAIN_STEPS)
    if not _is_zone(timetable.time_zone):
        return phrase("timetable.zone", zone=timetable.time_zone[:60])
    if len(timetable.cron) > _LONGEST_CRON or len(timetable.cron.split()) != 5:
        return phrase("timetable.fields")
    try:
        times = times_of_day(fields(timetable))
    except CronSimError as error:
        return phrase("timetable.cron", detail=str(error))
    if min(b - a for a, b in pairwise([*times, times[0] + _MINUTES_A_DAY])) < LEAST_INTERVAL_MINUTES:
        return phrase("timetable.too_often", minutes=LEAST_INTERVAL_MINUTES)
    return None if next(occurrences(timetable, now), None) else phrase("timetable.never")


def occurrences(timetable: Timetable, after: float) -> Iterator[float]:
    """A time that the clocks skip comes as they change, and one that they repeat comes only the first time."""
    for moment in CronSim(_by_the_wall_clock(timetable.cron), local(timetable, after)):
        if moment.timestamp() > after:  # cronsim can give an hour's first pass when it is asked in the second
            after = moment.timestamp()
            yield after


def next_after(timetable: Timetable, after: float) -> float:
    """Returns the next occurrence. A valid timetable always has one, since the calendar repeats itself."""
    return next(occurrences(timetable, after))


def local(timetable: Timetable, at: float) -> datetime:
    return datetime.fromtimestamp(at, ZoneInfo(timetable.time_zone))


def fields(timetable: Timetable) -> CronSim:
    return CronSim(timetable.cron, datetime.fromtimestamp(0, UTC))


def times_of_day(cron: CronSim) -> list[int]:
    """Returns the times of day, in minutes after midnight."""
    return sorted(60 * hour + minute for hour in cron.hours for minute in cron.minutes)


def _by_the_wall_clock(cron: str) -> str:
    """cronsim ignores a clock change if the minute or the hour begins with a star. Only a job of every hour should."""
    minute, hour, days = cron.split(maxsplit=2)
    return cron if hour == "*" else f"{minute.replace('*', '0-59')} {hour.replace('*', '0-23')} {days}"


def _is_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (LookupError, ValueError, OSError, RecursionError):  # it imports a package for each part of the name
        return False
    return True
