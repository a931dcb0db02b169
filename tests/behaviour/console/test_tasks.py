import pytest

from tests.behaviour.console.api_client import api_of, status, tasks
from tests.crews import planned, question, will_plan
from tests.fakes.models import BROKEN
from threadcrew.console import pagination
from threadcrew.domain.task.effects import Dispatch


def story(api, crew, said):
    return api.call("GET", f"/tasks/{crew.task(said).id}")


def drawn(told):
    return [(span["kind"], span["bot"], span["ended_by"]) for span in told["spans"]]


def test_an_owner_sees_everyones_tasks_the_unfinished_first_and_filters_them(crew, slack, web, owner, paused):
    stuck = crew.task(paused("bob")).id
    crew.wait(100)
    midway = crew.clock()
    edited, asked, command = (
        crew.task(crew.tell(chat, words)).id for chat, words in ((slack, "@editor hi"), (web, "hi"), (slack, "status"))
    )
    assert tasks(owner) == [stuck, command, asked, edited]
    for filters, expected in (
        ({"state": "unfinished"}, [stuck]),
        ({"state": "done", "commands": False}, [asked, edited]),
        ({"state": "stopped"}, []),
        ({"bot": "@Researcher"}, [stuck]),
        ({"person": "slack:u0bob"}, [stuck]),
        ({"person": "ALI", "platform": "web"}, [asked]),
        ({"since": midway}, [command, asked, edited]),
        ({"until": midway}, [stuck]),
        ({"since": midway, "until": 1}, []),
    ):
        assert tasks(owner, **filters) == expected, filters


@pytest.mark.parametrize("who", ["owner", "alice"])
def test_pages_have_no_gap_and_no_duplicate_while_tasks_arrive(crew, web, request, who):
    api = request.getfixturevalue(who)
    asked = [crew.tell(web, f"request {n}").task for n in range(5)]
    asked += [crew.tell(web, f"request {n}", hold=Dispatch).task for n in range(2)]
    seen = []
    for task in api.pages("/tasks", "tasks", limit=2):
        seen.append(task["id"])
        crew.tell(web, "one more", hold=Dispatch)
    assert seen == asked[::-1]


def test_a_narrow_filter_reads_only_so_much_and_its_cursor_leads_on(crew, web, owner, monkeypatch):
    monkeypatch.setattr(pagination, "MOST_READ", 3)
    wanted = crew.tell(web, "@editor hi").task
    for _ in range(7):
        crew.tell(web, "hi")
    first = owner.call("GET", "/tasks", params={"bot": "editor"})
    assert (first["tasks"], bool(first["next"])) == ([], True)
    assert tasks(owner, bot="editor") == [wanted]


def test_a_member_has_their_own_tasks_and_those_of_a_linked_identity(crew, slack, web, alice, link):
    on_slack, bobs = (crew.task(crew.tell(slack, "hi", author)).id for author in ("alice", "bob"))
    here = crew.tell(web, "hi").task
    assert (tasks(alice), status(alice, "GET", f"/tasks/{on_slack}")) == ([here], 404)
    link()
    assert (tasks(alice, commands=False), status(alice, "GET", f"/tasks/{on_slack}")) == ([here, on_slack], 200)
    assert (tasks(alice, person="bob"), status(alice, "GET", f"/tasks/{bobs}")) == ([], 404)
    crew.tell(slack, "unlink me")
    assert (tasks(alice, commands=False), status(alice, "GET", f"/tasks/{on_slack}")) == ([here], 404)


def test_the_same_id_on_another_platform_is_another_person(crew, telegram):
    theirs, namesake = crew.task(crew.tell(telegram, "hi")), api_of(crew, "111")
    assert theirs.author.id == "111"
    assert (tasks(namesake), status(namesake, "GET", f"/tasks/{theirs.id}")) == ([], 404)


def test_a_member_stops_and_continues_only_their_own(crew, slack, alice, paused, link):
    link()
    own, bobs = paused(), paused("bob")
    assert [status(alice, "POST", f"/tasks/{crew.task(bobs).id}/{verb}") for verb in ("stop", "continue")] == [404] * 2
    assert alice.call("POST", f"/tasks/{crew.task(own).id}/continue")["task"]["state"] == "running"
    crew.settle()
    assert (slack.statuses(own)[-1], crew.task(bobs).state) == ("done", "paused")
    assert any("From its author, in the console" in text for text in slack.texts(own))


def test_someone_who_has_left_a_channel_cannot_continue_their_task_in_it(crew, slack, alice, paused, link):
    link()
    path = f"/tasks/{crew.task(paused()).id}"
    slack.fail("member", "500")
    assert status(alice, "POST", f"{path}/continue") == 503
    slack.gone.add("alice")
    assert alice.http.post(f"{path}/continue").json()["error"]["code"] == "not_in_room"
    assert alice.call("POST", f"{path}/stop")["task"]["state"] == "stopped"


