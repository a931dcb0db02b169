"""A deleted message leaves no copy in the table or the bucket."""

import pytest

from tests.behaviour.agents.test_transcription import VOICE, endpoint, listen_with  # noqa: F401
from tests.behaviour.features.hosts.conftest import away, configure, host  # noqa: F401
from tests.crews import planned, question, will_plan
from tests.fakes.chat import Sent
from tests.fakes.models import BROKEN, Use
from tests.simulation import MODEL
from threadcrew.domain.task.effects import Dispatch, Start

MARK = "XYLOPHONE"
FILE = Sent(f"{MARK}.html", f"<html><body><p>{MARK}</p></body></html>".encode(), "text/html")
ALL_PASSES_S = 20 * 60


@pytest.fixture(params=["slack", "discord"])
def chat(request):
    """Telegram tells no bot of a deletion, and `chat/test_erasure.py` has the web chat."""
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def bots_repeat_nothing(crew):
    crew.model.reply = "Fine."


def copies(crew):
    rows = [key for key, row in crew.table.rows.items() if MARK.encode() in row.body]
    return rows + [name for name, content in crew.blobs.objects.items() if MARK.encode() in content]


def request_text(crew, said):
    return crew.store.tasks.request_of(crew.task(said)).text


def delete(crew, chat, said, hold=()):
    assert copies(crew)
    assert crew.deliver(chat, chat.delete(said)) == 200
    crew.wait(61, hold)


def test_a_finished_request_goes_with_its_file_and_its_answer_stays(crew, chat):
    said = crew.tell(chat, f"@researcher @writer read {MARK}", files=[FILE])
    crew.tell(chat, "@writer thanks", after=said)
    posts = chat.texts(said)
    delete(crew, chat, said)
    assert (copies(crew), crew.blobs.objects, chat.texts(said)) == ([], {}, posts)
    assert [step.text for step in crew.store.tasks.finished_steps(crew.task(said).id)][:2] == ["Fine.", "Fine."]
    crew.wait(ALL_PASSES_S)
    assert [key for key in crew.table.rows if key.partition.startswith("TOMBSTONE#")] == []


def test_a_voice_note_goes_with_what_was_heard(crew, chat, endpoint):  # noqa: F811
    endpoint.words = f"Say {MARK}"
    said = crew.tell(chat, "", files=[VOICE])
    assert chat.showing(MARK)
    delete(crew, chat, said)
    assert (copies(crew), crew.blobs.objects, chat.texts(said)) == ([], {}, ["Fine."])


@pytest.mark.parametrize("request_", ["@writer explain", "status", "@nobody explain"])
def test_its_quotation_goes_from_a_later_message(crew, chat, request_):
    root = crew.tell(chat, "hello")
    said = crew.tell(chat, MARK, "bob", after=root, mention=False, files=[FILE])
    later = crew.tell(chat, request_, after=root if chat.name == "discord" else None, quoting=said)
    delete(crew, chat, said)
    assert (copies(crew), crew.store.tasks.request_of(crew.task(later)).text) == ([], request_)


def test_a_file_goes_from_a_later_task_that_has_read_it(crew, chat):
    root = crew.tell(chat, "hello")
    said = crew.tell(chat, "look", "bob", after=root, files=[FILE])
    crew.model.queue("writer", Use("open_file", name="html"))
    crew.tell(chat, "@writer what is in it?", after=root)
    assert MARK in crew.model.last("writer").outputs[0]
    delete(crew, chat, said)
    assert copies(crew) == []


@pytest.mark.parametrize("hold", [Start, Dispatch])
def test_a_request_that_waits_or_runs_is_stopped_and_the_next_has_its_turn(crew, chat, hold):
    said = crew.tell(chat, MARK, hold=hold)
    following = crew.tell(chat, "@writer next", "bob", after=said, hold=hold)
    assert crew.deliver(chat, chat.delete(said)) == 200
    crew.wait(61)
    assert (copies(crew), crew.task(said).state, crew.task(following).state) == ([], "stopped", "done")
    assert (len(crew.model.calls), MARK in crew.model.calls[0].user, chat.texts(said)) == (1, False, ["Fine."])


