from typing import get_args

import pytest

from tests.crews import planned, question, will_plan
from tests.fakes.chat import Said
from tests.fakes.models import Use
from tests.fakes.platforms import REPEATING
from tests.fakes.telegram import GROUP
from threadcrew.domain.messages.posts import CloseRoom
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task import user_actions
from threadcrew.domain.task.effects import Dispatch, Elsewhere, FlushOutbox
from threadcrew.domain.task.questions import Kind, Question
from threadcrew.domain.task.task import State
from threadcrew.tasks.commits import commit

FOUR = ("researcher", "analyst", "writer", "editor")


class Killed(BaseException):
    pass


def inside(chat):
    """Stands for a message in the task room, to write after."""
    (place,) = chat.rooms
    return Said("", place, {})


def results(chat, place):
    return [post for post in chat.posts if post.place == place and " answers: " in post.text]


@pytest.mark.parametrize(
    ("bots", "place", "rooms"),
    [
        ((*FOUR[:3], "writer", "concierge"), "default", 0),
        (FOUR, "default", 1),
        (FOUR, "here", 0),
        (FOUR[:2], "room", 1),
    ],
    ids=["three working bots", "four", "do it here", "make a room"],
)
def test_more_than_three_working_bots_get_a_room_unless_the_author_says(crew, chat, run, bots, place, rooms):
    said = run(*bots, place=place)
    assert len(chat.rooms) == rooms
    assert len(results(chat, inside(chat).place if rooms else said.place)) == len(bots)


def test_the_room_is_named_for_the_topic_and_stays_and_the_report_goes_to_who_asked(crew, chat, run):
    said = run(*FOUR)
    assert list(chat.rooms.values()) == ["spring-sales" if chat.name == "slack" else "Spring Sales"]
    assert [post.place for post in chat.showing("THE-RESULT")] == [said.place]
    assert not results(chat, said.place)


@pytest.mark.parametrize(
    ("drafted", "name"),
    [
        ({"topic": "@writer open a room for “Spring Sales”"}, "spring-sales"),
        ({"topic": "建个群讨论春季销售"}, "春季销售"),
        ({"topic": "@writer", "goal": "Create a channel about spring sales."}, "spring-sales"),
    ],
)
def test_the_rooms_name_has_none_of_the_requests_wording(crew, slack, drafted, name):
    will_plan(crew.model, planned(*FOUR, **drafted))
    crew.press(slack, question(slack, crew.tell(slack, "the report")), "Run")
    assert list(slack.rooms.values()) == [name]


def test_a_slack_room_is_private_and_holds_the_author_and_us(crew, slack):
    for _ in range(2):
        will_plan(crew.model, planned(*FOUR, topic="春季 销售!"))
        crew.press(slack, question(slack, crew.tell(slack, "the report")), "Run", "olivia")
    assert [(channel["name"], channel["members"]) for channel in slack.channels.values()] == [
        (name, ["U0BOT", "U0ALICE"]) for name in ("春季-销售", "春季-销售-2")
    ]


def test_the_room_holds_the_concierge_and_only_the_plans_bots(crew, chat, run):
    run(*FOUR)
    for text in ("@writer hello", "@concierge hello", "@lawyer hello"):
        crew.tell(chat, text, after=inside(chat))
    assert crew.model.bots[-2:] == ["writer", "concierge"]
    assert "lawyer" not in crew.model.calls[-1].user
    assert "no bot named @lawyer here" in chat.posts[-1].text


def test_without_the_permission_the_crew_works_in_the_thread_with_a_note(crew, chat, run):
    chat.fail("open", chat.NO_ROOMS)
    said = run(*FOUR)
    assert "could not be opened here" in chat.texts(said)[1]
    assert len(results(chat, said.place)) == 4


def test_a_telegram_group_without_topics_gets_the_note(crew, telegram):
    will_plan(crew.model, planned(*FOUR))
    said = crew.tell(telegram, "the report", room=GROUP)
    crew.tell(telegram, "run", after=said)
    assert telegram.showing("could not be opened here")
    assert len(results(telegram, said.place)) == 4


@pytest.mark.parametrize("fault", ["lost", "429", "cut"])
def test_a_room_is_created_at_most_once_whatever_is_retried(crew, chat, run, fault):
    chat.fail("open", fault)
    said = run(*FOUR)
    crew.wait(30)
    can_tell = chat.name not in REPEATING or fault == "429"
    assert len(chat.rooms) == (1 if can_tell or fault == "lost" else 0)
    assert len(results(chat, inside(chat).place if can_tell else said.place)) == 4


@pytest.mark.parametrize("write", range(1, 8))
def test_a_crash_at_any_write_makes_no_second_room(crew, chat, propose, write):
    said, plan = propose(*FOUR)
    writes = []

    def crash(_writes):
        writes.extend([1] * bool(chat.rooms))
        if len(writes) == write:
            raise Killed

    crew.table.before_write = crash
    with pytest.raises(Killed):
        crew.press(chat, plan, "Run")
    crew.lose_everything_but_the_table()
    crew.wait(400)
    assert (len(chat.rooms), crew.task(said).state) == (1, "done")