def test_an_owner_stops_anyones_task_once_and_its_conversation_is_told(crew, slack, owner, host):
    said = crew.tell(slack, "@coder work", "bob")
    path = f"/tasks/{crew.task(said).id}"
    assert owner.http.post(f"{path}/continue").json()["error"]["code"] == "nothing_to_continue"
    stopped = owner.call("POST", f"{path}/stop")
    crew.settle()
    assert (slack.statuses(said)[-1], "From an owner" in slack.texts(said)[-1]) == ("stopped", True)
    assert [event["actor"] for event in stopped["events"] if event["event"] == "stopped"] == ["olivia"]
    assert (drawn(stopped)[-1], status(owner, "POST", f"{path}/stop")) == (("attempt", "coder", "stopped"), 409)


def test_the_timeline_has_each_step_attempt_wait_and_cost(crew, owner, paused):
    crew.price = 0.25
    said = paused()
    crew.wait(600)
    during = story(owner, crew, said)
    assert (during["request"], "status 409" in during["task"]["reason"]) == ("@researcher @writer the report", True)
    assert drawn(during)[-1] == ("pause", "writer", None)

    owner.call("POST", f"/tasks/{crew.task(said).id}/continue")
    crew.settle()
    after = story(owner, crew, said)
    assert drawn(after) == [
        ("attempt", "researcher", "returned"),
        *[("attempt", "writer", "retried"), ("retry", "writer", "dispatched")] * 2,
        ("attempt", "writer", "failed"),
        ("pause", "writer", "continued"),
        ("attempt", "writer", "returned"),
        ("attempt", "concierge", "returned"),
    ]
    spans = after["spans"]
    assert [span["step"] for span in spans] == [1] + [2] * 7 + [3]
    assert 600 < spans[6]["end"] - spans[6]["start"] < 610
    assert [spans[n]["cost"]["dollars"] for n in (0, 1, 7)] == [0.25, None, 0.25]
    assert (after["cost"]["dollars"], after["cost"]["tokens"]) == (0.75, 360)


def test_the_timeline_shows_the_waits_for_a_turn_a_person_and_a_host(crew, slack, owner, host):
    first = crew.tell(slack, "hi", hold=Dispatch)
    crew.model.queue("concierge", "hello")
    will_plan(crew.model, planned("coder"))
    said = crew.tell(slack, "plan it", "bob", after=first, hold=Dispatch)
    crew.clock.now += 5
    crew.settle()
    host.disconnect()
    crew.tell(slack, "yes", "bob", after=first)
    host.connect()
    host.ask()
    crew.press(slack, question(slack, said), "Approve", "bob")
    host.finish(tokens=7)
    spans = story(owner, crew, said)["spans"]
    kinds = [span["bot"] if span["kind"] == "attempt" else span["kind"] for span in spans]
    assert kinds[:9] == ["turn", "concierge", "planner", "question", "host", "coder", "approval", "coder", "review"]
    assert all(span["ended_by"] for span in spans)


def test_a_reason_comes_in_the_language_that_is_asked_for(crew, owner, paused):
    paused()
    (task,) = owner.pages("/tasks", "tasks", language="zh-CN")
    assert "模型" in task["reason"]


@pytest.mark.parametrize(
    "query", ["cursor=nonsense", "cursor=MCBuYW4", "cursor=é", "state=lost", "limit=0", "since=-1", "since=nan"]
)
def test_a_bad_filter_is_refused_by_name(owner, query):
    reply = owner.http.get(f"/tasks?{query}")
    assert (reply.status_code, query.partition("=")[0] in reply.json()["error"]["message"]) == (422, True)


@pytest.fixture
def bob(crew):
    return api_of(crew, "bob")


@pytest.fixture
def in_group(crew, alice, bob):
    """Has Bob ask in Alice's group. Gives the room's path, and his message."""

    def in_group(text):
        room = "/rooms/" + alice.call("POST", "/rooms", json={"client_id": "a", "name": "A", "members": ["bob"]})["id"]
        message = bob.call("POST", f"{room}/messages", json={"client_id": "b", "text": text})
        crew.wait(10)
        return room, message

    return in_group


@pytest.mark.parametrize("how", ["edit", "recall", "delete", "delete the room"])
def test_words_that_are_taken_back_in_the_web_chat_leave_the_console_too(owner, alice, bob, in_group, how):
    room, message = in_group("@writer REGRETTED")
    path = f"{room}/messages/{message['id']}"

    def shown():
        return ["REGRETTED" in owner.http.get(each).text for each in ("/tasks", f"/tasks/{message['task']}")]

    assert shown() == [True, True]
    {
        "edit": lambda: bob.call("PATCH", path, json={"text": "@writer reworded"}),
        "recall": lambda: bob.call("POST", f"{path}/recall"),
        "delete": lambda: alice.call("DELETE", path),
        "delete the room": lambda: alice.call("DELETE", room),
    }[how]()
    assert (shown(), tasks(owner)) == ([False, False], [message["task"]])


def test_someone_who_was_taken_out_of_a_room_can_stop_their_task_but_not_continue_it(crew, alice, bob, in_group):
    crew.model.queue("writer", BROKEN, BROKEN, BROKEN)
    room, message = in_group("@writer hi")
    alice.call("DELETE", f"{room}/members/bob")
    assert [status(bob, "POST", f"/tasks/{message['task']}/{verb}") for verb in ("continue", "stop")] == [403, 200]
