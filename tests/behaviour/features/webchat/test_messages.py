import json

import pytest

from threadcrew.domain.task.effects import Dispatch, StartInWorker
from threadcrew.features.webchat import message_pages, message_writes

WRITER, BOB = {"kind": "bot", "id": "writer"}, {"kind": "person", "id": "bob"}


@pytest.mark.parametrize("text", ["hello", "stop", "@Bob look", "mail me@writer.example", "/etc/hosts is wrong", "yes"])
def test_a_message_between_people_calls_no_model_and_starts_no_task(crew, alice, bob, room, text):
    alice.send(room, "@writer hello")
    sent = alice.send(room, text)
    assert (sent["task"], bob.texts(room)[-1], len(crew.model.calls)) == (None, text, 1)


@pytest.mark.parametrize(
    ("text", "mentions", "bots"),
    [
        ("@writer a poem", [], ["writer"]),
        ("a poem please, @writer.", [WRITER], ["writer"]),
        ("请@writer写一首诗", [WRITER], ["writer"]),
        ("@Bob @writer a poem", [WRITER, BOB], ["writer"]),
        ("first @editor, then @writer", [WRITER, WRITER | {"id": "editor"}], ["editor", "writer", "report"]),
        ("@writer @editor a poem", [WRITER], ["writer", "editor", "report"]),
        ("@writer @editor @writer a poem", [], ["writer", "editor", "writer", "report"]),
        ("/ask a poem", [], ["concierge"]),
    ],
)
def test_a_mention_brings_its_bot(crew, alice, room, text, mentions, bots):
    alice.send(room, text, mentions=mentions)
    assert crew.model.bots == bots


@pytest.mark.parametrize(
    ("text", "mention"),
    [
        ("hello", WRITER),
        ("hello @writers", WRITER),
        ("see https://example.com/@writer or install @writer/sdk", WRITER),
        ("hello @nobody", WRITER | {"id": "nobody"}),
        ("hello @editor", WRITER | {"id": "editor"}),
        ("hello", BOB),
        ("hello @Carol", BOB | {"id": "carol"}),
        ("hello @Bob", BOB | {"kind": "bot"}),
    ],
)
def test_a_mention_that_the_text_or_the_room_does_not_bear_out_is_refused(alice, carol, room, text, mention):
    alice("PUT", f"/rooms/{room}/bots/editor", {"action": "remove"})
    body = {"client_id": "a", "text": text, "mentions": [mention]}
    assert (alice.denied("POST", f"/rooms/{room}/messages", body), alice.messages(room)) == ("bad_mention", [])


@pytest.mark.parametrize("name", ["Writer", "Writer Smith"])
def test_a_person_with_a_bots_name_is_not_that_bot(crew, alice, bob, room, name):
    bob("PATCH", "/me", {"name": name})
    assert (alice.send(room, f"@{name} hello", mentions=[BOB])["mentions"], crew.model.calls) == (["bob"], [])
    alice.send(room, f"@editor @{name} wants a poem", mentions=[BOB])
    assert [(call.bot, call.request) for call in crew.model.calls] == [("editor", f"@{name} wants a poem")]


def test_a_bot_sees_what_people_have_said_in_its_room_and_in_no_other(crew, alice, bob, room):
    bob.send(room, "HERE")
    bob.send(alice.group(bob), "ELSEWHERE")
    alice.send(room, "@writer sum it up")
    assert [word in crew.model.calls[0].user for word in ("HERE", "Bob", "ELSE")] == [True, True, False]


def test_a_reply_to_a_bot_goes_to_it_and_a_reply_to_a_person_to_no_bot(crew, alice, bob, room):
    asked = alice.send(room, "@writer hello")
    assert bob.send(room, "good question", quote=asked["id"])["quote"]["sender"]["name"] == "Alice"
    bob.send(room, "shorter", quote=asked["id"] + 1)
    assert (crew.model.bots, "<quote" in crew.model.calls[1].user) == (["writer", "writer"], True)


def test_a_slash_gives_a_command_where_people_talk(alice, bob, room):
    alice.send(room, "@writer hello", hold=Dispatch)
    bob.send(room, "/stop", hold=Dispatch)
    assert alice.messages(room)[0]["statuses"] == ["received"]
    alice.send(room, "/stop")
    assert alice.messages(room)[0]["statuses"] == ["received", "stopped"]


