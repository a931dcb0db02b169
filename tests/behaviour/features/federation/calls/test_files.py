"""Files cross in a call, both ways."""

import pytest

from tests.behaviour.features.federation.calls.parties import is_at_rest, is_given, last_start, mail, said_last, served
from tests.crews import planned, question, will_plan
from tests.fakes.chat import Sent
from tests.fakes.models import Use
from threadcrew.domain.federation import call_files, call_messages
from threadcrew.domain.federation.call_messages import Answered, CallGrant, OfferedFile
from threadcrew.domain.task.effects import Dispatch, FlushPeerOutbox, Gather, change
from threadcrew.features.federation import membership, signatures
from threadcrew.tasks.commits import transition

CONTRACT = [Sent("contract.txt", b"THE-CONTRACT")]
MAKES_A_FILE = 'Here.\n\n<attach name="made.txt">\nTHE-MADE-FILE\n</attach>'
NOT_ARRIVED = "did not arrive from another deployment"


def posted(chat):
    return [(name, content.strip()) for _, name, content in chat.files]


def spoil(network, times=1_000, error=None):
    """The next downloads raise an error, or bring other bytes."""
    download, left = network.download, iter(range(times))

    def spoilt(*request):
        if next(left, None) is None:
            return download(*request)
        if error:
            raise error
        return (chunk.replace(b"THE", b"BAD") for chunk in download(*request))

    network.download = spoilt


@pytest.fixture
def press(network, acme, chat):
    def press(said, label):
        acme.press(chat, question(chat, said), label)
        network.settle()

    return press


@pytest.fixture
def open_call(network, ask):
    """A request whose bot has yet to answer, and the grant for its file."""
    said = ask(files=CONTRACT, hold=Dispatch)
    call = last_start(network)
    grant = CallGrant(call.key, call.files[0].id)
    assert is_given(network, "globex", "acme", grant)
    return said, grant


def test_a_peers_bot_reads_the_attachment_and_hands_a_file_back(network, hub, globex, chat, ask):
    globex.model.queue("coder", MAKES_A_FILE)
    said = ask(files=CONTRACT)
    seen = globex.model.last("coder").user
    assert ("THE-CONTRACT" in seen, "cannot read" in seen) == (True, False)
    assert "no file" not in globex.model.last("coder").system
    assert chat.texts(said) == [
        "Offered to globex, for *coder.globex*, if its release takes files: contract.txt",
        "*coder.globex* · from globex\n\nHere.",
    ]
    assert (posted(chat), chat.statuses(said)[-1]) == ([("made.txt", b"THE-MADE-FILE")], "done")
    assert (network.stops, dict(hub.blobs.objects), is_at_rest(network)) == (["acme", "globex"], {}, True)


def test_a_bot_on_a_host_reads_the_attachment_and_answers_with_only_a_file(network, chat, away, ask):
    away.connect()
    ask(files=CONTRACT)
    ((file,),) = (step.work.files for step in away.held)
    assert (file.name, away.fetch(file)) == ("contract.txt", b"THE-CONTRACT")
    away.finish("", files=(away.keep("made.txt", b"THE-MADE-FILE").file,))
    network.settle()
    assert posted(chat) == [("made.txt", b"THE-MADE-FILE")]


def test_a_peers_bot_can_search_a_long_attachment(globex, ask):
    globex.model.queue("coder", Use("open_file", name="long.txt", search="THE-NEEDLE"), "Found.")
    ask(files=[Sent("long.txt", b"hay " * 40_000 + b"THE-NEEDLE is here " + b"hay " * 40_000)])
    call = globex.model.last("coder")
    assert ("THE-NEEDLE" in call.user, "THE-NEEDLE is here" in call.outputs[-1]) == (False, True)


def test_later_steps_read_a_peers_file_and_its_tokens_count_once(acme, globex, ask):
    globex.model.queue("coder", MAKES_A_FILE)
    said = ask("@coder.globex @writer go", hold=Gather)
    acme.settle(hold=Dispatch)
    assert acme.task(said).tokens == served(globex)[0].tokens
    acme.settle()
    assert "THE-MADE-FILE" in acme.model.last("writer").user


