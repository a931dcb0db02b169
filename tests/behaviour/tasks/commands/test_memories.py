"""People add to, list and erase what is remembered of them, in the chat and in their settings."""

import re

import pytest

from tests.behaviour.accounts.callers import browser, invited, login
from tests.behaviour.cast import ALICES_DM, INSTALLATION, ROOM, id_of, native, reply
from tests.fakes import discord
from threadcrew.domain.bots.bot import EVERY_BOT, MAX_MEMORIES, Memory
from threadcrew.domain.people.person import Person, joined
from threadcrew.store import keys
from threadcrew.store.table import Delete

SLACK = INSTALLATION["slack"]
PRIVATE_ROOMS = [*ALICES_DM.items(), ("slack", "C0PRIVATE"), ("discord", discord.PRIVATE)]


def plant(crew, *memories):
    for memory in memories:
        batch = crew.store.batch(crew.clock())
        batch.put_memory(memory)
        batch.commit()


def of_alice(text, bot="writer", room=f"{SLACK}:C0PRIVATE"):
    return Memory.of(bot, text, room, "U0ALICE", 1)


def given(crew, chat, *author, bot="writer", **where):
    crew.tell(chat, f"@{bot} hi", *author, **where)
    return "".join(re.findall("<memories>.*</memories>", crew.model.last(bot).user, re.DOTALL))


def stored(crew):
    return [row.body for key, row in crew.table.rows.items() if key.sort.startswith("MEMORY#")]


@pytest.mark.parametrize(("name", "room"), PRIVATE_ROOMS, ids=str)
@pytest.mark.parametrize("say", [reply, native])
def test_remember_in_private_serves_every_bot_for_that_person_in_that_room(crew, request, name, room, say):
    chat = request.getfixturevalue(name)
    where = {"thread": False} if (name, say) == ("discord", reply) else {}
    assert "in this room only" in say(crew, chat, "remember the 1:1 is on Tuesdays", room=room, **where)
    assert all("Tuesdays" in given(crew, chat, bot=bot, room=room) for bot in ("writer", "editor"))
    assert given(crew, chat, room=ROOM[name]) == ""
    assert room in ALICES_DM.values() or given(crew, chat, "bob", room=room) == ""


def test_remember_works_in_the_web_chat_and_in_chinese(crew, web):
    crew.configure(language="zh-CN")
    id_ = re.search(r"忘记 (\w+)", web.texts(crew.tell(web, "记住：一对一在周二"))[-1])[1]
    assert "周二" in given(crew, web)
    assert "一对一在周二（所有 BOT，只用于这个房间）" in web.texts(crew.tell(web, "我的记忆"))[-1]
    assert "已删除" in web.texts(crew.tell(web, f"忘记 {id_}"))[-1]
    assert stored(crew) == []


def test_a_list_that_is_asked_for_in_a_room_goes_to_the_direct_chat(crew, chat):
    plant(crew, Memory.of("writer", "SECRET", f"{INSTALLATION[chat.name]}:elsewhere", id_of(chat, "alice"), 1))
    if chat.name == "telegram":  # where a bot cannot begin a direct chat
        for person in ("alice", "bob"):
            crew.tell(chat, "help", person, room=int(id_of(chat, person)))
    assert "my memories" in reply(crew, chat, "memories")
    said = crew.tell(chat, "my memories")
    (listed,) = chat.showing("SECRET")
    assert ("direct chat" in chat.texts(said)[-1], listed.place.room != said.place.room) == (True, True)
    crew.tell(chat, "my memories", "bob")
    assert len(chat.showing("SECRET")) == len(chat.showing("Nothing is remembered")) == 1


@pytest.mark.parametrize("name", ["slack", "discord"])
def test_the_native_command_lists_for_its_user_alone_and_erases(crew, request, name):
    chat = request.getfixturevalue(name)
    plant(crew, memory := Memory.of("writer", "SECRET", f"{INSTALLATION[name]}:elsewhere", id_of(chat, "alice"), 1))
    assert ("SECRET" in native(crew, chat, "memories"), chat.posts) == (True, [])
    assert ("erased" in native(crew, chat, f"forget {memory.id}"), stored(crew)) == (True, [])


