"""A message whose look-up fails is kept, and taken through intake once its platform answers."""

import copy

import pytest

from tests.behaviour.agents.context.test_files_made import WITH_FILE
from tests.behaviour.cast import ALICES_DM, is_stored, native, reply, take
from tests.crews import planned, question, will_plan
from tests.downloads import GET, links_in
from tests.fakes import discord as discords
from tests.fakes.chat import Place, Said, Sent
from tests.fakes.slack import TOKEN
from tests.fakes.telegram import GROUP
from tests.simulation import BOTS
from threadcrew import platforms
from threadcrew.domain.messages.deferred import MOST_DEFERRED
from threadcrew.domain.task.effects import Dispatch, RetryDeferred
from threadcrew.platforms import http

WAITING = "Your message is kept"
ON_TELEGRAM, ON_DISCORD = (pytest.mark.parametrize("chat", [name], indirect=True) for name in ("telegram", "discord"))


class Killed(BaseException):
    pass


@pytest.fixture
def chat(request):
    return request.getfixturevalue(getattr(request, "param", "slack"))


@pytest.fixture
def outage(crew, chat):
    """Begins one in which the platform says of nobody who they are. Gives the way to end it and let time pass."""
    crew.configure(bots=BOTS | {"lawyer": {"instructions": "Advise.", "roles": ["admin"]}})  # so Telegram is asked

    def end(seconds=100):
        chat.recover()
        crew.wait(seconds)

    def begin(fault="500", call="who"):
        platforms.lookups.cache_clear()
        chat.fail(call, *[fault] * 1000)
        return end

    return begin


def keep(crew, chat, *words, **details):
    """A message that the platform worker has not come to yet."""
    return crew.tell(chat, *words, hold=RetryDeferred, **details)


def requests(crew):
    return [call.request for call in crew.model.calls]


@pytest.mark.parametrize("fault", ["500", "429", "cut", "user_not_found", "token_expired"])
def test_after_one_failure_it_is_answered_within_seconds_and_nobody_is_told(crew, chat, fault):
    chat.fail("who", fault)
    began, said = crew.clock.now, crew.tell(chat, "hello", "olivia")
    assert (chat.texts(said), chat.statuses(said)) == (["concierge answers: hello"], ["received", "done"])
    assert (3 if fault == "429" else 1) <= crew.clock.now - began < 4
    assert (crew.task(said).author.name, crew.task(said).author.owner, crew.unfinished()) == ("Olivia", True, [])


def test_it_is_stored_before_the_200_and_outlives_its_signal_and_a_long_outage(crew, chat, outage):
    end = outage()
    said = keep(crew, chat, f"THE-REQUEST {TOKEN}")
    assert (is_stored(crew, "THE-REQUEST"), is_stored(crew, TOKEN)) == (True, False)
    crew.lose_everything_but_the_table()
    crew.wait(1800)
    assert (crew.model.calls, chat.calls.count("users.info") < 40) == ([], True)
    end()
    notice, answer = chat.texts(said)
    assert (WAITING in notice, answer, crew.unfinished()) == (True, "concierge answers: THE-REQUEST [redacted]", [])


def test_no_platform_worker_is_held_for_long_and_the_thread_is_told_after_15_seconds(crew, chat, outage):
    outage("missing_scope")
    began, said = crew.clock.now, crew.tell(chat, "hello")
    assert 15 <= crew.clock.now - began < 20
    (notice,) = chat.texts(said)
    assert "Slack has not yet told Threadcrew who you are (missing_scope)" in notice


def test_after_an_hour_it_is_refused_with_the_reason_and_its_text_is_gone(crew, chat, outage):
    end = outage("missing_scope")
    said = crew.tell(chat, "THE-REQUEST", "olivia")
    crew.wait(3500)
    assert crew.task(said) is None
    crew.wait(200)
    assert "could not tell who you are, though it asked Slack for 60 minutes (missing_scope)" in chat.texts(said)[-1]
    assert (chat.statuses(said), is_stored(crew, "THE-REQUEST"), crew.unfinished()) == (["failed"], False, [])
    end()
    take(crew, chat, said)
    assert crew.model.calls == []


def test_a_platform_that_is_too_slow_for_a_webhook_gets_more_time_from_the_platform_worker(crew, chat, monkeypatch):
    request = http.request

    def slow(method, url, within_s=http.USUAL_S, **details):
        if url.endswith("users.info") and within_s < 3:
            raise TimeoutError
        return request(method, url, within_s, **details)

    monkeypatch.setattr(http, "request", slow)
    assert reply(crew, chat, "hello") == "concierge answers: hello"


