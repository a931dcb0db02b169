"""Outages delay peer messages, and neither lose nor double them."""

import pytest

from tests.behaviour.features.federation.peer_messages.samples import Signer, audited, mail, respond
from threadcrew.domain.federation.peer_messages import LARGEST_PEER_MESSAGE, LARGEST_REQUEST, MESSAGE_LASTS_S, Body
from threadcrew.domain.task.effects import FlushPeerOutbox
from threadcrew.features.federation import membership


def limit(crew, peer, **limits):
    federation = crew.deployment.settings.federation
    crew.configure(federation={"name": federation.name, "hub": federation.hub, "peers": {peer: limits}})


def test_a_peer_message_outlasts_an_outage_of_the_hub_and_of_its_recipient(network, hub, acme, globex, heard):
    network.stop("hub")
    network.stop("globex")
    mail(acme, "globex")
    network.wait(300)
    network.start("hub")
    network.deaf = {"hub", "globex"}
    network.wait(300)
    membership.rotate(acme.deployment)
    network.start("globex")
    network.wait(300)
    network.deaf = set()
    network.wait(300)
    assert heard(globex) == ["hello"]
    assert [event for event, _ in audited(acme, "globex")] == ["letter_delayed", "letter_sent"]
    assert audited(hub, "acme") == [("letter_relayed", "test.note a-call")]
    assert audited(globex, "acme") == [("letter_received", "test.note a-call")]
    assert [crew.unfinished() for crew in (hub, acme, globex)] == [[], [], []]


@pytest.mark.parametrize("seed", range(3))
def test_peer_messages_that_are_duplicated_reordered_and_cut_off_arrive_once_each(network, acme, globex, heard, seed):
    network.jumble(seed, faults=0.3)
    sent = list("abcdefghijkl")
    for text in sent:
        mail(acme, "globex", text)
        if text in "dh":
            membership.rotate(acme.deployment)
    network.wait(1800)
    assert heard(globex) != sent
    assert sorted(heard(globex)) == sent
    assert len(network.requests) > 4 * len(sent)
    assert not any(crew.unfinished() for crew in network.crews.values())


def test_an_outage_costs_two_requests_a_minute_and_keeps_the_order(network, acme, globex, heard):
    network.stop("hub")
    for text in "abcde":
        mail(acme, "globex", text)
    network.wait(60)
    tried, carry = [], acme.carry
    acme.carry = lambda *request: tried.append(request) or carry(*request)
    network.wait(600)
    assert len(tried) == 20
    network.start("hub")
    network.wait(60)
    assert heard(globex) == list("abcde")


def test_a_peer_message_whose_signal_is_lost_or_that_two_platform_workers_have_arrives_once(
    network, acme, globex, heard
):
    mail(acme, "globex")
    acme.lose_everything_but_the_table()

    def overtaken(*request):
        acme.carry = network.carry
        acme.call_platform_worker(FlushPeerOutbox("globex"))
        return network.carry(*request)

    acme.carry = overtaken
    network.wait(120)
    assert [request.to for request in network.requests] == ["hub", "hub", "globex"]
    assert (heard(globex), [event for event, _ in audited(acme, "globex")]) == (["hello"], ["letter_sent"])


def test_a_peer_message_that_nobody_takes_comes_back_in_the_end(network, acme, returned):
    network.stop("globex")
    mail(acme, "globex", "at the hub")
    network.settle()
    network.stop("hub")
    mail(acme, "globex", "at home")
    network.settle()
    network.clock.now += MESSAGE_LASTS_S
    network.start("hub")
    network.wait(120)
    assert sorted(returned(acme)) == [("at home", "expired"), ("at the hub", "expired")]


def test_a_peer_message_that_breaks_its_recipient_holds_up_no_other_and_arrives_once_that_is_mended(
    network, hub, acme, globex, troubles, heard
):
    def behind_a_gateway(*request):
        try:
            return network.carry(*request)
        except ZeroDivisionError:
            return 503, b"{}"

    hub.carry, troubles["arriving"]["poison"] = behind_a_gateway, ZeroDivisionError()
    network.stop("globex")
    for text in ("poison", "a", "b"):
        mail(acme, "globex", text)
    network.wait(600)
    network.start("globex")
    network.wait(60)
    assert heard(globex) == ["a", "b"]
    network.wait(600)
    (resting,) = hub.store.peers.outbox("globex")
    assert (resting.blames, resting.delay.words) == (5, "The response has status 503.")
    troubles["arriving"].clear()
    network.wait(900)
    assert heard(globex) == ["a", "b", "poison"]


