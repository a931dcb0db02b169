"""Joining, leaving and coming back."""

import pytest

from tests.behaviour.console.api_client import api_of
from tests.behaviour.features.federation.peer_messages.samples import Signer, audited, mail, respond
from threadcrew.domain.denials import Denial
from threadcrew.domain.federation.peers import MOST_KNOWN, MOST_PEERS, Peer, PeerKey
from threadcrew.domain.people.codes import INVITATION_LASTS_S
from threadcrew.domain.task.effects import FlushPeerOutbox
from threadcrew.features.federation import membership, peer_status, signatures
from threadcrew.features.federation.membership import invite, join, remove
from threadcrew.store import keys
from threadcrew_infra.problem import Problem


def states(crew):
    return {each.peer.name: each.state for each in peer_status.of_all(crew.store)}


def test_an_invitation_lets_one_deployment_in_and_all_hear_of_it(network, hub, acme):
    invitation = invite(hub.deployment, "initech")
    thief, initech = network.add("initech"), network.add("initech")
    join(initech.deployment, network.carry, membership.Invitation.read(invitation.text))
    with pytest.raises(Denial, match="has been used"):
        join(thief.deployment, network.carry, invitation)
    network.settle()
    assert states(initech) == {"hub": "hub", "acme": "introduced", "globex": "introduced"}
    assert (states(acme)["initech"], states(hub)["initech"], states(thief)) == ("introduced", "member", {})
    assert acme.store.peers.get("initech").first_key == initech.store.peers.identity().first_key


@pytest.mark.parametrize(
    ("later_s", "change", "words"),
    [
        (INVITATION_LASTS_S, {}, "has expired"),
        (0, {"code": "0" * 24}, "has been used"),
        (0, {"name": "umbrella"}, "for another name"),
        (0, {"first_key": "A" * 43}, "not the hub"),
        (0, {"hub": "acme", "url": "https://acme.invalid"}, "not the hub"),
        (0, {"url": "http://hub.invalid"}, "https://"),
    ],
)
def test_an_invitation_that_is_old_or_altered_changes_nothing(network, hub, later_s, change, words):
    invitation = invite(hub.deployment, "initech").replace(**change)
    crew = network.add(invitation.name)
    network.clock.now += later_s
    with pytest.raises(Denial, match=words):
        join(crew.deployment, network.carry, invitation)
    assert (states(crew), set(states(hub))) == ({}, {"acme", "globex"})


def test_an_owner_of_the_hub_sees_an_unused_invitation_and_withdraws_it(network, hub):
    invitation, api = invite(hub.deployment, "initech"), api_of(hub, "owner", owner=True)
    (listed,) = api.pages("/sign-in-links", "links")
    assert (listed["kind"], listed["name"], invitation.code in str(listed)) == ("peer", "initech", False)
    api.call("DELETE", f"/sign-in-links/{listed['id']}")
    with pytest.raises(Denial, match="has been used"):
        join(network.add("initech").deployment, network.carry, invitation)


def test_an_invitation_from_before_a_removal_is_not_listed(network, hub, acme):
    invite(hub.deployment, "acme")
    network.clock.now += 1
    remove(hub.deployment, "acme")
    assert list(api_of(hub, "owner", owner=True).pages("/sign-in-links", "links")) == []


@pytest.mark.parametrize("fault", ["down", "deaf"])
def test_joining_can_be_repeated(network, hub, fault):
    invitation, initech = invite(hub.deployment, "initech"), network.add("initech")
    getattr(network, fault).add("hub")
    with pytest.raises(Denial, match="Try again"):
        join(initech.deployment, network.carry, invitation)
    assert states(initech) == {"hub": "joining"}
    getattr(network, fault).clear()
    join(initech.deployment, network.carry, invitation)
    network.settle()
    assert (states(initech)["hub"], len(states(initech))) == ("hub", 3)
    assert [event for event, _ in audited(hub, "initech", "peer_")] == ["peer_invited", "peer_joined"]


def test_a_refused_invitation_leaves_a_member_as_it_was(network, hub, acme):
    before = acme.store.peers.all()
    with pytest.raises(Denial, match="not the hub"):
        join(acme.deployment, network.carry, invite(hub.deployment, "acme").replace(url="https://globex.invalid"))
    assert acme.store.peers.all() == before


