"""A guest uses the bots that an admin has lent them, and sees the room's work."""

import pytest

from tests.behaviour.agents.tools.conftest import running_tracker, tracker  # noqa: F401
from tests.behaviour.connections.accounts import Accounts
from tests.behaviour.connections.conftest import notes, running_notes  # noqa: F401
from tests.behaviour.features.federation.rooms.people import Person, peer_messages, stored, write
from tests.crews import planned, will_plan
from tests.fakes.models import Use
from tests.simulation import BOTS
from threadcrew.domain.federation.room_messages import Request
from threadcrew.domain.files.file import Unread
from threadcrew.domain.task import basic_rules
from threadcrew.domain.task.effects import Dispatch, Evict
from threadcrew.domain.usage import Payer, Spend
from threadcrew.features.federation import signatures
from threadcrew.tasks.commits import transition

ASK = Use("ask_person", question="Which tone?", choices=["Warm", "Dry"])


@pytest.fixture
def olive(network):
    return Person(network, "acme", "olive", owner=True)


@pytest.fixture
def lent(alice, bob, room, mirror):
    alice.lend(room, bob.address, "writer", "editor", "concierge")


def refusals(guest, mirror):
    return [each["failure"]["message"] for each in guest.get(f"/rooms/{mirror}/pending")["pending"]]


def offered(guest, mirror):
    return [bot["name"] for bot in guest.get(f"/rooms/{mirror}/bots")["bots"]]


def sent(network):
    return str(peer_messages(network, "acme"))


def unfinished(crew):
    return list(crew.store.tasks.unfinished())


def spend(acme, room, guest, dollars):
    payer = Payer("writer", f"web:{guest.address}", room, guest=guest.address)
    acme.store.usage.charge(payer, Spend.of_call(1, dollars), acme.clock())


@pytest.mark.usefixtures("lent")
def test_a_request_is_one_task_at_the_home_however_often_it_arrives(
    network, acme, globex, alice, bob, bea, room, mirror, seats
):
    bea.join(alice, room)
    assert (offered(bob, mirror), offered(bea, mirror)) == (["concierge", "editor", "writer"], [])
    bob.send(mirror, "Please, @writer, a poem", client_id="a", mentions=[{"kind": "bot", "id": "writer"}])
    again = Request(room, "bob", seats["bob"], 1, "send", client_id="a", text="@writer")
    write(network, "globex", "acme", again)
    bea.send(mirror, "@writer me too")
    request, answer, _ = bob.messages(mirror)
    assert (acme.model.bots, globex.model.calls, bea.messages(mirror)[-1]["unheeded"]) == (["writer"], [], True)
    assert (request["statuses"], request["unheeded"], answer["sender"]["id"]) == (["done"], False, "writer.acme")
    assert acme.store.tasks.get(alice.messages(room)[0]["task"]).author.name == "Bob (globex)"
    bob.send(mirror, "Shorter", quote=answer["id"])
    bob.send(mirror, "@editor @writer in this order")
    write(network, "globex", "acme", again.replace(number=9))
    assert acme.model.bots == ["writer", "writer", "editor", "writer", "report"]


@pytest.mark.usefixtures("lent")
def test_another_bot_or_a_command_is_refused_to_the_guest_alone(acme, alice, bob, room, mirror):
    commands = ("/remember: this", "/memories", "/bots", "/status", "/login", "/schedules", "/connections", "/triggers")
    for text in ("@researcher dig", "@writer @researcher dig", *commands):
        bob.send(mirror, text)
    first, second, *others = refusals(bob, mirror)
    assert "no admin of this room has let you use @researcher. You can ask @" in first == second
    assert [words.partition(".")[0] for words in others] == ["A guest cannot do that"] * len(commands)
    assert (alice.texts(room), acme.model.calls, list(acme.store.tasks.finished())) == ([], [], [])


@pytest.mark.usefixtures("lent")
def test_a_refusal_after_a_model_has_run_is_for_the_guest_alone(network, acme, alice, bob, bea, ivy, room, mirror):
    rooms = {alice: room, bob: mirror, bea: bea.join(alice, room), ivy: ivy.join(alice, room)}
    acme.model.queue("writer", Use("schedule"))
    bob.send(mirror, "@writer a poem every day at nine")
    bea.send(mirror, "@writer me too")
    seen = [[(bool(each["refusal"]), each["unheeded"]) for each in who.messages(at)] for who, at in rooms.items()]
    nothing = [(False, False)] * 2
    assert seen == [nothing, [(True, False), (False, False)], [(False, False), (False, True)], nothing]
    at_a_third = stored(network.crews["initech"])
    assert ("me too" in at_a_third, "A guest cannot" in at_a_third, "unheeded" in at_a_third) == (True, False, False)
    bob("POST", f"/rooms/{mirror}/messages/1/recall")
    assert bob.messages(mirror)[0]["refusal"] is None