def test_no_code_is_shown_in_a_group(alice, room):
    alice.send(room, "/link")
    assert alice.messages(room)[0]["statuses"] == ["failed"]


def test_what_is_remembered_in_a_group_is_no_fact_for_other_rooms(crew, alice, room):
    alice.send(room, "/remember we ship on Fridays")
    alice.send(room, "@writer when?")
    assert "Fridays" in crew.model.last("writer").user
    alice.send("alice", "@writer when?")
    assert "Fridays" not in crew.model.last("writer").system + crew.model.last("writer").user


@pytest.mark.parametrize("text", ["hello", "@writer hello"])
def test_sending_again_posts_once_even_if_the_first_response_and_its_signals_were_lost(crew, alice, room, text):
    body = {"client_id": "a", "text": text}
    first = alice("POST", f"/rooms/{room}/messages", body, hold=object)
    crew.signals.clear()
    assert alice("POST", f"/rooms/{room}/messages", body)["id"] == first["id"]
    assert alice.texts(room) == [text, "writer answers: hello"][: 1 + text.startswith("@")]


def test_of_two_twin_requests_one_posts(crew, alice, room):
    body = {"client_id": "a", "text": "@writer hello"}

    def twin(_):
        crew.table.before_write = lambda _: None
        message_writes.send(crew.deployment, crew.store.accounts.get("alice"), room, message_writes.Draft(**body))

    crew.table.before_write = twin
    assert alice("POST", f"/rooms/{room}/messages", body)["id"] == 1
    assert alice.texts(room) == ["@writer hello", "writer answers: hello"]


def test_a_message_and_its_task_are_one_transaction(crew, alice, room):
    writes = []
    crew.table.after_write = writes.append
    alice.send(room, "@writer hello", hold=object)
    assert (len(writes), StartInWorker in map(type, crew.signals)) == (1, True)


def test_whoever_is_taken_out_while_they_send_posts_nothing(crew, alice, bob, room):
    def take_out(_):
        crew.table.before_write = lambda _: None
        batch = crew.store.batch(crew.clock())
        batch.put_room(crew.store.rooms.get(room).without("bob"))
        batch.commit()

    crew.table.before_write = take_out
    assert bob.denied("POST", f"/rooms/{room}/messages", {"client_id": "a", "text": "hello"}) == "no_such_room"
    assert alice.messages(room) == []


def test_an_edit_changes_the_message_and_the_history_and_starts_nothing(crew, alice, bob, room):
    path = f"/rooms/{room}/messages/{alice.send(room, 'on MONDAY')['id']}"
    assert bob.denied("PATCH", path, {"text": "never"}) == "not_your_message"
    alice("PATCH", path, {"text": "@writer on FRIDAY"})
    (message,) = bob.messages(room)
    assert (message["text"], bool(message["edited_at"]), crew.model.calls) == ("@writer on FRIDAY", True, [])
    bob.send(room, "@editor when?")
    assert [day in crew.model.calls[0].user for day in ("MONDAY", "FRIDAY")] == [False, True]


@pytest.mark.parametrize(("how", "marks"), [(("POST", "/recall"), ["recalled", None]), (("DELETE", ""), [None])])
def test_what_is_taken_back_is_stored_nowhere_and_quoted_no_more(crew, alice, bob, room, how, marks):
    sent = bob.send(room, "THEIR-WORDS")
    alice.send(room, "really?", quote=sent["id"])
    bob(how[0], f"/rooms/{room}/messages/{sent['id']}{how[1]}")
    assert [message["removed"] for message in alice.messages(room)] == marks
    assert alice.messages(room)[-1]["quote"] == {"id": sent["id"], "sender": None, "excerpt": ""}
    assert not [key for key, row in crew.table.rows.items() if b"THEIR-WORDS" in row.body]


