"""Discord's commands and buttons, which need no listener."""

import json

import pytest

from tests.behaviour.platforms.discord.acting import use
from tests.crews import BOTS as SPECIALISTS
from tests.crews import planned, question, will_plan
from tests.fakes import discord as fake
from tests.fakes.chat import Place, Sent
from tests.fakes.discord import DIRECT, GENERAL, PEOPLE
from threadcrew.domain.task.command_words import NATIVE
from threadcrew.domain.task.effects import Dispatch, FlushOutbox


def test_a_ping_gets_a_pong(crew, discord):
    status, reply = crew.request(*discord.webhook({"type": 1}))
    assert (status, json.loads(reply)) == (200, {"type": 1})


@pytest.mark.parametrize("signing", [{"secret": "wrong"}, {"age": 301}, {"age": -301}], ids=str)
def test_an_interaction_that_is_forged_or_stale_gets_401_and_stores_nothing(crew, discord, signing):
    before = dict(crew.table.rows)
    assert [crew.deliver(discord, each, **signing) for each in ({"type": 1}, discord.command("ask hi"))] == [401, 401]
    assert crew.table.rows == before


@pytest.mark.parametrize("signature", ["", "00", "not hex", "é" * 128])
def test_a_malformed_signature_gets_401(crew, discord, signature):
    path, headers, body = discord.webhook({"type": 1})
    assert crew.request(path, headers | {"x-signature-ed25519": signature}, body)[0] == 401


def test_a_signature_is_good_for_no_other_body(crew, discord):
    path, headers, body = discord.webhook(discord.command("ask hello").body)
    assert crew.request(path, headers, body.replace(b"hello", b"hullo"))[0] == 401


def test_ask_is_shown_to_the_room_and_answered_in_a_reply(crew, discord):
    use(crew, discord, "ask @writer a *short* poem")
    echo, answer = discord.posts
    assert (echo.text, answer.text) == ("Alice asks: @writer a *short* poem", "writer answers: a short poem")
    assert (answer.place, answer.fields["message_reference"]["message_id"]) == (Place(GENERAL), echo.id)
    assert (discord.statuses(echo), discord.reactions[echo.id]) == (["received", "done"], {"✅"})
    assert discord.thinking == []


def test_ask_in_a_thread_is_answered_there_and_sees_it(crew, discord):
    root = discord.say("my project is marmalade", "bob", mention=False)
    use(crew, discord, "ask what is the project?", after=root)
    assert [post.place for post in discord.posts] == [root.place] * 2
    assert "marmalade" in crew.model.calls[0].user


def test_ask_takes_a_file(crew, discord):
    use(crew, discord, "ask sum it up", files=[Sent("notes.txt", b"quinces are in")])
    assert "[notes.txt]" in discord.posts[0].text
    assert "quinces are in" in crew.model.calls[0].user


def test_an_interaction_that_comes_again_gets_the_same_response_and_one_answer(crew, discord):
    asked, replies = discord.command("ask hello"), set()
    for hold in (object, Dispatch, (), ()):
        status, reply = crew.request(*discord.webhook(asked.body))
        discord.acknowledged(asked.body, reply)
        replies.add((status, reply))
        crew.settle(hold)
    assert len(replies) == len(crew.model.calls) == 1
    assert discord.texts(asked) == ["Alice asks: hello", "concierge answers: hello"]


def test_an_answer_outlives_the_token(crew, discord):
    crew.configure(limits={"lease_s": 3600, "reminders_s": [3000]})
    asked = use(crew, discord, "ask @writer a poem", hold=Dispatch)
    crew.clock.now += fake.TOKEN_LASTS_S + 60
    crew.settle()
    assert discord.texts(asked)[-1] == "writer answers: a poem"
    assert discord.statuses(discord.posts[0]) == ["received", "done"]


def test_a_request_whose_token_expired_before_any_post_is_still_shown_and_answered(crew, discord):
    asked = use(crew, discord, "ask hello", hold=FlushOutbox)
    crew.clock.now += fake.TOKEN_LASTS_S + 60
    crew.settle()
    assert discord.texts(asked) == ["Alice asks: hello", "concierge answers: hello"]


@pytest.mark.parametrize("text", ["ask hello", "status"])
def test_a_post_that_overtakes_the_response_waits_for_it(crew, discord, text):
    asked = discord.command(text)
    _, reply = crew.request(*discord.webhook(asked.body))
    crew.wait(2.7)
    discord.acknowledged(asked.body, reply)
    crew.wait(2)
    assert discord.thinking == []
    assert len(discord.showing("Alice asks") + discord.ephemeral_messages) == 1