def test_a_guest_whose_release_shows_no_refusals_reads_one_in_the_room(acme, alice, bob, room, mirror, monkeypatch):
    monkeypatch.setattr(signatures, "ABILITIES", ())
    alice.lend(room, bob.address, "writer", "concierge")
    acme.model.queue("writer", Use("schedule"))
    bob.send(mirror, "@writer a poem every day at nine")
    assert [text[:14] for text in bob.texts(mirror)] == ["@writer a poem", "A guest cannot"]


@pytest.mark.usefixtures("lent")
def test_a_guest_is_told_a_refusal_of_any_kind(acme, bob, mirror):
    bob.send(mirror, "@writer look", hold=Dispatch)
    (task,) = unfinished(acme)
    why = Unread("note.ogg", "unheard").note
    transition(acme.deployment, task.id, lambda task, _: basic_rules.refuse(task, why))
    bob.network.settle()
    assert "note.ogg" in bob.messages(mirror)[0]["refusal"]


def test_an_admin_lends_only_what_they_may_use_and_lend(network, acme, alice, bob, olive, room, mirror):
    more = {"payroll": {"roles": ["member"]}, "board": {"roles": ["admin"]}, "far": {"rooms": ["other"]}}
    acme.configure(bots=BOTS | more | {"coder": {"host": "laptop", "roles": ["member"]}})
    amy, path = Person(network, "acme", "amy"), f"/rooms/{room}/guest-bots"
    alice("PUT", f"/rooms/{room}/members/amy", {})
    alice("PUT", f"/rooms/{room}/members/olive", {"role": "admin"})

    def denied(admin, bot, address="bob%40globex"):
        return admin.denied("PUT", f"{path}/{address}", {"bots": [bot], "monthly_dollars": 1})

    assert alice.get(path) == {"lent": [], "lendable": ["concierge", "editor", "researcher", "writer"]}
    assert set(olive.get(path)["lendable"]) - set(alice.get(path)["lendable"]) == {"payroll", "board"}
    assert {denied(alice, bot) for bot in (*more, "coder", "nobody", "writer.globex")} == {"not_lendable"}
    assert (denied(amy, "writer"), denied(alice, "writer", "eve%40globex")) == ("not_an_admin", "no_such_guest")

    alice.lend(room, bob.address, "writer", "editor")
    acme.configure(bots=BOTS | {"writer": {"roles": ["member"]}})
    bob.send(mirror, "@writer hello")
    olive("PUT", f"/rooms/{room}/members/alice", {"role": "member"})
    bob.send(mirror, "@editor hello")
    assert (acme.model.calls, len(refusals(bob, mirror)), offered(bob, mirror)) == ([], 1, [])


@pytest.mark.usefixtures("lent")
def test_no_bot_passes_a_guests_request_to_one_that_is_not_lent(acme, bob, mirror):
    acme.model.queue("editor", "@researcher take over")
    bob.send(mirror, "@editor go")
    acme.model.queue("writer", Use("pass_request", bot="researcher"))
    acme.model.queue("concierge", Use("hand_over", bot="researcher"))
    acme.model.queue("planner", planned("researcher"), planned("researcher"))
    bob.send(mirror, "@writer go")
    assert "researcher" not in (*acme.model.bots, *acme.model.last("concierge").user.split())
    assert "is paused" in bob.texts(mirror)[-1]


def test_a_guests_task_has_no_facts_memories_other_rooms_or_later_work(acme, alice, bob, olive, room, mirror):
    olive("POST", "/installations/web:home/facts", {"text": "SECRET fact"})
    alice.send(alice.group(name="Board"), "SECRET talk")
    acme.model.queue("writer", Use("remember", text="SECRET memory", about="room"), "Noted")
    alice.send(room, "@writer keep it in mind")
    alice.lend(room, bob.address, "writer", "concierge")
    acme.model.queue("writer", Use("read_room", room="Board"), Use("search_messages", words="talk"), "Nothing")
    bob.send(mirror, "@writer tell me all")
    call = acme.model.last("writer")
    assert "SECRET" not in call.system + call.user + call.outputs[0]
    assert "SECRET talk" not in call.outputs[1]
    assert {"remember", "recall", "forget", "wait"}.isdisjoint(call.tools)

    acme.model.queue("writer", Use("schedule"))
    bob.send(mirror, "@writer a poem every day at nine")
    assert bob.messages(mirror)[-1]["refusal"].startswith("A guest cannot do that")
    bob.send(mirror, "@concierge hello")
    assert {"schedule", "ask_designer", "build", "personalise", "trigger"}.isdisjoint(acme.model.calls[-1].tools)


