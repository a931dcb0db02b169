"""`crews:` in the configuration."""

import pytest

from tests.behaviour.console.api_client import api_of
from tests.crews import BOTS
from threadcrew.domain.task.task import State
from threadcrew_infra.config.reader import read_config
from threadcrew_infra.problem import Problem


def weekly(*bots):
    return {"weekly-report": {"goal": "Sales.", "steps": [{"bot": bot, "duty": f"DUTY-{bot}"} for bot in bots]}}


def test_a_configured_crew_runs_everywhere_and_apply_keeps_it_in_step(crew, platform, reply):
    crew.configure(crews=weekly("researcher", "writer"))
    assert crew.task(crew.tell(platform, "@weekly-report for March")).state is State.DONE
    assert "DUTY-researcher" in repr(crew.model.calls[0])
    crew.configure(crews=weekly("editor"))
    assert "(from the configuration): editor" in reply(platform, "crews")
    crew.configure(crews={})
    assert crew.task(crew.tell(platform, "@weekly-report for March")).state is State.REFUSED


def test_a_chat_neither_replaces_nor_deletes_it(crew, slack, save, reply):
    crew.configure(crews=weekly("writer"))
    assert "is in the configuration" in save(slack, author="olivia").response
    assert "is in the configuration" in reply(slack, "crews delete weekly-report", "olivia")


def test_apply_takes_no_name_that_someone_has_given(crew, slack, save):
    save(slack)
    api_of(crew, "olivia", owner=True).call("POST", "/bots", json={"name": "made", "definition": {}})
    for sections, why in (
        ({"crews": weekly("writer")}, "someone has saved a crew of this name"),
        ({"crews": {"made": weekly("writer")["weekly-report"]}}, "would go to the bot made"),
        ({"crews": {}, "bots": BOTS | {"weekly-report": {}}}, "would get the requests for a crew"),
    ):
        with pytest.raises(Problem, match=why):
            crew.configure(**sections)


@pytest.mark.parametrize(
    ("entry", "told"),
    [
        ("a: {goal: G, steps: [{bot: writr}]}", "line 3: crews.a.steps.0.bot: there is no bot named 'writr'.*writer"),
        ("a: {goal: G, steps: [{bot: writer, dutty: x}]}", "crews.a.steps.0.dutty: unknown key. Write duty"),
        ("a: {goal: G, steps: []}", "crews.a.steps: a crew has 1 to 200 steps"),
        ("a: {goal: G, steps: [writer]}", "crews.a.steps.0: "),
        ("a: {goal: G, steps: [{bot: writer, round: 2}, {bot: writer}]}", "steps.1.round: this step follows round 2"),
        ("a:", "crews.a.goal: "),
        ("writer: {goal: G, steps: [{bot: writer}]}", "would go to the bot writer"),
        ("planner: {goal: G, steps: [{bot: writer}]}", "would go to the bot planner"),
        ("a b: {goal: G, steps: [{bot: writer}]}", "a crew's name is one word"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, entry, told):
    (path := tmp_path / "threadcrew.yaml").write_text(f"bots: {{writer: {{}}}}\ncrews:\n  {entry}\n")
    with pytest.raises(Problem, match=told):
        read_config(path, {})