def test_an_answer_that_comes_after_the_deletion_is_not_posted(crew, chat):
    said = chat.say(MARK)
    crew.model.queue("concierge", lambda _: crew.deliver(chat, chat.delete(said)) and f"About {MARK}")
    crew.deliver(chat, said)
    crew.wait(61)
    assert (copies(crew), chat.texts(said), crew.unfinished()) == ([], [], [])


def test_a_paused_request_is_stopped(crew, chat):
    crew.configure(limits={"step_attempts": 1})
    crew.model.queue("writer", BROKEN)
    said = crew.tell(chat, f"@researcher @writer {MARK}")
    assert crew.task(said).state == "paused"
    delete(crew, chat, said)
    assert (copies(crew), crew.task(said).state) == ([], "stopped")


def test_a_plan_goes_with_its_request_and_takes_no_yes(crew, chat):
    will_plan(crew.model, planned("researcher", "writer", goal=MARK))
    said = crew.tell(chat, "a report, please")
    post = question(chat, said)
    delete(crew, chat, said)
    assert (copies(crew), crew.task(said).state, post.buttons) == ([], "stopped", {})


def test_what_it_told_the_planner_goes_from_the_plans_task(crew, chat):
    crew.configure(limits={"step_attempts": 1})
    will_plan(crew.model, planned(kind="question", question="On what?"), BROKEN)
    asked = crew.tell(chat, "a report, please")
    crew.model.queue("concierge", Use("answer_question", task=crew.task(asked).id, answer="change"))
    said = crew.tell(chat, f"mention {MARK}", after=asked)
    assert MARK in repr(crew.task(asked))
    delete(crew, chat, said)
    assert (copies(crew), crew.task(asked).state) == ([], "paused")


@pytest.mark.parametrize("deleted", [0, 1])
def test_a_burst_that_has_not_begun_goes_on_without_the_deleted_part(crew, chat, deleted):
    texts = ["@writer the rest"]
    texts.insert(deleted, f"@writer {MARK}")
    first = crew.tell(chat, texts[0], hold=Start)
    parts = first, crew.tell(chat, texts[1], after=first, hold=Start)
    assert crew.deliver(chat, chat.delete(parts[deleted])) == 200
    crew.wait(61)
    (call,) = crew.model.calls
    assert (copies(crew), MARK in call.user, "the rest" in call.user) == ([], False, True)
    assert chat.statuses(parts[1 - deleted])[-1] == "done"


def test_a_burst_that_has_begun_is_stopped_and_says_why(crew, chat):
    first = crew.tell(chat, "@writer the rest", hold=Start)
    said = crew.tell(chat, f"@writer {MARK}", after=first, hold=Dispatch)
    assert crew.deliver(chat, chat.delete(said)) == 200
    crew.wait(61)
    assert (copies(crew), crew.model.calls, chat.statuses(first)[-1]) == ([], [], "stopped")
    assert "one of the messages that asked for it was deleted" in chat.texts(first)[-1]


def test_a_request_on_a_host_is_cancelled_there_with_its_approval(crew, chat, host):  # noqa: F811
    said = crew.tell(chat, f"@coder {MARK}")
    host.ask(f"echo {MARK}")
    post = question(chat, said)
    delete(crew, chat, said)
    assert (copies(crew), crew.task(said).state, post.buttons, crew.store.hosts.mailbox("laptop")) == (
        [],
        "stopped",
        {},
        [],
    )
    assert crew.store.hosts.encrypted_work("laptop", crew.task(said).id) is None


@pytest.mark.parametrize("where", ["burst", "history"])
def test_work_that_waits_for_a_host_is_encrypted_anew(crew, chat, away, where):  # noqa: F811
    root = crew.tell(chat, "hello")
    said = crew.tell(chat, f"@coder {MARK}" if where == "burst" else MARK, "alice" if where == "burst" else "bob", root)
    crew.tell(chat, "@coder the rest", after=root)
    delete(crew, chat, said)
    away.connect()
    crew.settle()
    (held,) = away.held
    assert (MARK in repr(held.work), "the rest" in repr(held.work)) == (False, True)