@pytest.mark.parametrize(("label", "leaves"), [("Send", True), ("Go on without", False)])
def test_an_earlier_steps_file_leaves_only_after_a_yes(network, acme, globex, chat, ask, press, label, leaves):
    acme.model.queue("researcher", MAKES_A_FILE)
    said = ask("@researcher @coder.globex go")
    assert question(chat, said).text.endswith("Send these files to globex?\n\nmade.txt")
    assert (served(globex), network.stops) == ([], [])
    press(said, label)
    seen = globex.model.last("coder").user
    assert ("THE-MADE-FILE" in seen, "cannot read it" in seen) == (leaves, not leaves)
    assert (bool(chat.showing("made.txt was kept from globex")), chat.statuses(said)[-1]) == (not leaves, "done")


def test_a_quoted_file_needs_the_authors_own_yes(globex, chat, ask):
    shared = [{"is_share": True, "author_name": "Bob", "text": "Mine", "files": [chat._hosted(*CONTRACT)]}]
    said = ask(attachments=shared)
    ask("send", "bob", after=said)
    assert (question(chat, said).text.endswith("contract.txt"), served(globex)) == (True, [])
    ask("send", after=said)
    assert "THE-CONTRACT" in globex.model.last("coder").user


def test_a_peers_own_file_goes_back_to_it_unasked(globex, chat, ask):
    globex.model.queue("coder", MAKES_A_FILE)
    said = ask("@coder.globex @writer @coder.globex go")
    assert ("THE-MADE-FILE" in globex.model.last("coder").user, chat.statuses(said)[-1]) == (True, "done")


def test_a_follow_up_takes_along_what_the_peer_was_given_and_its_newest_draft(globex, chat, ask):
    globex.model.queue("coder", MAKES_A_FILE, MAKES_A_FILE.replace("MADE", "FORMAL"))
    said = ask(files=CONTRACT)
    ask("make the file more formal", after=said)
    assert "THE-MADE-FILE" in globex.model.last("coder").user
    ask("and shorter", after=said)
    seen = globex.model.last("coder").user
    assert [each in seen for each in ("THE-CONTRACT", "THE-FORMAL-FILE", "THE-MADE-FILE")] == [True, True, False]
    assert len(chat.showing("Sharing with globex, for *coder.globex*: contract.txt, made.txt")) == 2
    assert not chat.showing("Not read")


@pytest.mark.parametrize("why", ["given to another bot", "old", "new subject"])
def test_bot_and_room_are_told_once_of_an_earlier_file_that_stays(network, globex, chat, ask, why):
    said = ask("@writer look" if why == "given to another bot" else "@coder.globex look", files=CONTRACT)
    network.clock.now += 25 * 3600 * (why == "old")
    ask("@coder.globex translate it", after=said, files=[Sent("more.txt", b"MORE")] * (why == "new subject"))
    seen = globex.model.last("coder").user
    assert ("THE-CONTRACT" in seen, "did not send" in seen) == (False, True)
    ask("@coder.globex thanks", after=said)
    assert len(chat.showing("Not read: contract.txt. To send it to globex")) == 1


def test_a_file_that_was_kept_or_deleted_does_not_go_with_a_follow_up(network, acme, globex, chat, ask, press):
    acme.model.queue("researcher", MAKES_A_FILE)
    kept = ask("@researcher @coder.globex go")
    press(kept, "Go on without")
    deleted = ask(files=CONTRACT)
    ask("go on", after=deleted)
    assert acme.deliver(chat, chat.delete(deleted)) == 200
    network.settle()
    for said in (kept, deleted):
        ask("@coder.globex again", after=said)
        assert (last_start(network).request, last_start(network).files) == ("again", ())


