"""Only the host program's findings decide whether a build is delivered."""

import pytest

from tests.builds import contracted
from tests.crews import question
from tests.fakes.chat import Sent
from tests.fakes.files import png
from tests.fakes.models import Use


def test_a_failure_goes_back_with_its_evidence_and_the_repair_is_delivered(crew, chat, host, build):
    said = build()
    first = host.held[0].work
    host.check("desktop", "check-1")
    second = host.held[0].work
    assert "Round 1" in chat.texts(said)[-1]
    assert all(words in second.request for words in ("EVIDENCE-desktop", "EVIDENCE-check-1", "THE-RESULT", "THE-CHECK"))
    assert "EVIDENCE-phone" not in second.request
    assert (second.context, second.order.round, second.order.contract) == (first.context, 2, first.order.contract)
    host.check()
    assert (chat.statuses(said)[-1], crew.unfinished()) == ("done", [])


def test_after_its_rounds_the_author_is_told_exactly_what_fails_and_can_give_it_more(crew, chat, host, build):
    said = build()
    for _ in range(3):
        host.check("check-1")
    (told,) = chat.showing("is not delivered")
    assert ("✗ The check “THE-CHECK”" in told.text, told.code) == (True, ["EVIDENCE-check-1"])
    assert [name for _, name, _ in chat.files] == ["desktop.png", "phone.png"]
    assert (crew.task(said).state, host.held, chat.showing("All tests pass")) == ("paused", [], [])

    crew.tell(chat, "continue", after=said)
    host.check("check-1")
    host.check()
    assert chat.statuses(said)[-1] == "done"


@pytest.mark.parametrize(
    "account",
    [
        {"unsaid": ["check-1"]},
        {"unsaid": ["phone"]},
        {"unsaid": ["readme"]},
        {"unsaid": ["links"]},
        {"source": None},
        {"package": "0" * 32},
        None,
    ],
    ids=str,
)
def test_what_the_host_program_has_not_shown_counts_as_failed(crew, host, build, account):
    said = build()
    host.check(**account) if account else host.finish("All tests pass, and it is deployed.")
    assert (crew.task(said).state, host.held[0].work.order.round) == ("running", 2)


def test_a_build_shows_progress_and_has_a_long_window(crew, chat, host, build):
    said = build()
    host.progress(actions=3, doing="npm install")
    crew.wait(1500)
    assert (bool(chat.showing("npm install")), chat.showing("Reminder"), crew.task(said).state) == (True, [], "running")


def test_a_denial_that_leaves_it_failing_pauses_at_once(crew, chat, host, build):
    said = build()
    host.ask("npm install")
    crew.press(chat, question(chat, said), "Deny")
    host.check("start")
    assert ("was not permitted in round 1" in chat.texts(said)[-1], host.held) == (True, [])


def test_the_builders_approvers_decide(crew, chat, host, build):
    crew.configure(builds={"hosts": ["laptop"], "roles": ["member"], "approvers": ["U0BOB"]})
    said = build()
    host.ask()
    crew.press(chat, question(chat, said), "Approve")
    assert host.held[0].verdicts == {}
    crew.press(chat, question(chat, said), "Approve", "bob")
    assert host.held[0].verdicts == {1: True}


def test_no_round_starts_past_the_budget(crew, chat, host, build):
    said = build()
    host.check("start", tokens=600_000)
    assert host.held == []
    crew.press(chat, question(chat, said), "Raise the budget")
    assert "EVIDENCE-start" in host.held[0].work.request


def test_a_round_that_reaches_a_cap_is_stopped_and_goes_on_once_the_cap_is_raised(crew, chat, host, build):
    said = build()
    host.report(dollars=24)
    assert not host.reply.wanted[0].is_over_limit
    host.report(dollars=26)
    assert host.reply.wanted[0].is_over_limit
    host.finish(error="stopped", is_over_limit=True, dollars=26)
    assert (crew.task(said).state, "person_daily_share" in chat.texts(said)[-1]) == ("paused", True)
    crew.configure(builds={"hosts": ["laptop"], "roles": ["member"]}, limits={"person_daily_share": 1})
    crew.wait(120)
    assert host.held[0].work.order.round == 1