def test_a_summary_is_written_anew_without_it(crew, chat):
    crew.configure(models={"default": MODEL | {"context_tokens": 20_000}})
    root = crew.tell(chat, "hello")
    said = crew.tell(chat, MARK, "bob", after=root, mention=False)
    for _ in range(12):
        crew.tell(chat, "so " * 600, "bob", after=root, mention=False)
    crew.model.queue("summariser", *[lambda call: MARK if MARK in call.user else "Nothing."] * 4)
    crew.tell(chat, "and?", after=root)
    crew.tell(chat, "and now?", after=root)
    assert [key for key in copies(crew) if key.partition.startswith("SUMMARY#")]
    delete(crew, chat, said)
    assert copies(crew) == []


def test_a_bots_deleted_answer_goes_from_the_summary(crew, chat):
    crew.configure(models={"default": MODEL | {"context_tokens": 20_000}})
    crew.model.queue("concierge", MARK)
    root = crew.tell(chat, "hello")
    (post,) = chat.showing(MARK)
    crew.model.queue("summariser", *[lambda call: MARK if MARK in call.user else "Nothing."] * 8)
    for _ in range(12):
        crew.tell(chat, "so " * 600, after=root)
    assert [key for key in copies(crew) if key.partition.startswith("SUMMARY#")]
    delete(crew, chat, post)
    assert copies(crew) == []


def test_a_bots_deleted_answer_goes_from_its_step_and_from_a_reply(crew, chat):
    crew.model.queue("writer", MARK)
    said = crew.tell(chat, "@writer a word, please")
    post = chat.posts[-1]
    crew.tell(chat, "why?", after=said, quoting=post)
    delete(crew, chat, post)
    assert copies(crew) == []


def test_of_an_answer_in_several_posts_only_the_deleted_one_goes(crew, chat):
    filler = "word word word word.\n\n" * (120 if chat.name == "discord" else 600)
    crew.model.queue("writer", f"{MARK}\n\n{filler}OCARINA")
    said = crew.tell(chat, "@writer many words, please")
    (first,), (last,) = chat.showing(MARK), chat.showing("OCARINA")
    delete(crew, chat, first)
    crew.tell(chat, "@writer again", after=said)
    assert (copies(crew), "OCARINA" in repr(crew.model.last("writer"))) == ([], True)
    crew.deliver(chat, chat.delete(last))
    crew.wait(61)
    assert [key for key, row in crew.table.rows.items() if b"OCARINA" in row.body] == []


def test_a_long_answer_stays_while_its_file_has_all_of_it(crew, chat):
    crew.model.queue("writer", MARK + "\n\nword word word word." * 2500)
    said = crew.tell(chat, "@writer many words, please")
    assert [name for _, name, _ in chat.files] == ["answer.md"]
    delete(crew, chat, chat.showing(MARK)[0])
    crew.tell(chat, "@writer again", after=said)
    assert MARK in repr(crew.model.last("writer"))


def test_a_steps_result_keeps_what_its_other_posts_show(crew, discord):
    crew.model.queue("researcher", MARK + "\n\nword word word word." * 120 + "OCARINA")
    said = crew.tell(discord, "@researcher @writer many words, please")
    delete(crew, discord, discord.showing(MARK)[0])
    assert (copies(crew), crew.store.tasks.finished_steps(crew.task(said).id)[0].text.endswith("OCARINA")) == ([], True)


# Duplicates, disorder and crashes


def test_a_redelivery_neither_brings_it_back_nor_is_answered(crew, chat):
    said = crew.tell(chat, MARK)
    delete(crew, chat, said)
    crew.wait(ALL_PASSES_S)
    assert crew.deliver(chat, said) == 200
    crew.settle()
    assert (copies(crew), len(crew.model.calls), len(chat.texts(said))) == ([], 1, 1)


