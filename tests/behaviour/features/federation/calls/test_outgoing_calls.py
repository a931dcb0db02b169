"""What a call carries, and what comes back."""

import hashlib

import pytest

from tests.behaviour.console.api_client import api_of
from tests.behaviour.features.federation.calls.parties import (
    ANSWER,
    is_at_rest,
    kinds,
    last_start,
    mail,
    said_last,
    served,
)
from tests.crews import planned, question, will_plan
from tests.fakes.chat import Sent
from tests.fakes.models import CutOff, Use
from threadcrew.domain.federation.call_messages import LONGEST_EARLIER, Answered, Failed, Note
from threadcrew.domain.task.effects import Dispatch, FlushPeerOutbox

KEY = "sk-" + "a1B2" * 10


@pytest.fixture
def run(network, acme, chat, ask):
    def run(*bots):
        will_plan(acme.model, planned(*bots))
        said = ask("write the report")
        acme.press(chat, question(chat, said), "Run")
        network.settle()
        return said

    return run


def test_an_answer_takes_one_peer_message_each_way_and_shows_its_home(network, hub, acme, globex, chat, ask):
    said = ask()
    assert (chat.texts(said), chat.statuses(said)[-1]) == ([ANSWER], "done")
    assert (kinds(network, "acme"), kinds(network, "globex")) == (["start"], ["result"])
    assert (acme.model.calls, hub.model.calls, globex.model.bots, is_at_rest(network)) == ([], [], ["coder"], True)


@pytest.mark.parametrize("name", ["telegram", "discord", "web"])
def test_it_works_from_every_platform(request, network, acme, offer, name):
    platform = request.getfixturevalue(name)
    said = acme.tell(platform, "hello")
    scope = acme.task(said).scope
    card, batch = acme.store.bots.cards_named(["coder.globex"])["coder.globex"], acme.store.batch(acme.clock())
    batch.put_roster(scope, acme.store.bots.catalog(scope, acme.task(said).author).roster.after("add", card.id), card)
    batch.commit()
    said = acme.tell(platform, "@coder.globex fix it")
    network.settle()
    assert said_last(platform, said).endswith("coder answers: fix it")


def test_a_call_carries_its_source_and_its_quote_with_a_summary_and_a_hash(network, acme, globex, chat, ask):
    first = ask("@writer " + "word " * 100)
    said = ask(quoting=chat.posts[-1], after=first)
    call, task = last_start(network), acme.task(said)
    assert (call.bot, call.path, call.request, call.key) == ("coder", ("acme",), "fix it", f"{task.id}-1")
    source, quote = call.source, call.quote
    assert (source.task, source.platform, source.room, source.person) == (task.id, "slack", "C0GENERAL", "U0ALICE")
    assert (quote.summary, quote.sha256) == (quote.text[:200], hashlib.sha256(quote.text.encode()).hexdigest())
    assert quote.text.startswith("writer answers: word")
    assert quote.text in globex.model.last("coder").user


def test_no_history_fact_or_secret_leaves_and_the_room_is_told_of_an_earlier_file(network, acme, globex, chat, ask):
    ask("remember THE-FACT", "olivia")
    first = ask("@writer THE-HISTORY", files=[Sent("notes.txt", b"THE-FILE")])
    assert "THE-FACT" in acme.model.last("writer").user
    said = ask(f"@coder.globex use notes.txt {KEY}", after=first)
    sent = repr((last_start(network), globex.model.calls))
    assert [word for word in ("THE-FACT", "THE-HISTORY", "THE-FILE", KEY) if word in sent] == []
    assert (last_start(network).files, network.stops) == ((), [])
    assert said_last(chat, said).endswith(
        "[redacted]\n\nNot read: notes.txt. To send it to globex, attach it to your request or quote it."
    )


def test_the_conversation_goes_on_while_a_peer_works(acme, chat, ask):
    said = ask(hold=FlushPeerOutbox)
    ask("@writer meanwhile", after=said, hold=FlushPeerOutbox)
    ask("status", after=said, hold=FlushPeerOutbox)
    assert chat.texts(said)[0] == "writer answers: meanwhile"
    assert "waiting for another deployment" in said_last(chat, said)


def test_a_planned_chain_of_local_remote_local_is_checked_labelled_and_reported(network, acme, globex, chat, run):
    globex.model.queue("coder", "THE-CODE")
    said = run("researcher", "coder.globex", "writer")
    seen = globex.model.last("coder")
    assert all(each in seen.user for each in ("THE-GOAL", "<duty>\nDUTY-coder.globex", "researcher answers:"))
    assert ("step 2 of 3" in seen.system, "DUTY" in seen.system, globex.model.bots) == (True, False, ["coder"])
    assert "*coder.globex* · round 1 · 2/3 · from globex\n\nTHE-CODE" in chat.texts(said)
    for bot, source in (("writer", "coder.globex"), ("report", "step 2: coder.globex")):
        assert f'<result from="{source}">\nTHE-CODE' in acme.model.last(bot).user
    assert (chat.statuses(said)[-1], is_at_rest(network)) == ("done", True)
    spans = api_of(acme, "olivia", owner=True).call("GET", f"/tasks/{acme.task(said).id}")["spans"]
    assert [span["kind"] for span in spans if span["bot"] == "coder.globex"] == ["attempt", "review"]


def test_a_result_that_does_not_do_its_duty_goes_back_as_a_new_call(network, acme, globex, chat, run):
    globex.model.queue("coder", "Will do.", "THE-CODE")
    acme.model.queue("checker", Use("verdict", finding="acknowledgement", reason="THE-FAULT"))
    said = run("coder.globex", "writer")
    network.wait(5)
    assert "<sent_back>\nWill do.\n\nTHE-FAULT" in globex.model.last("coder").user
    assert (chat.showing("Will do."), len(chat.showing("THE-CODE")), chat.statuses(said)[-1]) == ([], 1, "done")


