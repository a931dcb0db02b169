"""The simulation begins on Friday 2027-01-15, at 08:00 UTC."""

import pytest

from tests.crews import question
from tests.schedules import ASKING, at, scheduled, will_draft
from threadcrew.app.sweeper import sweep


@pytest.fixture
def draft(crew):
    def draft(chat, *replies, **where):
        will_draft(crew.model, *(replies or [scheduled()]))
        said = crew.tell(chat, ASKING, **where)
        return said, question(chat, said)

    return draft


@pytest.fixture
def make(crew, draft):
    """Gives the message that asked. The schedule has the id of its task."""

    def make(chat, cron="0 9 * * *", *, where=None, **fields):
        said, shown = draft(chat, scheduled(cron, **fields), **(where or {}))
        crew.press(chat, shown, "Schedule", (where or {}).get("author", "alice"))
        said.task = crew.task(said).id
        return said

    return make


@pytest.fixture
def sweep_at(crew):
    """Nothing has happened since the last sweep, as if the deployment had been down."""

    def sweep_at(moment, hold=()):
        crew.clock.now = max(crew.clock.now, at(moment))
        sweep(crew.roles["sweeper"].deployment, lambda: 55)
        crew.settle(hold)

    return sweep_at
