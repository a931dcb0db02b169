from itertools import islice

import pytest

from tests.schedules import at
from threadcrew.delivery.phrasebook import say
from threadcrew.domain.schedules.timetable_text import when
from threadcrew.domain.schedules.timetables import occurrences
from threadcrew.domain.task.intents import Timetable


@pytest.mark.parametrize(
    ("cron", "english", "chinese"),
    [
        ("0 9 * * MON-FRI", "every weekday, at 09:00", "每周一至周五，09:00"),
        ("30 8,17 * * 0-7", "every day, at 08:30, 17:30", "每天，08:30, 17:30"),
        ("0 9 * * 0,3", "every Wednesday, every Sunday, at 09:00", "每周三、每周日，09:00"),
        ("*/30 * * * *", "every day, at minute 0, 30 of every hour", "每天，每小时的第 0, 30 分"),
        ("5 9-15 * * *", "every day, at minute 5 of the hours 9, 10, 11, 12, 13, 14, 15", None),
        ("0 9 1,L * *", "on day 1 of the month, on the last day of the month, at 09:00", None),
        ("0 9 LW 6,12 *", "on the last weekday of the month, in June, December, at 09:00", None),
        ("0 9 * * 2#2", "on the second Tuesday of the month, at 09:00", "每月第二个周二，09:00"),
        ("0 9 * * 5L", "on the last Friday of the month, at 09:00", "每月最后一个周五，09:00"),
        ("0 9 13 * 5", "on day 13 of the month, and also every Friday, at 09:00", None),
        ("0 9 */15 * 5", "every Friday, but only on day 1, 16, 31 of the month, at 09:00", None),
        ("0 9 1-31 * 5", "every day, at 09:00", None),
    ],
)
def test_the_words_say_what_the_expression_does(cron, english, chinese):
    words = when(Timetable("", cron, "UTC"))
    assert say(words, "en") == f"{english} (UTC)"
    assert say(words, "zh-CN").startswith(chinese or "每")


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        # New York goes from 02:00 to 03:00 at 07:00 UTC
        ("0 9 * * *", "03-13 00:00", ["03-13 14:00", "03-14 13:00"]),
        ("15,45 2 * * *", "03-14 00:00", ["03-14 07:00", "03-15 06:15"]),
        ("*/30 2 * * *", "03-14 00:00", ["03-14 07:00", "03-15 06:00"]),
        ("0 */2 * * *", "03-14 04:30", ["03-14 05:00", "03-14 07:00", "03-14 08:00"]),
        # and from 02:00 back to 01:00 at 06:00 UTC
        ("*/30 1 * * *", "11-07 00:00", ["11-07 05:00", "11-07 05:30", "11-08 06:00"]),
        ("30 1 * * *", "11-07 06:10", ["11-08 06:30"]),
        ("0 * * * *", "11-07 04:30", ["11-07 05:00", "11-07 06:00", "11-07 07:00"]),
    ],
)
def test_a_skipped_or_repeated_time_comes_once_and_an_hourly_job_every_hour(cron, after, expected):
    found = occurrences(Timetable("", cron, "America/New_York"), at(f"2027-{after}Z"))
    assert list(islice(found, len(expected))) == [at(f"2027-{each}Z") for each in expected]