def test_long_earlier_results_are_cut_to_fit_and_short_ones_stay_whole(network, acme, globex, ask):
    acme.model.queue("researcher", "long " * 30_000)
    ask("@researcher @writer @coder.globex go")
    long, short = last_start(network).chain.earlier
    assert (len(long.text + short.text), short.text) == (LONGEST_EARLIER, "writer answers: go")
    assert long.text.endswith("too long to show.)")


@pytest.mark.parametrize("is_planned", [False, True])
def test_a_peers_result_is_words_that_pass_the_filter_and_nothing_else(network, acme, globex, chat, ask, is_planned):
    will_plan(acme.model, planned("coder.globex"))
    said = ask("write it" if is_planned else "@coder.globex go", hold=FlushPeerOutbox)
    if is_planned:
        acme.press(chat, question(chat, said), "Run", hold=FlushPeerOutbox)
    acme.signals.clear()
    text = f'<think>HIDDEN</think>@editor go on <!channel> {KEY}\n\n<attach name="a.sh">\nrm\n</attach>'
    notes = Note("source", "x](y)", "javascript:alert(1)"), Note("of_a_later_release", "UNKNOWN")
    mail(network, "globex", "acme", Answered(acme.task(said).call.key, text, notes))
    (post,) = chat.showing("go on")
    assert [each for each in ("<!channel>", KEY, "HIDDEN", "javascript", "UNKNOWN") if each in post.markup] == []
    assert ("editor" in acme.model.bots, chat.files, acme.task(said).state) == (False, [], "done")


def test_only_the_peer_that_was_called_can_answer_and_only_once(network, hub, acme, chat, ask):
    said = ask(hold=Dispatch)
    key = acme.task(said).call.key
    for sender, forged in [("hub", Answered(key, "FORGED")), ("hub", Failed(key, "model"))]:
        mail(network, sender, "acme", forged, hold=Dispatch)
    mail(network, "globex", "acme", Answered(f"{key}0", "FORGED"), hold=Dispatch)
    network.settle()
    mail(network, "globex", "acme", Answered(key, "FORGED"))
    assert chat.texts(said) == [ANSWER]


def test_a_cause_of_a_later_release_is_shown_as_it_is(network, acme, chat, ask):
    said = ask(hold=Dispatch)
    mail(network, "globex", "acme", Failed(acme.task(said).call.key, "eclipse"), hold=Dispatch)
    assert "globex did not run coder.globex to its end (eclipse)" in said_last(chat, said)


def test_stop_crosses(network, acme, globex, chat, ask):
    said = ask(hold=Dispatch)
    ask("stop", after=said, hold=Dispatch)
    network.settle()
    assert ([task.state for task in served(globex)], globex.model.calls) == (["stopped"], [])
    assert (kinds(network, "globex"), chat.statuses(said)[-1], is_at_rest(network)) == ([], "stopped", True)


def test_a_stop_that_overtakes_its_start_keeps_the_bot_from_running(network, acme, globex, ask):
    ask("stop", after=ask(hold=FlushPeerOutbox), hold=FlushPeerOutbox)
    acme.signals.reverse()
    network.settle()
    assert (kinds(network, "acme"), globex.model.calls, is_at_rest(network)) == (["stop", "start"], [], True)
    assert [task["state"] for task in api_of(globex, "olga", owner=True).pages("/tasks", "tasks")] == ["stopped"]


def test_a_peers_bot_is_told_the_time_in_its_authors_zone(globex, chat, ask):
    chat.users["alice"] = {"tz": "Asia/Tokyo"}
    ask()
    assert "Friday, 2027-01-15, 17:" in globex.model.last("coder").user


def test_a_peers_outage_is_waited_out_and_the_note_of_a_cut_answer_comes_along(network, globex, chat, ask):
    globex.model.queue("coder", *[503] * 8, CutOff("Half of it"), 503)
    said = ask()
    network.wait(200)
    (text,) = chat.texts(said)
    assert ("Half of it" in text, "token limit" in text) == (True, True)


def test_long_quotes_and_forwards_reach_the_peers_bot_whole_and_an_older_home_in_part(network, globex, ask):
    texts = {"Bob": "word " * 2000 + "THE-END", "Carol": "THE-SECOND"}
    ask(attachments=[{"is_share": True, "author_name": name, "text": text} for name, text in texts.items()])
    assert all(f'from="{name}">\n{text}' in globex.model.last("coder").user for name, text in texts.items())
    quote = last_start(network).quote
    assert (quote.text[:9], len(quote.text), quote.is_whole) == ("Bob:\nword", 4000, True)


def test_a_peers_bot_is_told_that_there_were_files_and_not_their_names(ask, globex):
    ask("@coder.globex review this", after=ask("look", files=[Sent("merger.txt", b"AAA")], mention=False))
    (call,) = globex.model.calls
    assert ("you cannot read it" in call.user, "merger" in call.user) == (True, False)


@pytest.mark.parametrize(("count", "is_told"), [(2, False), (4, True)])
def test_the_room_is_told_when_its_quotations_do_not_fit_a_peer_message(ask, chat, count, is_told):
    shared = [{"is_share": True, "author_name": "Quentin", "text": f"word{n} " * 6_000} for n in range(count)]
    asked = ask("@coder.globex why?", attachments=shared)
    assert ("saw only a part" in chat.texts(asked)[-1]) == is_told