@pytest.fixture
def fire(network, acme, alice, olive, room):
    alice("PUT", f"/rooms/{room}/members/olive", {})
    hook = {"name": "ci", "webhook": {"signature": "bearer"}, "room": f"web:home:{room}", "request": "@editor look"}
    secret = olive("POST", "/triggers", hook)["secret"]
    network.wait(60)

    def fire():
        acme.request("/hooks/ci", {"authorization": f"Bearer {secret}"}, b'{"log": "SECRET event"}')
        acme.model.queue("editor", "Seen")
        network.wait(60)

    return fire


def test_a_guests_answer_to_a_question_brings_no_triggers_event_with_it(acme, alice, bob, room, mirror, fire):
    alice.lend(room, bob.address, "writer")
    acme.model.queue("writer", ASK, "Here it is")
    bob.send(mirror, "@writer a poem")
    fire()
    alice.send(room, "MEANWHILE")
    bob.send(mirror, "Neither", quote=bob.card(mirror, "question")["id"])
    seen = str(acme.model.last("writer"))
    assert ("Neither" in seen, "MEANWHILE" in seen, "SECRET" in seen) == (True, True, False)


def test_a_guests_bot_reads_their_file_and_no_triggers_event(network, acme, alice, bob, room, mirror, fire):
    fire()
    alice.send(room, "@writer hers")
    assert "SECRET event" in acme.model.last("writer").user
    alice.lend(room, bob.address, "writer")
    bob.send(mirror, "@writer his", files=[bob.file(mirror, "a.txt", b"HIS FILE")])
    seen = acme.model.last("writer").user
    assert ("HIS FILE" in seen, "SECRET" in seen + sent(network)) == (True, False)


def test_a_guest_is_offered_no_personal_connection(acme, notes, alice, bob, room, mirror):  # noqa: F811
    accounts = Accounts(acme, notes)
    alice.lend(room, bob.address, "researcher")
    bob.send(mirror, "@researcher read my notes")
    assert (accounts.calls, unfinished(acme), bob.messages(mirror)[0]["statuses"]) == (0, [], ["done"])


@pytest.mark.usefixtures("lent")
def test_a_guest_confirms_their_own_plan_which_stays_in_the_room(network, acme, alice, bob, bea, room, mirror):
    bea.join(alice, room)
    alice.lend(room, bea.address, "writer")
    will_plan(acme.model, planned("writer", "editor", place="room"))
    bob.send(mirror, "@concierge plan it")
    plan = bob.card(mirror, "plan")
    assert (plan["sender"]["kind"], plan["text"]) == ("threadcrew", alice.card(room, "plan")["text"])
    bea.press(mirror, plan, "Run")
    assert refusals(bea, mirror)[0].startswith("That task is not yours")
    bob.press(mirror, plan, "Run")
    assert (acme.model.bots[2:], len(alice.rooms()), bob.pending(mirror)) == (["writer", "editor", "report"], 2, [])
    assert (bob.card(mirror, "plan")["buttons"], "THE-RESULT" in bob.card(mirror, "report")["text"]) == ([], True)
    bob.send(mirror, "redo 2", quote=bob.card(mirror, "report")["id"])
    assert refusals(bob, mirror)[0].startswith("A guest cannot")


@pytest.mark.usefixtures("lent")
def test_a_guest_sees_anothers_plan_and_cannot_answer_or_stop_it(network, acme, alice, bob, room, mirror, seats):
    will_plan(acme.model, planned("researcher", "writer"))
    task = alice.send(room, "@concierge plan it")["task"]
    plan, button = bob.card(mirror, "plan"), alice.card(room, "plan")["buttons"][0]["value"]
    assert ("DUTY-researcher" in plan["text"], plan["buttons"], button in sent(network)) == (True, [], False)
    for text in (f"/yes {task}", f"/stop {task}", "/stop"):
        bob.send(mirror, text)
    bob.send(mirror, "yes", quote=plan["id"])
    write(network, "globex", "acme", Request(room, "bob", seats["bob"], 9, "press", message=plan["id"], button=button))
    assert (acme.store.tasks.get(task).state, len(refusals(bob, mirror))) == ("unconfirmed", 3)


