"""A task waits for its author to connect their own account, and then goes on by itself."""

import pytest

from tests.behaviour.cast import ALICES_DM, id_of, identity, native, reply
from tests.behaviour.connections.accounts import LINK, READ, WRITE, asking, links
from tests.fakes.models import Use
from tests.fakes.oauth import Browser, code_on
from threadcrew.app import restart
from threadcrew.domain.task.effects import Advance, Start, Wake

DM = {"room": ALICES_DM["slack"]}


def test_the_link_comes_in_private_and_the_task_goes_on_after_the_sign_in(crew, chat, accounts):
    said = crew.tell(chat, "@researcher read my notes")
    ((room, _),) = links(chat)
    assert (room != said.place.room, chat.statuses(said)[-1], accounts.calls) == (True, "asking", 0)
    accounts.sign_in(chat, after=said)
    crew.press(chat, asking(chat, said), "Yes, this time")
    assert (chat.texts(said)[-1], chat.statuses(said)[-1]) == ("the notes of alice", "done")
    assert len(crew.model.calls) == 2, "the first turn comes from the transcript"
    assert not any(LINK.search(call.user) for call in crew.model.calls)


def test_a_browser_that_is_signed_in_lets_the_task_go_on_without_a_code(crew, web, accounts):
    said = crew.tell(web, "@researcher read my notes")
    Browser.signed_in(crew, "alice").sign_in(links(web)[-1][1], "alice")
    crew.settle()
    assert web.texts(said)[-1] == "the notes of alice"


def test_a_request_that_needs_no_account_asks_for_none(crew, slack, accounts):
    crew.model.queue("researcher", "hello")
    assert (reply(crew, slack, "@researcher hi"), links(slack), accounts.calls) == ("hello", [], 0)


def test_the_wait_costs_nothing_holds_no_turn_and_outlasts_a_restart(crew, slack, accounts):
    said = crew.tell(slack, "@researcher read my notes", **DM)
    assert (crew.timers, crew.signals) == ({}, [])
    waiting = crew.task(said)
    assert reply(crew, slack, "@writer hi", after=said) == "writer answers: hi"
    crew.wait(1000)
    restart.resume(crew.deployment)
    assert crew.task(said) == waiting
    assert Browser(crew).open(links(slack)[-1][1]).status_code == 400
    crew.press(slack, asking(slack, said), "Send me a new link")
    accounts.sign_in(slack, link=LINK.search(slack.ephemeral_messages[-1][1])[0], hold=Start)
    crew.lose_everything_but_the_table()
    crew.wait(200)
    assert slack.texts(said)[-1] == "the notes of alice"


@pytest.mark.parametrize("how", ["deadline", "button"])
def test_without_a_sign_in_the_model_and_the_room_are_told(crew, slack, accounts, how):
    crew.configure(limits={"tool_approval_s": 300})
    said = crew.tell(slack, "@researcher read my notes")
    post = asking(slack, said)
    crew.wait(400) if how == "deadline" else crew.press(slack, post, "Go on without it")
    assert "The author has not connected notes" in crew.model.last("researcher").outputs[-1]
    assert ("notes was not used" in slack.texts(said)[-1], post.buttons, crew.unfinished()) == (True, {}, [])


def test_only_the_author_gets_a_new_link_and_never_in_the_room(crew, chat, accounts):
    said = crew.tell(chat, "@researcher read my notes")
    for person in ("bob", "olivia", "alice"):
        crew.press(chat, asking(chat, said), "Send me a new link", person)
    assert {each.holder for each in crew.store.connections.all_pending(crew.clock())} == {identity(chat, "alice")}
    whispered = [person for person, words in chat.ephemeral_messages if "/connections/start/" in words]
    assert (len(links(chat)) + len(whispered), set(whispered) <= {"alice"}) == (2, True)
    assert said.place.room not in dict(links(chat))


def test_a_stolen_link_and_its_code_connect_nobody(crew, slack, accounts):
    said = crew.tell(slack, "@researcher read my notes")
    refused = accounts.sign_in(slack, "bob")
    assert "That code is not yours" in slack.texts(refused)[-1]
    working = [each for each in crew.store.connections.all() if not each.ended_at]
    assert (working, slack.statuses(said)[-1]) == ([], "asking")


def test_a_sign_in_that_overtakes_the_wait_is_not_missed(crew, slack, accounts):
    crew.tell(slack, "connections add notes")
    code = code_on(Browser(crew).sign_in(links(slack)[-1][1], "alice"))
    said = crew.tell(slack, "@researcher read my notes", hold=(Advance, Wake), **DM)
    crew.tell(slack, f"connections confirm {code}", hold=(Advance, Wake))
    crew.settle()
    assert (slack.texts(said)[-1], len(links(slack))) == ("the notes of alice", 1)


