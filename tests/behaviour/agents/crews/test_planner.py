import pytest

from tests.crews import BOTS, planned, question, will_plan
from tests.fakes.models import Use
from threadcrew.domain.task.effects import Dispatch
from threadcrew.prompts.fences import wire_size

BROKEN = {
    "prose": ("I would use the writer.", "a form that Threadcrew cannot use"),
    "wrong shape": (Use("planned", kind="crew", steps="writer"), "a form that Threadcrew cannot use"),
    "no steps": (planned(), "no steps"),
    "unknown bot": (planned("writer", "poet"), "no bot named @poet"),
    "built-in bot": (planned("planner"), "no bot named @planner"),
    "no question": (planned(kind="question"), "nothing to act on"),
}


class Killed(BaseException):
    pass


def die(_call):
    raise Killed


def test_the_concierge_answers_what_it_can_in_one_call_and_sees_only_cards(crew, chat):
    assert chat.texts(crew.tell(chat, "what is 2 + 2?")) == ["concierge answers: what is 2 + 2?"]
    (call,) = crew.model.calls
    assert "writer: Does the writer's part" in call.user
    assert "Be the writer" not in call.system + call.user


def test_a_job_for_one_specialist_is_its_plain_answer_with_no_confirmation(crew, chat):
    crew.model.queue("concierge", Use("hand_over", bot="@Writer"))
    said = crew.tell(chat, "a poem")
    crew.tell(chat, "shorter", after=said)
    assert chat.texts(said) == ["writer answers: a poem", "writer answers: shorter"]


def test_the_planner_too_can_find_that_one_bot_will_do(crew, chat):
    crew.model.queue("concierge", Use("hand_over", bot="poet"))
    crew.model.queue("planner", planned("writer", kind="one_bot"))
    assert chat.texts(crew.tell(chat, "a poem")) == ["writer answers: a poem"]


@pytest.mark.parametrize("call", [Use("launch"), Use("control", action="explode")], ids=["tool", "arguments"])
def test_a_call_that_the_concierge_gets_wrong_is_tried_again(crew, chat, call):
    crew.model.queue("concierge", call)
    assert chat.texts(crew.tell(chat, "hello")) == ["concierge answers: hello"]


def test_a_plan_shows_its_goal_bounds_and_steps_in_order_and_runs_nothing(crew, chat, propose):
    late = {"bot": "researcher", "duty": "Check *it*.", "round": 2, "order": 0}
    said, plan = propose(late, "researcher", "writer", kind="discussion")
    text = plan.text.replace("*researcher*", "researcher").replace("*writer*", "writer")
    assert all(words in text for words in ("Plan for a discussion", "THE-GOAL", "THE-BOUNDS"))
    assert [line for line in text.split("\n") if "Step" in line] == [
        "• Step 1, round 1: researcher. DUTY-researcher",
        "• Step 2, round 1: writer. DUTY-writer",
        "• Step 3, round 2: researcher. Check *it*.",
    ]
    assert list(plan.buttons) == ["Run", "Change", "Cancel"]
    crew.wait(7200)
    assert crew.model.bots == ["concierge", "planner"]
    assert chat.statuses(said) == ["received", "asking"]
    assert (crew.timers, crew.unfinished()) == ({}, [])


def test_a_proposal_is_only_written(crew, chat, run):
    run(kind="proposal")
    assert all("carry none of it out" in crew.model.last(bot).system for bot in ("researcher", "writer"))


def test_a_proposal_that_needs_no_specialist_is_the_concierges(crew, chat):
    will_plan(crew.model, planned(kind="proposal"))
    said = crew.tell(chat, "propose a name")
    crew.press(chat, question(chat, said), "Run")
    assert "concierge answers: propose a name" in chat.texts(said)[-2]
    assert "THE-RESULT" in chat.texts(said)[-1]


def test_code_does_not_guess_from_keywords(crew, chat):
    will_plan(crew.model, planned("researcher", "writer"))
    assert question(chat, crew.tell(chat, "build software, a new bot, only a proposal, with 9 bots in a separate room"))
    assert "in this conversation" in chat.posts[-1].text


