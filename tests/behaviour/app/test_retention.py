from tests.fakes.chat import Sent
from tests.fakes.models import BROKEN
from tests.fakes.web import WebClient

DAY_S = 24 * 3600


def days_pass(crew, days):
    crew.clock.now += days * DAY_S
    crew.wait(61)


def holding(crew, text):
    return [key for key, row in crew.table.rows.items() if text.encode() in row.body]


def test_by_default_all_is_kept(crew, slack):
    crew.tell(slack, "hello")
    before = set(crew.table.rows)
    days_pass(crew, 5000)
    assert set(crew.table.rows) == before


def test_old_messages_go_with_every_copy_and_their_audit_events_in_their_own_time(crew, platform):
    task = crew.task(crew.tell(platform, "@researcher @writer OLD-WORDS")).id
    days_pass(crew, 20)
    crew.tell(platform, "NEW-WORDS")
    crew.configure(retention={"messages_days": 30, "audit_days": 60})
    days_pass(crew, 9)
    assert holding(crew, "OLD-WORDS")
    days_pass(crew, 2)
    assert (holding(crew, "OLD-WORDS"), bool(holding(crew, "NEW-WORDS"))) == ([], True)
    assert (crew.store.tasks.get(task), bool(crew.store.audit.of_task(task))) == (None, True)
    days_pass(crew, 30)
    assert (crew.store.audit.of_task(task), bool(list(crew.store.audit.between()))) == ([], True)


def test_an_unfinished_task_outlives_the_retention_and_can_still_go_on(crew, slack):
    crew.configure(retention={"messages_days": 2, "audit_days": 2}, limits={"step_attempts": 1})
    crew.model.queue("writer", BROKEN)
    said = crew.tell(slack, "@researcher @writer the report")
    days_pass(crew, 100)
    crew.tell(slack, "continue", after=said)
    assert (slack.statuses(said)[-1], "researcher answers" in crew.model.last("writer").user) == ("done", True)


def test_an_unfinished_task_keeps_the_files_that_it_was_given_and_has_made(crew, slack):
    crew.configure(limits={"step_attempts": 1})
    crew.model.queue("researcher", 'Here.\n<attach name="a.csv">\nMADE\n</attach>')
    crew.model.queue("writer", BROKEN)
    said = crew.tell(slack, "@researcher @writer the report", files=[Sent("a.html", b"<p>GIVEN</p>", "text/html")])
    days_pass(crew, 100)
    crew.wait(600)
    crew.model.reply = "Fine."
    crew.tell(slack, "continue", after=said)
    assert [word in crew.model.last("writer").user for word in ("GIVEN", "MADE")] == [True, True]
    crew.wait(600)
    assert crew.blobs.objects == {}


def test_a_rooms_version_never_goes_back(crew):
    crew.configure(retention={"messages_days": 2})
    crew.tell(WebClient(crew.request), "hello")
    version = crew.store.rooms.get("alice").version
    days_pass(crew, 3)
    assert crew.store.rooms.get("alice").version == version > 1