def test_a_request_that_discord_gave_up_on_is_answered_all_the_same(crew, discord):
    asked = discord.command("ask hello")
    crew.request(*discord.webhook(asked.body))
    crew.wait(10)
    assert discord.texts(asked) == ["Alice asks: hello", "concierge answers: hello"]


@pytest.mark.parametrize("fault", ["429", "500", "lost"])
def test_a_response_that_fails_is_made_once(crew, discord, fault):
    discord.fail("respond", fault)
    asked = use(crew, discord, "ask hello")
    crew.wait(10)
    assert (discord.texts(asked), discord.thinking) == (["Alice asks: hello", "concierge answers: hello"], [])


def test_an_interactions_token_is_in_no_record_signal_prompt_or_log(crew, discord, caplog):
    discord.fail("respond", "cut", "500")
    asked = [use(crew, discord, text, hold=object) for text in ("ask hello", "status")]
    waiting = repr((crew.table.rows, crew.signals))
    crew.wait(30)
    logs = [record.__dict__ for record in caplog.records if record.name == "threadcrew"]
    everything = waiting + repr((crew.table.rows, crew.model.calls, logs))
    assert (len(discord.posts), len(discord.ephemeral_messages)) == (2, 1)
    assert not [token for token in (fake.TOKEN, *(each.body["token"] for each in asked)) if token in everything]


def test_a_refusal_of_ask_is_for_its_author_alone(crew, discord):
    use(crew, discord, "ask @wirter hello")
    ((person, text),) = discord.ephemeral_messages
    assert (person, "no bot named @wirter" in text) == ("alice", True)
    assert discord.posts == discord.thinking == []


@pytest.mark.parametrize("denied", [fake.VIEW, fake.SEND, fake.READ_HISTORY])
def test_ask_is_refused_where_the_answer_could_not_be_posted(crew, discord, denied):
    discord.denied = denied
    use(crew, discord, "ask hello")
    assert "needs the permissions" in discord.ephemeral_messages[0][1]
    assert not crew.model.calls


def test_each_registered_command_gets_a_response_of_its_own(crew, discord):
    assert list(discord.commands) == list(NATIVE)
    words = {"remember": "remember we ship on Fridays", "forget": "forget 1"}
    for name in list(NATIVE)[1:]:
        use(crew, discord, words.get(name, name))
    assert len({text for _, text in discord.ephemeral_messages}) == len(NATIVE) - 1
    assert discord.posts == discord.thinking == crew.model.calls == []


def test_options_may_be_typed_in_any_order(crew, discord):
    use(crew, discord, "bots", "olivia", bot="writer", action="disable")
    crew.tell(discord, "@writer hello")
    assert not crew.model.calls


def test_a_response_too_long_for_one_message_is_whole_and_private(crew, discord):
    for n in range(6):
        use(crew, discord, f"remember fact{n} " + "word " * 90)
    discord.ephemeral_messages.clear()
    use(crew, discord, "memories")
    assert len(discord.ephemeral_messages) > 1
    assert all(f"fact{n}" in "".join(text for _, text in discord.ephemeral_messages) for n in range(6))
    assert discord.posts == []


def test_stop_ends_what_ask_began(crew, discord):
    use(crew, discord, "ask @writer @editor a poem", hold=Dispatch)
    use(crew, discord, "stop")
    assert (discord.statuses(discord.posts[0])[-1], crew.model.calls, discord.thinking) == ("stopped", [], [])


def test_a_crew_runs_in_a_thread_of_its_own_on_interactions_alone(crew, discord):
    crew.configure(bots=SPECIALISTS)
    will_plan(crew.model, planned("researcher", "writer", place="room"))
    asked = use(crew, discord, "ask the spring report")
    crew.clock.now += fake.TOKEN_LASTS_S + 60
    crew.press(discord, question(discord, asked), "Run", "bob")
    assert (discord.rooms, discord.ephemeral_messages[0][0]) == ({}, "bob")
    crew.press(discord, question(discord, asked), "Run")
    (room,) = discord.rooms
    assert (room.room, discord.channels[room.thread].members) == (GENERAL, [PEOPLE["alice"]])
    assert [post.place for post in discord.showing(" answers: ")] == [room] * 2
    assert [post.place for post in discord.showing("THE-RESULT")] == [asked.place]
    assert (discord.pinged, discord.thinking) == ([PEOPLE["alice"]], [])


def test_a_direct_message_gets_a_fixed_pointer_and_is_not_kept(crew, discord):
    said = crew.tell(discord, "my project is marmalade", room=DIRECT)
    use(crew, discord, "ask my project is marmalade", room=DIRECT)
    assert discord.texts(said) == [discord.ephemeral_messages[0][1]]
    assert "in a channel of your server" in discord.posts[0].text
    assert not crew.model.calls
    assert "marmalade" not in repr(crew.table.rows)
