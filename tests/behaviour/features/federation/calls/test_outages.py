"""Retries, pauses and the audit, with parties that stop and peer messages that come late."""

import pytest

from tests.behaviour.features.federation.calls.parties import ANSWER, is_at_rest, kinds, mail, said_last, served
from tests.simulation import BOTS
from threadcrew.domain.federation.call_messages import Started
from threadcrew.domain.task.effects import Dispatch, FlushOutbox, FlushPeerOutbox, Start, Wake

CHAIN = "@researcher @coder.globex @writer go"
WAY = [
    ("acme", FlushPeerOutbox),
    ("hub", FlushPeerOutbox),
    ("globex", Start),
    ("globex", Dispatch),
    ("globex", Wake),
    ("globex", FlushPeerOutbox),
    ("hub", FlushPeerOutbox),
    ("acme", Wake),
]
"""The signals that take a call there and back."""


def advance(network, steps):
    for name, kind in WAY[:steps]:
        crew = network.crews[name]
        signal = next(each for each in crew.signals if isinstance(each, kind))
        crew.signals.remove(signal)
        crew.act_on(signal)


def audited(crew):
    """The kinds of peer message about calls that it has sent, relayed or received."""
    events = (event for event in crew.store.audit.between() if event.reason.startswith("calls."))
    return [event.reason.split()[0].removeprefix("calls.") for event in events]


@pytest.mark.parametrize("party", ["acme", "hub", "globex"])
@pytest.mark.parametrize("point", range(len(WAY)))
def test_a_chain_outlasts_a_stop_of_any_party_at_any_point(network, acme, globex, chat, ask, party, point):
    said = ask(CHAIN, hold=FlushPeerOutbox)
    advance(network, point)
    network.stop(party)
    network.wait(120)
    network.start(party)
    network.wait(240)
    assert (acme.model.bots, globex.model.bots) == (["researcher", "writer", "report"], ["coder"])
    assert (len(chat.showing("coder answers")), chat.statuses(said)) == (1, ["received", "done"])
    assert is_at_rest(network)


@pytest.mark.parametrize("party", ["hub", "globex"])
@pytest.mark.parametrize("point", [0, 1, 3, 5])
@pytest.mark.parametrize("is_back_first", [True, False])
def test_after_a_long_outage_continue_runs_the_bot_once_in_all(
    network, acme, globex, chat, ask, party, point, is_back_first
):
    said = ask(CHAIN, hold=FlushPeerOutbox)
    advance(network, point)
    network.stop(party)
    network.wait(700)
    assert "paused: globex could not be reached" in said_last(chat, said)
    if not is_back_first:
        ask("continue", after=said)
    network.start(party)
    network.wait(200)
    if is_back_first:
        assert chat.showing("coder answers") == []
        ask("continue", after=said)
        network.wait(60)
    assert (acme.model.bots, globex.model.bots) == (["researcher", "writer", "report"], ["coder"])
    assert (len(chat.showing("coder answers")), chat.statuses(said)[-1], is_at_rest(network)) == (1, "done", True)


@pytest.mark.parametrize("seed", range(6))
def test_duplicated_reordered_and_lost_requests_change_nothing(network, acme, globex, chat, ask, seed):
    network.jumble(seed, faults=0.2)
    chain, plain, stopped = (
        ask(CHAIN, hold=FlushPeerOutbox),
        ask(hold=FlushPeerOutbox),
        ask("@coder.globex never mind", hold=FlushPeerOutbox),
    )
    ask("stop", after=stopped, hold=FlushPeerOutbox)
    network.wait(590)
    requests = [call.request for call in globex.model.calls]
    assert (requests.count("go"), requests.count("fix it"), chat.showing("answers: never mind")) == (1, 1, [])
    waits = [], *([f"coder.globex had to wait for {party}."] for party in ("hub", "globex"))
    assert chat.texts(plain) in ([*wait, ANSWER] for wait in waits)
    assert (chat.statuses(chain)[-1], is_at_rest(network)) == ("done", True)


def test_a_slow_step_keeps_the_caller_patient_and_an_overtaken_word_does_nothing(network, acme, chat, away, ask):
    away.connect()
    said = ask()
    for _ in range(45):
        away.progress()
        network.wait(40)
    assert (chat.texts(said), set(kinds(network, "globex")), len(kinds(network, "globex")) <= 6) == (
        [],
        {"started"},
        True,
    )
    key = acme.task(said).call.key
    mail(network, "globex", "acme", Started(key, 1, awaits_approval=True))
    away.finish("THE-CODE")
    network.settle()
    mail(network, "globex", "acme", Started(key, 1000, awaits_approval=True))
    assert [text.endswith("THE-CODE") for text in chat.texts(said)] == [True]


