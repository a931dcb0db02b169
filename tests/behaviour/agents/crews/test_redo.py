"""`redo 2`: a new task that takes over a finished crew's earlier results."""

import pytest

from tests.behaviour.agents.tools.conftest import internet, running_tracker, tracker  # noqa: F401
from tests.behaviour.cast import OTHER_ROOM, is_stored, native, reply, take
from tests.crews import BOTS, question
from tests.fakes.chat import Said, Sent
from tests.fakes.models import BROKEN, Use, echo
from threadcrew.domain.messages.message import Address, Author, Message
from threadcrew.domain.task import redo_words
from threadcrew.domain.task.effects import Dispatch, Start

ID = "1abcdefghjkm"
WITH_FILE = 'OLD-FIGURES\n<attach name="figures.txt">\nIN-THE-FILE\n</attach>'


@pytest.fixture
def chat(slack):
    return slack


@pytest.fixture
def finish(crew, chat):
    def finish(request="write up XYLOPHONE", first="OLD-FIGURES", on=chat, **details):
        for bot, result in (("researcher", first), ("writer", "OLD-DRAFT"), ("editor", "OLD-EDIT")):
            crew.model.queue(bot, result)
        said = crew.tell(on, f"@researcher @writer @editor {request}", **details)
        crew.wait(3)
        crew.model.calls.clear()
        return said

    return finish


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("redo 2", (2, None, "")),
        ("@concierge Redo step 12.", (12, None, "")),
        ("redo 2: shorter,\nplease", (2, None, "shorter,\nplease")),
        (f"redo `{ID}` 2 in French", (2, ID, "in French")),
        (f"redo step 2 of task {ID}", (2, ID, "")),
        ("重做 2", (2, None, "")),
        ("重做第二步，短一点", (2, None, "短一点")),
        (f"重做 {ID} 的第十二步", (12, ID, "")),
        *(
            (text, None)
            for text in ("redo", "redo it", "redo 2024", "redo 2.5", "重做一下", "重做2个", "@writer redo 2")
        ),
    ],
)
def test_the_words(text, meant):
    words = redo_words.parse(Message("", "", Address("", "", ""), Author("", ""), text, 0, ""))
    assert (words and words[:3]) == meant


def test_it_runs_once_from_that_step_with_the_earlier_results_and_the_new_words(crew, platform, finish):
    said = finish(on=platform)
    again = crew.tell(platform, "redo 2 MAKE-IT-SHORT", after=said)
    take(crew, platform, again)
    assert crew.model.bots == ["writer", "editor", "report"]
    writer, editor = crew.model.last("writer"), crew.model.last("editor")
    assert writer.request == editor.request == "write up XYLOPHONE\n\nMAKE-IT-SHORT"
    assert [words in writer.user for words in ("OLD-FIGURES", "OLD-DRAFT", "OLD-EDIT")] == [True, True, False]
    assert [words in editor.user for words in ("OLD-FIGURES", "OLD-DRAFT", "writer answers")] == [True, False, True]
    assert (crew.task(again).state, "".join(platform.texts(said)).count("OLD-FIGURES")) == ("done", 1)
    assert [step.text for step in crew.store.tasks.finished_steps(crew.task(said).id)][1] == "OLD-DRAFT"


def test_a_redo_can_be_redone_and_keeps_its_instructions(crew, chat, finish):
    said = finish()
    crew.tell(chat, "redo 1 IN-FRENCH", after=said)
    assert "OLD-FIGURES" in crew.model.last("researcher").user
    crew.tell(chat, "重做第三步", after=said)
    assert crew.model.bots[4:] == ["editor", "report"]
    assert crew.model.last("editor").request == "write up XYLOPHONE\n\nIN-FRENCH"
    assert "OLD-" not in crew.model.last("editor").user


