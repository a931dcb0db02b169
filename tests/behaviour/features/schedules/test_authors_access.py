"""A run needs its platform's word that the author can still see where it is posted."""

import pytest

from tests.fakes.discord import GENERAL, GUILD, MANAGE_THREADS, PEOPLE, STAFF, VIEW
from tests.fakes.discord.state import PRIVATE_THREAD
from tests.schedules import runs

ALICE, ADMINISTRATOR = PEOPLE["alice"], 1 << 3


def overwrite(id_, allow=0, deny=0):
    return {"id": id_, "type": int(id_ == ALICE), "allow": str(allow), "deny": str(deny)}


HIDDEN = overwrite(GUILD, deny=VIEW)


@pytest.mark.parametrize(
    ("overwrites", "guild", "can_see"),
    [
        ([HIDDEN], {}, False),
        ([overwrite(STAFF, allow=VIEW), HIDDEN], {}, True),
        ([overwrite(STAFF, deny=VIEW)], {}, False),
        ([overwrite(ALICE, deny=VIEW), overwrite(STAFF, allow=VIEW)], {}, False),
        ([overwrite(ALICE, allow=VIEW), overwrite(STAFF, deny=VIEW)], {}, True),
        ([HIDDEN], {"staff_permissions": ADMINISTRATOR}, True),
        ([HIDDEN], {"guild_owner": "alice"}, True),
    ],
)
def test_on_discord_it_is_suspended_once_its_author_cannot_see_the_channel(
    crew, discord, make, sweep_at, overwrites, guild, can_see
):
    said = make(discord)
    discord.roles["alice"], discord.channels[GENERAL].overwrites = [STAFF], overwrites
    vars(discord).update(guild)
    sweep_at("2027-01-15 09:00Z")
    state = crew.store.schedules.get(said.task).state
    assert (len(runs(discord)), state) == ((1, "active") if can_see else (0, "suspended"))


@pytest.mark.parametrize(("members", "permissions", "count"), [([], 0, 0), ([ALICE], 0, 1), ([], MANAGE_THREADS, 1)])
def test_a_private_threads_schedule_runs_only_for_who_can_see_that(
    discord, make, sweep_at, members, permissions, count
):
    thread = discord.channels[make(discord).place.thread]
    thread.type, thread.owner, thread.members = PRIVATE_THREAD, PEOPLE["bob"], members
    discord.roles["alice"], discord.staff_permissions = [STAFF], permissions
    sweep_at("2027-01-15 09:00Z")
    assert len(runs(discord)) == count


def test_a_run_is_refused_if_telegram_will_not_say_whether_its_author_is_there(crew, telegram, make, sweep_at):
    said = make(telegram)
    asked = len(crew.model.calls)
    telegram.fail("who", *["Bad Request: CHAT_ADMIN_REQUIRED"] * 50)
    sweep_at("2027-01-15 09:00Z")
    crew.wait(12 * 60)
    schedule = crew.store.schedules.get(said.task)
    assert (len(crew.model.calls), crew.store.tasks.get(schedule.last_task).state) == (asked, "refused")
