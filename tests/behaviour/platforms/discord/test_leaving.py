"""A guild that we are no longer in."""

import pytest

from tests.behaviour.platforms.discord.acting import ending, hear
from tests.fakes.discord import GUILD, OTHER_GUILD
from threadcrew.domain.task.effects import Dispatch


def test_a_kick_drops_the_guild_at_once_and_ends_its_tasks(crew, discord):
    said = crew.tell(discord, "@writer @editor a poem", hold=Dispatch)
    assert crew.deliver(discord, discord.leave()) == 200
    assert ending(crew) == "left"
    crew.wait(120)
    assert (crew.task(said).state, "editor" in crew.model.bots, crew.unfinished()) == ("stopped", False, [])


def test_a_configured_guild_works_again_once_the_bot_is_back_whatever_comes_late(crew, discord):
    hear(crew, discord, kick := discord.leave())
    crew.wait(60)
    discord.guilds.add(GUILD)
    assert discord.texts(crew.tell(discord, "hello")) == ["concierge answers: hello"]
    hear(crew, discord, kick)
    assert ending(crew) is None


def test_an_outage_of_a_guild_drops_nothing(crew, discord):
    crew.wait(300)
    hear(crew, discord, discord.go_down())
    hear(crew, discord, discord.ready())
    assert ending(crew) is None


def test_the_guild_list_drops_a_guild_that_is_gone_but_not_in_its_first_five_minutes(crew, discord):
    discord.leave()
    hear(crew, discord, discord.ready())
    assert ending(crew) is None
    crew.wait(300)
    hear(crew, discord, discord.ready())
    assert ending(crew) == "left"


def test_a_partial_guild_list_drops_nothing(crew, discord):
    crew.wait(300)
    hear(crew, discord, discord.ready(OTHER_GUILD))
    assert (discord.calls.count("get_guild"), ending(crew)) == (1, None)


@pytest.mark.parametrize("action", ["check", "list"])
@pytest.mark.parametrize("fault", ["429", "500", "cut"])
def test_a_guild_is_not_dropped_while_discord_cannot_say(crew, discord, action, fault):
    crew.wait(300)
    discord.leave()
    discord.fail(action, fault)
    hear(crew, discord, discord.ready())
    assert ending(crew) is None
    crew.wait(1900)
    assert ending(crew) == "left"


def test_a_guild_that_discord_calls_unknown_but_still_lists_is_kept(crew, discord):
    discord.fail("check", "Unknown Guild")
    crew.wait(1900)
    assert (discord.calls.count("get_guild"), ending(crew)) == (1, None)


def test_a_token_that_was_reset_drops_the_guild(crew, discord):
    discord.token = "another"
    crew.wait(1900)
    assert ending(crew) == "revoked"
