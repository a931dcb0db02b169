"""A bot's rules by person, role and room, and the ways around them that are closed."""

import pytest

from tests.behaviour.cast import OTHER_ROOM, ROOM, id_of, reply
from tests.crews import planned, question, will_plan
from tests.fakes import discord
from tests.fakes.models import Use
from tests.simulation import BOTS
from threadcrew.domain.task.effects import Dispatch

FORBIDDEN = "you may not use @lawyer"


@pytest.fixture
def rule(crew):
    def rule(**keys):
        crew.configure(bots=BOTS | {"lawyer": {"card": "LAWYERS-CARD"} | keys})

    return rule


@pytest.fixture
def promote(chat, become):
    """Gives someone a role of their platform's or takes it away, and returns its name in a rule."""

    def promote(name, has_it=True):
        match chat.name:
            case "slack":
                become(chat, name, is_admin=has_it)
            case "telegram":
                chat.admins = {name} if has_it else set()
            case "discord":
                chat.roles[name] = [discord.STAFF] * has_it
                return discord.STAFF
        return "admin"

    return promote


@pytest.fixture(params=["person", "role", "room"])
def closed_to_alice(request, chat, rule, promote):
    """By each kind of rule in turn. Returns the reason that she is given."""
    match request.param:
        case "person":
            rule(people=[id_of(chat, "olivia")])
        case "role":
            rule(roles=[promote("olivia")])
        case "room":
            rule(rooms=[OTHER_ROOM[chat.name]])
            return "no bot named @lawyer here"
    return FORBIDDEN


def may_use(crew, chat, *names, **where):
    return [name for name in names if reply(crew, chat, "@lawyer hi", name, **where) == "lawyer answers: hi"]


def test_a_rule_by_person_or_by_role_lets_in_whoever_meets_either_and_not_even_an_owner_else(crew, chat, rule, promote):
    everyone = "alice", "bob", "carol", "olivia"
    rule(people=[id_of(chat, "alice")])
    assert may_use(crew, chat, *everyone) == ["alice"]
    rule(people=[id_of(chat, "alice")], roles=[promote("bob")])
    assert may_use(crew, chat, *everyone) == ["alice", "bob"]
    rule(people=[])
    assert may_use(crew, chat, *everyone) == []


def test_a_rule_by_room_holds_besides_the_others(crew, chat, rule):
    rule(people=[id_of(chat, "alice")], rooms=[ROOM[chat.name]])
    assert may_use(crew, chat, "alice", "bob") == ["alice"]
    assert may_use(crew, chat, "alice", room=OTHER_ROOM[chat.name]) == []


def test_a_guest_who_may_ask_is_still_no_member(crew, slack, rule, terminal):
    slack.users["bob"] = {"is_restricted": True}
    terminal("people add slack:U0BOB")
    rule(roles=["member"])
    assert may_use(crew, slack, "alice", "bob") == ["alice"]


def test_no_chain_hand_over_call_or_plan_reaches_a_bot_that_the_author_may_not_use(crew, chat, closed_to_alice):
    assert closed_to_alice in reply(crew, chat, "@writer @lawyer a contract")
    assert not crew.model.calls

    crew.model.queue("writer", "@lawyer over to you")
    assert reply(crew, chat, "@writer a contract").endswith("over to you")

    crew.model.queue("concierge", Use("hand_over", bot="lawyer"))
    crew.model.queue("planner", planned("writer", "lawyer"), planned("lawyer", "writer"))
    assert closed_to_alice in reply(crew, chat, "a contract")

    assert crew.model.bots == ["writer", "concierge", "planner", "planner"]
    assert not any("LAWYERS-CARD" in call.user for call in crew.model.calls)


def test_nobody_gets_to_a_bot_by_way_of_anothers_conversation_with_it(crew, chat, rule):
    rule(people=[id_of(chat, "bob")])
    said = crew.tell(chat, "@lawyer a contract", "bob")
    assert FORBIDDEN in reply(crew, chat, "and for me?", after=said, quoting=chat.posts[-1])
    assert reply(crew, chat, "and for me?", after=said) == "concierge answers: and for me?"
    assert crew.model.bots == ["lawyer", "concierge"]


def test_an_owner_who_changes_or_confirms_a_plan_lends_it_no_bot_of_theirs(crew, chat, rule):
    rule()
    will_plan(crew.model, planned("writer", "lawyer"))
    said = crew.tell(chat, "a contract")
    rule(people=[id_of(chat, "olivia")])
    crew.press(chat, plan := question(chat, said), "Run", "olivia")
    assert FORBIDDEN in chat.ephemeral_messages[-1][1]
    crew.model.queue("concierge", Use("answer_question", task=crew.task(said).id, answer="change"))
    crew.model.queue("planner", planned("lawyer", "editor"), planned("lawyer", "editor"))
    crew.tell(chat, "let the lawyer begin", "olivia", said, quoting=plan)
    assert chat.showing(
        f"could not be changed: the planner could not make a plan that can run, in two tries ({FORBIDDEN})"
    )
    assert "lawyer" not in crew.model.bots


def test_a_plan_is_confirmed_with_the_roles_that_its_author_has_by_then(crew, chat, rule, promote):
    rule(roles=[promote("alice")])
    will_plan(crew.model, planned("writer", "lawyer"))
    said = crew.tell(chat, "a contract")
    promote("alice", has_it=False)
    crew.press(chat, question(chat, said), "Run")
    assert (FORBIDDEN in chat.ephemeral_messages[-1][1], crew.model.bots) == (True, ["concierge", "planner"])


def test_a_rule_that_comes_in_mid_chain_pauses_it_and_an_owners_continue_does_not_help(crew, chat, rule):
    rule()
    said = crew.tell(chat, "@writer @lawyer a contract", hold=Dispatch)
    rule(people=[id_of(chat, "olivia")])
    crew.settle()
    assert FORBIDDEN in chat.texts(said)[-1]
    assert FORBIDDEN in reply(crew, chat, "continue", "olivia", said)
    assert (crew.model.bots, crew.task(said).state) == (["writer"], "paused")


def test_a_host_gets_no_step_of_a_bot_that_the_author_may_no_longer_use(crew, chat, host):
    said = crew.tell(chat, "@writer @coder a script", hold=Dispatch)
    crew.configure(bots=BOTS | {"coder": {"host": "laptop", "people": [id_of(chat, "bob")]}})
    crew.settle()
    assert (host.taken, "you may not use @coder" in chat.texts(said)[-1]) == ([], True)


def test_work_that_waits_for_a_host_is_not_handed_out_once_its_author_may_not_use_the_bot(crew, chat, host):
    host.disconnect()
    said = crew.tell(chat, "@coder a script")
    crew.configure(bots=BOTS | {"coder": {"host": "laptop", "people": [id_of(chat, "bob")]}})
    host.connect()
    assert (host.taken, "you may not use @coder" in chat.texts(said)[-1]) == ([], True)