@pytest.mark.parametrize("how", ["id", "post", "request"])
def test_an_id_or_a_reply_chooses_an_earlier_crew(crew, telegram, finish, how):
    said = finish(on=telegram)
    quoted = {"post": {"quoting": telegram.showing("THE-RESULT")[0]}, "request": {"quoting": said}}.get(how, {})
    finish("another job", on=telegram, after=said)
    crew.tell(telegram, f"redo {crew.task(said).id} 3" if how == "id" else "redo 3", after=said, **quoted)
    assert crew.model.last("editor").request == "write up XYLOPHONE"
    assert "<quote" not in crew.model.last("editor").user


def test_files_come_along_to_another_thread_of_the_room(crew, chat, finish):
    said = finish(first=WITH_FILE, files=[Sent("brief.txt", b"IN-THE-BRIEF")])
    crew.tell(chat, f"redo {crew.task(said).id} 2 use this", files=[Sent("style.txt", b"IN-THE-STYLE")])
    assert all(words in crew.model.last("writer").user for words in ("IN-THE-FILE", "IN-THE-BRIEF", "IN-THE-STYLE"))


def test_a_native_command_redoes_and_is_echoed(crew, discord, finish):
    assert "redo 3" in native(crew, discord, "ask redo 3", after=finish(on=discord))
    assert crew.model.bots == ["editor", "report"]


def test_a_new_request_to_the_same_bots_does_not_join_a_redo(crew, chat, finish):
    said = finish()
    again = crew.tell(chat, "redo 3", after=said, hold=Start)
    other = crew.tell(chat, "@researcher @writer @editor another job", after=said)
    assert crew.task(other).id != crew.task(again).id


def test_a_saved_crew_that_was_run_without_words_can_be_redone(crew, chat, run):
    crew.tell(chat, "save as weekly", after=run())
    said = crew.tell(chat, "@weekly")
    assert crew.task(crew.tell(chat, "redo 2", after=said)).state == "done"
    assert [call.request for call in crew.model.calls if call.bot == "writer"][1:] == ["THE-GOAL"] * 2


def test_a_plan_runs_unconfirmed_in_a_new_room_and_is_checked_against_the_new_words(crew, chat, run):
    said = run(place="room")
    (old_room,) = chat.rooms
    assert "Say redo there" in reply(crew, chat, "redo 2", after=Said("", old_room, {})).replace("`", "")
    crew.tell(chat, "redo 2: IN-FRENCH", after=said)
    assert "DUTY-writer\n\nIN-FRENCH" in crew.model.last("checker").user
    assert [post.place for post in chat.showing("writer answers")] == list(chat.rooms)
    assert [post.place for post in chat.showing("THE-RESULT")] == [said.place] * 2


def test_what_was_allowed_for_the_crew_is_asked_again(crew, chat, tracker):  # noqa: F811
    crew.configure(mcp={"tracker": tracker.config}, bots=BOTS | {"writer": {"tools": ["tracker"]}})
    crew.model.queue("writer", *[Use("tracker__close_incident", number=7), "Closed."] * 2)
    said = crew.tell(chat, "@researcher @writer tidy up")
    crew.press(chat, question(chat, said), "Allow for this task")
    crew.tell(chat, "redo 2", after=said)
    assert len(tracker.closed) == 1
    crew.press(chat, question(chat, said), "Approve")
    assert len(tracker.closed) == 2


def test_the_askers_current_rights_count_for_the_steps_that_run(crew, chat, finish):
    said = finish()
    assert "not yours" in reply(crew, chat, "redo 2", "bob", after=said)
    crew.configure(bots=BOTS | {"writer": {"people": ["U0OLIVIA"]}})
    assert "you may not use @writer" in reply(crew, chat, "redo 2", after=said)
    assert crew.model.bots == []
    assert crew.task(crew.tell(chat, "redo 3", after=said)).state == "done"
    assert crew.task(crew.tell(chat, "redo 2", "olivia", after=said)).author.id == "U0OLIVIA"
    assert crew.model.bots == ["editor", "report", "writer", "editor", "report"]