@pytest.mark.parametrize("mention", [True, False])
def test_a_deletion_that_arrives_before_its_message_holds(crew, chat, mention):
    root = crew.tell(chat, "hello")
    said = chat.say(MARK, "bob", root, mention=mention)
    assert crew.deliver(chat, chat.delete(said)) == 200
    crew.wait(ALL_PASSES_S)
    assert crew.deliver(chat, said) == 200
    crew.settle()
    assert (copies(crew), len(crew.model.calls)) == ([], 1)


def test_a_message_that_arrives_while_its_deletion_is_being_stored_is_stopped(crew, chat):
    said = chat.say(MARK)

    def arrive(_writes):
        crew.table.before_write = lambda writes: None
        assert crew.deliver(chat, said) == 200

    crew.table.before_write = arrive
    assert crew.deliver(chat, chat.delete(said)) == 200
    crew.settle()
    assert (copies(crew), crew.model.calls, crew.task(said).state) == ([], [], "stopped")


@pytest.mark.parametrize("writes", range(8))
def test_a_sweep_that_crashes_is_finished_by_a_later_one(crew, chat, writes):
    class Crash(BaseException):
        pass

    said = crew.tell(chat, MARK, files=[FILE])
    crew.tell(chat, "explain", after=said, quoting=said)
    assert crew.deliver(chat, chat.delete(said)) == 200
    countdown = iter(range(writes, -1, -1))

    def crash(_writes):
        if next(countdown, None) == 0:
            raise Crash

    crew.table.before_write = crash
    with pytest.raises(Crash):
        crew.wait(61)
    crew.wait(200)
    assert (copies(crew), crew.blobs.objects) == ([], {})


def test_a_file_that_is_stored_after_the_first_pass_goes_in_the_last(crew, chat, monkeypatch):
    said, write = chat.say("read it", files=[FILE]), crew.blobs.write

    def write_late(name, chunks):
        monkeypatch.setattr(crew.blobs, "write", write)
        content = list(chunks)
        crew.deliver(chat, chat.delete(said))
        crew.wait(61, hold=object)
        write(name, content)

    monkeypatch.setattr(crew.blobs, "write", write_late)
    crew.deliver(chat, said)
    crew.settle()
    assert copies(crew)
    crew.wait(ALL_PASSES_S)
    assert copies(crew) == []


def test_a_quotation_far_down_a_long_conversation_is_found(crew, chat):
    crew.configure(limits={"requests_per_author_per_minute": 1000})
    said = crew.tell(chat, MARK)
    for n in range(45):
        crew.tell(chat, f"more {n}", after=said)
    crew.tell(chat, "explain", after=said, quoting=said)
    for key in [key for key in crew.table.rows if key.sort.startswith("COPY#")]:  # an earlier release kept none
        del crew.table.rows[key]
    delete(crew, chat, said)
    assert copies(crew) == []


def test_no_deferred_message_keeps_it_or_its_quotation(crew, slack):
    late, quoted = slack.say(MARK, "bob"), slack.say(MARK, "bob", mention=False)
    assert crew.deliver(slack, slack.delete(late)) == 200
    slack.fail("who", *["500"] * 100)
    crew.deliver(slack, late)
    assert copies(crew) == []
    crew.deliver(slack, slack.say("explain", quoting=quoted))
    assert [key.sort.partition("#")[0] for key in copies(crew)] == ["DEFERRED"]
    assert (crew.deliver(slack, slack.delete(quoted)), copies(crew)) == (200, [])


def test_a_deletion_that_the_listener_has_missed_is_found_by_the_next_mention(crew, discord):
    root = crew.tell(discord, "hello")
    said = crew.tell(discord, MARK, after=root, files=[FILE])
    discord.delete(said)
    crew.tell(discord, "and now?", after=root)
    crew.wait(61)
    assert copies(crew) == []