@pytest.mark.parametrize("broken", BROKEN)
def test_a_broken_plan_goes_back_to_the_planner_once(crew, chat, broken):
    will_plan(crew.model, BROKEN[broken][0], planned("researcher", "writer"))
    assert question(chat, crew.tell(chat, "the report"))
    assert "That failed" in crew.model.calls[-1].user


@pytest.mark.parametrize("broken", BROKEN)
def test_after_a_second_broken_plan_the_author_gets_the_reason(crew, chat, broken):
    reply, reason = BROKEN[broken]
    will_plan(crew.model, *[reply] * 4)
    said = crew.tell(chat, "the report")
    crew.wait(600)
    (text,) = chat.texts(said)
    assert reason in text
    assert crew.model.bots.count("planner") == 2


@pytest.mark.parametrize("writer", [{"enabled": False}, {"rooms": ["elsewhere"]}, {"roles": ["admin"]}], ids=str)
def test_the_planner_is_neither_shown_nor_allowed_a_bot_that_this_author_cannot_use_here(crew, chat, writer):
    crew.configure(bots=BOTS | {"writer": writer})
    will_plan(crew.model, *[planned("researcher", "writer")] * 2)
    said = crew.tell(chat, "the report")
    assert "writer" not in crew.model.calls[1].user
    assert "@writer" in chat.texts(said)[0]
    assert not question(chat, said)


@pytest.mark.parametrize(
    ("asking", "asked"),
    [
        (planned("researcher", "writer", asked_for_bots=7), "You asked for 7 bots. The job needs 2, and"),
        (planned(kind="question", question="Will five do?"), "Will five do?"),
    ],
    ids=["by code", "by the planner"],
)
def test_a_number_of_bots_that_cannot_be_met_is_asked_about_and_the_job_is_kept(crew, chat, asking, asked):
    will_plan(crew.model, asking, planned("researcher", "writer", asked_for_bots=7))
    said = crew.tell(chat, "have seven bots review THE-CONTRACT")
    assert chat.texts(said)[0].startswith(asked)
    crew.model.queue("concierge", Use("answer_question", task=crew.task(said).id, answer="yes"))
    crew.tell(chat, "yes", after=said)
    assert all(asked in crew.model.last(bot).user for bot in ("concierge", "planner"))
    assert "The author answered: yes" in crew.model.last("planner").user
    crew.press(chat, question(chat, said), "Run")
    assert "THE-CONTRACT" in crew.model.last("writer").request


def test_an_interrupted_planning_step_recovers_by_itself_once(crew, chat):
    will_plan(crew.model, die, die, planned("writer", "editor"))
    said = crew.tell(chat, "the report", hold=Dispatch)
    for _ in range(2):
        with pytest.raises(Killed):
            crew.wait(120)
    crew.wait(3600)
    assert "the step was interrupted" in chat.texts(said)[0]
    assert crew.model.bots.count("planner") == 2


@pytest.mark.parametrize(
    "card", ["核对事实并整理笔记。" * 20, "Gathers facts and checks each source. " * 20], ids=["zh", "en"]
)
def test_with_a_thousand_bots_the_planner_works_from_an_index_and_fetches_cards(crew, web, card):
    names = [f"specialist-{n}" for n in range(1000)]
    crew.configure(bots={name: {"card": f"{card} END-{name}."} for name in names})
    will_plan(crew.model, Use("planned", kind="need_cards", cards=names[::-1]), planned(*names[-2:]))
    crew.tell(web, "the report")
    concierge, first, second = crew.model.calls
    assert wire_size(concierge.system + concierge.user) < 4_500
    assert all(f"\n{name}" in first.user for name in names)
    assert ["END-specialist-999." in call.user for call in (first, second)] == [False, True]
    assert wire_size(second.system + second.user) < 95_000
    assert "specialist-999" in web.posts[-1].text