@pytest.mark.parametrize("mention", [True, False])
def test_whoever_turns_out_not_to_be_allowed_is_not_served(crew, chat, outage, mention):
    root = crew.tell(chat, "hello", "bob")
    chat.users["bob"], end = {"is_restricted": True}, outage()
    keep(crew, chat, "let me in", "bob", root, mention=mention)
    end()
    assert (requests(crew), "Guests cannot ask" in chat.texts(root)[-1]) == (["hello"], mention)


@pytest.mark.parametrize("ending", ["removal", "uninstall"])
def test_it_ends_with_its_authors_access(crew, chat, outage, ending):
    outage()
    keep(crew, chat, "THE-REQUEST")
    take(crew, chat, chat.deactivate("alice") if ending == "removal" else chat.leave())
    crew.wait(100)
    assert (crew.model.calls, is_stored(crew, "THE-REQUEST"), crew.unfinished()) == ([], False, [])


def test_however_often_it_is_delivered_it_becomes_one_task(crew, chat, outage):
    end = outage()
    said = keep(crew, chat, "hello", client_msg_id="the-same")
    twin = copy.deepcopy(said.body)
    twin["event"]["type"] = "message"
    for again in (said, twin, chat.say("hello", client_msg_id="the-same")):
        take(crew, chat, again, RetryDeferred)
    chat.recover()
    take(crew, chat, twin, RetryDeferred)
    end()
    outage()
    for again in (said, chat.say("hello", client_msg_id="the-same")):
        take(crew, chat, again, RetryDeferred)
    end()
    assert (requests(crew), len(chat.posts), crew.unfinished()) == (["hello"], 1, [])


def test_a_follow_up_that_was_answered_is_not_kept_when_it_comes_again(crew, chat, outage):
    said = crew.tell(chat, "two", after=crew.tell(chat, "one"), mention=False)
    outage()
    take(crew, chat, said, RetryDeferred)
    assert crew.unfinished() == []


@pytest.mark.parametrize("when", ["before_write", "after_write"])
@pytest.mark.parametrize("write", range(1, 4))
def test_a_crash_of_the_platform_worker_at_any_write_loses_and_doubles_nothing(crew, chat, outage, when, write):
    end, writes = outage(), []
    keep(crew, chat, "two", after=keep(crew, chat, "one"))
    chat.recover()
    chat.fail("who", "500")

    def crash(_writes):
        writes.append(1)
        if len(writes) == write:
            raise Killed

    setattr(crew.table, when, crash)
    with pytest.raises(Killed):
        crew.settle()
    crew.lose_everything_but_the_table()
    end(400)
    assert ("\n".join(requests(crew)), crew.unfinished()) == ("one\ntwo", [])


def test_an_authors_messages_keep_their_order_and_hold_up_nobody_elses(crew, chat, outage):
    end = outage()
    root = keep(crew, chat, "one")
    second, third = (chat.say(word, after=root, mention=False) for word in ("two", "three"))
    take(crew, chat, third, RetryDeferred)
    chat.recover()
    take(crew, chat, second, RetryDeferred)
    for word in ("four", "five"):
        keep(crew, chat, word, after=root)
    keep(crew, chat, "elsewhere")
    keep(crew, chat, "bob's", "bob", root)
    assert requests(crew) == ["elsewhere", "bob's"]
    end()
    assert requests(crew)[2:] == ["one\ntwo\nthree\nfour\nfive"]


def test_it_keeps_its_files_and_the_answer_that_its_thread_hangs_under(crew, chat, outage):
    crew.tell(chat, "@writer a title", room="D0ALICE")
    end, under = outage(), Said("", Place("D0ALICE", chat.posts[0].id), {})
    keep(crew, chat, "shorter", after=under, parent_user_id="U0BOT", files=[Sent("notes.txt", b"THE-NOTES")])
    end()
    assert (crew.model.bots, "THE-NOTES" in crew.model.calls[-1].user) == (["writer", "writer"], True)


def test_it_is_in_the_history_once_though_another_request_has_read_it_from_the_platform(crew, chat, outage):
    root, end = chat.say("lunch?", "carol", mention=False), outage()
    said = keep(crew, chat, "WHERE", after=root)
    chat.recover()
    keep(crew, chat, "when?", "bob", root)
    end()
    assert [line.text for line in crew.store.history.recent(crew.task(said).address)].count("WHERE") == 1


def test_an_edit_changes_what_it_asks_and_a_late_one_does_not(crew, chat, outage):
    end = outage()
    said = keep(crew, chat, "FIRST")
    second, third = chat.edit(said, "SECOND"), chat.edit(said, "third")
    for edit in (third, second):
        take(crew, chat, edit, RetryDeferred)
    end()
    assert (requests(crew), is_stored(crew, "FIRST")) == (["third"], False)


