"""Connecting a Discord app."""

import pytest

from tests.fakes import discord as fake
from tests.simulation import URL
from threadcrew_infra.platforms import applied_setups
from threadcrew_infra.platforms.discord import setup as setting_up
from threadcrew_infra.problem import Problem


@pytest.fixture
def setup(crew, discord, monkeypatch):
    monkeypatch.setattr(setting_up, "TRY_ADDRESS_EVERY_S", 0)
    return applied_setups(crew.deployment)["discord"]


def test_connecting_gives_discord_our_address_and_leaves_another_stacks_alone(discord, setup):
    theirs, ours = "https://another.invalid/discord/interactions", f"{URL}/discord/interactions"
    discord.endpoint = theirs
    assert "--take-over" in setup.attach(URL)
    setup.detach(URL)
    assert discord.endpoint == theirs
    setup.attach(URL, take_over=True)
    assert discord.endpoint == ours
    setup.detach(URL)
    assert discord.endpoint is None


def test_connecting_waits_for_an_ingress_that_has_not_heard_of_the_app_yet(discord, setup):
    discord.fail("connect", *["Invalid Form Body"] * 7)
    setup.attach(URL)
    assert discord.endpoint == f"{URL}/discord/interactions"


def test_an_address_that_discord_does_not_take_is_named(setup):
    with pytest.raises(Problem, match=r"Discord tried http://plain\.invalid/discord/interactions"):
        setup.attach("http://plain.invalid")


def test_the_checks_say_that_commands_go_elsewhere_and_that_content_is_hidden(discord, setup):
    setup.attach(URL)
    assert [found.status for found in setup.examine(URL, "connect")] == ["ok", "ok", "ok"]
    discord.endpoint, discord.reads_content = None, False
    assert [found.status for found in setup.examine(URL, "connect")] == ["ok", "failed", "warning"]


def test_the_invitation_asks_for_each_permission_that_we_use_and_no_other(setup):
    used = fake.VIEW | fake.SEND | fake.ATTACH | fake.READ_HISTORY | fake.REACT
    used |= fake.MANAGE_THREADS | fake.CREATE_THREADS | fake.SEND_IN_THREADS
    assert f"client_id={fake.APP}&scope=bot+applications.commands&permissions={used}\n" in setup.invitation("c0de", "")