def test_a_stop_ends_it_and_delivers_nothing(crew, chat, host, build):
    said = build()
    step = host.held[0]
    crew.tell(chat, "stop", after=said)
    assert (step.cancelled, crew.task(said).state, chat.files) == (True, "stopped", [])


def test_after_a_host_restart_it_goes_on_in_its_directory_only_on_the_authors_word(crew, chat, host, build):
    said = build()
    context = host.held[0].work.context
    host.finish(interrupted=True)
    crew.wait(300)
    assert (crew.task(said).state, host.held) == ("paused", [])
    crew.tell(chat, "continue", after=said)
    assert host.held[0].work.context == context


def test_two_peoples_builds_share_no_context(crew, chat, host, report, ask):
    host.concurrency = 2
    crew.tell(chat, "remember that THE-FACT")
    for author in ("alice", "bob"):
        said, _ = report(f"REPORT-OF-{author}", author)
        crew.tell(chat, "SMALL-TALK", author, after=said)
        _, post = ask(said, contracted(), author=author, files=[Sent(f"{author}.svg", b"<svg/>")])
        crew.press(chat, post, "Build", author)
    alices, bobs = (step.work for step in host.held)
    assert (alices.context != bobs.context, [file.name for file in bobs.files]) == (True, ["bob.svg"])
    assert not any(words in bobs.request + bobs.history for words in ("alice", "SMALL-TALK", "THE-FACT"))


def test_one_project_has_one_build_at_a_time(crew, chat, host, report, ask):
    said, _ = report()
    first, second = (ask(said, contracted())[1] for _ in range(2))
    crew.press(chat, first, "Build")
    crew.press(chat, second, "Build")
    assert "is still building this" in chat.ephemeral_messages[-1][1]
    host.check()
    crew.press(chat, second, "Build")
    assert ("newer report or version" in chat.ephemeral_messages[-1][1], len(host.taken)) == (True, 1)


def test_of_two_confirmations_at_the_same_moment_one_builds(crew, chat, host, report, ask):
    said, _ = report()
    first, second = (ask(said, contracted())[1] for _ in range(2))

    def overtake(_writes):
        crew.table.before_write = lambda writes: None
        assert crew.deliver(chat, chat.press(second, second.buttons["Build"], "alice")) == 200

    host.concurrency, crew.table.before_write = 2, overtake
    crew.press(chat, first, "Build")
    assert (len(host.taken), any("is still building this" in words for _, words, *_ in chat.ephemeral_messages)) == (
        1,
        True,
    )


def test_a_file_that_the_concierge_has_opened_reaches_no_build(crew, slack, host, report):
    root, _ = report()
    crew.tell(slack, "fyi", "bob", after=root, mention=False, files=[Sent("salaries.png", png(), "image/png")])
    crew.model.queue("concierge", Use("open_file", name="salaries.png"), Use("build"))
    crew.model.queue("builder", contracted())
    said = crew.tell(slack, "go ahead and build this", after=root, files=[Sent("spec.txt", b"THE-SPEC")])
    crew.press(slack, question(slack, said), "Build")
    assert "THE-SPEC" in crew.model.last("builder").user
    assert [file.name for file in host.held[0].work.files] == ["spec.txt"]


def test_a_links_preview_in_the_request_reaches_the_builder_and_the_build(crew, slack, host, report):
    root, _ = report()
    crew.model.queue("concierge", Use("build"))
    crew.model.queue("builder", contracted())
    previews = [{"from_url": "https://specs.example", "text": text} for text in ("SPEC-ONE", "SPEC-TWO")]
    crew.press(slack, question(slack, crew.tell(slack, "build this", after=root, attachments=previews)), "Build")
    assert [text.count("SPEC-") for text in (crew.model.last("builder").user, host.held[0].work.request)] == [2, 2]