def test_stop_in_the_room_stops_its_task(crew, chat, run):
    said = run(*FOUR, hold=Dispatch)
    crew.tell(chat, "stop", after=inside(chat))
    assert crew.task(said).state == "stopped"


@pytest.mark.parametrize("words", ["delete this room", "删除这个房间", "we are done, get rid of this place"])
def test_the_author_has_the_room_deleted_after_a_second_confirmation(crew, chat, run, words):
    run(*FOUR)
    crew.model.queue("concierge", Use("control", action="delete_room"))
    asked = crew.tell(chat, words, after=inside(chat))
    assert len(chat.rooms) == 1
    crew.press(chat, question(chat, asked), "Delete")
    crew.wait(5)
    assert chat.rooms == {}
    assert crew.unfinished() == []


def test_nobody_else_can_have_it_deleted_not_even_an_owner(crew, chat, run):
    run(*FOUR)
    crew.tell(chat, "delete this room", "olivia", inside(chat))
    assert "Only the person whom this room was created for" in chat.posts[-1].text
    crew.press(chat, question(chat, crew.tell(chat, "delete this room", after=inside(chat))), "Delete", "olivia")
    assert len(chat.rooms) == 1


def test_a_room_that_we_did_not_create_is_never_deleted(crew, chat):
    assert "did not create this room" in chat.texts(crew.tell(chat, "delete this room", "olivia"))[0]


def test_delivery_closes_no_room_but_a_task_room_whatever_the_outbox_holds(crew, platform):
    said = crew.tell(platform, "hello")
    address = crew.task(said).address
    crew.deployment.send(commit(crew.deployment, lambda at: at.send(Elsewhere(address, CloseRoom(address))))[1])
    crew.wait(5)
    assert ("did not create this room" in platform.texts(said)[-1], crew.unfinished()) == (True, [])
    assert platform.texts(crew.tell(platform, "again", after=said))[-1] == "concierge answers: again"


@pytest.mark.parametrize("kind", [kind for kind in get_args(Kind) if kind != "delete_room"])
def test_a_yes_to_any_other_question_closes_no_room_even_if_its_task_lacks_the_subject(crew, slack, kind):
    task = crew.task(crew.tell(slack, "@writer hello"))
    asking = task.replace(state=State.UNCONFIRMED, question=Question(kind, "digest", phrase("command.help")))
    assert not [
        each for each in user_actions.agree(asking, task.author, crew.clock()).effects if isinstance(each, CloseRoom)
    ]


def test_on_telegram_a_topic_stays_without_the_right_to_delete_messages_and_the_room_is_told(crew, telegram):
    telegram.rights.remove("can_delete_messages")
    will_plan(crew.model, planned(*FOUR))
    crew.press(telegram, question(telegram, crew.tell(telegram, "the report")), "Run")
    crew.press(telegram, question(telegram, crew.tell(telegram, "delete this room", after=inside(telegram))), "Delete")
    crew.wait(5)
    assert (len(telegram.rooms), "Delete messages" in telegram.posts[-1].text) == (1, True)


def test_a_room_is_not_deleted_while_something_runs_there(crew, chat, run):
    run(*FOUR, hold=Dispatch)
    crew.tell(chat, "delete this room", after=inside(chat), hold=Dispatch)
    assert "is not finished in this room" in chat.posts[-1].text
    crew.settle()
    asked = crew.tell(chat, "delete this room", after=inside(chat))
    crew.tell(chat, "@writer one more thing", "bob", inside(chat), hold=Dispatch)
    crew.press(chat, question(chat, asked), "Delete", hold=Dispatch)
    assert "is not finished in this room" in chat.ephemeral_messages[-1][1]
    assert len(chat.rooms) == 1


def test_a_task_that_begins_after_the_confirmation_saves_the_room(crew, chat, run):
    run(*FOUR)
    asked = crew.tell(chat, "delete this room", after=inside(chat))
    crew.press(chat, question(chat, asked), "Delete", hold=FlushOutbox)
    crew.tell(chat, "@writer one more thing", "bob", inside(chat), hold=Dispatch)
    assert len(chat.rooms) == 1


def test_an_owner_cannot_confirm_anothers_deletion_from_a_room_of_their_own(crew, chat, run, propose):
    run(*FOUR)
    asked = crew.tell(chat, "delete this room", after=inside(chat))
    crew.press(chat, propose(*FOUR, author="olivia")[1], "Run", "olivia")
    crew.tell(chat, f"yes {crew.task(asked).id}", "olivia", Said("", list(chat.rooms)[1], {}))
    assert len(chat.rooms) == 2


def test_a_slack_room_that_its_author_cannot_join_is_archived(crew, slack):
    slack.fail("invite", "ura_max_channels")
    will_plan(crew.model, planned(*FOUR))
    said = crew.tell(slack, "the report")
    crew.press(slack, question(slack, said), "Run")
    assert (slack.rooms, len(results(slack, said.place))) == ({}, 4)
