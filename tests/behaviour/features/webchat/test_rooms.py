import pytest

from tests.simulation import BOTS
from threadcrew.domain.task.effects import Dispatch
from threadcrew.domain.webchat import rooms as records
from threadcrew.features.webchat import rooms


def roles(person, room):
    return {member["id"]: member["role"] for member in person.rooms()[room]["members"]}


def test_each_person_has_a_room_with_their_concierge_and_nobody_else(alice, olivia):
    alice.send("alice", "hello")
    assert alice.texts("alice") == ["hello", "concierge answers: hello"]
    assert [room["kind"] for room in alice.rooms().values()] == ["own"]
    assert olivia.denied("GET", "/rooms/alice/messages") == "no_such_room"
    assert alice.denied("PUT", "/rooms/alice/members/olivia", {}) == "room_is_fixed"


def test_opening_a_group_twice_makes_one(alice, bob):
    first, again = (alice("POST", "/rooms", {"client_id": "a", "name": " The\nTeam", "members": ["bob"]}) for _ in "12")
    assert (first == again, first["name"], roles(bob, first["id"])) == (
        True,
        "The Team",
        {"alice": "admin", "bob": "member"},
    )


def test_two_people_have_one_direct_chat_whoever_opens_it(crew, alice, bob):
    room = alice("POST", "/direct-chats", {"person": "bob"})["id"]
    assert bob("POST", "/direct-chats", {"person": "alice"})["id"] == room
    alice.send(room, "hello")
    assert (bob.texts(room), crew.model.calls) == (["hello"], [])
    assert alice.denied("POST", "/direct-chats", {"person": "nobody"}) == "no_such_person"


def test_in_a_chat_with_a_bot_that_bot_answers_and_commands_work(alice):
    room = alice("POST", "/bot-chats", {"bot": "Writer"})["id"]
    for text in ("hello", "@editor and you?", "again", "status"):
        alice.send(room, text)
    assert alice.texts(room)[1:6:2] == ["writer answers: hello", "editor answers: and you?", "writer answers: again"]
    assert alice.messages(room)[-1]["sender"]["kind"] == "threadcrew"


@pytest.mark.parametrize("bot", [{"people": ["owner"]}, {"roles": ["admin"]}, {"rooms": ["x"]}, {"enabled": False}])
def test_no_chat_is_opened_with_a_bot_that_may_not_be_used(crew, alice, bot):
    crew.configure(bots={"lawyer": bot})
    assert alice.denied("POST", "/bot-chats", {"bot": "lawyer"}) == "cannot_talk"


def test_only_admins_change_a_room(alice, bob, carol, room):
    changes = [
        ("PATCH", f"/rooms/{room}", {"name": "Ours"}),
        ("PUT", f"/rooms/{room}/members/carol", {}),
        ("PUT", f"/rooms/{room}/bots/writer", {"action": "remove"}),
        ("DELETE", f"/rooms/{room}/members/alice"),
        ("DELETE", f"/rooms/{room}"),
    ]
    assert {bob.denied(*change) for change in changes} == {"not_an_admin"}
    alice("PUT", f"/rooms/{room}/members/bob", {"role": "admin"})
    for change in changes[:4]:
        bob(*change)
    assert (carol.rooms()[room]["name"], roles(carol, room)) == ("Ours", {"bob": "admin", "carol": "member"})
    assert (room in alice.rooms(), alice.denied("GET", f"/rooms/{room}/messages")) == (False, "no_such_room")


def test_a_newcomer_sees_the_history_and_none_of_it_as_unread(alice, carol, room):
    alice.send(room, "earlier")
    alice("PUT", f"/rooms/{room}/members/carol", {})
    alice.send(room, "later")
    assert (carol.texts(room), carol.rooms()[room]["unread"]) == (["earlier", "later"], 1)


