"""A step's way through a host that is there."""

import pytest

from tests.crews import planned, question, will_plan
from tests.fakes import slack as slack_fake
from tests.fakes.models import Use
from threadcrew.domain.task.effects import NotifyHost, Start, Wake
from threadcrew.wire.messages import Outcome


def test_a_hosts_answer_is_posted_once_and_no_model_of_ours_is_asked(crew, platform, host):
    said = crew.tell(platform, "@coder fix the build")
    work = host.held[0].work
    assert ("fix the build" in work.request, "Be the coder." in work.system) == (True, True)
    host.finish()
    crew.wait(2000)
    assert (platform.texts(said), platform.statuses(said)[-1]) == (["THE-ANSWER"], "done")
    assert (len(host.taken), crew.model.calls, crew.store.hosts.mailbox("laptop")) == (1, [], [])
    assert not [key for key in crew.table.rows if key.partition.startswith("MAILBOX")]


def test_work_is_encrypted_in_the_mailbox_and_on_the_wire_and_holds_no_token(crew, slack, away):
    crew.tell(slack, f"@coder SECRET-PLAN with {slack_fake.TOKEN}")
    mailbox = [row.body for key, row in crew.table.rows.items() if key.partition.startswith("MAILBOX")]
    away.connect()
    assert len(mailbox) == 2
    assert not [body for body in (*mailbox, *crew.sockets.frames) if b"SECRET-PLAN" in body]
    assert "SECRET-PLAN" in away.held[0].work.request
    assert slack_fake.TOKEN not in repr(away.held[0].work)


def test_a_conversations_answers_share_a_context_and_a_chain_has_its_own(crew, slack, host):
    first = crew.tell(slack, "@coder FIRST")
    host.finish("FIRST-ANSWER")
    crew.tell(slack, "@writer BETWEEN", after=first)
    crew.tell(slack, "@coder SECOND", after=first)
    host.finish()
    crew.tell(slack, "@coder elsewhere")
    host.finish()
    crew.tell(slack, "@coder @tester a chain", after=first)
    host.finish("CODED")
    one, two, elsewhere, coder, tester = (step.work for step in host.taken)

    assert one.context == two.context
    assert coder.context == tester.context
    assert len({one.context, elsewhere.context, coder.context}) == 3
    assert ("FIRST-ANSWER" in two.history, "FIRST" in two.news, "BETWEEN" in two.news) == (True, False, True)
    assert ("FIRST" in repr(elsewhere), "FIRST-ANSWER" in coder.history) == (False, True)
    assert (tester.history, tester.news) == (coder.history, "")
    assert "CODED" in tester.request


def test_people_keep_talking_while_a_host_works_and_its_follow_ups_wait_in_order(crew, slack, host):
    host.concurrency = 3
    said = crew.tell(slack, "@coder one")
    crew.tell(slack, "two", after=said)
    crew.tell(slack, "@writer meanwhile", after=said)
    assert (slack.texts(said), len(host.held)) == (["writer answers: meanwhile"], 1)
    host.finish("ONE")
    host.finish("TWO")
    assert slack.texts(said)[1:] == ["ONE", "TWO"]


@pytest.mark.parametrize("concurrency", [1, 2])
def test_a_bot_gets_no_more_than_it_is_free_for(crew, slack, host, concurrency):
    host.concurrency = concurrency
    for _ in range(3):
        crew.tell(slack, "@coder work")
    crew.tell(slack, "@tester work")
    assert [step.work.bot for step in host.held] == ["coder"] * concurrency + ["tester"]


def test_work_behind_a_busy_host_outlasts_the_window_and_is_not_called_away(crew, slack, host):
    _, second = crew.tell(slack, "@coder one"), crew.tell(slack, "@coder two")
    for _ in range(7):
        crew.wait(100)
        host.progress()
    host.finish()
    host.finish("TWO")
    reminder, answer = slack.texts(second)
    assert ("still busy with earlier work" in reminder, answer) == (True, "TWO")


def test_a_step_goes_on_across_a_reconnect(crew, slack, host):
    said = crew.tell(slack, "@coder work")
    host.disconnect()
    crew.wait(50)
    host.connect()
    crew.wait(300)
    host.finish()
    assert (slack.texts(said), len(host.taken)) == (["THE-ANSWER"], 1)