def test_one_sign_in_lets_all_of_its_persons_tasks_go_on_but_no_stopped_one(crew, slack, accounts):
    stopped, *others = (crew.tell(slack, "@researcher read my notes") for _ in range(6))
    bobs = crew.tell(slack, "@researcher read my notes", "bob")
    crew.tell(slack, "stop", after=stopped)
    accounts.sign_in(slack, link=links(slack)[0][1])
    crew.wait(70)
    assert [crew.task(said).question.kind for said in (*others, bobs)] == ["share"] * 5 + ["connect"]
    assert slack.statuses(stopped)[-1] == "stopped"


def test_a_revoked_connection_asks_again_and_keeps_its_rooms_and_its_approval(crew, slack, notes, accounts):
    accounts.connect(slack)
    accounts.ask(slack, answer="Always in this room")
    crew.model.queue("researcher", READ, WRITE)
    said = crew.tell(slack, "@researcher add a note")
    notes.revoke("alice")
    crew.press(slack, asking(slack, said), "Approve")
    assert ("again" in asking(slack, said).text, notes.written) == (True, [])
    accounts.sign_in(slack)
    assert (notes.written, slack.statuses(said)[-1]) == ([("alice", "PRIVATE-WORDS")], "done")


def test_one_persons_list_of_tools_is_not_shown_to_another(crew, slack, accounts):
    accounts.connect(slack)
    crew.model.queue("researcher", Use("search_tools"), "found", Use("search_tools"))
    accounts.ask(slack, answer="Always in this room")
    assert "notes__read_notes" in crew.model.last("researcher").outputs[0]
    assert crew.task(crew.tell(slack, "@researcher which tools?", "bob")).question.kind == "connect"


def test_connections_lists_in_private_and_resets_and_ends(crew, chat, notes, accounts):
    accounts.connect(chat)
    said = accounts.ask(chat, answer="Always in this room")
    assert "notes" not in reply(crew, chat, "connections", after=said)
    (listed,) = chat.showing("Your own connections")
    assert listed.place.room != said.place.room
    assert (": connected" in listed.text, "always allowed in this room" in listed.text) == (True, True)
    crew.tell(chat, "connections end notes", "bob")
    crew.tell(chat, "connections reset notes")
    assert crew.task(crew.tell(chat, "@researcher read my notes", after=said)).question.kind == "share"
    native(crew, chat, "connections end notes")
    crew.wait(70)
    assert (crew.store.connections.all(), notes.signed_in) == ([], [])


def test_the_commands_work_in_chinese_and_refuse_what_makes_no_sense(crew, slack, accounts):
    assert "No server of that name" in reply(crew, slack, "connections add nothing")
    assert "That code is not yours" in reply(crew, slack, "connections confirm AAAA-AAAA", mention=False)
    crew.configure(language="zh-CN")
    assert "未连接" in reply(crew, slack, "连接列表", **DM)
    answers = [reply(crew, slack, "添加连接 notes", **DM) for _ in range(11)]
    assert (len(links(slack)), "10 个未使用" in answers[-1]) == (10, True)


def test_removing_a_person_ends_their_connections_and_their_waits(crew, slack, notes, accounts, terminal):
    for person in ("alice", "bob"):
        accounts.connect(slack, person)
    said = crew.tell(slack, "@researcher read my notes")
    terminal(f"people remove slack:{id_of(slack, 'alice')}")
    crew.wait(70)
    assert ([each.holder for each in crew.store.connections.all()], notes.signed_in) == (["slack:U0BOB"], ["bob"])
    assert slack.statuses(said)[-1] == "stopped"


def test_tokens_that_nobody_confirms_are_revoked(crew, slack, notes, accounts):
    crew.tell(slack, "connections add notes")
    Browser(crew).sign_in(links(slack)[-1][1], "bob")
    accounts.connect(slack)
    crew.clock.now += 900
    crew.wait(70)
    assert (notes.signed_in, len(crew.store.connections.all())) == (["alice"], 1)


@pytest.mark.parametrize("first", ["bob", "alice"])
def test_tokens_that_a_sign_in_replaces_are_revoked(crew, slack, notes, accounts, first):
    crew.tell(slack, "connections add notes")
    crew.tell(slack, f"connections confirm {code_on(Browser(crew).sign_in(links(slack)[-1][1], first))}")
    accounts.connect(slack)
    crew.wait(70)
    assert (notes.signed_in, notes.paths.count("/revoke") > 0) == (["alice"], True)
    assert reply(crew, slack, "@researcher read my notes", **DM) == "the notes of alice"
