"""A report that takes a step's result as it is. The conversation that asked shows that text once."""

import pytest

from tests.behaviour.cast import take
from tests.fakes.models import REPORT, CutOff, Use, echo

FINAL = "THE-FINAL-TEXT of the proposal."
THREE = "researcher", "writer", "editor"


def taking(number, **parts):
    return Use("final_report", **REPORT | {"result": "", "result_step": number} | parts)


@pytest.fixture
def propose_final(crew, run):
    def propose_final(*reports, final=FINAL, **fields):
        crew.model.queue("editor", final)
        crew.model.queue("report", *reports or [taking(3)])
        return run(*THREE, kind="proposal", **fields)

    return propose_final


@pytest.mark.parametrize("place", ["here", "room"])
def test_the_final_text_shows_once_where_it_was_asked_for_and_can_be_sent_again(crew, chat, propose_final, place):
    said = propose_final(place=place)
    assert "".join(chat.texts(said)).count(FINAL) == 1
    assert ("answer above, from step 3" in chat.texts(said)[-1]) == (place == "here")
    assert all(chat.showing(words) for words in ("researcher answers", "writer answers", "THE-CONFLICTS", "NEXT"))
    assert (crew.model.bots.count("report"), 'from="step 3: editor"' in crew.model.last("report").user) == (1, True)
    crew.tell(chat, "send only part 1", after=said)
    assert chat.texts(said)[-1].endswith(FINAL)
    crew.tell(chat, "send only part 2", after=said)
    assert chat.texts(said)[-1].endswith("THE-CONFLICTS")


class TestOnOnePlatform:
    @pytest.fixture
    def chat(self, slack):
        return slack

    def test_the_stored_report_and_its_digest_have_the_whole_text(self, crew, chat, propose_final):
        said = propose_final()
        report = crew.store.tasks.report(crew.task(said).id)
        assert (report.parts[0], report.digest[:8] in chat.texts(said)[-1]) == (FINAL, True)

    @pytest.mark.parametrize("place", ["here", "room"])
    @pytest.mark.parametrize("bots", ["@lawyer", "@lawyer @analyst"])
    def test_later_bots_see_the_final_text_once(self, crew, chat, propose_final, bots, place):
        crew.tell(chat, f"{bots} check it", after=propose_final(place=place))
        assert crew.model.last("lawyer").user.count(FINAL) == 1

    def test_deleting_the_one_post_takes_the_text_out_of_the_history(self, crew, chat, propose_final):
        said = propose_final()
        take(crew, chat, chat.delete(*chat.showing(FINAL)))
        crew.tell(chat, "@lawyer check it", after=said)
        assert FINAL not in crew.model.last("lawyer").user

    @pytest.mark.parametrize("place", ["here", "room"])
    def test_the_steps_files_show_once_where_it_was_asked_for(self, chat, propose_final, place):
        said = propose_final(final=f'{FINAL}\n<attach name="plan.txt">\nPLAN\n</attach>', place=place)
        assert [name for where, name, _ in chat.files if where == said.place] == ["plan.txt"]

    def test_a_result_that_was_cut_off_says_so_in_the_report(self, crew, chat, propose_final):
        crew.model.reply = lambda call: CutOff(" And more.") if call.bot == "editor" else echo(call)
        assert "token limit" in chat.texts(propose_final(final=CutOff(FINAL), place="room"))[-1]

    @pytest.mark.parametrize("number", [0, 3])
    def test_a_result_that_the_model_types_out_again_still_shows_once(self, chat, propose_final, number):
        propose_final(taking(number, result=FINAL.replace(" ", "\n")))
        assert "".join(post.text for post in chat.posts).count("THE-FINAL-TEXT") == 1

    def test_words_that_come_with_the_reference_are_posted(self, crew, chat, propose_final):
        said = propose_final(taking(3, result="MIND-THE-DATES"))
        assert (len(chat.showing(FINAL)), "MIND-THE-DATES" in chat.texts(said)[-1]) == (1, True)
        assert crew.store.tasks.report(crew.task(said).id).parts[0] == f"{FINAL}\n\nMIND-THE-DATES"

    @pytest.mark.parametrize("number", [4, -1, "last"])
    def test_a_reference_to_no_step_is_sent_back(self, crew, chat, propose_final, number):
        said = propose_final(taking(number), taking("3"))
        assert "lacks these parts: result" in crew.model.last("report").user
        assert "from step 3" in chat.texts(said)[-1]

    def test_a_reference_without_the_other_parts_is_kept(self, chat, propose_final):
        said = propose_final(*[Use("final_report", result_step=3, conflicts="NONE")] * 2, place="room")
        assert (FINAL in chat.texts(said)[-1], "NONE" in chat.texts(said)[-1]) == (True, True)