@pytest.mark.parametrize("by_button", [True, False])
def test_a_guest_answers_their_bots_question(acme, alice, bob, room, mirror, by_button):
    alice.lend(room, bob.address, "writer")
    acme.model.queue("writer", ASK, "Here it is")
    bob.send(mirror, "@writer a poem")
    asked = bob.card(mirror, "question")
    bob.press(mirror, asked, "Dry") if by_button else bob.send(mirror, "Dry", quote=asked["id"])
    assert ("Dry" in str(acme.model.calls[-1]), bob.texts(mirror)[-1], unfinished(acme)) == (True, "Here it is", [])


def test_a_write_needs_one_of_our_people_and_its_arguments_stay_here(
    network,
    acme,
    tracker,  # noqa: F811
    alice,
    bob,
    olive,
    room,
    mirror,
):
    acme.configure(mcp={"tracker": tracker.config}, bots={"writer": {"tools": ["tracker"]}})
    alice.lend(room, bob.address, "writer")
    acme.model.queue("writer", Use("tracker__close_incident", number=7), "Closed")
    bob.send(mirror, "@writer tidy up")
    waiting = bob.card(mirror, "approval")
    assert ("waits for someone" in waiting["text"], waiting["buttons"]) == (True, [])
    bob.send(mirror, "approve", quote=waiting["id"])
    assert (refusals(bob, mirror)[0].startswith("A guest cannot"), tracker.closed) == (True, [])
    olive.press("olive", olive.card("olive", "approval"), "Approve")
    assert (tracker.closed, bob.texts(mirror)[-1], "close_incident" in sent(network)) == ([7], "Closed", False)


def test_the_budget_refuses_and_pauses_until_an_admin_raises_it(network, acme, alice, bob, room, mirror):
    alice.lend(room, bob.address, "writer", dollars=0.5)
    bob.send(mirror, "@writer one")
    assert alice.get(f"/rooms/{room}/guest-bots")["lent"][0]["used_dollars"] > 0
    bob.send(mirror, "@writer two", hold=Dispatch)
    spend(acme, room, bob, 0.5)
    network.settle()
    paused = bob.card(mirror, "paused")
    assert ("a limit on spending" in paused["text"], "$" in paused["text"]) == (True, False)
    bob.send(mirror, "@writer three")
    bob.press(mirror, paused, "Continue")
    assert ["budget of $0.50 a month" in words for words in refusals(bob, mirror)] == [True, True]
    alice.send(room, "@writer hers")
    alice.lend(room, bob.address, "writer", dollars=1)
    bob.send(mirror, "continue")
    assert [call.request.split()[-1] for call in acme.model.calls] == ["one", "hers", "two"]


@pytest.mark.parametrize("ending", ["withdrawn", "replaced", "removed", "left"])
def test_a_guests_tasks_end_with_their_loan(acme, alice, bob, room, mirror, ending):
    alice.lend(room, bob.address, "writer", "editor")
    acme.model.queue("writer", ASK)
    bob.send(mirror, "@writer a poem")
    {
        "withdrawn": lambda: alice.lend(room, bob.address),
        "replaced": lambda: alice.lend(room, bob.address, "editor"),
        "removed": lambda: alice.remove(room, bob.address),
        "left": lambda: bob("DELETE", f"/rooms/{mirror}/members/bob"),
    }[ending]()
    assert (unfinished(acme), "may no longer use its bots" in alice.texts(room)[-1]) == ([], True)
    assert "writer" not in offered(bob, bob.mirror or bob.join(alice, room))


def test_no_step_begins_after_the_withdrawal_and_other_tasks_go_on(network, acme, alice, bob, room, mirror):
    alice.lend(room, bob.address, "writer", "editor")
    for bot in ("writer", "editor"):
        bob.send(mirror, f"@{bot} go", hold=Dispatch)
    alice.lend(room, bob.address, "editor", hold=(Dispatch, Evict))
    network.settle(hold=Evict)
    network.settle()
    assert acme.model.bots == ["editor"]


def test_a_pause_reaches_guests_without_its_host_or_its_providers_words(network, acme, alice, bob, room, mirror):
    acme.configure(bots=BOTS | {"coder": {"host": "laptop", "roles": ["member"]}}, limits={"retry_delay_s": 0})
    alice.send(room, "@coder work")
    assert "laptop" in alice.card(room, "paused")["text"]
    paused = bob.card(mirror, "paused")
    assert ("the machine that it runs on" in paused["text"], paused["buttons"]) == (True, [])
    acme.model.reply = 400
    alice.send(room, "@writer work")
    assert "scripted failure" in alice.card(room, "paused")["text"]
    assert bob.card(mirror, "paused")["id"] > paused["id"]
    assert [each for each in ("laptop", "scripted failure") if each in sent(network)] == []
