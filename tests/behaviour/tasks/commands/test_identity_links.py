"""Linking a person's identities, and removing a person."""

import re

import pytest

from tests.behaviour.cast import ALICES_DM, ANONYMOUSLY, id_of, identity, is_stored, native, reply, take
from tests.crews import planned, question, will_plan
from tests.fakes import web as web_fake
from tests.fakes.slack import TEAM
from tests.simulation import BOTS
from threadcrew.accounts import members
from threadcrew.domain.task.effects import Dispatch, Evict

ANSWER = "concierge answers: hello"
JOINED = "now count as one person"
SPENT = "That code is wrong, used or expired. Please get a new one."
REMOVED = "Your access to Threadcrew has been removed. An owner can give it back."


@pytest.fixture
def code(crew, slack):
    """The words that link another identity to someone's on Slack."""
    return lambda author="alice": re.search(r"link \w{24}", native(crew, slack, "link", author))[0]


def accounts_code(crew):
    """The same for Alice's account, as its settings make them."""
    return "link " + members.new_link_code(crew.deployment, crew.store.accounts.get("alice"))


def signs_in(crew, token=web_fake.TOKEN):
    return crew.request("/api/v1/rooms", {"authorization": f"Bearer {token}"}, None)[0] == 200


def test_a_linked_identity_counts_in_a_bots_rule_until_it_is_unlinked(crew, slack, telegram, terminal, code):
    crew.configure(bots=BOTS | {"writer": {"people": ["U0ALICE"]}})
    assert "You and Alice (slack:U0ALICE) now count as one person" in reply(crew, telegram, code())
    assert reply(crew, telegram, "@writer hi") == "writer answers: hi"
    assert terminal.rows("people")["slack:U0ALICE"]["linked"] == ["telegram:111"]
    crew.tell(slack, "unlink me")
    assert "you may not use @writer" in reply(crew, telegram, "@writer hi")
    assert (
        reply(crew, telegram, "取消我的关联")
        == "There is nothing to unlink: your account here is not linked to any other."
    )


def test_a_linked_identity_answers_as_an_approver_and_is_no_owner(crew, telegram, host, code):
    crew.configure(bots={"coder": {"host": "laptop", "roles": ["member"], "approvers": ["U0OLIVIA"]}})
    crew.tell(telegram, code("olivia"), "carol")
    said = crew.tell(telegram, "@coder work")
    host.ask()
    crew.press(telegram, question(telegram, said), "Approve", "carol")
    assert host.held[0].verdicts == {1: True}
    assert reply(crew, telegram, "bots disable coder", "carol") == "Only an owner can do that."


def test_a_code_is_never_shown_in_a_room(crew, chat):
    assert "A code must stay private" in reply(crew, chat, "link")
    is_direct = chat.name in ALICES_DM
    given = reply(crew, chat, "关联", room=ALICES_DM[chat.name]) if is_direct else native(crew, chat, "link")
    (words,) = re.findall(r"link \w{24}", given)
    assert len(chat.showing(words)) == (is_direct or not hasattr(chat, "command"))


def test_a_code_works_once_and_for_ten_minutes(crew, chat, web):
    first, second = accounts_code(crew), accounts_code(crew)
    crew.clock.now += 590
    assert JOINED in reply(crew, chat, first.upper())
    crew.tell(chat, "unlink me")
    assert reply(crew, chat, first, "bob") == SPENT
    crew.clock.now += 20
    assert reply(crew, chat, second) == SPENT


def test_guessing_meets_the_rate_limit_even_with_the_right_code(crew, telegram, code):
    crew.configure(limits={"requests_per_author_per_minute": 3})
    right = code()
    assert [reply(crew, telegram, f"link {n:024x}", "bob") for n in range(3)] == [SPENT] * 3
    assert "the limit is 3 a minute" in reply(crew, telegram, right, "bob")
    assert crew.store.people.get("slack:U0ALICE").linked == ()


def test_a_person_has_one_identity_on_each_platform(crew, slack, telegram, web, code):
    crew.tell(telegram, code())
    for chat, author in ((slack, "alice"), (slack, "bob"), (telegram, "bob")):
        assert "only one account on each platform" in reply(crew, chat, code(), author)
    crew.tell(slack, accounts_code(crew))
    assert crew.store.people.get("telegram:111").linked == ("slack:U0ALICE", "web:alice")


@pytest.mark.parametrize("allow", [[], ["anonymous"]], ids=["refused", "allowed"])
def test_an_anonymous_sender_links_nothing_and_nobody_can_use_the_code_after_them(crew, telegram, code, allow):
    crew.configure(telegram=telegram.config | {"allow": allow})
    assert "anonymous sender" in reply(crew, telegram, words := code(), **ANONYMOUSLY)
    assert reply(crew, telegram, words, "bob") == SPENT


def test_removal_ends_a_persons_access_and_tasks_and_nobody_elses(crew, chat, terminal):
    will_plan(crew.model, planned("researcher", "writer"))
    proposed = crew.tell(chat, "a report")
    plan = question(chat, proposed)
    running = crew.tell(chat, "@writer hers", hold=Dispatch)
    bobs = crew.tell(chat, "@writer his", "bob", running, hold=Dispatch)
    terminal(f"people remove {identity(chat, 'alice')}")
    assert [crew.task(said).state for said in (proposed, running, bobs)] == ["stopped", "stopped", "done"]
    assert (plan.buttons, "who asked for it no longer has access" in " ".join(chat.texts(proposed))) == ({}, True)
    assert (reply(crew, chat, "hello"), chat.showing("answers: hers")) == (REMOVED, [])
    terminal(f"people add {identity(chat, 'alice')}")
    crew.wait(100)
    assert reply(crew, chat, "hello") == ANSWER


