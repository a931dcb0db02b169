"""A bot's `outside` settings, and the console's page on peers."""

import pytest
from pydantic import ValidationError

from tests.behaviour.console.api_client import refusal, status
from tests.behaviour.features.federation.offering import OPEN, found, offer, owner_of
from tests.behaviour.infra.conftest import run  # noqa: F401
from tests.behaviour.infra.folders import write
from tests.crews import question
from tests.designs import about, change, create, will_design
from threadcrew.domain.bots.catalog import Outside
from threadcrew.domain.federation.peers import fingerprint
from threadcrew.domain.usage import Payer, Spend
from threadcrew.features.federation import membership
from threadcrew_infra.problem import Problem

RULES = OPEN | {"peers": ["globex"], "people": ["globex/U0ANN"], "rooms": None}


@pytest.fixture
def api(crew):
    return owner_of(crew)


def outside(api, bot):
    return api.call("GET", f"/bots/{bot}")["definition"]["outside"]


def saving(api, bot, **changes):
    known = api.call("GET", f"/bots/{bot}")
    return {"json": {"id": known["id"], "version": known["version"], "definition": known["definition"] | changes}}


def save(api, bot, **changes):
    return api.call("PUT", f"/bots/{bot}", **saving(api, bot, **changes))


def design_and(crew, slack, label, *replies):
    will_design(crew.model, *replies)
    crew.press(slack, question(slack, crew.tell(slack, "About a bot", "olivia")), label, "olivia")


def test_a_change_in_the_console_is_a_version_and_reaches_the_directory_at_once(network, api, globex):
    save(api, "writer", outside=RULES)
    network.settle()
    assert (outside(api, "writer"), found(globex)) == (RULES, ["writer.acme"])
    assert next(bot for bot in api.call("GET", "/bots")["bots"] if bot["name"] == "writer")["outside"] == RULES
    (difference,) = api.call("GET", "/bots/writer/versions/2/differences", params={"since": 1})["differences"]
    assert (difference["aspect"], {"mark": "added", "text": "peers: globex"} in difference["lines"]) == (
        "outside",
        True,
    )


def test_a_bot_that_is_made_or_deleted_in_the_console_comes_and_goes_at_once(network, api, hub):
    made = api.call("POST", "/bots", json={"name": "scribe", "definition": {"outside": OPEN}})
    network.settle()
    assert found(hub) == ["scribe.acme"]
    api.call("DELETE", "/bots/scribe", params={"id": made["id"], "version": 1})
    network.settle()
    assert found(hub) == []


@pytest.mark.parametrize("rules", [{"peers": ["Globex!"]}, {"people": ["U0ANN"]}, {"rooms": ["a/b/c"]}, {"public": 1}])
def test_a_rule_that_could_match_nobody_is_refused(api, rules):
    assert status(api, "PUT", "/bots/writer", **saving(api, "writer", outside=rules)) == 422


def test_a_way_back_neither_opens_nor_closes_a_bot(api):
    def restore(number):
        known = api.call("GET", "/bots/writer")
        api.call("POST", f"/bots/writer/versions/{number}/restore", json={key: known[key] for key in ("id", "version")})
        return known["definition"] != api.call("GET", "/bots/writer")["definition"]

    save(api, "writer", outside=RULES, card="Second")
    assert (restore(1), outside(api, "writer")) == (True, RULES)
    save(api, "writer", outside={})
    assert (restore(2), outside(api, "writer")["callable"]) == (True, False)


def test_a_revision_and_a_way_back_in_chat_keep_the_settings_and_the_new_card_is_published(
    network, crew, slack, api, globex
):
    save(api, "writer", outside=RULES)
    design_and(crew, slack, "Apply", *change("writer", card="Writes sonnets."))
    network.wait(120)
    assert (outside(api, "writer"), found(globex, "sonnets")) == (RULES, ["writer.acme"])
    design_and(crew, slack, "Apply", about("restore", "writer", version=1))
    assert (outside(api, "writer"), api.call("GET", "/bots/writer")["version"]) == (RULES, 4)


def test_a_created_bot_is_private_and_opening_it_is_an_owners_grant(crew, slack, api):
    design_and(crew, slack, "Create", create("poet"))
    api.call("POST", "/bots", json={"name": "plain", "definition": {}})
    assert {card.outside for card in crew.store.bots.cards_named(["poet", "plain"]).values()} == {Outside()}
    assert save(api, "poet", outside={"discoverable": True})["lent"] is True
    assert save(api, "poet", outside=OPEN)["lent"] is False


def test_an_imported_bot_is_private_and_a_later_import_keeps_what_an_owner_has_set(api, run, tmp_path):  # noqa: F811
    folder = write(tmp_path / "fern", {"SOUL.md": "Keep the garden."})
    run("bots", "import", folder)
    assert outside(api, "fern")["callable"] is False
    save(api, "fern", outside=RULES)
    run("bots", "import", folder, "--replace")
    assert (outside(api, "fern"), api.call("GET", "/bots/fern")["version"]) == (RULES, 3)


def test_no_bot_of_ours_gets_a_name_with_a_dot_and_a_reference_cannot_be_edited(network, crew, api, run, tmp_path):  # noqa: F811
    offer(network, scribe={"outside": OPEN})
    name, folder = "scribe.globex", write(tmp_path / "fern", {"SOUL.md": "Keep the garden."})
    assert refusal(api, "POST", "/bots", json={"name": name, "definition": {}}) == "bad_bot_name"
    assert refusal(api, "PUT", f"/bots/{name}", json={"id": name, "version": 0, "definition": {}}) == "no_such_bot"
    assert refusal(api, "GET", f"/bots/{name}/memories") == "no_such_bot"
    for words in (["import", folder, "--name", name], ["export", name, tmp_path / "out"]):
        with pytest.raises(Problem):
            run("bots", *words)
    with pytest.raises(ValidationError):
        crew.configure(bots={name: {}})


def test_the_console_lists_peers_with_their_state_and_what_waits_for_them(network, crew, hub, api, globex):
    network.stop("hub")
    save(api, "writer", outside=OPEN)
    network.settle()
    crew.store.usage.charge(Payer("writer", "peer:globex", "", "globex"), Spend.of_call(120, 0.5), crew.clock())
    listed = api.call("GET", "/peers")
    assert [(each["tokens"], each["dollars"]) for each in listed["peers"]] == [(120, 0.5), (0, 0)]
    assert (listed["name"], listed["hub"]) == ("acme", False)
    assert [(each["name"], each["state"], each["waiting"], bool(each["delay"])) for each in listed["peers"]] == [
        ("globex", "introduced", 0, False),
        ("hub", "hub", 1, True),
    ]
    theirs = owner_of(globex).call("GET", "/peers")["fingerprint"]
    assert listed["peers"][0]["fingerprint"] == theirs == fingerprint(globex.store.peers.identity().keys[0].key)
    membership.remove(hub.deployment, "globex")
    assert [each["state"] for each in owner_of(hub).call("GET", "/peers")["peers"]] == ["member", "removed"]