def test_a_lost_notification_and_a_lost_claim_cost_only_time(crew, slack, host):
    said = crew.tell(slack, "@coder work", hold=NotifyHost)
    crew.signals.clear()
    host.sync(reply_is_lost=True)
    host.sync()
    host.finish()
    assert (slack.texts(said), len(host.taken)) == (["THE-ANSWER"], 1)


def test_a_claim_whose_reply_was_lost_keeps_its_room_on_the_host(crew, slack, host):
    crew.tell(slack, "@coder older", hold=Start)
    late_start = crew.signals.pop()
    crew.tell(slack, "@coder newer", hold=NotifyHost)
    crew.signals[:] = [late_start]
    host.sync(reply_is_lost=True)
    crew.settle()
    assert ["newer" in step.work.request for step in host.held] == [True]


def test_a_result_that_is_sent_twice_is_posted_once(crew, slack, host):
    said = crew.tell(slack, "@coder @tester work")
    host.held[0].report = host.held[0].report.replace(outcome=Outcome("CODED"))
    host.sync(reply_is_lost=True)
    host.sync()
    assert (len(slack.showing("CODED")), [step.work.bot for step in host.taken]) == (1, ["coder", "tester"])
    assert slack.statuses(said)[-1] == "received"


@pytest.mark.parametrize(
    ("how", "why"),
    [
        ("vanishes", "became unavailable in the middle of the step"),
        ("restarts", "was interrupted on the host"),
        ("restarts without its journal", "was interrupted on the host"),
        ("fails", "failed (out of disk)"),
        ("says nothing", "empty"),
    ],
)
def test_a_step_that_may_have_acted_runs_again_only_on_a_persons_word(crew, slack, host, how, why):
    said = crew.tell(slack, "@coder deploy")
    if how == "vanishes":
        host.vanish()
        crew.wait(300)
        host.process, host.held = "second", []
        host.connect()
    elif how == "restarts without its journal":
        host.process, host.held = "second", []
        host.connect()
    else:
        host.finish("", interrupted=how == "restarts", error="out of disk" if how == "fails" else None)
    crew.wait(3000)
    assert (why in slack.texts(said)[0], "may already have acted" in slack.texts(said)[0]) == (True, True)
    assert (len(host.taken), slack.statuses(said)[-1]) == (1, "failed")

    crew.tell(slack, "continue", after=said)
    host.finish()
    assert (len(host.taken), slack.texts(said)[-1]) == (2, "THE-ANSWER")


def test_a_result_that_comes_after_the_pause_is_kept_for_continue(crew, slack, host):
    said = crew.tell(slack, "@coder deploy")
    host.vanish()
    crew.wait(300)
    host.finish()
    host.connect()
    assert "Say `continue` to get the result" in slack.texts(said)[-1]
    crew.tell(slack, "continue", after=said)
    assert (len(host.taken), slack.texts(said)[-1]) == (1, "THE-ANSWER")


def test_an_outage_of_ours_does_not_cut_a_step_off(crew, slack, host):
    said = crew.tell(slack, "@coder work")
    host.vanish()
    crew.lose_everything_but_the_table()
    crew.clock.now += 3600
    crew.wait(60)
    host.connect()
    host.finish()
    assert slack.texts(said) == ["THE-ANSWER"]


def test_stop_reaches_the_host_at_once_and_its_late_result_is_dropped(crew, chat, host):
    said = crew.tell(chat, "@coder work")
    step = host.held[0]
    crew.tell(chat, "stop", after=said)
    assert (step.cancelled, chat.statuses(said)[-1]) == (True, "stopped")
    host.held.append(step)
    host.finish()
    assert not chat.showing("THE-ANSWER")


def test_a_result_that_was_stored_before_the_stop_wins(crew, slack, host):
    said = crew.tell(slack, "@coder work")
    host.held[0].report = host.held[0].report.replace(outcome=Outcome("IN-TIME"))
    host.call(host.state())
    crew.tell(slack, "stop", after=said, hold=Wake)
    assert len(slack.showing("IN-TIME")) == 1


def test_progress_is_one_post_edited_no_faster_than_the_platform_allows(crew, chat, host):
    said = crew.tell(chat, "@coder work")
    for second in range(1, 61):
        host.progress(actions=second, doing=f"step {second} <!channel> ghp_{'a' * 36}")
        crew.wait(1)
    host.finish()
    progress, _ = (post for post in chat.posts if post.place == said.place)
    assert len(progress.versions) == {"slack": 12, "telegram": 6, "discord": 12}[chat.name]
    assert ("step 1 " in progress.versions[0], "worked on laptop" in progress.text) == (True, True)
    assert not [text for text in progress.versions if "ghp_aaa" in text]


