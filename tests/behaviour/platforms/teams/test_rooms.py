"""How owners and peers name a room of Teams."""

import re
from urllib.parse import quote

import pytest
from pydantic import TypeAdapter

from tests.behaviour.console.api_client import api_of
from tests.behaviour.features.federation.calls.parties import OPEN, last_start
from tests.behaviour.features.federation.conftest import network  # noqa: F401
from tests.fakes.teams import FakeTeams
from tests.fakes.teams.state import GENERAL, PEOPLE, RANDOM, TENANT, room_of
from tests.simulation import BOTS
from tests.triggers import section
from threadcrew.api.routes.console.bot_fields import RoomIds
from threadcrew.api.routes.console.triggers import Room

LINK = f"https://teams.microsoft.com/l/channel/{quote(GENERAL)}/Spring%20Sales?groupId=7&tenantId={TENANT}"
PASTED = [GENERAL, quote(GENERAL), LINK, LINK.replace("%3A", "%3a"), room_of(GENERAL)]
TAKEN_BY_OLD_PEERS = r"[\w./:@-]{1,100}"


@pytest.mark.parametrize("pasted", PASTED, ids=len)
def test_the_configuration_takes_a_channel_as_teams_shows_it(crew, teams, pasted):
    where = {"room": f"teams:{pasted}", "as": f"teams:{PEOPLE['olivia']}"}
    crew.configure(
        bots=BOTS | {"writer": BOTS["writer"] | {"rooms": [pasted]}},
        triggers={"ci": section(webhook=None, messages={"matching": "outage"}, request="@writer Explain.", **where)},
        limits={"room_monthly_dollars": {pasted: 5}},
    )
    said = crew.tell(teams, "an outage", mention=False)
    crew.wait(5)
    crew.tell(teams, "@writer hello", room=RANDOM)
    assert ([call.bot for call in crew.model.calls], len(teams.texts(said))) == (["writer"], 1)
    assert crew.deployment.settings.limits.room_monthly_dollars == {room_of(GENERAL): 5}


@pytest.mark.parametrize("pasted", PASTED, ids=len)
def test_the_console_takes_a_channel_as_teams_shows_it(crew, pasted):
    told = api_of(crew, "boss", owner=True).call("GET", "/platforms")["platforms"]
    assert [each["name"] for each in told if re.fullmatch(each["room_ids"], pasted)] == ["teams"]
    assert TypeAdapter(RoomIds).validate_python([pasted]) == [room_of(GENERAL)]
    assert TypeAdapter(Room).validate_python(f"teams:{TENANT}:{pasted}") == f"teams:{TENANT}:{room_of(GENERAL)}"


def test_a_peers_bot_answers_in_the_one_channel_that_its_home_has_named(network):  # noqa: F811
    acme, globex = network.crews["acme"], network.crews["globex"]
    globex.configure(bots={"coder": {"card": "Writes code.", "outside": OPEN | {"rooms": [f"acme/{GENERAL}"]}}})
    network.wait(60)
    with FakeTeams(acme.clock) as teams:
        acme.configure(teams=teams.config)
        for room in (GENERAL, RANDOM):
            acme.tell(teams, "bots add coder.globex", "olivia", room=room)
        asked = [acme.tell(teams, "@coder.globex fix it", room=room) for room in (GENERAL, RANDOM)]
        network.settle()
        assert ["coder answers: fix it" in teams.texts(said)[-1] for said in asked] == [True, False]
    source = last_start(network).source
    assert all(re.fullmatch(TAKEN_BY_OLD_PEERS, id_) for id_ in (source.room, source.circle, source.person))
