"""`stop`, `continue` and `status`, and guarantee 6: the author authorises."""

import asyncio

import pytest

from tests.fakes.chat import Place, Said
from tests.fakes.models import BROKEN, Use
from threadcrew.domain.task.effects import Dispatch, Wake

CHAIN = "@researcher @writer @editor the report"


@pytest.fixture
def pause(crew, chat):
    """Starts a chain that pauses at its second step."""
    crew.configure(limits={"step_attempts": 1})

    def start(author="alice", **details):
        crew.model.queue("writer", BROKEN)
        return crew.tell(chat, CHAIN, author, **details)

    return start


def test_stop_ends_a_chain_and_keeps_its_finished_results(crew, chat):
    said = chat.say(CHAIN)
    crew.model.queue("writer", lambda call: crew.deliver(chat, chat.say("Stop!", after=said)) and "too late")
    crew.deliver(chat, said)
    crew.wait(600)
    result, stopped = chat.texts(said)
    assert "researcher answers" in result
    assert "is stopped. The results of its finished steps (1 of 3) are kept" in stopped
    assert crew.model.bots == ["researcher", "writer"]
    assert [step.bot for step in crew.store.tasks.finished_steps(crew.task(said).id)] == ["researcher"]
    assert crew.timers == {}


def test_a_result_that_commits_before_the_stop_wins(crew, chat):
    said = crew.tell(chat, CHAIN, hold=Dispatch)
    crew.settle(Wake)
    crew.tell(chat, "stop", after=said)
    assert "researcher answers" in chat.texts(said)[0]
    assert crew.model.bots == ["researcher"]


def test_a_stop_before_the_worker_starts_costs_no_model_call(crew, chat):
    said = crew.tell(chat, "hello", hold=Dispatch)
    crew.tell(chat, "stop", after=said)
    assert not crew.model.calls


def test_a_worker_sees_a_stop_when_it_renews_its_lease_and_hangs_up(crew, chat):
    crew.configure(limits={"lease_s": 3})
    said, hung_up = chat.say("hello"), []

    async def think():
        crew.deliver(chat, chat.say("stop", after=said))
        try:
            await asyncio.sleep(30)
        except asyncio.CancelledError:
            hung_up.append(True)
            raise

    crew.model.reply = lambda call: think()
    crew.deliver(chat, said)
    crew.settle()
    assert hung_up


def test_stop_also_ends_the_authors_waiting_requests_and_nobody_elses(crew, chat):
    root = crew.tell(chat, "one", hold=Dispatch)
    crew.tell(chat, "two", after=root, hold=Dispatch)
    crew.tell(chat, "three", "bob", root, hold=Dispatch)
    crew.tell(chat, "stop", after=root)
    assert [call.request for call in crew.model.calls] == ["three"]


def test_stop_elsewhere_in_the_room_takes_the_one_task_and_says_so_in_both_places(crew, chat):
    said = crew.tell(chat, "hello", hold=Dispatch)
    stop = crew.tell(chat, "stop")
    assert chat.texts(said) == chat.texts(stop)
    assert "is stopped" in chat.texts(stop)[0]


def test_stop_elsewhere_never_guesses_between_two(crew, chat):
    first, second = (crew.tell(chat, word, hold=Dispatch) for word in ("one", "two"))
    (listing,) = chat.texts(crew.tell(chat, "stop", hold=Dispatch))
    assert all(crew.task(said).id in listing for said in (first, second))
    crew.tell(chat, f"stop {crew.task(second).id.upper()}")
    assert [call.request for call in crew.model.calls] == ["one"]


@pytest.mark.parametrize("text", ["stop using tabs", "stop overthinking", "status 404", "please continue"])
def test_a_sentence_is_an_ordinary_request(crew, web, text):
    assert web.texts(crew.tell(web, text)) == [f"concierge answers: {text}"]


@pytest.mark.parametrize("command", ["stop", "continue", "status", "stop 123456789012"])
def test_a_command_with_nothing_to_act_on_says_so_without_a_model(crew, chat, command):
    (text,) = chat.texts(crew.tell(chat, command))
    assert " no " in text
    assert not crew.model.calls