def test_the_list_has_old_and_shared_memories_and_none_of_another_person_or_workspace(crew, slack):
    old = of_alice("OLD", "editor")
    others = of_alice("OF-BOB").replace(person="U0BOB"), of_alice("OF-ROOM").replace(person="")
    plant(crew, old, of_alice("SHARED", room=""), of_alice("NORTH", room="slack:T0NORTH:C0GENERAL"), *others)
    crew.table.write([Delete(keys.places_of_memory(old)[1])])  # as the last release stored it
    listed = reply(crew, slack, "my memories", room="D0ALICE")
    assert sorted(re.findall(r"[A-Z-]{3,}", listed)) == ["OLD", "SHARED"]
    assert "OLD (@editor, only where it was said)" in listed
    crew.tell(slack, "forget me")
    left = (memory.text for bot in ("writer", "editor") for memory in crew.store.memories.of(bot))
    assert sorted(left) == ["NORTH", "OF-BOB", "OF-ROOM"]


def test_a_direct_chat_on_telegram_lists_what_was_learnt_in_groups(crew, telegram):
    plant(
        crew, Memory.of("writer", "TEA", f"{INSTALLATION['telegram']}:{ROOM['telegram']}", id_of(telegram, "alice"), 1)
    )
    assert "TEA" in reply(crew, telegram, "my memories", room=ALICES_DM["telegram"])


def test_only_its_person_erases_a_memory_and_the_room_is_not_shown_it(crew, slack):
    plant(crew, memory := of_alice("SECRET"))
    assert "No memory of you has that id" in reply(crew, slack, f"forget {memory.id}", "bob")
    assert reply(crew, slack, f"forget `{memory.id}`") == "That memory is erased."
    assert stored(crew) == []


def test_a_full_memory_is_refused_listed_in_part_and_erased_whole(crew, slack):
    plant(crew, *(of_alice(f"Fact {number}", EVERY_BOT) for number in range(MAX_MEMORIES)))
    assert "200 things are remembered of you already" in reply(crew, slack, "remember: one more", room="D0ALICE")
    assert "And 160 older ones" in reply(crew, slack, "my memories", room="D0ALICE")
    crew.tell(slack, "forget everything about me")
    assert stored(crew) == []


def test_a_bot_that_left_the_configuration_still_has_its_memories_listed(crew, slack):
    plant(crew, of_alice("TEA"))
    crew.configure(bots={"editor": {}})
    assert "TEA (@writer" in reply(crew, slack, "my memories", room="D0ALICE")


def test_a_deleted_bot_leaves_no_copy_with_the_person(crew):
    owner = browser(crew, login(crew))
    made = owner.do("POST", "/bots", {"name": "poet", "definition": {}})
    plant(crew, of_alice("TEA", made["id"]))
    owner.do("DELETE", f"/bots/poet?id={made['id']}&version={made['version']}")
    crew.wait(120)
    assert stored(crew) == []


def test_the_settings_list_and_erase_what_is_remembered_of_linked_identities_too(crew):
    ann = invited(browser(crew, login(crew)), "Ann")
    me = ann.me["id"]
    batch = crew.store.batch(crew.clock())
    for person in joined([crew.store.people.get(f"web:{me}"), Person("slack:U0ALICE")]):
        batch.put_person(person)
    batch.commit()
    plant(crew, of_alice("IN-SLACK"), Memory.of("writer", "A-PEERS-NAMESAKE", "peer:globex:room", me, 1))
    ann.do("POST", f"/rooms/{me}/messages", {"client_id": "a", "text": "remember: the 1:1 is on Tuesdays"})
    newest, oldest = ann.do("GET", "/me/memories")["memories"]
    assert [(each["text"], each["bot"]) for each in (newest, oldest)] == [
        ("the 1:1 is on Tuesdays", ""),
        ("IN-SLACK", "writer"),
    ]
    ann.do("DELETE", f"/me/memories/{newest['id']}")
    assert ann.do("GET", "/me/memories")["memories"] == [oldest]
    ann.do("DELETE", "/me/memories")
    assert [memory.text for memory in crew.store.memories.of("writer")] == ["A-PEERS-NAMESAKE"]


def test_a_room_of_several_people_in_the_web_chat_is_not_shown_the_list(crew):
    owner = browser(crew, login(crew))
    ann = invited(owner, "Ann")
    plant(crew, Memory.of("writer", "SECRET", f"web:home:{ann.me['id']}", ann.me["id"], 1))
    room = ann.do("POST", "/rooms", {"client_id": "a", "name": "Us", "members": [owner.me["id"]]})
    messages = f"/rooms/{room['id']}/messages"
    for words in ("/my memories", "/memories"):
        ann.do("POST", messages, {"client_id": words[1:3], "text": words})
    shown = str(owner.do("GET", messages))
    assert ("in your settings" in shown, "SECRET" in shown) == (True, False)
