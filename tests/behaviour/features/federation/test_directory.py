"""How offers get from their home to every peer's copy of the directory."""

import pytest

from tests.behaviour.cast import is_stored
from tests.behaviour.features.federation.offering import OFFERED, OPEN, found, offer, owner_of
from tests.fakes.web import WebClient
from tests.simulation import Clock, Simulation
from threadcrew.domain.federation.offers import LONGEST_TEXT, MOST_OFFERS
from threadcrew.domain.federation.peer_messages import Send
from threadcrew.features.federation import directory, membership
from threadcrew.features.federation.directory import Entry, Listing
from threadcrew.store import keys
from threadcrew.tasks.commits import commit

SCRIBE = {"scribe": {"outside": OPEN}}
DAY_S = 24 * 3600


def pages(network, to=None):
    return [each for each in network.requests if each.signed.kind == "directory.page" and to in (None, each.to)]


def forge(network, sender, to, home, *entries, at=None):
    """Returns the status that it gets."""
    crew, body = network.crews[sender], Listing(home, at or network.clock(), entries)
    crew.deployment.send(commit(crew.deployment, lambda transaction: transaction.send(Send(to, body)))[1])
    network.requests.clear()
    network.settle()
    return next(each.status for each in network.requests if each.to == to)


def pass_days(network, days):
    for _ in range(days):
        network.clock.now = (network.clock.now // DAY_S + 1) * DAY_S - 1
        network.wait(180)


def test_bots_are_private_until_they_are_offered(network, hub, acme):
    network.wait(180)
    assert (found(acme), found(hub), pages(network)) == ([], [], [])


def test_an_offer_reaches_all_at_once_with_its_card_and_nothing_else_of_the_bot(network, hub, acme, globex):
    offer(network, **OFFERED)
    assert found(acme) == found(hub) == ["showcase.globex", "translator.globex", "合同审查.globex"]
    assert found(globex) == []
    for other in (hub, acme):
        assert is_stored(other, "Translates contracts")
        assert not any(is_stored(other, secret) for secret in ("THE-PERSONA", "payroll", "salaries"))


def test_a_hubs_own_bots_are_in_the_directory(network, acme, globex):
    offer(network, "hub", **SCRIBE)
    assert found(acme) == found(globex) == ["scribe.hub"]


def test_nothing_is_sent_or_written_while_nothing_changes(network, hub, globex):
    offer(network, **OFFERED)
    network.requests.clear()
    before = hub.store.directory.pages()
    offer(network, **OFFERED | {"payroll": {"card": "Another private card."}})
    network.wait(300)
    assert (pages(network), hub.store.directory.pages()) == ([], before)


@pytest.mark.parametrize("now", [{}, {"scribe": {}}, {"scribe": {"outside": OPEN, "enabled": False}}])
def test_a_bot_that_is_deleted_closed_or_disabled_leaves_the_directory(network, hub, acme, now):
    offer(network, **SCRIBE)
    offer(network, **now)
    assert found(acme) == found(hub) == []
    assert not is_stored(acme, "scribe")


def test_the_sweeper_sends_a_change_that_nothing_else_has(network, acme, globex, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(directory, "publish", lambda _: None)
        offer(network, **SCRIBE)
    assert found(acme) == []
    network.wait(60)
    assert found(acme) == ["scribe.globex"]


def test_without_federation_the_sweeper_reads_only_whether_there_ever_were_peers(monkeypatch):
    crew, read = Simulation(Clock()), []

    def watch(name, keys_of):
        real = getattr(crew.table, name)
        monkeypatch.setattr(crew.table, name, lambda key, **rest: read.extend(keys_of(key)) or real(key, **rest))

    for name, keys_of in {"get": lambda key: [key], "query": lambda key: [key], "get_many": list}.items():
        watch(name, keys_of)
    crew.tell(WebClient(crew.request), "hello")
    crew.wait(120)
    assert [key for key in read if key.partition in ("PEERS", "DIRECTORY")] == [keys.IDENTITY] * 2


def test_a_member_learns_nothing_of_what_other_peers_may_do(network, acme):
    network.add("initech")
    initech = network.join("initech")
    offer(
        network,
        shared={"outside": OPEN | {"people": ["acme/boss", "initech/U0PETER"], "peers": ["acme", "initech"]}},
        theirs={"outside": {"callable": True, "peers": ["initech"]}},
        indoors={"outside": {"callable": True, "rooms": ["initech/C0BASEMENT"]}},
    )
    assert list(acme.store.directory.listed()) == ["shared.globex"]
    assert not any(is_stored(acme, secret) for secret in ("U0PETER", "C0BASEMENT", "theirs", "indoors"))
    assert (len(initech.store.directory.listed()), is_stored(initech, "acme/boss")) == (3, False)


def test_a_newcomer_gets_every_page_and_the_others_get_its_own(network, acme):
    offer(network, **SCRIBE)
    offer(network, "hub", **SCRIBE)
    network.add("initech").configure(bots=SCRIBE)
    initech = network.join("initech")
    network.wait(60)
    assert found(initech) == ["scribe.globex", "scribe.hub"]
    assert found(acme) == ["scribe.globex", "scribe.hub", "scribe.initech"]


def test_a_removed_peers_page_goes_and_comes_back_if_it_joins_again(network, hub, acme):
    offer(network, **SCRIBE)
    membership.remove(hub.deployment, "globex")
    network.settle()
    assert found(acme) == found(hub) == []
    network.wait(60)
    assert not is_stored(acme, "scribe")
    network.join("globex")
    network.wait(120)
    assert found(acme) == ["scribe.globex"]


@pytest.mark.parametrize("peer", ["globex", "hub"])
def test_a_member_that_removes_a_home_or_its_hub_no_longer_finds_those_bots(network, acme, peer):
    offer(network, **SCRIBE)
    membership.remove(acme.deployment, peer)
    assert found(acme) == []


def test_pages_follow_the_hubs_routes(network, hub, acme):
    offer(network, **SCRIBE)
    hub.configure(federation={"name": "hub", "hub": True, "peers": {"acme": {"reaches": []}}})
    network.settle()
    assert (found(acme), found(hub)) == ([], ["scribe.globex"])
    hub.configure(federation={"name": "hub", "hub": True})
    network.settle()
    assert found(acme) == ["scribe.globex"]


def test_search_works_while_the_hub_is_down_and_the_copy_catches_up(network, acme):
    offer(network, **SCRIBE)
    network.stop("hub")
    offer(network, poet={"outside": OPEN})
    network.wait(120)
    assert found(acme) == ["scribe.globex"]
    network.start("hub")
    network.wait(120)
    assert found(acme) == ["poet.globex"]


@pytest.mark.parametrize("seed", range(4))
def test_the_last_page_wins_in_whatever_order_the_peer_messages_come(network, hub, acme, globex, seed):
    network.jumble(seed, faults=0.2)
    for number in range(4):
        globex.configure(bots={f"bot{number}": {"outside": OPEN}})
        if number % 2:
            network.settle()
    network.wait(900)
    assert found(acme) == found(hub) == ["bot3.globex"]


@pytest.mark.parametrize("home", ["globex", "hub"])
def test_turning_federation_off_withdraws_the_bots_until_it_is_on_again(network, acme, home):
    offer(network, home, **SCRIBE)
    network.crews[home].configure(federation=None)
    network.settle()
    assert (found(acme), is_stored(acme, "scribe")) == ([], False)
    network.crews[home].configure(federation={"name": home, "hub": home == "hub"})
    network.settle()
    assert found(acme) == [f"scribe.{home}"]


def test_a_hub_that_is_turned_off_withdraws_its_members_bots_too(network, hub, acme):
    offer(network, **SCRIBE)
    hub.configure(federation=None)
    network.settle()
    assert found(acme) == []


def test_a_withdrawal_waits_for_the_hub_and_no_offer_that_waited_leaves_with_it(network, hub, acme, globex):
    offer(network, **SCRIBE)
    network.stop("hub")
    offer(network, poet={"outside": OPEN})
    globex.configure(federation=None)
    network.wait(120)
    network.requests.clear()
    network.start("hub")
    network.wait(120)
    assert found(acme) == found(hub) == []
    assert not any(b"poet" in bytes(each.signed.claims.body) for each in network.requests)
    assert globex.unfinished() == []


def test_the_sweeper_makes_a_withdrawal_that_apply_did_not_come_to(network, acme, globex, monkeypatch):
    offer(network, **SCRIBE)
    with monkeypatch.context() as patched:
        patched.setattr(directory, "publish", lambda _: None)
        globex.configure(federation=None)
    network.wait(60)
    assert found(acme) == []


@pytest.mark.parametrize("gone", ["globex", "hub"])
def test_offers_that_are_not_renewed_lapse_within_three_days_and_come_back_with_their_home(network, acme, gone):
    offer(network, **SCRIBE)
    network.stop(gone)
    pass_days(network, 2)
    assert found(acme) == ["scribe.globex"]
    pass_days(network, 1)
    assert (found(acme), is_stored(acme, "scribe")) == ([], False)
    network.start(gone)
    network.wait(180)
    assert found(acme) == ["scribe.globex"]


def test_the_offers_of_a_member_that_has_left_its_hub_lapse(network, hub, acme, globex):
    offer(network, **SCRIBE)
    membership.remove(globex.deployment, "hub")
    pass_days(network, 3)
    assert found(acme) == found(hub) == []


def test_offers_are_renewed_once_a_day_and_a_page_without_an_end_stays(network, hub, acme):
    offer(network, **SCRIBE)
    forge(network, "acme", "hub", "acme", Entry("elder", discoverable=True))
    network.requests.clear()
    pass_days(network, 5)
    assert (found(acme), found(hub)) == (["scribe.globex"], ["elder.acme", "scribe.globex"])
    assert len(pages(network, "acme")) == 5


def test_a_late_page_does_not_bring_back_a_bot(network, acme):
    offer(network, **SCRIBE)
    earlier = network.clock()
    offer(network)
    assert forge(network, "hub", "acme", "globex", Entry("scribe", discoverable=True), at=earlier) == 202
    assert found(acme) == []


def test_a_page_that_was_refused_is_sent_again_after_an_hour(network, hub, acme, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(directory, "_is_member", lambda _: False)
        offer(network, **SCRIBE)
        network.wait(600)
    assert [each.status for each in pages(network)] == [403]
    network.wait(3100)
    assert found(acme) == ["scribe.globex"]


def test_a_member_that_changes_its_page_without_pause_cannot_flood_the_others(network, acme):
    sent = 0
    for number in range(5):
        forge(network, "globex", "hub", "globex", Entry(f"bot{number}", discoverable=True))
        sent += len(pages(network, "acme"))
    assert (sent, found(acme)) == (1, ["bot0.globex"])
    network.wait(60)
    assert found(acme) == ["bot4.globex"]


@pytest.mark.parametrize(
    ("sender", "to", "home"),
    [
        ("globex", "hub", "acme"),
        ("globex", "hub", "hub"),
        ("globex", "acme", "globex"),
        ("globex", "acme", "hub"),
        ("hub", "acme", "acme"),
    ],
)
def test_a_page_comes_only_from_its_home_and_by_way_of_the_hub(network, sender, to, home):
    assert forge(network, sender, to, home, Entry("planted", discoverable=True)) == 403
    assert network.crews[to].store.directory.pages() == []


@pytest.mark.parametrize(
    ("entries", "status"),
    [
        *(([Entry(name)], 400) for name in ("a.acme", "", "Capital", "two words", "a\n", "<b>", "x" * 41)),
        ([Entry("a", "x" * (LONGEST_TEXT + 1))], 400),
        ([Entry(f"bot{number}") for number in range(MOST_OFFERS + 1)], 400),
        ([Entry("a", people=("acme/" + "x" * 150,) * 900)], 413),
    ],
)
def test_a_page_past_a_bound_is_refused_whole(network, hub, entries, status):
    assert forge(network, "globex", "hub", "globex", *entries) == status
    assert hub.store.directory.pages() == []


def test_bots_that_do_not_fit_on_the_page_are_named_to_their_owners_and_spoil_no_other(network, acme, globex):
    many = {f"bot{number:03d}": {"card": "x" * 2000, "outside": OPEN} for number in range(MOST_OFFERS + 1)}
    crowded = {"outside": OPEN | {"people": [f"acme/U{number}" for number in range(1001)]}}
    offer(network, a=crowded, **many)
    assert owner_of(globex).call("GET", "/peers")["unlisted"] == ["a", "bot100"]
    shown = owner_of(acme).call("GET", "/directory")
    assert (len(shown["offers"]) + shown["more"], shown["offers"][0]["card"]) == (MOST_OFFERS, "x" * LONGEST_TEXT)
