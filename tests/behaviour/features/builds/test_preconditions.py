"""What a build may start from."""

import pytest

from tests.builds import contracted, will_propose
from tests.crews import planned, question, will_plan
from tests.fakes.models import Use
from threadcrew.domain.builds.project import project_of
from threadcrew.domain.task.effects import Dispatch

LONG = "We propose a single page that keeps its list in the browser, with one field and one button to add an entry."


@pytest.fixture
def chat(telegram):
    """There a reply quotes."""
    return telegram


def test_a_wish_for_software_gives_a_proposal_and_starts_no_coding(crew, chat, host, report):
    said, post = report()
    assert chat.showing("nothing is built until")
    assert "carry none of it out" in crew.model.last("writer").system
    assert "Nothing is built yet" in post.text
    assert (crew.task(said).state, host.taken, "builder" in crew.model.bots) == ("done", [], False)


def test_a_proposal_by_one_bot_ends_in_a_report_that_can_be_built(crew, chat, host, ask):
    will_plan(crew.model, planned("writer", kind="proposal"))
    said = crew.tell(chat, "only a proposal, please")
    crew.press(chat, question(chat, said), "Run")
    assert host.taken == []
    assert ask(said, contracted(), words="按这个方案进入编码实施", quoting=chat.showing("THE-RESULT")[0])[1]


def test_the_contract_is_drafted_from_the_whole_report_and_names_its_hash(crew, chat, host, report, ask):
    said, _ = report("START " + "word " * 1500 + "END")
    _, contract = ask(said, contracted(), quoting=chat.showing("THE-CREDITS")[0])
    assert "START " + "word " * 1500 + "END" in crew.model.last("builder").user
    assert crew.store.tasks.report(crew.task(said).id).digest[:8] in contract.text


def test_with_no_report_the_planner_comes_first(crew, chat, host):
    crew.model.queue("concierge", Use("build"))
    crew.model.queue("planner", planned("writer", kind="software"))
    assert "Run" in question(chat, crew.tell(chat, "build me a todo app")).buttons


def test_a_discussion_and_its_report_finish_first(crew, chat, host, ask):
    will_propose(crew.model)
    said = crew.tell(chat, "discuss it, then build it")
    crew.press(chat, question(chat, said), "Run", hold=Dispatch)
    crew.signals.clear()
    assert ask(said, words="@concierge go ahead and build this")[1] is None
    assert f"Task {crew.task(said).id} has not written its report yet" in chat.texts(said)[-1]


def test_a_quoting_a_report_revises_it_and_the_older_version_is_then_refused(crew, chat, host, report, ask):
    said, old = report("FIRST-REPORT")
    again, new = report("SECOND-REPORT", after=said, quoting=old)
    assert "FIRST-REPORT" in crew.model.last("researcher").user.partition("<quote")[0]

    assert ask(said, quoting=old)[1] is None
    assert "older version of the report" in chat.texts(said)[-1]
    assert f"report of task {crew.task(again).id}" in chat.texts(said)[-1]
    assert ask(said, contracted(), quoting=new)[1]


def test_an_unrelated_report_replaces_nothing(host, report, ask):
    said, first = report("FIRST-REPORT")
    report("SECOND-REPORT", after=said)
    assert ask(said, contracted(), quoting=first)[1]


def test_a_contract_for_a_report_that_has_since_been_replaced_cannot_be_confirmed(crew, chat, host, report, ask):
    said, old = report("FIRST-REPORT")
    _, contract = ask(said, contracted(), quoting=old)
    report("SECOND-REPORT", after=said, quoting=old)
    crew.press(chat, contract, "Build")
    assert ("a newer report" in chat.ephemeral_messages[-1][1], host.taken) == (True, [])


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("part", "only a part"),
        ("excerpt", "only a part"),
        ("pasted", "pasted copy"),
        ("quoted copy", "pasted copy"),
        ("step", "not the concierge's report"),
    ],
)
def test_whatever_is_not_the_whole_report_is_refused_with_a_pointer(crew, chat, host, report, ask, case, words):
    said, post = report(LONG)
    if case == "part":
        crew.tell(chat, "send only part 1", after=said)
    how = {
        "part": lambda: {"quoting": chat.posts[-1]},
        "excerpt": lambda: {"quoting": post, "quote": {"text": "a single page", "position": 11}},
        "pasted": lambda: {"words": f"build this: {LONG.upper()}"},
        "quoted copy": lambda: {"quoting": crew.tell(chat, LONG, after=said)},
        "step": lambda: {"quoting": chat.showing("writer answers")[0], "words": "@concierge build this"},
    }[case]()
    assert ask(said, **how)[1] is None
    assert words in chat.texts(said)[-1]
    assert f"The right one is the report of task {crew.task(said).id}" in chat.texts(said)[-1]
    assert "builder" not in crew.model.bots


@pytest.mark.parametrize("quotes", [True, False])
def test_someone_elses_report_is_refused(crew, chat, host, report, ask, quotes):
    said, post = report()
    assert ask(said, author="bob", quoting=post if quotes else None)[1] is None
    assert "written for someone else" in chat.texts(said)[-1]


def test_in_a_slack_thread_the_last_report_is_meant_and_the_planner_says_what_revises_it(crew, slack, host):
    def reported(**details):
        will_propose(crew.model, **details.pop("fields", {}))
        said = crew.tell(slack, "a todo app", **details)
        crew.press(slack, question(slack, said), "Run")
        return crew.task(said), said

    first, said = reported()
    second, _ = reported(after=said, fields={"revises": True})
    assert (project_of(second), crew.store.projects.get(first.id).report) == (first.id, second.id)