def test_one_that_is_edited_into_stop_ends_the_earlier_ones_and_no_later_one(crew, chat, outage):
    end = outage()
    root = keep(crew, chat, "one")
    typo, _ = (keep(crew, chat, word, after=root) for word in ("stpo", "two"))
    take(crew, chat, chat.edit(typo, "stop"), RetryDeferred)
    end()
    assert (requests(crew), chat.statuses(root)[-1]) == (["two"], "stopped")


def test_a_deletion_withdraws_it_for_good(crew, chat, outage):
    end = outage()
    said = keep(crew, chat, "THE-REQUEST")
    take(crew, chat, chat.delete(said), RetryDeferred)
    assert not is_stored(crew, "THE-REQUEST")
    end()
    take(crew, chat, said)
    assert (crew.model.calls, chat.posts, chat.statuses(said), crew.unfinished()) == ([], [], [], [])


def test_stop_does_not_wait_and_ends_what_runs_and_what_is_kept(crew, chat, outage):
    root, held = crew.tell(chat, "one", hold=Dispatch), (Dispatch, RetryDeferred)
    end = outage()
    kept = [crew.tell(chat, word, after=root, hold=held) for word in ("TWO", "THREE")]
    crew.tell(chat, "elsewhere", hold=held)
    crew.tell(chat, "stop", after=root, hold=held)
    assert [chat.statuses(said)[-1] for said in (root, *kept)] == ["stopped"] * 3
    assert (len(chat.showing("is stopped")), is_stored(crew, "THREE")) == (3, False)
    end()
    take(crew, chat, kept[0])
    assert requests(crew) == ["elsewhere"]


def test_stop_elsewhere_in_the_room_finds_it_and_only_its_author_or_an_owner_may(crew, chat, outage):
    end = outage()
    alices, bobs = keep(crew, chat, "hello"), keep(crew, chat, "hello", "bob")
    assert "not yours" in reply(crew, chat, "stop", "carol", bobs, hold=RetryDeferred)
    take(crew, chat, chat.command("stop"), RetryDeferred)
    assert "is stopped" in chat.texts(alices)[-1]
    chat.recover()
    status = reply(crew, chat, "status", "olivia", hold=RetryDeferred)
    assert "on hold until the chat platform answers" in status
    keep(crew, chat, f"stop {status.split('`')[1]}", "olivia")
    end()
    assert (crew.model.calls, chat.statuses(bobs)) == ([], ["stopped"])


def test_a_stop_that_races_with_the_platform_worker_stops_the_task(crew, chat, outage):
    outage()
    said = keep(crew, chat, "hello")
    chat.recover()
    (retry,) = crew.signals

    def overtake(_writes):
        crew.table.before_write = lambda writes: None
        crew.act_on(retry)

    crew.table.before_write = overtake
    crew.tell(chat, "stop", after=said)
    assert (crew.model.calls, crew.task(said).state, crew.task(said).route) == ([], "stopped", "concierge")


def test_a_button_and_a_native_command_are_kept_too_with_their_handles_encrypted(crew, chat, outage):
    will_plan(crew.model, planned("researcher", "writer"))
    said = crew.tell(chat, "the report")
    end = outage()
    crew.press(chat, question(chat, said), "Run", hold=RetryDeferred)
    take(crew, chat, chat.command(f"remember {TOKEN}"), RetryDeferred)
    assert (crew.task(said).state, is_stored(crew, "/commands/"), is_stored(crew, TOKEN)) == (
        "unconfirmed",
        False,
        False,
    )
    end()
    assert crew.task(said).state == "done"
    assert sorted(words[:9] for _, words in chat.ephemeral_messages) == ["Confirmed", "Saved as "]


def test_a_native_command_is_refused_in_private_while_it_can_still_be_answered(crew, chat, outage):
    outage()
    assert WAITING in native(crew, chat, "memories")
    crew.wait(700)
    assert ("asked Slack for 10 minutes" in chat.ephemeral_messages[-1][1], chat.posts) == (True, [])


def test_a_code_in_a_kept_message_works_for_nobody_else(crew, chat, telegram, outage):
    code = reply(crew, telegram, "link", room=ALICES_DM["telegram"]).split()[-1]
    end = outage()
    alices = keep(crew, chat, f"link {code}")
    carols = keep(crew, chat, f"link {code}", "carol")
    chat.recover()
    assert "wrong, used or expired" in reply(crew, chat, f"link {code}", "bob", hold=RetryDeferred)
    crew.signals.reverse()
    end()
    assert ("wrong, used or expired" in chat.texts(carols)[-1], "one person" in chat.texts(alices)[-1]) == (True, True)