def test_continue_goes_on_from_the_paused_step(crew, chat, pause):
    said = pause()
    crew.tell(chat, "continue")
    assert crew.model.bots == ["researcher", "writer", "writer", "editor", "report"]
    assert "editor answers" in chat.texts(said)[-2]
    assert chat.statuses(said) == ["received", "failed", "received", "done"]


def test_continue_elsewhere_lists_two_candidates_and_takes_an_id(crew, chat, pause):
    first, second = pause(), pause()
    (listing,) = chat.texts(crew.tell(chat, "continue"))
    assert all(crew.task(said).id in listing for said in (first, second))
    crew.tell(chat, f"continue `{crew.task(second).id}`")
    assert [crew.task(said).state for said in (first, second)] == ["paused", "done"]


@pytest.mark.parametrize("words", ["continue", "do go on with it"])
def test_continue_in_a_tasks_own_thread_means_that_task(crew, chat, pause, words):
    paused = pause(), pause(), pause()
    crew.model.queue("concierge", Use("control", action="continue"))
    crew.tell(chat, words, after=paused[1])
    assert [crew.task(said).state for said in paused] == ["paused", "done", "paused"]


def test_continue_in_anothers_thread_never_resumes_ones_own_task(crew, chat, pause):
    alices, bobs, olivias = pause(), pause("bob"), pause("olivia")
    crew.tell(chat, "continue", "bob", alices)
    assert "not yours" in chat.texts(alices)[-1]
    crew.tell(chat, "continue", "olivia", alices)
    assert [crew.task(said).state for said in (alices, bobs, olivias)] == ["done", "paused", "paused"]


def test_continue_takes_this_authors_task_of_two_in_one_thread(crew, chat, pause):
    alices = pause()
    bobs = pause("bob", after=alices)
    crew.tell(chat, "continue", "bob", alices)
    assert [crew.task(said).state for said in (alices, bobs)] == ["paused", "done"]


def test_continue_in_the_thread_of_a_task_that_is_not_paused_resumes_no_other(crew, chat, pause):
    paused, running = pause(), crew.tell(chat, "hello", hold=Dispatch)
    crew.tell(chat, "continue", after=running, hold=Dispatch)
    assert "running step 1 of 1" in chat.texts(running)[-1]
    crew.settle()
    crew.tell(chat, "continue", after=running)
    assert crew.task(paused).id in chat.texts(running)[-1]
    assert crew.task(paused).state == "paused"


@pytest.mark.parametrize(("verb", "state"), [("continue", "done"), ("stop", "stopped")])
@pytest.mark.parametrize("replying_to", ["notice", "request"])
def test_a_reply_to_a_paused_tasks_message_means_that_task(crew, chat, pause, verb, state, replying_to):
    first = pause()
    second, third = pause(after=first), pause(after=first)
    notice = chat.showing("is paused")[1]
    crew.tell(chat, verb, after=first, quoting=notice if replying_to == "notice" else second)
    assert [crew.task(said).state for said in (first, second, third)] == ["paused", state, "paused"]


def test_a_reply_to_the_pause_notice_of_a_task_that_has_ended_resumes_no_other(crew, chat, pause):
    first = pause()
    (notice,), second = chat.showing("is paused"), pause(after=first)
    for _ in range(2):
        crew.tell(chat, "continue", after=first, quoting=notice)
    assert [crew.task(said).state for said in (first, second)] == ["done", "paused"]


def test_a_reply_to_an_old_answer_only_addresses_the_bot(crew, chat, pause):
    answered = crew.tell(chat, "hello")
    paused = pause(after=answered)
    crew.tell(chat, "continue", after=answered, quoting=chat.posts[0])
    assert crew.task(paused).state == "done"


@pytest.mark.parametrize("chat", ["slack"], indirect=True)
@pytest.mark.parametrize("under", ["notice", "request"])
def test_in_a_direct_chat_a_thread_under_a_tasks_message_is_its_own(crew, chat, pause, under):
    first, second = pause(room="D0ALICE"), pause(room="D0ALICE")
    root = chat.showing("is paused")[-1] if under == "notice" else second
    crew.tell(chat, "continue", after=Said("", Place("D0ALICE", root.id), {}))
    assert [crew.task(said).state for said in (first, second)] == ["paused", "done"]


