import json

from tests.behaviour.console.api_client import refusal
from threadcrew.console import memories

MEMORIES = "/bots/writer/memories"
OTHER = "slack:T0TEST:C0OTHER"


def add(owner, text, room=OTHER, **more):
    return owner.call("POST", MEMORIES, json={"text": text, "room": room, **more})


def act(owner, method, memory, action="", **request):
    return owner.call(method, f"{MEMORIES}/{memory['id']}{action}", params={"room": memory["room"]}, **request)


def texts(owner, **filters):
    return sorted(memory["text"] for memory in owner.pages(MEMORIES, "memories", limit=2, **filters))


def test_a_memory_stays_with_its_room_until_it_is_shared_and_with_its_person_even_then(crew, slack, owner):
    def known(author, **where):
        crew.tell(slack, "@writer hi", author, **where)
        prompt = crew.model.calls[-1].system + crew.model.calls[-1].user
        return [word for word in ("OLD", "NEW", "BOBS") if f"{word}-MEMORY" in prompt]

    general, bobs = add(owner, "OLD-MEMORY"), add(owner, "BOBS-MEMORY", person="U0BOB")
    assert (known("bob", room="C0OTHER"), known("bob")) == (["OLD", "BOBS"], [])
    act(owner, "PATCH", general, json={"text": "NEW-MEMORY"})
    shared = [act(owner, "POST", each, "/share") for each in (general, bobs)]
    assert (known("alice"), known("bob"), texts(owner, room=OTHER)) == (["NEW"], ["NEW", "BOBS"], [])
    act(owner, "DELETE", shared[0])
    assert known("alice") == []

    events = list(owner.pages("/audit", "events", event="memory_"))
    assert {(event["event"], event["actor"], event["bot"]) for event in events} == {
        (f"memory_{verb}", "olivia", "writer") for verb in ("added", "edited", "shared", "deleted")
    }
    assert "-MEMORY" not in json.dumps(events)


def test_memories_are_each_listed_once_by_room_and_person(owner, alice, slack, monkeypatch):
    monkeypatch.setattr(memories, "MOST_READ", 3)
    for number, room in enumerate(["shared", OTHER, OTHER, OTHER, f"{OTHER}:17.5", "web:home:alice", OTHER]):
        add(owner, str(number), room, person="U0BOB" if number in (3, 5) else "")
    assert texts(owner) == list("0123456")
    assert [texts(owner, room=OTHER), texts(owner, room="shared")] == [list("1236"), ["0"]]
    assert [texts(owner, person="u0bob"), texts(owner, room=OTHER, person="U0BOB")] == [["3", "5"], ["3"]]
    assert refusal(owner, "GET", MEMORIES, params={"cursor": "nonsense"}) == "invalid"


def test_a_memory_that_has_no_place_is_refused_and_one_that_cannot_be_shared_stays(owner, slack, monkeypatch):
    monkeypatch.setattr(memories, "MAX_MEMORIES", 1)
    add(owner, "For all.", "shared")
    mine = add(owner, "For one room.")
    cases = [
        ({"text": "One more."}, "too_many_memories"),
        ({"text": "x" * 501}, "invalid"),
        ({"text": " "}, "invalid"),
        ({"room": "C0OTHER"}, "invalid"),
        ({"room": "slack:T0NOWHERE:C0OTHER"}, "not_linked"),
    ]
    given = {"text": "Words.", "room": OTHER}
    assert [(fields, refusal(owner, "POST", MEMORIES, json=given | fields)) for fields, _ in cases] == cases
    assert refusal(owner, "POST", f"{MEMORIES}/{mine['id']}/share", params={"room": OTHER}) == "too_many_memories"
    assert refusal(owner, "DELETE", f"/bots/editor/memories/{mine['id']}", params={"room": OTHER}) == "no_such_memory"
    assert texts(owner, room=OTHER) == ["For one room."]


def test_a_memory_that_is_saved_again_after_a_lost_response_is_stored_once(owner, slack):
    assert add(owner, "Once.") == add(owner, "Once.")
    assert (texts(owner), len(list(owner.pages("/audit", "events", event="memory_added")))) == (["Once."], 1)
    add(owner, "Once.", person="U0BOB")
    assert texts(owner) == ["Once.", "Once."]


def test_saving_a_memorys_first_words_again_does_not_undo_its_rewording(owner, slack):
    act(owner, "PATCH", add(owner, "First."), json={"text": "Reworded."})
    add(owner, "First.")
    assert texts(owner) == ["First.", "Reworded."]