def test_a_room_always_has_an_admin_and_goes_with_its_last_member(crew, alice, bob, room):
    alice("DELETE", f"/rooms/{room}/members/alice")
    assert roles(bob, room) == {"bob": "admin"}
    bob("DELETE", f"/rooms/{room}/members/bob")
    crew.wait(60)
    assert (crew.store.rooms.get(room).closed_at is not None, crew.unfinished()) == (True, [])


def test_a_deleted_room_is_gone_at_once_and_erased_by_the_sweeper(crew, alice, bob, room):
    alice.send(room, "OUR-WORDS", files=[alice.file(room, "OUR-WORDS.txt", b"-")])
    alice.send(room, "OUR-WORDS", thread="aside")
    alice("DELETE", f"/rooms/{room}")
    assert (list(bob.rooms()), bob.denied("GET", f"/rooms/{room}/changes?after=0")) == (["bob"], "no_such_room")
    crew.wait(60)
    assert ([key for key, row in crew.table.rows.items() if b"OUR-WORDS" in row.body], crew.unfinished()) == ([], [])
    assert crew.blobs.objects == {}


def test_nobody_can_put_someone_into_rooms_without_end(alice, bob, carol, room, monkeypatch):
    monkeypatch.setattr(rooms, "MOST_ROOMS", 2)
    assert carol.denied("POST", "/rooms", {"client_id": "a", "name": "More", "members": ["bob"]}) == "too_many_rooms"
    assert carol.denied("PUT", f"/rooms/{carol.group()}/members/bob", {}) == "too_many_rooms"


def test_a_room_is_not_deleted_under_a_task(alice, room):
    alice.send(room, "@writer hello", hold=Dispatch)
    assert alice.denied("DELETE", f"/rooms/{room}") == "room_in_use"


def test_a_room_has_a_largest_size(crew, alice, carol):
    others = [f"p{n}" for n in range(records.MOST_MEMBERS - 1)]
    for name in others:
        crew.sign_up(name)
    room = alice("POST", "/rooms", {"client_id": "a", "name": "All", "members": others})["id"]
    assert alice.denied("PUT", f"/rooms/{room}/members/carol", {}) == "too_many_members"
    assert [each.id for each in crew.store.rooms.of(others[-1]) if each.kind == "group"] == [room]


def test_a_rooms_bots_are_listed_with_why_one_cannot_be_used(crew, alice, olivia):
    crew.configure(bots=BOTS | {"lawyer": {"rooms": ["x"]}, "editor": {"card": "Edits.", "roles": ["admin"]}})
    room = alice.group(olivia)
    alice("PUT", f"/rooms/{room}/bots/writer", {"action": "remove"})
    alice("PUT", f"/rooms/{room}/bots/researcher", {"action": "disable"})
    assert {bot["name"]: bot["state"] for bot in alice("GET", f"/rooms/{room}/bots")["bots"]} == {
        "concierge": "usable",
        "editor": "forbidden",
        "researcher": "disabled",
        "writer": "absent",
    }
    assert alice.denied("PUT", f"/rooms/{room}/bots/lawyer", {"action": "add"}) == "kept_elsewhere"
    olivia("PUT", f"/rooms/{room}/bots/lawyer", {"action": "add"})
    alice.send(room, "@lawyer hello")
    assert alice.texts(room)[-1] == "lawyer answers: hello"


def test_contacts_are_each_persons_own(crew, alice, bob):
    crew.configure(bots={"写手": {}})
    for contact in ("person/bob", "bot/%E5%86%99%E6%89%8B", "person/bob", "person/owner"):
        alice("PUT", f"/contacts/{contact}")
    alice("DELETE", "/contacts/person/owner")
    assert [each["id"] for each in alice("GET", "/contacts")["contacts"]] == ["写手", "bob"]
    assert (bob("GET", "/contacts")["contacts"], alice.denied("PUT", "/contacts/bot/nobody")) == ([], "no_such_bot")