def test_a_fault_over_one_returned_peer_message_holds_up_no_other(network, hub, acme, troubles, heard):
    troubles["returning"]["unwelcome"] = ZeroDivisionError()
    mail(acme, "hub", "unwelcome")
    mail(acme, "hub", "next")
    with pytest.raises(ZeroDivisionError):
        acme.call_platform_worker(FlushPeerOutbox("hub"))
    assert (heard(hub), acme.store.peers.waiting("hub", 5)[0]) == (["next"], 1)


def test_an_unknown_capability_comes_back_through_the_hub_in_words(network, hub, acme, globex):
    class Later(Body, frozen=True, tag="video.call"):
        pass

    mail(acme, "globex", Later())
    network.settle()
    words = "video.call a-call unknown_capability"
    assert audited(globex, "acme") == [("letter_refused", words)]
    assert audited(hub, "globex") == [("letter_undeliverable", "hub.relayed a-call unknown_capability")]
    assert audited(acme, "globex")[-1] == ("letter_undeliverable", words)
    status, reply = hub.take_peer_message(Signer(acme).peer_message(hub, Later()).encode())
    assert (status, b"We do not understand video.call. Our capabilities are: " in reply) == (422, True)


def test_a_refusal_writes_nothing_else_and_holds_for_a_late_copy(network, acme, globex, troubles, heard, returned):
    mail(acme, "globex", "unwelcome")
    network.settle()
    troubles["arriving"].clear()
    (refused,) = (request for request in network.requests if request.to == "globex")
    assert respond(globex, refused.body) == (403, "not_allowed")
    assert (heard(globex), returned(acme)) == ([], [("unwelcome", "not_allowed")])
    assert len(audited(globex, "acme")) == 1


def test_a_hub_relays_without_a_task_or_a_model_and_is_a_peer_too(network, hub, acme, globex, heard):
    mail(acme, "globex", "@writer through")
    mail(acme, "hub", "to")
    mail(hub, "acme", "from")
    network.wait(120)
    assert [heard(crew) for crew in (globex, hub, acme)] == [["@writer through"], ["to"], ["from"]]
    assert (hub.model.calls, [*hub.store.tasks.unfinished(), *hub.store.tasks.finished()]) == ([], [])


@pytest.mark.parametrize("restricted", ["acme", "globex"])
def test_a_route_needs_both_ends(network, hub, acme, globex, heard, returned, restricted):
    initech = network.add("initech")
    network.join("initech")
    limit(hub, restricted, reaches=["initech"])
    for to in ("globex", "initech", "nobody"):
        mail(acme, to, to)
    network.settle()
    assert (heard(globex), heard(initech)) == ([], ["initech"])
    assert returned(acme) == [("globex", "no_route"), ("nobody", "no_route")]


@pytest.mark.parametrize("strict", ["hub", "globex"])
def test_peer_messages_past_the_rate_wait_and_other_senders_do_not(network, acme, globex, heard, strict):
    initech = network.add("initech")
    network.join("initech")
    limit(network.crews[strict], "acme", requests_per_minute=2)
    network.stop("globex")
    for text in "abcdefgh":
        mail(acme, "globex", text)
    network.settle()
    mail(initech, "globex", "other")
    network.wait(30)
    network.start("globex")
    network.wait(60)
    assert "other" in heard(globex)
    assert len(heard(globex)) <= 5
    network.wait(600)
    assert sorted(heard(globex)) == [*"abcdefgh", "other"]
    assert 429 in {request.status for request in network.requests if request.to == strict}


def test_a_members_limit_on_its_hub_delays_no_word_of_a_removal(network, hub, globex):
    limit(globex, "hub", requests_per_minute=1)
    for text in "abc":
        mail(hub, "globex", text)
    membership.remove(hub.deployment, "acme")
    network.settle()
    assert globex.store.peers.present("acme") is None


@pytest.mark.parametrize("strict", ["hub", "globex"])
def test_a_peer_message_past_the_size_comes_back(network, acme, globex, heard, returned, strict):
    limit(network.crews[strict], "acme", request_bytes=50_000)
    limit(acme, "hub", request_bytes=50_000)
    mail(acme, "globex", "x" * 40_000)
    mail(acme, "globex", "y" * 35_000)
    network.settle()
    assert (heard(globex), returned(acme)) == (["y" * 20], [("x" * 20, "too_large")])


def test_nothing_gets_round_the_size(network, hub, acme, globex, returned):
    limit(hub, "acme", request_bytes=50_000)
    assert respond(hub, Signer(acme).peer_message(globex, {"type": "hub.returned", "x": "x" * 50_000})) == (
        413,
        "too_large",
    )
    assert respond(hub, b"x" * (LARGEST_REQUEST + 1)) == (413, "too_large")
    mail(acme, "globex", "x" * LARGEST_PEER_MESSAGE)
    network.settle()
    assert (returned(acme), network.requests) == ([("x" * 20, "too_large")], [])
