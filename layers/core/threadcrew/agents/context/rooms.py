"""The room tools: read and search the rooms that guarantee 5 allows, for a bot in Lambda or on a host."""

import hashlib
from datetime import datetime, timedelta
from math import ceil

from threadcrew.agents.context.audience import ask, note_reading
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.readings import LONGEST_WAIT_S, Coverage, Reading, Span
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.schedules.time_zones import zone_of
from threadcrew.domain.task.room_calls import ReadRoom
from threadcrew.domain.task.task import Task
from threadcrew.platforms import platform_at
from threadcrew.prompts import readings
from threadcrew.prompts.fences import joined
from threadcrew.prompts.texts import TEXTS

_WORDS = TEXTS["room"]
_USUAL_SPAN_S = 7 * 24 * 3600
_MOST_READINGS = 8


class Rooms:
    """Serves one attempt. Each method returns the text for the model."""

    def __init__(self, deployment: Deployment, task: Task, most_chars: int) -> None:
        self._deployment, self._task, self._most_chars = deployment, task, most_chars
        self._zone = zone_of(task.author, deployment.settings)
        self.coverage = task.placement.coverage if task.placement else Coverage()
        """The task stores it between a host's calls."""

    @property
    def notes(self) -> list[Phrase]:
        """What the room is told was not covered, by all calls so far."""
        stops = filter(None, self.coverage.stops.values())
        times = (f"{datetime.fromtimestamp(at, self._zone):%Y-%m-%d %H:%M}" for at in stops)
        return [*(phrase("room.stopped", time=time) for time in times), *self.coverage.gaps]

    def read(self, room: str = "", since: str = "", until: str = "", words: str = "") -> str:
        """Read a span of a room, by default its last week. With `words`, search it, by default from its beginning."""
        try:
            end = self._moment(until, is_end=True) if until else self._deployment.clock()
            span = Span(self._moment(since) if since else 0 if words else end - _USUAL_SPAN_S, end)
        except (ValueError, OverflowError):
            return str(_WORDS["bad_time"])
        if not 0 <= span.since < span.until:
            return str(_WORDS["bad_time"])
        reading = self._reading(ReadRoom(self._task.id, self._task.attempts, room, span, self._most_chars, words))
        key, stops = hashlib.sha256(ascii((room, words)).encode()).hexdigest()[:16], self.coverage.stops
        is_covered = reading.excerpts or not reading.gaps
        if reading.stopped_at or (is_covered and span.since < stops.get(key, 0) <= span.until + 1):
            stops = stops | {key: reading.stopped_at}
        gaps = (*self.coverage.gaps, *(gap for gap in reading.gaps if gap not in self.coverage.gaps))
        self.coverage = self.coverage.replace(gaps=gaps, stops=stops)
        since, until = (readings.time_of(each, self._zone) for each in (span.since, span.until))
        covered = not words and _WORDS["span"].format(since=since, until=until)
        advice = _WORDS["cite"] if reading.excerpts else words and not reading.gaps and _WORDS["other_words"]
        return joined(covered, readings.text(reading, self._zone), advice)

    def _reading(self, call: ReadRoom) -> Reading:
        platform = platform_at(self._task.address).title
        if (wait_s := self.coverage.retry_at - self._deployment.clock()) > LONGEST_WAIT_S:
            return Reading(gaps=(phrase("room.rate_limited", platform=platform, seconds=ceil(wait_s)),))
        if self.coverage.count >= _MOST_READINGS:
            return Reading(gaps=(phrase("room.out_of_calls"),))
        self._deployment.sleep(max(wait_s, 0))
        reading = ask(self._deployment, call, Reading) or Reading(gaps=(phrase("room.failed", platform=platform),))
        if reading.excerpts:
            note_reading(self._deployment, self._task)
        self.coverage = self.coverage.replace(count=self.coverage.count + 1, retry_at=reading.retry_at)
        return reading

    def _moment(self, written: str, *, is_end: bool = False) -> float:
        """Parse a time in the author's zone. A span that ends on a date includes that day."""
        moment = datetime.fromisoformat(written := written.strip())
        moment += timedelta(days=is_end and len(written) <= len("2027-01-31"))
        return min(moment.replace(tzinfo=moment.tzinfo or self._zone).timestamp(), self._deployment.clock())