def test_a_silent_agent_is_reminded_about_and_a_working_one_is_not(crew, slack, host):
    said = crew.tell(slack, "@coder work")
    for _ in range(10):
        crew.wait(300)
        host.progress()
    assert slack.texts(said) == []
    crew.wait(1300)
    assert [("Reminder" in text, "no sign of work" in text) for text in slack.texts(said)] == [
        *[(True, True)] * 3,
        (False, True),
    ]


def test_a_megabyte_of_result_arrives_whole_as_a_file(crew, chat, host):
    said, text = crew.tell(chat, "@coder dump it"), "".join(f"line {n} 数据\n" for n in range(70_000)).strip()
    assert len(text.encode()) > 1_000_000
    host.finish(text)
    assert chat.files == [(said.place, "answer.md", text.encode())]
    assert ("attached as a file" in chat.texts(said)[0], chat.statuses(said)[-1]) == (True, "done")


def test_work_too_large_for_a_frame_arrives(crew, slack, host):
    crew.tell(slack, "@coder " + "数" * 15_000)
    assert "数" * 15_000 in host.held[0].work.request


def test_a_hosts_words_pass_the_same_filter_as_any_others(crew, slack, host):
    said = crew.tell(slack, "@coder work")
    host.finish(f"<think>PRIVATE</think>Done <!channel> {slack_fake.TOKEN}")
    (post,) = (post for post in slack.posts if post.place == said.place)
    assert not [bad for bad in ("PRIVATE", "<!channel>", slack_fake.TOKEN) if bad in post.markup]


def test_a_planned_result_is_checked_and_goes_back_to_the_same_context(crew, slack, host):
    will_plan(crew.model, planned("coder", "writer"))
    crew.model.queue("checker", Use("verdict", finding="refusal", reason="IT-DID-NOTHING"))
    said = crew.tell(slack, "build it")
    crew.press(slack, question(slack, said), "Run")
    host.finish("LAZY")
    crew.wait(5)
    host.finish("PROPER")
    first, second = (step.work for step in host.taken)
    assert (second.context, "IT-DID-NOTHING" in second.request) == (first.context, True)
    assert (slack.showing("LAZY"), slack.statuses(said)[-1]) == ([], "done")
    assert "PROPER" in crew.model.last("writer").user


def test_a_bot_that_the_host_lacks_is_refused_in_words(crew, slack, host):
    host.bots = ("tester",)
    assert "laptop has no bot named coder" in slack.texts(crew.tell(slack, "@coder work"))[0]


def test_a_host_that_cannot_cancel_says_so_on_a_stop(crew, slack, host):
    host.capabilities = {}
    crew.tell(slack, "stop", after=crew.tell(slack, "@coder work"))
    assert slack.showing("cannot cancel a step")


def test_a_bot_with_approvers_does_not_run_where_nothing_can_be_asked(crew, slack, configure, host):
    configure({"approvers": ["U0CAROL"]})
    host.capabilities = {"cancel": 1}
    assert "its agent on laptop cannot ask for it" in slack.texts(crew.tell(slack, "@coder work"))[0]
    assert not host.taken


def test_a_follow_up_is_told_what_was_said_while_the_agent_worked(crew, slack, host):
    first = crew.tell(slack, "@coder FIRST")
    crew.tell(slack, "@writer MEANWHILE", after=first)
    host.finish("FIRST-ANSWER")
    crew.tell(slack, "@coder as said above", after=first)
    assert ("MEANWHILE" in host.held[0].work.news, "FIRST" in host.held[0].work.news) == (True, False)


def test_a_bot_that_a_plain_answer_calls_for_finds_its_changes(crew, slack, host):
    crew.tell(slack, "@coder fix it")
    host.finish("@tester please test my change")
    coder, tester = (step.work for step in host.taken)
    assert (coder.worktree, coder.context != tester.context) == (tester.worktree, True)


def test_stop_says_that_a_host_which_is_out_of_reach_may_work_on(crew, slack, host):
    said = crew.tell(slack, "@coder work")
    host.disconnect()
    crew.tell(slack, "stop", after=said)
    assert slack.showing("out of reach")