def test_two_continues_make_one_run(crew, chat, pause):
    said = pause()
    for _ in range(2):
        crew.deliver(chat, chat.say(f"continue {crew.task(said).id}", after=said))
    crew.settle()
    assert crew.model.bots.count("editor") == 1


def test_a_continued_plain_answer_waits_for_its_turn(crew, chat):
    crew.configure(limits={"step_attempts": 1})
    crew.model.queue("concierge", BROKEN)
    root = crew.tell(chat, "one")
    crew.tell(chat, "two", after=root, hold=Dispatch)
    crew.tell(chat, "continue", after=root, hold=Dispatch)
    assert crew.task(root).state == "waiting"
    crew.settle()
    assert chat.texts(root)[-2:] == ["concierge answers: two", "concierge answers: one"]


def test_a_result_that_comes_after_a_pause_is_kept_for_continue(crew, chat):
    crew.configure(limits={"reminders_s": [10], "lease_s": 60})
    said = crew.tell(chat, "hello", hold=Dispatch)
    crew.wait(25, hold=Dispatch)
    crew.settle()
    assert "is paused" in chat.texts(said)[-1]
    crew.tell(chat, "continue", after=said)
    assert chat.texts(said)[-1] == "concierge answers: hello"
    assert len(crew.model.calls) == 1


def test_a_stopped_task_cannot_be_continued(crew, chat, pause):
    said = pause()
    crew.tell(chat, "stop", after=said)
    crew.tell(chat, f"continue {crew.task(said).id}", after=said)
    assert "stopped at step 2 of 3" in chat.texts(said)[-1]


def test_status_lists_what_is_running_waiting_and_paused(crew, chat, pause):
    paused, running = pause(), crew.tell(chat, "one", hold=Dispatch)
    crew.tell(chat, "two", after=running, hold=Dispatch)
    (text,) = chat.texts(crew.tell(chat, "status", hold=Dispatch))
    assert "researcher → writer → editor: paused at step 2 of 3" in text
    assert "status 409" in text
    assert text.index(crew.task(paused).id) < text.index("running step 1 of 1") < text.index("waiting for its turn")


@pytest.mark.parametrize("command", ["stop", "continue"])
@pytest.mark.parametrize("with_id", [False, True])
def test_only_the_author_or_an_owner_may_stop_or_continue(crew, chat, pause, command, with_id):
    said = pause()
    text = f"{command} {crew.task(said).id}" if with_id else command
    refused = crew.tell(chat, text, "bob", said)
    assert "not yours" in chat.texts(said)[-1]
    assert (crew.task(said).state, chat.statuses(refused)) == ("paused", ["failed"])
    crew.tell(chat, text, "olivia", said)
    assert crew.task(said).state == {"stop": "stopped", "continue": "done"}[command]


def test_a_task_id_means_nothing_in_another_room(crew, slack):
    said = crew.tell(slack, "hello", hold=Dispatch)
    for command in ("status", "stop"):
        elsewhere = crew.tell(slack, f"{command} {crew.task(said).id}", "olivia", room="C0OTHER", hold=Dispatch)
        assert "There is no task" in slack.texts(elsewhere)[0]


def test_stopping_a_task_that_came_while_the_stop_was_being_read_frees_its_turn(crew, slack, monkeypatch):
    first = crew.tell(slack, "hello")
    read, racing = crew.table.query, [late := slack.say("and this?", after=first)]

    def query(prefix, **details):
        """By now the stop has read a conversation that knows nothing of the task."""
        if racing and prefix.sort == "UNFINISHED#":
            crew.deliver(slack, racing.pop())
        return read(prefix, **details)

    monkeypatch.setattr(crew.table, "query", query)
    crew.tell(slack, "stop", after=first)
    assert crew.task(late).state == "stopped"
    assert crew.task(crew.tell(slack, "again", after=first)).state == "done"
