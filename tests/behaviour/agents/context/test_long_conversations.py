"""What a bot sees of a conversation that no longer fits into its prompt."""

import re

import pytest

from tests.fakes.models import Use, echo
from tests.simulation import MODEL
from threadcrew.domain.task.effects import Dispatch
from threadcrew.domain.usage import month_of

DECISION = "DECISION-ferry"
FILLER = " and so on" * 12


def summarising(call):
    """Keeps the decisions that it is shown."""
    if call.bot != "summariser":
        return echo(call)
    return "SUMMARY of " + " ".join(dict.fromkeys(re.findall(r"DECISION-\w+", call.user)))


@pytest.fixture(autouse=True)
def _summariser(crew):
    crew.model.reply = summarising


@pytest.fixture
def thread(crew, slack):
    """So many messages from before we were called. Returns them all."""

    def thread(count, decided_at=9):
        said = [slack.say("THE-OPENING", "bob", mention=False)]
        for n in range(1, count):
            crew.clock.sleep(1)
            said.append(slack.say(DECISION if n == decided_at else f"WORD-{n}{FILLER}", "bob", said[0], mention=False))
        return said

    return thread


@pytest.fixture
def small(crew):
    """The history then has 6,000 characters."""
    crew.configure(models={"default": MODEL | {"context_tokens": 8_000}})


def numbers(text):
    return [int(n) for n in re.findall(r"WORD-(\d+)", text)]


def summary_in(call):
    found = re.search(r"<summary>\n(.*)\n</summary>", call.user)
    return found and found[1]


def test_in_a_thread_of_500_messages_a_decision_from_the_tenth_reaches_the_model(crew, slack, thread):
    root = thread(500)[0]
    crew.tell(slack, "what did we decide?", after=root)
    crew.tell(slack, "and again?", after=root)
    first, second = (call for call in crew.model.calls if call.bot == "concierge")
    assert (crew.model.bots[0], DECISION in first.user, "Messages are left out" in first.user) == (
        "concierge",
        True,
        True,
    )
    assert (summary_in(second), "THE-OPENING" in second.user, numbers(second.user)[-1]) == (
        f"SUMMARY of {DECISION}",
        True,
        499,
    )
    assert [30_000 < len(first.user) < 52_000, len(second.user) < 52_000] == [True, True]


@pytest.mark.usefixtures("small")
def test_every_message_is_in_the_summary_or_in_the_prompt(crew, slack, thread):
    root = thread(100)[0]
    crew.tell(slack, "one", after=root)
    crew.tell(slack, "two", after=root)
    summarised = [n for call in crew.model.calls if call.bot == "summariser" for n in numbers(call.user)]
    assert summarised + numbers(crew.model.last("concierge").user) == [n for n in range(1, 100) if n != 9]


@pytest.mark.usefixtures("small")
def test_the_answer_does_not_wait_for_the_summary_and_its_author_pays_for_it(crew, slack, thread):
    root, posted = thread(60)[0], []
    crew.model.queue("summariser", lambda _: posted.append(crew.task(said).attempt.result) or "SUMMARY")
    said = slack.say("so?", after=root)
    crew.deliver(slack, said)
    crew.settle()
    (usage,) = crew.store.usage.lines(month_of(crew.clock()))
    assert (posted[0].text, usage.spend.calls) == ("concierge answers: so?", len(crew.model.calls))


@pytest.mark.usefixtures("small")
def test_no_summary_is_written_once_a_cap_is_reached(crew, slack, thread):
    crew.price = 25
    said = crew.tell(slack, "so?", after=thread(60)[0])
    crew.wait(3600)
    assert (slack.statuses(said)[-1], crew.model.bots) == ("done", ["concierge"])


@pytest.mark.usefixtures("small")
def test_the_beginning_of_the_prompt_stays_the_same_from_one_answer_to_the_next(crew, slack, thread):
    root = thread(60)[0]
    for words in ("one", "two", "three", "four"):
        crew.tell(slack, words, after=root)
    *_, before, after = (call.earlier for call in crew.model.calls if call.bot == "concierge")
    assert (after[: len(before)], len(after) > len(before) > 0) == (before, True)


@pytest.mark.usefixtures("small")
@pytest.mark.parametrize(("change", "kept"), [("edit", "SUMMARY of DECISION-train"), ("delete", "SUMMARY of")])
def test_the_summary_is_corrected_when_a_message_in_it_changes(crew, slack, thread, change, kept):
    said = thread(60)
    crew.tell(slack, "one", after=said[0])
    crew.deliver(slack, slack.edit(said[9], "DECISION-train") if change == "edit" else slack.delete(said[9]))
    assert [key for key, row in crew.table.rows.items() if DECISION.encode() in row.body] == []
    crew.wait(60)
    crew.tell(slack, "two", after=said[0])
    assert summary_in(crew.model.last("concierge")) == kept


@pytest.mark.usefixtures("small")
def test_what_is_deleted_while_it_is_being_summarised_stays_out(crew, slack, thread):
    said = thread(60)
    crew.model.queue("summariser", lambda call: crew.deliver(slack, slack.delete(said[9])) and summarising(call))
    crew.tell(slack, "one", after=said[0])
    crew.wait(60)
    crew.tell(slack, "two", after=said[0])
    assert summary_in(crew.model.last("concierge")) == "SUMMARY of"


@pytest.mark.usefixtures("small")
def test_a_summary_that_fails_is_tried_three_times_and_costs_no_answer(crew, slack, thread):
    crew.model.queue("summariser", *[500] * 5)
    said = crew.tell(slack, "one", after=thread(60)[0])
    crew.wait(3 * 3600)
    assert (slack.statuses(said)[-1], crew.model.bots.count("summariser")) == ("done", 3)
    assert crew.unfinished() == []