def test_an_admin_deletes_anyones_message_and_recalls_only_their_own(crew, alice, bob, room):
    crew.model.queue("writer", "ITS-WORDS")
    bob.send(room, "@writer hello")
    assert alice.denied("POST", f"/rooms/{room}/messages/1/recall") == "not_your_message"
    assert bob.denied("DELETE", f"/rooms/{room}/messages/2") == "not_your_message"
    for number in (1, 2):
        alice("DELETE", f"/rooms/{room}/messages/{number}")
    bob.send(room, "@writer and now?")
    assert (len(bob.messages(room)), "<history>" in crew.model.calls[1].user) == (2, False)


def test_unread_counts_and_read_state(alice, bob, room):
    for text in ("one", "two", "three"):
        alice.send(room, text)
    assert [person.rooms()[room]["unread"] for person in (alice, bob)] == [0, 3]
    for up_to, unread in ((2, 1), (1, 1), (99, 0)):
        bob("PUT", f"/rooms/{room}/read", {"up_to": up_to})
        assert bob.rooms()[room]["unread"] == unread
    assert alice("GET", f"/rooms/{room}/changes?after=4")["read"] == {"alice": 3, "bob": 3}
    alice("DELETE", f"/rooms/{room}/messages/{alice.send(room, 'four')['id']}")
    assert bob.rooms()[room]["unread"] == 0


def pages(person, path):
    found, cursor = [], ""
    while cursor is not None:
        page = person("GET", path + (cursor and f"&cursor={cursor}"))
        found, cursor = [*found, [message["id"] for message in page["messages"]]], page["next"]
    return found


def test_history_comes_in_pages_without_what_was_deleted(alice, room):
    for n in range(7):
        alice.send(room, str(n))
    alice("DELETE", f"/rooms/{room}/messages/5")
    assert pages(alice, f"/rooms/{room}/messages?limit=3") == [[7, 6], [4, 3, 2], [1]]


def test_a_page_of_long_answers_stays_small_and_loses_none(crew, alice):
    crew.model.reply = "🎉" * 120_000
    for _ in range(3):
        alice.send("alice", "hello")
    assert pages(alice, "/rooms/alice/messages?limit=50") == [[6, 5, 4, 3], [2, 1]]
    assert pages(alice, "/rooms/alice/search?q=🎉") == [[6, 4], [2]]
    for path in ("messages", "search?q=🎉", "changes?after=1"):
        assert 3e6 < len(json.dumps(alice.raw("GET", f"/rooms/alice/{path}"))) < 6e6


def test_search_finds_all_the_words_in_any_case_in_its_own_room_a_bounded_stretch_at_a_time(alice, room, monkeypatch):
    monkeypatch.setattr(message_pages, "MOST_SEARCHED", 2)
    for text in ("The Straße plan", "a plan", "nothing", "nothing", "PLAN for the strasse", "季度计划"):
        alice.send(room, text)
    alice.send("alice", "strasse plan")
    assert pages(alice, f"/rooms/{room}/search?q=plan+STRASSE") == [[5], [], [1]]
    assert pages(alice, f"/rooms/{room}/search?q=计划")[0] == [6]


def test_talk_has_a_rate_of_its_own(crew, alice, room, monkeypatch):
    monkeypatch.setattr("threadcrew.features.webchat.message_rules.MESSAGES_A_MINUTE", 3)
    crew.configure(limits={"requests_per_author_per_minute": 1})
    for text in ("one", "two", "@writer three"):
        alice.send(room, text)
    assert alice.texts(room)[-1] == "writer answers: three"
    assert alice.denied("POST", f"/rooms/{room}/messages", {"client_id": "a", "text": "four"}) == "too_often"


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"text": "hello"}, "client_id"),
        ({"client_id": "a", "text": " "}, "words or a file"),
        ({"client_id": "a", "text": "half \ud83d"}, "text"),
        ({"client_id": "a", "text": "x" * 40_001}, "40,000"),
        ({"client_id": "a", "text": "hello", "thread": "a:b"}, "thread"),
        ({"client_id": "a", "text": "hello", "author": "olivia"}, "author"),
        (b"not json", "body"),
        (b"[" * 200_000, "body"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_body_gets_a_message_that_names_the_fault(alice, body, named):
    response = alice.raw("POST", "/rooms/alice/messages", body)
    assert (response["statusCode"], named in json.loads(response["body"])["error"]["message"]) == (422, True)
