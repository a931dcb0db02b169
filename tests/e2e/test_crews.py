"""A crew's whole way on the local stack. `tests/behaviour/agents/crews/` has each rule by itself."""

import json

import pytest

from tests.crews import planned, question, will_plan
from tests.fakes.chat import Said
from tests.fakes.models import Gate, Use
from tests.stack import Stack, until
from threadcrew_infra.evaluation.scores import CASES


def press(stack, chat, said, label, author="alice"):
    post = until(lambda: (post := question(chat, said)) and label in post.buttons and post)
    stack.deliver(chat, chat.press(post, post.buttons[label], author))
    return post


def ends(chat, said):
    until(lambda: chat.statuses(said)[-1:] == ["done"])


@pytest.mark.parametrize("platform", ["slack", "telegram", "discord"])
def test_from_plain_words_through_an_edit_and_a_room_to_the_report_and_the_rooms_end(stack, platform):
    chat, model = getattr(stack, platform), stack.model
    will_plan(model, "not a plan", planned("researcher", "writer"))
    said = stack.tell(chat, "write the spring report")
    first = press(stack, chat, said, "Run", "bob")
    until(lambda: any(person == "bob" for person, _ in chat.ephemeral_messages))

    task = first.buttons["Run"].split(":")[1]
    model.queue("concierge", Use("answer_question", task=task, answer="change"))
    model.queue("planner", planned({"bot": "researcher", "keep": 1}, "editor", place="room"))
    model.queue("editor", "@writer please finish this")
    stack.tell(chat, "use the editor, in a room of its own", after=said)
    until(lambda: not first.buttons)
    press(stack, chat, said, "Run")
    press(stack, chat, said, "Add")
    ends(chat, said)

    (room,) = chat.rooms
    inside = Said("", room, {})
    until(lambda: len(chat.texts(inside)) == 3)
    assert model.bots[-4:] == ["researcher", "editor", "writer", "report"]
    ends(chat, stack.tell(chat, "send only part 2", after=said))
    assert chat.texts(said)[-1].endswith("THE-CONFLICTS")
    press(stack, chat, stack.tell(chat, "delete this room", after=inside), "Delete")
    until(lambda: not chat.rooms)


def test_a_plan_is_confirmed_in_the_terminal_by_a_word(stack):
    will_plan(stack.model, planned("researcher", "writer"))
    output = stack.run("chat", "--thread", "plan", input="write the report\nyes\n").stdout
    order = ["THE-GOAL", "Confirmed", "researcher answers", "writer answers", "THE-RESULT"]
    assert sorted(order, key=output.index) == order


def test_a_restart_while_planning_while_unconfirmed_and_while_reporting(tmp_path):
    with Stack(tmp_path, lease_s=6) as stack:
        chats, gates = (stack.slack, stack.telegram), [Gate(), Gate()]
        stack.start()
        will_plan(stack.model, planned("researcher", "writer"))
        unconfirmed = stack.tell(stack.slack, "one report")
        assert stack.outcome(stack.slack, unconfirmed) == "asking"
        stack.model.queue("report", gates[0])
        reporting = stack.tell(stack.telegram, "@writer @editor another", "bob")
        will_plan(stack.model, gates[1], planned("researcher", "editor"))
        planning = stack.tell(stack.telegram, "a third")
        assert all(gate.reached.wait(90) for gate in gates)

        stack.stop()
        stack.start()

        assert stack.outcome(stack.telegram, reporting, sweeping=True) == "done"
        assert stack.outcome(stack.telegram, planning, sweeping=True) == "asking"
        for chat, said in zip(chats, (unconfirmed, planning), strict=True):
            press(stack, chat, said, "Run")
            ends(chat, said)
        assert [len(chat.showing("THE-RESULT")) for chat in chats] == [1, 2]
        assert [stack.model.bots.count(bot) for bot in ("researcher", "writer", "editor")] == [2, 2, 2]


def test_eval_scores_kind_crew_and_order(stack):
    def plan(call):
        if call.bot == "concierge":
            return "Which one?"
        case = next(case for case in CASES if case.request == call.request)
        crew = case.crew[::-1] if case.language == "zh-CN" else case.crew
        return "no plan" if case.kind == "software" else planned(*crew, kind=case.kind, question="How many?")

    stack.model.reply = plan
    printed = json.loads(stack.run("eval", "--model", "default", "--json").stdout)
    assert printed["concierge"]["scores"]["all"] == {"usable": [32, 32], "choice": [12, 32], "bot": [0, 8]}
    scores = printed["scores"]
    several = sum(len(case.crew) > 1 for case in CASES if case.language == "zh-CN")
    assert scores["en"] == {"usable": [32, 35], "kind": [32, 35], "crew": [26, 26], "order": [26, 26]}
    assert scores["zh-CN"]["order"] == [26 - several, 26]
    assert scores["all"]["crew"] == [52, 52]
