"""`threadcrew eval` scores the concierge's choices, and shows a model the conversation that a request refers to."""

from tests.crews import planned
from tests.fakes.models import Use
from threadcrew.domain.settings import ModelKey
from threadcrew_infra.evaluation import concierge_scores, scores


def outcomes(crew, module):
    return list(module.evaluate(crew, "default", crew.deployment.settings.models["default"], ModelKey("")))


def test_each_choice_is_marked_also_after_a_search_of_the_cards(crew):
    def choose(call):
        case = next(case for case in concierge_scores.CASES if case.request == call.request)
        assert all(text in call.user for _, text in case.history)
        if case.bot and not call.outputs:
            return Use("find_bots", query=case.bot)
        if case.bot:
            assert f"{case.bot}: " in call.outputs[0]
            return Use("hand_over", bot=case.bot if case.language == "en" else "writer")
        words = {
            "answer": "Canberra.",
            "ask": Use("ask_person", question="Which thing?") if case.language == "en" else "好的。",
        }
        return words.get(case.choice) or Use(case.choice)  # `control` lacks its action

    crew.model.reply = choose
    table = concierge_scores.scores(outcomes(crew, concierge_scores))
    assert table["en"] == {"usable": (15, 16), "choice": (15, 16), "bot": (4, 4)}
    assert table["zh-CN"] == {"usable": (15, 16), "choice": (12, 16), "bot": (0, 4)}


def test_the_planner_sees_the_conversation(crew):
    crew.model.reply = lambda call: planned(
        "lawyer" if "liable for the roof" in call.user else "writer", kind="one_bot"
    )
    (outcome,) = (each for each in outcomes(crew, scores) if each.case.request == "Is that enforceable?")
    assert outcome.marks == {"usable": True, "kind": True, "crew": True, "order": True}