def test_an_unknown_author_can_make_us_keep_only_so_much(crew, chat, outage):
    end = outage()
    assert "longer than" in reply(crew, chat, "TOO-LONG " * 5000, hold=RetryDeferred)
    for number in range(MOST_DEFERRED):
        keep(crew, chat, f"number {number}")
    assert "This one was not kept" in reply(crew, chat, "TOO-MANY", hold=RetryDeferred)
    assert (is_stored(crew, "TOO-LONG"), is_stored(crew, "TOO-MANY")) == (False, False)
    end()
    assert len(requests(crew)) == MOST_DEFERRED


def test_the_rate_limit_counts_it_once_and_an_unknown_author_is_told_of_it_once(crew, chat, outage):
    crew.configure(limits={"requests_per_author_per_minute": 2})
    outage()
    replies = [reply(crew, chat, "hello", room=f"C0ROOM{number}", hold=RetryDeferred) for number in range(5)]
    assert [words and "too fast" in words for words in replies] == [None, None, True, None, None]
    chat.recover()
    crew.settle()
    assert len(requests(crew)) == 2


def test_a_kept_command_reaches_the_installation_worker_by_way_of_the_sweeper(crew, chat, install):
    install("T0NORTH")
    said = crew.tell(chat, "hello", "carol", team="T0NORTH", hold=Dispatch)
    platforms.lookups.cache_clear()
    chat.fail("who", "500")
    crew.tell(chat, "unlink", "carol", team="T0NORTH", hold=Dispatch)
    crew.wait(100, hold=Dispatch)
    assert crew.task(said).state == "stopped"


@pytest.mark.parametrize("room", ["C0GENERAL", "C0PRIVATE"])
def test_remember_waits_for_the_rooms_privacy(crew, chat, outage, room):
    end = outage(call="room")
    said = crew.tell(chat, "remember THE-FACT", room=room)
    assert "whether this room is private" in chat.texts(said)[-1]
    end()
    assert ("THE-FACT" in reply(crew, chat, "memories")) == (room == "C0GENERAL")


def test_login_needs_no_look_up_of_the_room(crew, chat, outage):
    outage(call="room")
    assert "must stay private" in reply(crew, chat, "login", hold=RetryDeferred)
    assert "Open this" in native(crew, chat, "login")


@ON_TELEGRAM
def test_an_album_is_kept_as_one_message(crew, chat, outage):
    end = outage()
    for name, caption in (("a.txt", "read these"), ("b.txt", "")):
        part = chat.say(caption, room=GROUP, mention=bool(caption), files=[Sent(name, b"x")], media_group_id="7")
        crew.deliver(chat, part)
    crew.settle()
    end()
    (call,) = crew.model.calls
    assert ("a.txt" in call.user, "b.txt" in call.user, crew.unfinished()) == (True, True, [])


@ON_TELEGRAM
def test_a_button_that_has_waited_too_long_for_an_alert_is_answered_in_the_chat(crew, chat, outage):
    will_plan(crew.model, planned("researcher", "writer"))
    said = crew.tell(chat, "the report")
    end = outage()
    crew.press(chat, question(chat, said), "Run")
    end()
    assert (crew.task(said).state, len(chat.showing("Confirmed: task")), chat.ephemeral_messages) == ("done", 1, [])


@ON_DISCORD
def test_a_native_request_behind_a_kept_command_is_still_shown_to_the_room(crew, chat, outage):
    end = outage(call="room")
    for text in ("remember THE-FACT", "ask hello"):
        take(crew, chat, chat.command(text, room=discords.GENERAL), RetryDeferred)
    assert crew.model.calls == []
    end()
    assert ("Alice" in chat.posts[0].text, "THE-FACT" in crew.model.calls[0].system + crew.model.calls[0].user) == (
        True,
        True,
    )
    assert chat.thinking == []


@pytest.mark.parametrize("chat", ["slack"], indirect=True)
def test_a_files_link_comes_in_private_at_once_and_not_behind_a_deferred_message(monkeypatch, crew, chat, outage):
    monkeypatch.setitem(platforms.PLATFORMS, "slack", platforms.PLATFORMS["slack"].replace(largest_upload=10))
    crew.model.reply = WITH_FILE
    said = crew.tell(chat, "the prices as a file")
    post, end = chat.posts[-1], outage()
    crew.tell(chat, "hello", "bob", after=said)
    crew.press(chat, post, GET, "bob")
    crew.clock.now += 901
    end()
    assert (len(links_in(map(str, chat.ephemeral_messages))), links_in(each.markup for each in chat.posts)) == (1, [])