def test_a_file_is_not_said_to_be_shared_with_a_peer_that_takes_none(chat, ask, monkeypatch):
    monkeypatch.setattr(signatures, "ABILITIES", ())
    ask()
    ask(files=CONTRACT)
    assert (chat.showing("Sharing"), len(chat.showing("if its release takes files"))) == ([], 1)


def test_a_later_turn_is_told_that_a_file_was_lost(network, acme, globex, ask):
    spoil(network, error=FileNotFoundError)
    globex.model.queue("coder", MAKES_A_FILE)
    ask("@writer sum it up", after=ask())
    assert "did not arrive.]\nHere." in acme.model.last("writer").user


def test_a_task_that_nobody_attends_sends_no_file_and_asks_nothing(network, acme, globex, chat, ask):
    acme.model.queue("researcher", MAKES_A_FILE)
    task = acme.task(ask("@researcher @coder.globex go", hold=Dispatch))
    transition(acme.deployment, task.id, lambda task, _: change(task.replace(route="schedule")))
    network.settle()
    assert ("THE-MADE-FILE" in globex.model.last("coder").user, network.stops) == (False, [])
    assert chat.showing("made.txt was kept from globex")


def test_an_attachment_needs_a_yes_if_a_bot_has_chosen_the_peer(acme, globex, chat, ask):
    acme.model.queue("concierge", Use("hand_over", bot="coder.globex"))
    said = ask("fix it", files=CONTRACT)
    assert (question(chat, said).text.endswith("contract.txt"), served(globex)) == (True, [])


def test_a_plan_lists_the_requests_files_and_its_yes_sends_only_those(acme, globex, chat, ask, press):
    first = ask("look", files=[Sent("earlier.txt", b"THE-HISTORY")])
    will_plan(acme.model, planned("coder.globex", "writer"))
    said = ask("compare this with earlier.txt", after=first, files=CONTRACT)
    assert question(chat, said).text.endswith("*Files that go to globex:* contract.txt")
    press(said, "Run")
    seen = globex.model.last("coder").user
    assert ("THE-CONTRACT" in seen, "THE-HISTORY" in seen, "cannot read it" in seen) == (True, False, True)


def test_files_past_the_limit_stay_and_the_room_is_told(globex, chat, ask, monkeypatch):
    monkeypatch.setattr(call_messages, "MOST_FILE_BYTES", 13)
    globex.model.queue("coder", MAKES_A_FILE.replace("FILE", "LONGER-FILE"))
    text = said_last(chat, ask(files=[*CONTRACT, Sent("more.txt", b"MORE")]))
    assert ("more.txt was not sent to globex" in text, "made.txt, which stays at globex" in text) == (True, True)
    assert ("MORE" in globex.model.last("coder").user, chat.files) == (False, [])


def test_the_room_is_told_of_a_file_that_the_peers_bot_cannot_read(chat, ask):
    said = ask(files=[Sent("tool.exe", b"MZ\x00\x01\xff\x00" * 20)])
    assert said_last(chat, said).endswith("Not read: this bot cannot read the type of tool.exe.")


@pytest.mark.parametrize("error", [None, ConnectionError, FileNotFoundError, TimeoutError])
def test_models_and_room_are_told_of_files_that_do_not_cross(network, acme, globex, chat, ask, error):
    spoil(network, error=error)
    globex.model.queue("coder", MAKES_A_FILE)
    said = ask("@coder.globex @writer go", files=CONTRACT)
    network.wait(10)
    (answer,) = chat.showing("from globex\n\nHere.")
    assert [f"Not received: {name}" in answer.text for name in ("contract.txt", "made.txt")] == [True, True]
    for seen in (globex.model.last("coder").user, acme.model.last("writer").user):
        assert (NOT_ARRIVED in seen, "BAD-" in seen) == (True, False)
    assert (chat.files, chat.statuses(said)[-1]) == ([], "done")


