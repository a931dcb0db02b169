"""The time as an author sees it."""

from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from threadcrew.domain.messages.message import Author
from threadcrew.domain.settings import Settings


def zone_of(author: Author, settings: Settings) -> ZoneInfo:
    """The zone of the author's profile or browser, or else the deployment's. An unknown name counts as none."""
    try:
        return ZoneInfo(author.time_zone or settings.time_zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(settings.time_zone)


def local_time(moment: float, author: Author, settings: Settings) -> datetime:
    return datetime.fromtimestamp(moment, zone_of(author, settings))
