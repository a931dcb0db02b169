import pytest

from tests.fakes.telegram import FORUM
from tests.schedules import REQUEST, at, runs
from threadcrew.domain.messages.message import Author
from threadcrew.domain.phrases import Refusal
from threadcrew.features.schedules import operations
from threadcrew.tasks.commits import commit

OWNER = Author("owner", "Olivia", owner=True)


def reply(crew, chat, *words, **details):
    return chat.texts(crew.tell(chat, *words, **details))[-1]


def test_people_see_their_own_in_this_room_and_owners_all_of_this_room(crew, slack, make):
    hers, his = make(slack), make(slack, request="BOBS", where={"author": "bob"})
    make(slack, request="SECRET", where={"room": "C0PRIVATE"})
    own, everyones = reply(crew, slack, "schedules"), reply(crew, slack, "schedules", "olivia")
    assert f"`{hers.task}` by Alice, every day, at 09:00 (UTC): {REQUEST} — next on Friday 2027-01-15" in own
    assert his.task not in own
    assert hers.task in everyones
    assert his.task in everyones
    assert "SECRET" not in own + everyones
    assert "You have no schedule here" in reply(crew, slack, "schedules", "carol")


def test_a_threads_request_is_not_listed_outside_it_where_threads_can_be_private(crew, discord, make):
    thread = make(discord)
    assert "in another thread" in reply(crew, discord, "schedules")
    assert REQUEST in reply(crew, discord, "schedules", after=thread)


@pytest.mark.parametrize(
    "words",
    [("schedules pause", "Schedule resume", "schedules delete"), ("暂停定时任务", "恢复定时任务", "删除定时任务")],
)
def test_pausing_resuming_and_deleting(crew, web, make, sweep_at, words):
    said = make(web)
    pause, resume, delete = (f"{each} `{said.task}`" for each in words)
    assert "is paused" in reply(crew, web, pause)
    assert "— paused" in reply(crew, web, "定时任务")
    sweep_at("2027-01-16 12:00Z")
    assert "Its next run is on Sunday 2027-01-17" in reply(crew, web, resume)
    crew.wait(120)
    assert runs(web) == []
    sweep_at("2027-01-17 09:00Z")
    assert "is deleted" in reply(crew, web, delete)
    sweep_at("2027-01-18 09:00Z")
    assert len(runs(web)) == 1
    assert [key for key in crew.table.rows if "SCHEDULE#" in key.partition + key.sort] == []
    events = [each for each in crew.store.audit.between() if each.conversation == f"schedule:{said.task}"]
    assert [(each.event, each.actor) for each in reversed(events)] == [
        (f"schedule_{event}", "alice") for event in ("made", "paused", "resumed", "deleted")
    ]
    assert REQUEST not in repr(list(crew.store.audit.between()))


def test_only_its_author_and_owners_act_on_it_and_only_in_its_room(crew, slack, make):
    words = f"schedules delete {make(slack).task}"
    assert "Only its author or an owner" in reply(crew, slack, words, "bob")
    assert "has no schedule with that id" in reply(crew, slack, words, "olivia", room="C0OTHER")
    assert "is deleted" in reply(crew, slack, words, "olivia")


def test_a_sentence_that_begins_like_the_command_is_a_request(crew, web):
    assert reply(crew, web, "schedules pause when nobody confirms them, right?").startswith("concierge answers")


def test_it_is_a_native_command_and_in_the_help(crew, chat, make):
    said = make(chat)
    where = {"telegram": {"room": FORUM}, "discord": {"after": said}, "slack": {}}[chat.name]
    for words in ("help", "schedules", f"schedules pause {said.task}"):
        assert crew.deliver(chat, chat.command(words, **where)) == 200
        crew.settle()
    told = (
        [post.text for post in chat.posts] if chat.name == "telegram" else [text for _, text in chat.ephemeral_messages]
    )
    assert "schedules pause" in told[-3]
    assert REQUEST in told[-2]
    assert "is paused" in told[-1]


def test_a_change_from_outside_is_checked_and_shown_to_the_author(crew, web, make, sweep_at):
    def change(**fields):
        schedule = crew.store.schedules.get(said.task)
        _, signals = commit(
            crew.deployment, lambda at: operations.change(at, schedule, schedule.timetable.replace(**fields), OWNER)
        )
        crew.deployment.send(signals)
        crew.settle()

    said = make(web)
    with pytest.raises(Refusal):
        change(cron="* * * * *")
    change(request="@writer Count the tickets", cron="0 12 * * *", time_zone="Europe/Lisbon")
    assert "Olivia has changed schedule" in web.posts[-1].text
    assert crew.store.schedules.get(said.task).next_at == at("2027-01-15 12:00Z")
    sweep_at("2027-01-15 12:00Z")
    assert web.posts[-1].text == "writer answers: Count the tickets"
