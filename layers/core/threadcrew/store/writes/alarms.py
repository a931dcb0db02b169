from threadcrew.domain.alarms import Alarm
from threadcrew.store import keys
from threadcrew.store.writes.base import Writes


class AlarmWrites(Writes):
    def put_alarm(self, alarm: Alarm) -> None:
        self._replace(keys.alarm(alarm.name), alarm)