@pytest.mark.usefixtures("small")
def test_a_summary_stays_in_its_conversation_and_goes_with_its_messages(crew, slack, thread):
    crew.configure(retention={"messages_days": 2})
    crew.tell(slack, "one", after=thread(60)[0])
    crew.tell(slack, "elsewhere")
    assert ("summariser" in crew.model.bots, "SUMMARY" in crew.model.last("concierge").user) == (True, False)
    crew.clock.sleep(3 * 24 * 3600)
    crew.wait(60)
    assert [key for key, row in crew.table.rows.items() if b"SUMMARY of" in row.body] == []


def test_the_newest_answers_are_whole_however_long_they_are_and_however_much_is_said(crew, slack):
    answer = "The tide came in. " * 3_000 + "THE-LAST-LINE"
    crew.model.queue("writer", answer)
    root = crew.tell(slack, "@writer THE-OPENING")
    for n in range(20):
        crew.tell(slack, f"WORD-{n}" + " so" * 1_000, "bob", after=root, mention=False)
    crew.tell(slack, "@editor what was the last line?", after=root)
    shown = crew.model.last("editor").user
    assert (answer in shown, "THE-OPENING" in shown, numbers(shown)[-1]) == (True, True, 19)


@pytest.mark.usefixtures("small")
def test_a_message_too_long_for_the_prompt_shows_its_ends_and_the_tool_gives_it_whole(crew, slack):
    root, paste = crew.tell(slack, "hello"), f"BEGINNING{' so' * 1_300} MIDDLE{' so' * 1_300} END"
    crew.tell(slack, paste, "bob", after=root, mention=False)
    crew.model.queue("concierge", Use("read_history"))
    crew.tell(slack, "well?", after=root)
    call = crew.model.last("concierge")
    assert [word in call.user for word in ("BEGINNING", "MIDDLE", "END")] == [True, False, True]
    assert paste in call.outputs[0]


@pytest.mark.usefixtures("small")
def test_the_tool_pages_through_all_the_rest_and_says_where_it_ends(crew, slack, thread):
    crew.model.queue("concierge", *[Use("read_history", count=25)] * 4)
    crew.tell(slack, "so?", after=thread(120)[0])
    call = crew.model.last("concierge")
    assert sorted(numbers(call.user + "".join(call.outputs))) == [n for n in range(1, 120) if n != 9]
    assert ["no earlier messages" in output for output in call.outputs] == [False, False, False, True]


@pytest.mark.usefixtures("small")
def test_the_tool_searches_the_whole_conversation_and_leads_to_what_was_said_around_a_hit(crew, slack, thread):
    def around(call):
        return Use("read_history", count=3, until=re.search(r"until=([^)]+)", call.outputs[0])[1])

    crew.model.queue("concierge", Use("read_history", search="ferry"), around)
    crew.tell(slack, "so?", after=thread(120, decided_at=60)[0])
    call = crew.model.last("concierge")
    assert [DECISION in text for text in (call.user, *call.outputs)] == [False, True, True]
    assert list(map(numbers, call.outputs)) == [[], [58, 59]]


# Chains


def test_every_step_and_the_report_see_the_conversation_as_it_stood(crew, chat):
    root = crew.tell(chat, "@editor BEFORE")
    crew.tell(chat, "@researcher @writer write it up", after=root, hold=Dispatch)
    crew.deliver(chat, chat.say("@editor AFTER", "bob", root))
    crew.settle()
    calls = [crew.model.last(bot) for bot in ("researcher", "writer", "report")]
    assert {("editor answers: BEFORE" in call.user, "AFTER" in call.user) for call in calls} == {(True, False)}
    assert calls[1].user.count("researcher answers") == 1


def test_a_chain_sees_an_earlier_crews_report_and_not_its_steps(crew, chat):
    root = crew.tell(chat, "@researcher @writer the first job")
    crew.tell(chat, "@editor @writer the second job", after=root)
    shown = crew.model.last("editor").user
    assert ("THE-RESULT" in shown, "researcher answers" in shown) == (True, False)


@pytest.mark.usefixtures("small")
def test_edits_alone_have_the_summary_written_anew_only_once(crew, slack, thread):
    said = thread(60)
    crew.tell(slack, "one", after=said[0])
    calls = crew.model.bots.count("summariser")
    for number in range(5):
        crew.deliver(slack, slack.edit(said[9], f"DECISION-{number}"))
        crew.wait(120)
    assert crew.model.bots.count("summariser") == 2 * calls


@pytest.mark.usefixtures("small")
def test_a_summary_that_leaves_out_what_will_soon_be_deleted_says_so(crew, slack, thread):
    crew.configure(retention={"messages_days": 4})
    root = thread(12)[0]
    crew.clock.sleep(3.5 * 24 * 3600)
    for n in range(60):
        slack.say(f"WORD-{n}{FILLER}", "bob", root, mention=False)
    crew.tell(slack, "one", after=root)
    answer = slack.texts(crew.tell(slack, "two", after=root))[-1]
    call = crew.model.last("concierge")
    assert (summary_in(call), "left out" in call.user, "conversation is long" in answer) == ("SUMMARY of", True, True)


def test_a_threads_first_message_is_whole_however_long(crew, slack):
    alert = slack.say(
        "see below", "bob", mention=False, attachments=[{"text": "so " * 7_000 + end} for end in ("A", "THE-FAILURE")]
    )
    crew.tell(slack, "look into this", after=alert)
    assert "THE-FAILURE" in crew.model.calls[0].user