@pytest.mark.parametrize("url", ["http://127.0.0.1:1", "https://a.invalid/x", "https://u@a.invalid", "https://a:99999"])
def test_a_hub_takes_only_a_bare_secure_address(network, hub, url):
    invitation, initech = invite(hub.deployment, "initech"), network.add("initech")
    signer = Signer(network.crews["acme"])
    body = {"type": "peers.join", "invitation": invitation.code, "first_key": signer.identity.first_key, "url": url}
    assert respond(hub, signer.peer_message(hub, body, iss="initech")) == (403, "not_allowed")
    with pytest.raises(Denial, match="https://"):
        join(initech.deployment, network.carry, invitation, url)


def test_what_a_removed_member_has_sent_or_been_sent_goes_no_further(network, hub, acme, globex, heard, returned):
    mail(acme, "globex", "from")
    mail(globex, "acme", "to")
    acme.settle()
    globex.settle()
    remove(hub.deployment, "acme")
    mail(acme, "globex", "later")
    network.wait(120)
    assert (heard(acme), heard(globex), states(globex)["acme"]) == ([], [], "withdrawn")
    assert (returned(acme), returned(globex)) == ([("later", "removed")], [("to", "no_route")])
    assert not any(crew.unfinished() for crew in network.crews.values())


def test_coming_back_takes_a_new_invitation_and_makes_up_for_what_was_missed(network, hub, acme, globex, heard):
    spare = invite(hub.deployment, "acme")
    remove(hub.deployment, "acme")
    with pytest.raises(Denial, match="has been used"):
        join(acme.deployment, network.carry, spare)
    remove(hub.deployment, "globex")
    initech = network.add("initech")
    network.join("initech")
    network.join("acme")
    mail(acme, "initech")
    network.settle()
    assert (states(acme), heard(initech)) == ({"hub": "hub", "globex": "withdrawn", "initech": "introduced"}, ["hello"])


@pytest.mark.parametrize("seed", range(4))
def test_a_peer_message_may_overtake_word_of_its_senders_return(network, hub, acme, globex, heard, seed):
    remove(hub.deployment, "acme")
    network.settle()
    network.jumble(seed)
    for _ in range(2):
        remove(hub.deployment, "acme")
        join(acme.deployment, network.carry, invite(hub.deployment, "acme"))
    mail(acme, "globex")
    network.settle()
    assert (heard(globex), states(globex)["acme"]) == (["hello"], "introduced")


def test_an_older_introduction_does_not_withdraw_whom_a_later_peer_message_has_brought(network, hub, globex, heard):
    for name in ("initech", "umbrella"):
        join(network.add(name).deployment, network.carry, invite(hub.deployment, name))
    older, _ = (each for each in hub.signals if isinstance(each, FlushPeerOutbox) and each.peer == "globex")
    umbrella = network.crews["umbrella"]
    assert respond(globex, Signer(hub).relay(Signer(umbrella).peer_message(globex), umbrella, globex)) == (202, None)
    hub.act_on(older)
    assert (heard(globex), set(states(globex).values())) == (["hello"], {"hub", "introduced"})


def test_no_word_of_the_hubs_undoes_an_owners_removal(network, acme, globex, heard, returned):
    remove(globex.deployment, "acme")
    network.join("acme")
    mail(acme, "globex", "barred")
    network.settle()
    assert (states(globex)["acme"], returned(acme)) == ("removed", [("barred", "removed")])
    remove(globex.deployment, "acme", forget=True)
    mail(acme, "globex")
    network.settle()
    assert heard(globex) == ["hello"]


def test_a_name_passes_to_another_key_only_where_an_owner_forgets_it(network, hub, globex, heard, returned):
    network.stop("acme")
    mail(globex, "acme", "at the hub")
    network.settle()
    remove(hub.deployment, "acme")
    successor = network.add("acme")
    network.start("acme")
    with pytest.raises(Denial, match="another key"):
        join(successor.deployment, network.carry, invite(hub.deployment, "acme"))
    remove(hub.deployment, "acme", forget=True)
    join(successor.deployment, network.carry, invite(hub.deployment, "acme"))
    mail(globex, "acme", "at home")
    globex.settle()
    network.wait(120)
    mail(successor, "globex", "it is I")
    network.settle()
    assert (heard(successor), heard(globex), states(globex)["acme"]) == ([], [], "key_mismatch")
    assert sorted(returned(globex)) == [("at home", "key_mismatch"), ("at the hub", "key_mismatch")]
    assert "letter_refused" not in dict(audited(successor, "globex"))  # it has never had them
    assert ("peer_key_mismatch", "acme") in audited(globex, "hub", "peer_")
    remove(globex.deployment, "acme", forget=True)
    mail(globex, "acme")
    network.settle()
    assert heard(successor) == ["hello"]


