"""What the host's program does with agents, model servers and repositories."""

import json

import pytest

from tests.crews import question
from tests.fakes.models import KEY, CutOff, Gate
from tests.machine import AGENT, git
from tests.stack import is_alive, until


@pytest.fixture
def repo(machine):
    git(machine.folder, "init", "--bare", "origin")
    git(machine.folder, "clone", "origin", "repo")
    (machine.folder / "repo/notes.txt").write_text("one\n")
    git(machine.folder / "repo", "add", ".")
    git(machine.folder / "repo", "commit", "-m", "Start")
    machine.bots = {name: {"runtime": "acp", "command": AGENT, "repo": "~/repo"} for name in machine.bots}
    machine.start()
    return machine.folder / "repo"


def test_a_conversation_has_a_context_that_outlives_the_host_and_nothing_else_shares_it(stack, machine, answer):
    machine.start()
    answer(first := stack.tell(stack.slack, "@coder do echo FIRST"))
    machine.stop()
    machine.start()
    assert answer("recall", after=first) == "earlier: do echo FIRST;\nfinished"
    assert "FIRST" not in answer("@coder recall")
    answer("@coder @tester recall", after=first)
    assert [text.count("FIRST") for text in stack.slack.texts(first) if "earlier:" in text] == [1, 0, 0]


def test_an_agent_that_cannot_load_a_context_is_kept_running_and_after_a_restart_told_the_history(
    stack, machine, answer
):
    machine.bots["coder"]["command"] = [*AGENT, "--forgetful"]
    machine.start()
    answer(first := stack.tell(stack.slack, "@coder do echo FIRST"))
    assert "FIRST" in answer("recall", after=first)
    machine.stop()
    machine.start()
    assert "FIRST" not in answer("recall", after=first)
    assert "FIRST" in (machine.folder / "last-prompt").read_text()


def test_stop_ends_all_of_the_agents_processes_and_frees_the_bot(stack, machine, answer):
    machine.start()
    said = stack.tell(stack.slack, "@coder do (trap '' TERM; sleep 600 & echo $! > orphan) >/dev/null 2>&1; sleep 600")
    orphan, waiting = machine.pid_in("orphan"), stack.tell(stack.slack, "@coder do echo NEXT")
    until(lambda: len(stack.deployment.store.hosts.mailbox("laptop")) == 2)
    assert [step["state"] for step in machine.status()["steps"]] == ["running"]
    stack.tell(stack.slack, "stop", after=said)
    assert answer(waiting).startswith("NEXT")
    assert not is_alive(orphan)


def test_concurrency_lets_a_bot_work_in_two_conversations_at_once(stack, machine, answer):
    machine.bots["coder"]["concurrency"] = 2
    machine.start()
    meeting = "@coder do touch {}; until [ -e {} ]; do sleep 0.05; done"
    both = [stack.tell(stack.slack, meeting.format(*names)) for names in ("ab", "ba")]
    assert [answer(said) for said in both] == ["finished"] * 2


def test_the_hosts_user_answers_on_the_host(stack, machine, answer):
    machine.start()
    said = stack.tell(stack.slack, "@coder ask touch one\nask touch two")
    for verb in ("approve", "deny"):
        post = until(lambda: question(stack.slack, said))
        assert ("THE-REASON" in post.text, str(machine.work) in post.text) == (True, False)
        request = machine.status()["steps"][0]["request_id"]
        assert [machine.run(verb, request).returncode for _ in range(2)] == [0, 2]
        until(lambda post=post: "by the host's own user" in post.text)
    assert "was not permitted" in answer(said)
    assert [path.name for path in machine.work.iterdir()] == ["one"]


def test_a_request_that_is_too_long_for_a_chat_is_seen_and_approved_on_the_host(stack, machine, answer):
    machine.start()
    long = {"toolCall": {"toolCallId": "a", "title": "write", "rawInput": {"text": "x" * 20_000, "to": "THE-END"}}}
    said = stack.tell(stack.slack, f"@coder request {json.dumps(long)}")
    assert list(until(lambda: question(stack.slack, said)).buttons) == ["Deny"]
    assert "THE-END" in machine.run("status").stdout
    assert machine.run("approve", machine.status()["steps"][0]["request_id"]).returncode == 0
    assert answer(said) == "finished"


def test_allowing_answers_once_at_a_time_and_covers_neither_the_screen_nor_an_interface(stack, machine, press, answer):
    machine.start()
    said = stack.tell(stack.slack, "@coder ask touch one\nask touch two\nuse AskUserQuestion\nask screencapture x.png")
    press(said, "Allow for this task")
    assert "captures the screen" in press(said, "Deny").versions[0]
    answer(said)
    assert sorted(path.name for path in machine.work.iterdir()) == ["one", "two"]
    assert any("Refused: a chat cannot show" in text for text in stack.slack.texts(said))