def test_a_message_beyond_a_page_that_our_own_posts_have_filled_is_not_erased(crew, discord):
    crew.configure(limits={"requests_per_author_per_minute": 1000})
    crew.model.reply = "word word word word.\n\n" * 200
    root = crew.tell(discord, "hello")
    said = crew.tell(discord, MARK, after=root, files=[FILE])
    for number in range(28):
        crew.tell(discord, f"question {number}", after=root)
        crew.clock.now += 5
    discord.calls.clear()
    crew.tell(discord, "and now?", after=root)
    crew.wait(61)
    assert (request_text(crew, said), bool(crew.blobs.objects), discord.calls.count("get_message")) == (MARK, True, 1)


def test_a_message_that_cannot_be_decoded_is_not_erased(crew, discord):
    root = crew.tell(discord, "hello")
    said = crew.tell(discord, MARK, after=root)
    discord._channel_of(said).messages[said.id]["edited_timestamp"] = "in a new format"
    crew.tell(discord, "and now?", after=root)
    crew.wait(61)
    assert request_text(crew, said) == MARK


def test_a_native_command_is_not_erased_for_being_no_message(crew, discord):
    root = crew.tell(discord, "hello")
    crew.deliver(discord, discord.command(f"ask {MARK}", after=root))
    crew.settle()
    crew.tell(discord, "and now?", after=root)
    crew.wait(61)
    assert MARK in repr(crew.model.last("concierge"))


@pytest.mark.parametrize("fault", ["429", "500", "Missing Access"])
def test_a_missed_deletion_waits_until_discord_confirms_it(crew, discord, monkeypatch, fault):
    monkeypatch.setitem(discord.METHODS, "confirm", "get_message")
    root = crew.tell(discord, "hello")
    said = [crew.tell(discord, MARK, after=root) for _ in range(2)]
    for each in said:
        discord.delete(each)
    discord.fail("confirm", fault)
    crew.tell(discord, "and now?", after=root)
    crew.wait(61)
    assert ([request_text(crew, each) for each in said], discord.calls.count("get_message")) == ([MARK, MARK], 1)
    crew.tell(discord, "and now?", after=root)
    crew.wait(61)
    assert copies(crew) == []


def test_an_edit_that_the_listener_has_missed_reaches_the_envelope(crew, discord):
    root = crew.tell(discord, "hello")
    said = crew.tell(discord, MARK, after=root)
    discord.edit(said, "nothing")
    crew.tell(discord, "and now?", after=root)
    crew.wait(61)
    assert (copies(crew), request_text(crew, said)) == ([], "nothing")


def test_deleting_the_echo_of_a_native_command_deletes_its_request(crew, discord):
    crew.deliver(discord, discord.command(f"ask {MARK}"))
    crew.settle()
    delete(crew, discord, discord.showing(MARK)[0])
    assert copies(crew) == []


# Edits


def test_what_an_edit_takes_out_goes_from_the_envelope_once_the_task_has_ended(crew, chat):
    crew.configure(limits={"step_attempts": 1})
    crew.model.queue("writer", BROKEN)
    said = crew.tell(chat, f"@writer use {MARK}")
    assert crew.deliver(chat, chat.edit(said, "@writer use the vault")) == 200
    crew.wait(2 * ALL_PASSES_S)
    crew.tell(chat, "continue", after=said)
    assert MARK in crew.model.last("writer").user
    crew.wait(ALL_PASSES_S)
    assert (copies(crew), crew.store.tasks.request_of(crew.task(said)).text) == ([], "@writer use the vault")


def test_a_file_that_is_taken_from_its_message_is_deleted(crew, chat):
    said = crew.tell(chat, "have a look", files=[FILE])
    edit = chat.edit(said, "have a look")
    if chat.name == "slack":
        edit["event"]["message"] |= {"files": [{"id": "F01", "mode": "tombstone"}]}
    else:
        edit["d"]["attachments"] = []
    assert crew.deliver(chat, edit) == 200
    crew.wait(61)
    assert (copies(crew), crew.blobs.objects) == ([], {})


def test_an_edit_on_telegram_reaches_the_envelope_too(crew, telegram):
    said = crew.tell(telegram, MARK)
    assert crew.deliver(telegram, telegram.edit(said, "hello")) == 200
    crew.wait(61)
    assert copies(crew) == []