def test_a_member_changes_hubs(network, hub, acme, globex, heard, returned):
    second = network.add("second", hub=True)
    with pytest.raises(Denial, match="has joined hub"):
        join(acme.deployment, network.carry, invite(second.deployment, "acme"))
    remove(acme.deployment, "hub")
    network.join("acme", "second")
    mail(globex, "acme", "by the old way")
    network.settle()
    assert states(acme) == {"hub": "removed", "globex": "withdrawn", "second": "hub"}
    assert returned(globex) == [("by the old way", "removed")]
    remove(globex.deployment, "hub")
    network.join("globex", "second")
    mail(globex, "acme")
    network.settle()
    assert heard(acme) == ["hello"]


def test_a_full_hub_refuses_and_its_changes_fit_a_transaction(network, hub):
    batch = hub.store.batch(network.clock.now)
    for number in range(MOST_PEERS - 3):
        batch.put_peer(Peer(f"m{number}", (PeerKey(signatures.new_key()[1]),), "https://away.invalid"))
    batch.commit()
    network.down.add("away")
    last = network.add("last")
    network.join("last")
    assert len(states(last)) == MOST_PEERS
    with pytest.raises(Denial, match="at most 50"):
        join(network.add("late").deployment, network.carry, invite(hub.deployment, "late"))
    for crew in (hub, last):
        membership.rotate(crew.deployment)
    remove(last.deployment, "hub")
    assert set(states(last).values()) == {"removed", "withdrawn"}


def test_a_hub_can_invent_only_so_many_names(hub, acme, globex):
    signer = Signer(hub)
    for serial in (10, 11, 12):
        members = [{"name": f"m{serial}-{n}", "first_key": signer.identity.first_key} for n in range(MOST_PEERS)]
        body = {"type": "hub.introduction", "members": members, "serial": serial}
        assert respond(globex, signer.peer_message(globex, body)) == (202, None)
    assert respond(globex, signer.relay(signer.peer_message(globex, iss="more"), hub, globex, sender="more")) == (
        403,
        "not_allowed",
    )
    assert len(states(globex)) == MOST_KNOWN


@pytest.mark.parametrize(
    ("name", "federation", "words"),
    [
        ("acme", {"name": "emca"}, "know this deployment as acme.* for hub"),
        ("acme", {"name": "acme", "hub": True}, "a hub cannot be a member"),
        ("hub", {"name": "hub"}, "still has members.* for acme, globex"),
    ],
)
def test_a_configuration_that_would_strand_peers_is_refused_before_any_write(network, name, federation, words):
    crew = network.crews[name]
    rows = dict(crew.table.rows)
    with pytest.raises(Problem, match=words):
        crew.configure(federation=federation, bots={"another": {}})
    assert crew.table.rows == rows


def test_a_hub_without_members_can_take_another_name_and_join_one_of_them(network, hub, acme, heard):
    for crew, name in ((hub, "acme"), (hub, "globex"), (acme, "hub")):
        remove(crew.deployment, name, forget=True)
    hub.configure(federation={"name": "former"})
    acme.configure(federation={"name": "acme", "hub": True})
    join(hub.deployment, network.carry, invite(acme.deployment, "former"))
    mail(acme, "former")
    network.settle()
    assert (heard(hub), states(hub)) == (["hello"], {"acme": "hub"})


def test_federation_can_be_turned_off_and_on_again(network, acme, globex, heard, returned):
    acme.configure(federation=None)
    mail(acme, "globex", "out")
    mail(globex, "acme", "in")
    network.settle()
    assert (returned(acme), returned(globex)) == ([("out", "no_route")], [("in", "no_route")])
    acme.configure(federation={"name": "acme"})
    mail(globex, "acme")
    network.settle()
    assert heard(acme) == ["hello"]


def test_keys_peers_and_peer_messages_outlast_retention_and_are_in_no_export(network, acme, globex, heard):
    network.stop("hub")
    mail(acme, "globex", "a secret")
    acme.configure(retention={"messages_days": 2, "audit_days": 2, "files_days": 2})
    network.clock.now += 3 * 24 * 3600
    network.wait(600)
    moving = b"".join(row.body for key, row in acme.table.rows.items() if not keys.stays_with_its_stack(key))
    for kept in (acme.store.peers.identity().sealed_key, acme.store.peers.get("hub").first_key, "a secret"):
        assert kept.encode() not in moving
    network.start("hub")
    network.wait(60)
    assert heard(globex) == ["a secret"]