def test_the_current_budget_counts(crew, chat, finish):
    said = finish()
    crew.configure(limits={"task_steps": 2})
    assert (crew.task(crew.tell(chat, "redo 2", after=said)).state, crew.model.bots) == ("paused", ["writer"])


def test_results_go_to_no_other_room_or_thread_with_its_own_readers(crew, chat, discord, finish):
    assert "no task" in reply(crew, chat, f"redo {crew.task(finish()).id} 2", room=OTHER_ROOM["slack"])
    said = finish(on=discord)
    assert "other readers" in reply(crew, discord, f"redo {crew.task(said).id} 2")
    assert crew.model.bots == []


def test_it_says_what_does_not_exist(crew, chat, finish):
    said, plain = finish(), crew.tell(chat, "@writer hello")
    for words, after, told in (
        ("redo 4", said, "no step 4. Its last step is 3"),
        ("redo 0", said, "no step 0"),
        (f"redo {ID} 1", said, "no task"),
        ("redo 1", plain, "No crew has finished"),
        (f"redo {crew.task(plain).id} 1", plain, "No crew worked"),
        ("redo 2 slides", plain, "writer answers: redo 2 slides"),
    ):
        assert told in reply(crew, chat, words, after=after)
    assert crew.model.bots == ["writer", "writer"]


def test_a_stopped_crew_is_redone_as_far_as_it_came(crew, chat):
    crew.model.queue("writer", BROKEN, BROKEN, BROKEN)
    said = crew.tell(chat, "@researcher @writer @editor write")
    assert "has not finished" in reply(crew, chat, "redo 1", after=said)
    crew.tell(chat, "stop", after=said)
    assert "never finished step 2" in reply(crew, chat, "redo 3", after=said)
    assert crew.task(crew.tell(chat, "redo 2", after=said)).state == "done"


def test_a_deleted_result_is_erased_from_redos_too(crew, chat, finish):
    said = finish()
    crew.model.reply = "Fine."
    for _ in range(2):
        crew.tell(chat, "redo 3", after=said)
    take(crew, chat, chat.delete(*chat.showing("OLD-FIGURES")))
    assert not is_stored(crew, "OLD-FIGURES")
    assert "result of step 1 was erased" in reply(crew, chat, "redo 2", after=said)


def test_an_expired_file_is_named(crew, chat, finish):
    said = finish(first=WITH_FILE)
    list(crew.store.expiry.files(crew.clock.now, crew.blobs.delete))
    assert "figures.txt of step 1 was erased" in reply(crew, chat, "redo 2", after=said)


@pytest.mark.parametrize("is_running", [False, True])
def test_deleting_the_request_erases_it_from_a_redo_and_ends_that(crew, chat, finish, is_running):
    said = finish()
    crew.model.reply, hold = "Fine.", Dispatch if is_running else ()
    again = crew.tell(chat, "redo 2 shorter", after=said, hold=hold)
    take(crew, chat, chat.delete(said), hold)
    crew.wait(61, hold)
    assert not is_stored(crew, "XYLOPHONE")
    assert bool(chat.showing("the request that it runs again was deleted")) == is_running
    for each in (said, again):
        assert "was erased" in reply(crew, chat, f"redo {crew.task(each).id} 2", after=again)


@pytest.mark.parametrize("place", ["here", "room"])
def test_a_hint_comes_along_until_it_is_deleted(crew, chat, run, place):
    crew.model.reply = lambda call: echo(call) if call.bot in ("checker", "report") else "Fine."
    said = run(place=place, hold=Dispatch)
    where = Said("", *chat.rooms, {}) if chat.rooms else said
    hint = crew.tell(chat, "mind the MARIMBA", after=where)
    for _ in range(2):
        again = crew.tell(chat, "redo 2", after=said)
    assert crew.task(again).state == "done"
    assert crew.model.last("writer").request == "write the spring report\n\nmind the MARIMBA"
    take(crew, chat, chat.delete(hint))
    crew.wait(61)
    assert not is_stored(crew, "MARIMBA")