def test_an_agent_that_dies_or_is_missing_pauses_the_task_with_the_reason(machine, answer):
    machine.bots["tester"]["command"] = ["no-such-agent"]
    machine.start()
    assert "ended before it had answered" in answer("@coder die")
    assert "no-such-agent could not be started" in answer("@tester hello")
    assert ("out of memory" in machine.log, "started with asking switched on" in machine.log) == (True, True)


def test_a_context_has_its_own_worktree_and_each_answer_carries_its_diff(stack, repo, answer):
    first = stack.tell(stack.slack, "@coder do echo two >> notes.txt; echo new > new.txt")
    assert all(line in answer(first) for line in ("+two", "+new"))
    again = answer("do cat new.txt; echo three >> notes.txt", after=first)
    assert (again.startswith("new"), "+three" in again, "+two" in again) == (True, True, False)
    assert answer("@coder do ls") == "notes.txt\n\nfinished"
    assert git(repo, "status", "--porcelain") == ""

    answer(chain := stack.tell(stack.slack, "@coder @tester do echo x >> shared; wc -l < shared"))
    assert [text.split()[3] for text in stack.slack.texts(chain) if "finished" in text and "·" in text] == ["1", "2"]


def test_pushing_needs_one_approval_whether_or_not_the_agent_asks(stack, repo, press, answer):
    said = stack.tell(stack.slack, "@coder do git push origin HEAD:denied\nask git push origin HEAD:approved")
    assert press(said, "Deny").code == ["git push origin HEAD:denied"]
    assert "publishes work" in press(said, "Approve", "olivia").versions[0]
    answer(said)
    assert git(repo.parent / "origin", "branch").split() == ["approved"]


def test_an_approved_push_covers_no_other_and_a_login_shell_is_gated_too(stack, repo, press, answer):
    push = "git push origin HEAD:main"
    said = stack.tell(stack.slack, f"@coder ask {push} --dry-run\ndo bash -lc '{push}'\ndo {push} --dry-run")
    pressed = [press(said, label, "olivia").code for label in ("Approve", "Deny", "Deny")]
    assert pressed[1:] == [[push], [f"{push} --dry-run"]]
    answer(said)
    assert git(repo.parent / "origin", "branch") == ""


def test_stop_ends_an_agent_that_has_cleared_its_environment(stack, machine):
    machine.bots["coder"]["command"] = ["env", "-i", f"HOME={machine.folder}", *AGENT]
    machine.start()
    said = stack.tell(stack.slack, "@coder do echo $$ > shell; sleep 600")
    shell = machine.pid_in("shell")
    stack.tell(stack.slack, "stop", after=said)
    until(lambda: not is_alive(shell))


def test_an_agent_gets_no_platform_token_and_the_chat_none_of_its_keys(stack, machine, answer):
    machine.environment |= {"SLACK_SIGNING_SECRET": "signing", "BOT": stack.config["slack"]["bot_token"]}
    machine.environment |= {"DEPLOY_TOKEN": "0123456789abcdef"}
    machine.start()
    assert answer("@coder do echo a$SLACK_SIGNING_SECRET${BOT}b $DEPLOY_TOKEN").startswith("ab [redacted]")


def test_a_host_that_leaves_with_a_request_open_does_not_deny_it_in_its_users_name(stack, machine):
    machine.start()
    said = stack.tell(stack.slack, "@coder ask touch one")
    post = until(lambda: question(stack.slack, said))
    machine.stop()
    until(lambda: "no longer needed" in post.text)


def test_a_model_server_is_sent_its_contexts_turns_and_is_asked_again_when_it_fails(stack, machine, answer):
    machine.bots = {"coder": {"runtime": "openai", "base_url": f"{stack.models.url}/v1", "model": "m", "api_key": KEY}}
    machine.start()
    first = stack.tell(stack.slack, "@coder FIRST")
    assert answer(first) == "coder answers: FIRST"
    answer("SECOND", after=first)
    call = stack.model.last("coder")
    assert call.earlier[1:] == ("coder answers: FIRST",)
    assert "FIRST" not in call.user.removeprefix("\n\n".join(call.earlier))

    stack.model.queue("coder", CutOff("half"), "OK", 500, "MENDED", gate := Gate())
    assert answer("@coder long") == "half\n\nThe answer ends here, because it reached the model's token limit."
    assert answer("@coder broken") == "MENDED"
    said = stack.tell(stack.slack, "@coder slow")
    assert gate.reached.wait(90)
    stack.tell(stack.slack, "stop", after=said)
    assert answer("@coder NEXT") == "coder answers: NEXT"
    gate.opened.set()


def test_an_agents_running_total_becomes_each_steps_cost(stack, machine, answer):
    machine.start()
    answer(first := stack.tell(stack.slack, "@coder cost 0.25", "carol"))
    for words in ("cost 1", "do true"):
        answer(words, author="carol", after=first)
    events = until(
        lambda: (
            len(
                found := [
                    e
                    for e in stack.deployment.store.audit.between()
                    if e.event == "charged" and e.conversation.endswith(first.id)
                ]
            )
            == 3
            and found
        )
    )
    assert [event.dollars for event in reversed(events)] == [0.25, 0.75, None]
