"""Every bot is told the date and the time, in its author's zone. The simulation begins on a Friday, at 08:00 UTC."""

import re

from tests.crews import BOTS, planned, question, will_plan

IN_TOKYO = r"It is now Friday, 2027-01-15, 17:0\d in the author's time zone, Asia/Tokyo \(UTC\+09:00\)"


def test_every_bot_of_a_plan_is_told(crew, chat):
    crew.configure(time_zone="Asia/Tokyo", bots=BOTS)
    will_plan(crew.model, planned("researcher", "writer"))
    crew.press(chat, question(chat, crew.tell(chat, "the report")), "Run")
    told = [call.bot for call in crew.model.calls if re.search(IN_TOKYO, call.user)]
    assert told == ["concierge", "planner", "researcher", "writer", "report"]


def test_history_shows_when_each_message_was_written(crew, chat):
    crew.configure(time_zone="Asia/Tokyo")
    root = crew.tell(chat, "@writer one")
    crew.clock.now += 24 * 3600
    crew.tell(chat, "@editor two", after=root)
    crew.tell(chat, "@writer three", after=root)
    times = re.findall(r"(\w+ 2027-01-\d\d 17):0\d", crew.model.calls[-1].user)
    assert times == ["Fri 2027-01-15 17"] * 2 + ["Sat 2027-01-16 17"] * 2


def test_a_request_that_has_waited_says_when_it_was_written(crew, slack):
    crew.model.queue("concierge", 401, 401)
    said = crew.tell(slack, "what is on tomorrow?")
    crew.clock.now += 24 * 3600
    crew.tell(slack, "continue", after=said)
    assert re.search("now Saturday.*wrote the request on Friday", crew.model.calls[-1].user, re.DOTALL)
    assert "wrote the request" not in crew.model.calls[0].user
