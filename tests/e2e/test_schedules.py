import time
from datetime import UTC, datetime

from tests.crews import question
from tests.schedules import ASKING, REQUEST, at, runs, scheduled, will_draft
from tests.stack import on_both_engines, until


@on_both_engines
def test_a_schedule_at_a_time_that_the_clocks_skip_runs_once_late_and_is_next_due_as_they_change(stack):
    slack, store = stack.slack, stack.deployment.store
    # On the last Sunday of March, Berlin goes from 02:00 to 03:00, at 01:00 UTC.
    will_draft(stack.model, scheduled("30 2 * 3 0L", time_zone="Europe/Berlin", bots=["writer"]))
    said = stack.tell(slack, ASKING)
    shown = until(lambda: question(slack, said))
    assert shown.text.count("03:00 CEST") == 3
    until(lambda: slack.statuses(said)[-1] == "asking")
    stack.deliver(slack, slack.press(shown, shown.buttons["Schedule"]))
    (schedule,) = until(lambda: store.schedules.of("slack:U0ALICE"))

    batch = store.batch(time.time())
    batch.put_schedule(schedule.replace(next_at=at("2024-03-31 01:00Z")))  # as if the stack had been down since
    batch.commit()

    def swept():
        stack.sweep()
        return store.schedules.get(schedule.id)

    after = until(lambda: (now := swept()).last_task and now.run is None and now, every=0.3)
    until(lambda: slack.showing(f"writer answers: {REQUEST}"))
    (run,) = runs(slack)
    assert "It is late: it was due on Sunday 2024-03-31 03:00 CEST" in run.text
    assert stack.model.bots.count("writer") == 1
    assert (after.next_at, after.failures) == (schedule.next_at, 0)
    assert f"{datetime.fromtimestamp(after.next_at, UTC):%m %a %H:%M}" == "03 Sun 01:00"

    assert stack.outcome(slack, stack.tell(slack, f"schedules delete {schedule.id}")) == "done"
    assert store.schedules.get(schedule.id) is None
