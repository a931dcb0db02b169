import pytest

from tests.fakes.discord import PEOPLE
from tests.fakes.models import BROKEN, REPORT, CutOff, Use, echo


def test_the_report_has_three_numbered_parts_and_next_steps_and_mentions_the_author(crew, chat, run):
    said = run()
    (report,) = chat.showing("THE-RESULT")
    words = [
        "1. Result",
        "THE-RESULT",
        "2. Conflicts",
        "THE-CONFLICTS",
        "3. What each",
        "THE-CREDITS",
        "Next steps",
        "NEXT",
    ]
    assert sorted(words, key=report.text.index) == words
    assert report.place == said.place
    mentions = {"slack": "<@U0ALICE>", "telegram": '<a href="tg://user?id=111">', "discord": f"<@{PEOPLE['alice']}>"}
    assert report.markup.startswith(mentions[chat.name])
    assert all(f"{bot} answers" in crew.model.last("report").user for bot in ("researcher", "writer"))


def test_one_working_step_gets_no_report(crew, chat, run):
    run("writer")
    assert crew.model.bots[2:] == ["writer"]


def test_a_stop_while_the_report_is_being_written_leaves_none(crew, chat, propose):
    said, plan = propose()
    crew.model.queue("report", lambda call: crew.deliver(chat, chat.say("stop", after=said)) and echo(call))
    crew.press(chat, plan, "Run")
    assert not chat.showing("THE-RESULT")


def test_the_report_has_no_length_cap_and_no_protocol(crew, chat, run):
    result = "<think>PRIVATE</think>" + "\n\n".join(f"Finding {n}. " + "word " * 100 for n in range(100))
    crew.model.queue("report", Use("final_report", **REPORT | {"result": result}))
    posted, text = "".join(chat.texts(run())), chat.files[0][2].decode()
    assert (text.count("Finding"), "PRIVATE" in posted + text) == (100, False)


@pytest.mark.parametrize(
    "reply", ["It went well.", Use("final_report", result="It went well.")], ids=["prose", "one part"]
)
def test_if_the_model_cannot_produce_the_parts_what_it_wrote_is_posted(crew, chat, run, reply):
    crew.model.queue("report", reply, reply)
    assert chat.texts(run())[-1].split("\n")[1:] == ["It went well."]
    assert crew.model.bots.count("report") == 2


def test_a_report_that_lacks_its_parts_goes_back_with_their_names(crew, chat, run):
    crew.model.queue("report", Use("final_report", result="It went well.", conflicts=" "))
    assert "THE-CREDITS" in chat.texts(run())[-1]
    shown = crew.model.last("report").user
    assert ("<sent_back>\nIt went well." in shown, "lacks these parts: conflicts, contributions" in shown) == (
        True,
        True,
    )


def test_a_second_try_that_gives_only_what_was_missing_completes_the_first(crew, chat, run):
    crew.model.queue("report", Use("final_report", **REPORT | {"conflicts": ""}), Use("final_report", conflicts="NONE"))
    text = chat.texts(run())[-1]
    assert all(words in text for words in ("THE-RESULT", "NONE", "THE-CREDITS"))


@pytest.mark.parametrize(
    "second", [Use("final_report", **REPORT | {"conflicts": ""}), "In prose, THE-RESULT and THE-CREDITS."]
)
def test_a_second_try_that_is_fuller_is_posted_even_if_it_lacks_a_part(crew, chat, run, second):
    crew.model.queue("report", "I will write it.", second)
    text = chat.texts(run())[-1]
    assert ("THE-RESULT" in text, "THE-CREDITS" in text, "I will write" in text) == (True, True, False)


def test_if_the_second_try_fails_the_first_report_is_posted(crew, chat, run):
    crew.model.queue("report", "It went well.", BROKEN)
    assert chat.texts(run())[-1].split("\n")[1:] == ["It went well."]


def test_a_report_at_the_token_limit_is_posted_as_far_as_it_goes(crew, chat, run):
    crew.model.queue("report", CutOff('{"result": "Sales rose in Ma'))
    text = chat.texts(run())[-1]
    assert ("Sales rose in Ma\n" in text, "token limit" in text, "{" in text) == (True, True, False)
    assert crew.model.bots.count("report") == 1


def test_if_the_model_fails_altogether_we_say_so_and_point_to_the_results(crew, chat, run):
    crew.model.queue("report", BROKEN, BROKEN, BROKEN)
    said = run()
    assert "its report could not be written" in chat.texts(said)[-1]
    assert chat.texts(said)[-1].endswith("Each bot's result is above.")


@pytest.mark.parametrize("words", ["Send only part 2", "只发第二部分", "just the conflicts again, please"])
def test_a_part_is_resent_whole_and_no_bot_runs_again(crew, chat, run, words):
    said = run()
    crew.model.queue("concierge", Use("control", action="resend_part", part=2))
    before = len(crew.model.calls)
    crew.tell(chat, words, after=said)
    assert chat.texts(said)[-1].replace("*", "") == "2. Conflicts, and how each was decided\n\nTHE-CONFLICTS"
    assert crew.model.bots[5:] == ["concierge"] * (len(crew.model.calls) - before) == ["concierge"] * ("just" in words)


def test_a_reply_resends_from_the_report_that_it_quotes(crew, chat, run):
    said = run()
    crew.model.queue("report", Use("final_report", **REPORT | {"result": "A-LATER-ONE"}))
    crew.tell(chat, "@writer @editor again", after=said)
    crew.tell(chat, "send only part 1", after=said, quoting=chat.showing("THE-RESULT")[0])
    assert chat.texts(said)[-1].endswith("THE-RESULT")


def test_a_person_names_and_instructs_their_concierge_for_their_own_tasks_only(crew, chat, run):
    crew.model.queue("concierge", Use("personalise", name="Jeeves"), Use("personalise", instructions="USE-METRIC"))
    crew.tell(chat, "call yourself Jeeves")
    assert "@Jeeves. Its instructions: USE-METRIC" in chat.texts(crew.tell(chat, "always use metric units"))[0]
    crew.tell(chat, "@jeeves hello")
    run()
    assert all('calls you "Jeeves"' in crew.model.last(bot).system for bot in ("concierge", "planner", "report"))
    assert "USE-METRIC" in crew.model.last("report").system
    assert "no bot named @jeeves" in chat.texts(crew.tell(chat, "@jeeves hello", "bob"))[0]
    crew.tell(chat, "hello", "bob")
    assert "USE-METRIC" not in crew.model.calls[-1].system


def test_parts_in_the_wrong_shape_are_posted_all_the_same(crew, chat, run):
    crew.model.queue("report", *[Use("final_report", result=["One.", "Two."], contributions={"writer": "Prose."})] * 2)
    assert chat.texts(run())[-1].split("\n", 1)[1] == "One.\n\nTwo.\n\nwriter: Prose."