def test_no_peer_keeps_a_step_for_ever_and_continue_takes_up_the_same_run(network, acme, globex, chat, away, ask):
    acme.configure(limits={"call_window_s": 120, "call_s": 200})
    away.connect()
    said = ask()
    for _ in range(7):
        away.progress()
        network.wait(40)
    assert "within the time limit" in said_last(chat, said)
    ask("continue", after=said)
    away.finish("THE-CODE")
    network.settle()
    assert (said_last(chat, said).endswith("THE-CODE"), len(away.taken), len(served(globex))) == (True, 1, 1)


def test_a_peer_that_falls_silent_is_told_from_one_that_never_answered(network, chat, away, ask):
    said = ask()
    network.wait(310)
    network.stop("globex")
    network.wait(700)
    assert "globex stopped answering" in said_last(chat, said)


def test_continue_fetches_a_result_that_was_lost(network, acme, globex, chat, ask):
    said = ask(hold=Dispatch)
    globex.settle(hold=(FlushPeerOutbox, FlushOutbox))
    batch = globex.store.batch(globex.clock())
    batch.delete_outgoing(*globex.store.peers.outbox("acme"))
    batch.commit()
    network.wait(700)
    ask("continue", after=said)
    assert (said_last(chat, said), globex.model.bots) == (ANSWER, ["coder"])


def test_a_call_whose_task_may_have_been_deleted_is_not_run_again_unasked(network, globex, chat, ask):
    globex.configure(retention={"messages_days": 2})
    said = ask(hold=Dispatch)
    network.stop("acme")
    globex.settle(hold=FlushPeerOutbox)
    batch = globex.store.batch(globex.clock())
    batch.delete_outgoing(*globex.store.peers.outbox("acme"))
    batch.commit()
    network.clock.now += 3 * 24 * 3600
    network.start("acme")
    network.wait(120)
    ask("continue", after=said)
    assert ("may already have acted" in said_last(chat, said), globex.model.bots) == (True, ["coder"])


def test_a_start_that_cannot_be_delivered_pauses_at_once_with_the_hubs_reason(hub, chat, ask):
    hub.configure(federation={"name": "hub", "hub": True, "peers": {"acme": {"reaches": []}}})
    assert "paused: the call could not be delivered to globex (" in said_last(chat, ask())


def test_with_federation_turned_off_a_call_pauses_at_once_and_says_so(network, acme, chat, ask):
    acme.configure(federation=None)
    said = ask()
    assert "acme has turned federation off" in "".join(chat.texts(said))
    acme.configure(federation={"name": "acme"})
    ask("continue", after=said)
    assert said_last(chat, said) == ANSWER


def test_a_busy_peer_is_tried_again_by_itself_and_all_three_audit_that(network, globex, chat, ask):
    globex.configure(limits={"calls_per_peer": 1})
    first, second = ask(hold=Dispatch), ask(hold=Dispatch)
    network.wait(30)
    assert chat.texts(first) == chat.texts(second) == [ANSWER]
    for crew in network.crews.values():
        assert set(audited(crew)) == {"start", "refused", "retry", "result"}


def test_but_only_a_few_times(network, globex, chat, away, ask):
    globex.configure(limits={"calls_per_peer": 1})
    _, said = ask(), ask()
    network.wait(200)
    assert (kinds(network, "acme").count("retry"), "paused: globex is too busy" in said_last(chat, said)) == (2, True)


def test_a_timeout_pauses_the_caller_and_all_three_audit_it(network, acme, globex, chat, ask):
    globex.configure(limits={"reminders_s": [10, 20]})
    said = ask(CHAIN, hold=FlushPeerOutbox)
    network.wait(40, hold=Dispatch)
    assert "paused: coder.globex timed out at globex" in said_last(chat, said)
    assert [set(audited(crew)) for crew in network.crews.values()] == [{"start", "timed_out"}] * 3
    ask("continue", after=said)
    assert (acme.model.bots, globex.model.bots) == (["researcher", "writer", "report"], ["coder"])


def test_continue_after_a_refusal_repeats_only_that_step(network, acme, globex, chat, offer, ask):
    globex.configure(bots=BOTS)
    said = ask(CHAIN)
    network.wait(700)
    assert (kinds(network, "acme"), acme.task(said).state) == (["start"], "paused")
    offer()
    ask("continue", after=said)
    assert (acme.model.bots, globex.model.bots) == (["researcher", "writer", "report"], ["coder"])
