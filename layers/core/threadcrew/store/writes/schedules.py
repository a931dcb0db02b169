"""Writes schedules."""

from threadcrew.domain.schedules.schedule import Schedule
from threadcrew.store import keys
from threadcrew.store.table import Delete, Listing, Put
from threadcrew.store.writes.base import Writes, encode


class ScheduleWrites(Writes):
    def add_schedule(self, schedule: Schedule) -> None:
        self.put_schedule(schedule)
        self._writes += [Put(key, encode(schedule.id)) for key in keys.entries_of_schedule(schedule)]

    def put_schedule(self, schedule: Schedule) -> None:
        listing = Listing(keys.SCHEDULES, schedule.created_at)
        self._replace(keys.schedule(schedule.id), schedule, schedule.due_at, listing)

    def delete_schedule(self, schedule: Schedule) -> None:
        self._writes.append(Delete(keys.schedule(schedule.id), schedule.version))
        self._writes += map(Delete, keys.entries_of_schedule(schedule))