def test_a_short_outage_loses_no_file(network, globex, ask):
    spoil(network, 2, ConnectionError)
    ask(files=CONTRACT)
    network.wait(5)
    assert "THE-CONTRACT" in globex.model.last("coder").user


def test_a_stop_before_the_files_have_come_posts_the_text_and_says_so(globex, chat, ask):
    globex.model.queue("coder", MAKES_A_FILE)
    ask("stop", after=ask(hold=Gather), hold=Gather)
    (answer,) = chat.showing("Here.")
    assert ("Not received: made.txt" in answer.text, chat.files) == (True, [])


def test_the_room_is_told_if_the_home_is_of_a_release_without_files(network, chat, open_call):
    said, grant = open_call
    mail(network, "globex", "acme", Answered(grant.key, "Done."), hold=Dispatch)
    assert said_last(chat, said).endswith("Not read: contract.txt. The release that globex runs takes no files.")


def test_nothing_is_fetched_from_an_address_that_is_unfit(network, chat, open_call):
    said, grant = open_call
    network.stops.clear()
    files = (OfferedFile("id", "a.txt", 1, "0" * 64),)
    mail(network, "globex", "acme", Answered(grant.key, "", files=files, url="https://hub.invalid/x?"), hold=Dispatch)
    assert ("Not received: a.txt" in said_last(chat, said), network.stops) == (True, [])


def test_a_grant_is_for_one_file_one_call_and_one_peer(network, acme, ask, open_call):
    _, grant = open_call
    other = acme.task(ask("@writer look", files=[Sent("other.txt", b"OTHER")], hold=Dispatch)).files[0]
    wrong = grant.replace(file=other.id), grant.replace(key=f"{grant.key}0"), grant.replace(is_of_result=True)
    assert [is_given(network, "globex", "acme", each) for each in (*wrong, grant.replace(key="-"))] == [False] * 4
    assert not is_given(network, "hub", "acme", grant)


@pytest.mark.parametrize("end", ["answer", "stop", "deletion", "removal", "forgetting", "time"])
def test_a_calls_grant_ends(network, acme, chat, ask, open_call, end):
    said, grant = open_call
    network.clock.now += acme.deployment.settings.limits.call_s if end == "time" else 1
    if end == "answer":
        network.settle()
    elif end == "stop":
        ask("stop", after=said, hold=(Dispatch, FlushPeerOutbox))
    elif end == "deletion":
        assert acme.deliver(chat, chat.delete(said)) == 200
    elif end != "time":
        membership.remove(acme.deployment, "globex", forget=end != "removal")
    assert not is_given(network, "globex", "acme", grant)


def test_the_grant_for_a_quoted_file_ends_with_the_quoted_message(network, acme, chat, ask):
    quoted = ask("look", files=CONTRACT)
    shared = {"is_share": True, "ts": quoted.id, "channel_id": quoted.place.room, "text": "look"}
    said = ask(after=quoted, attachments=[shared | {"files": [chat._hosted(*CONTRACT)]}])
    ask("send", after=said, hold=Dispatch)
    grant = CallGrant((call := last_start(network)).key, call.files[0].id)
    assert is_given(network, "globex", "acme", grant)
    assert acme.deliver(chat, chat.delete(quoted)) == 200
    network.wait(61, hold=Dispatch)
    assert (acme.task(said).call.is_open, is_given(network, "globex", "acme", grant)) == (True, False)


def test_a_results_grant_is_for_its_caller_and_its_files_and_expires(network, globex, ask):
    globex.model.queue("coder", MAKES_A_FILE)
    ask(files=CONTRACT)
    (task,) = served(globex)
    grant = CallGrant(task.caller.key, globex.store.peers.call_ending(task.id).files[0].id, is_of_result=True)
    asked = ("acme", grant), ("hub", grant), ("acme", grant.replace(file=task.files[0].id))
    assert [is_given(network, sender, "globex", each) for sender, each in asked] == [True, False, False]
    network.clock.now += call_files.RESULT_LASTS_S
    assert not is_given(network, "acme", "globex", grant)