def test_removal_takes_back_an_open_approval(crew, chat, terminal, host):
    said = crew.tell(chat, "@coder work")
    host.ask()
    asked, (step,) = question(chat, said), host.held
    approve = asked.buttons["Approve"]
    terminal(f"people remove {identity(chat, 'alice')}")
    assert (asked.buttons, "no longer needed" in asked.text, step.cancelled) == ({}, True, True)
    crew.press(chat, asked, "", "olivia", value=approve)
    assert step.verdicts == {}


@pytest.mark.parametrize("name", ["bob", "olivia"], ids=["approver", "owner"])
def test_whoever_is_removed_decides_nothing_for_others(crew, chat, terminal, host, name):
    crew.configure(bots={"coder": {"host": "laptop", "roles": ["member"], "approvers": [id_of(chat, "bob")]}})
    said = crew.tell(chat, "@coder work")
    host.ask()
    terminal(f"people remove {identity(chat, name)}")
    crew.press(chat, question(chat, said), "Approve", name)
    assert (host.held[0].verdicts, chat.ephemeral_messages[-1]) == ({}, (name, REMOVED))


def test_removal_covers_linked_identities_codes_and_for_good_the_sign_ins(crew, slack, telegram, web, terminal, code):
    crew.tell(slack, accounts_code(crew))
    spare = code()
    assert terminal("people remove Slack:u0alice") == "Removed slack:U0ALICE, web:alice.\n"
    assert (signs_in(crew), reply(crew, slack, "unlink me"), reply(crew, telegram, spare)) == (False, REMOVED, SPENT)
    terminal("people add web:alice")
    crew.sign_up("alice", "new")
    assert (signs_in(crew), signs_in(crew, "new"), reply(crew, slack, "hello")) == (False, True, ANSWER)


def test_deactivation_in_slack_is_a_removal_and_the_audit_stays(crew, slack, telegram, web, terminal, host, code):
    crew.tell(telegram, code())
    crew.tell(slack, accounts_code(crew))
    before, said = crew.task(crew.tell(slack, "hello")), crew.tell(telegram, "@coder work")
    host.ask()
    history, asked = crew.store.audit.of_task(before.id), question(telegram, said)
    for _ in range(2):
        take(crew, slack, slack.deactivate("alice"))
    assert (asked.buttons, signs_in(crew), reply(crew, telegram, "hello")) == ({}, False, REMOVED)
    assert {row["access"] for row in terminal.rows("people").values()} == {"removed"}
    removals = [event for event in crew.store.audit.between() if event.event == "person_removed"]
    assert [(event.conversation, event.reason) for event in removals] == [("slack:U0ALICE", "deactivated")]
    assert crew.store.audit.of_task(before.id) == history != []


def test_no_other_change_in_slack_and_no_word_from_another_workspace_removes_anyone(crew, slack):
    alice = {"id": "U0ALICE", "team_id": TEAM}
    take(crew, slack, slack.event(type="user_change", user=alice | {"deleted": False}))
    take(crew, slack, slack.event("T0OTHER", type="user_change", user=alice | {"deleted": True}))
    assert reply(crew, slack, "hello") == ANSWER


def test_no_further_step_starts_after_a_removal_even_before_anything_is_cleared_up(crew, slack):
    said = crew.tell(slack, "@researcher @writer go", hold=Dispatch)
    take(crew, slack, slack.deactivate("alice"), hold=Evict)
    assert (crew.model.bots, crew.task(said).state) == (["researcher"], "stopped")


@pytest.mark.parametrize("how", ["without a mention", "over the rate"])
def test_a_code_that_a_room_has_seen_in_vain_is_of_no_use_to_a_bystander(crew, telegram, code, how):
    crew.configure(limits={"requests_per_author_per_minute": 1})
    words = code()
    crew.tell(telegram, "help")
    crew.tell(telegram, words, mention=how == "over the rate")
    assert reply(crew, telegram, words, "bob") == SPENT


def test_parting_takes_a_bot_from_a_chain_that_is_under_way(crew, slack, telegram, code):
    crew.configure(bots=BOTS | {"editor": {"people": ["U0ALICE"]}})
    crew.tell(telegram, code(), "bob")
    said = crew.tell(telegram, "@writer @editor hello", "bob", hold=Dispatch)
    crew.tell(slack, "unlink me")
    assert (crew.model.bots, "may not use @editor" in telegram.texts(said)[-1]) == (["writer"], True)


def test_whoever_is_refused_can_neither_make_us_post_at_will_nor_keep_their_text(crew, slack, terminal):
    crew.configure(limits={"requests_per_author_per_minute": 2})
    terminal("people remove slack:U0BOB")
    for _ in range(5):
        crew.tell(slack, "THEIR-WORDS", "bob")
    assert ([post.text for post in slack.posts], is_stored(crew, "THEIR-WORDS")) == ([REMOVED] * 2, False)
