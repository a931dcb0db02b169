"""A running stack. On the emulators that is the real template and handlers, each function under its own role."""

import json
import re
import signal
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.documents import SAVED
from tests.fakes.models import BROKEN, Gate
from tests.stack import on_both_engines, on_the_emulators, until
from threadcrew_infra.application import APPLICATION

CHAIN = "@researcher @writer @editor the report"


@pytest.fixture(params=["slack", "telegram", "discord"])
def chat(request, stack):
    return getattr(stack, request.param)


@on_both_engines
def test_a_signed_webhook_is_answered_in_its_thread(stack, chat):
    said = stack.tell(chat, "你好 🎉")
    assert stack.outcome(chat, said) == "done"
    assert chat.texts(said) == ["concierge answers: 你好 🎉"]
    assert stack.model.calls[0].size < 8000


@on_both_engines
def test_a_storm_of_duplicates_is_answered_once(stack):
    said = stack.slack.say("hello")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: stack.deliver(stack.slack, said), range(12)))
    assert stack.outcome(stack.slack, said) == "done"
    assert len(stack.slack.texts(said)) == len(stack.model.calls) == 1


@on_both_engines
def test_a_message_whose_look_up_fails_is_answered_by_way_of_the_platform_worker(stack):
    stack.slack.fail("who", "500")
    said = stack.tell(stack.slack, "hello", "newcomer")
    assert (stack.outcome(stack.slack, said), stack.slack.texts(said)) == ("done", ["concierge answers: hello"])


@on_both_engines
def test_forged_and_oversized_requests_are_refused(stack, chat):
    assert stack.request(*chat.webhook(chat.say("hello").body, secret="wrong"))[0] == 401
    assert stack.request(*chat.webhook(chat.say("x" * 1024 * 1024).body))[0] == 413


@on_both_engines
def test_a_body_that_api_gateway_encodes_is_verified_as_it_was_sent(stack):
    path, headers, body = stack.slack.webhook({"type": "url_verification", "challenge": "很"})
    assert stack.request(path, headers | {"content-type": "application/octet-stream"}, body) == (200, "很")


@on_both_engines
def test_a_chain_retries_only_its_failed_step_pauses_and_continues(stack, chat):
    stack.model.queue("writer", "", BROKEN, BROKEN)
    said = stack.tell(chat, CHAIN, "carol")  # other tests have left Alice with paused tasks
    assert stack.outcome(chat, said) == "failed"
    assert "status 409" in chat.texts(said)[-1]
    stack.tell(chat, "continue", "carol", after=said)
    until(lambda: chat.statuses(said)[-1] == "done")
    assert stack.model.bots == ["researcher", *["writer"] * 4, "editor", "report"]


@on_both_engines
def test_requests_wait_for_their_turn(stack):
    stack.model.queue("concierge", gate := Gate())
    root = stack.tell(stack.slack, "one")
    assert gate.reached.wait(90)
    last = [stack.tell(stack.slack, word, after=root, mention=False) for word in ("two", "three")][-1]
    gate.opened.set()
    assert stack.outcome(stack.slack, last) == "done"
    assert stack.slack.texts(root) == [f"concierge answers: {word}" for word in ("one", "two\nthree")]


@on_the_emulators
def test_stop_ends_a_chain_and_its_execution(stack):
    stack.model.queue("writer", gate := Gate())
    said = stack.tell(stack.slack, CHAIN)
    assert gate.reached.wait(90)
    stack.tell(stack.slack, "stop", after=said)
    assert stack.outcome(stack.slack, said) == "stopped"
    gate.opened.set()
    machines = stack.aws["stepfunctions"]
    arn = machines.list_state_machines()["stateMachines"][0]["stateMachineArn"]
    until(
        lambda: {run["status"] for run in machines.list_executions(stateMachineArn=arn)["executions"]} == {"SUCCEEDED"}
    )
    assert stack.model.bots == ["researcher", "writer"]


@on_both_engines
@pytest.mark.parametrize("fault", ["429", "lost"])
def test_a_429_or_a_lost_response_ends_in_one_post(stack, fault):
    stack.slack.fail("post", fault)
    said = stack.tell(stack.slack, "hello")
    assert stack.outcome(stack.slack, said) == "done"
    assert len(stack.slack.texts(said)) == 1


@on_both_engines
def test_a_message_and_an_answer_too_large_for_an_item_go_through_whole(stack):
    text = "很" * 39_000
    stack.model.reply = lambda call: call.request * 4
    assert stack.run("ask", "--thread", "large", text).stdout.strip() == text * 4


@on_both_engines
@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
def test_each_provider_answers_from_the_model_function(stack, provider):
    assert stack.run("ask", "--thread", provider, f"@{provider} hello").stdout.strip() == f"{provider} answers: hello"


def test_ask_prints_the_answer_and_its_exit_code_says_how_it_ended(stack):
    answered, refused = stack.run("ask", "what", "is", "new?"), stack.run("ask", "@wirter hello")
    assert (answered.returncode, answered.stdout.strip()) == (0, "concierge answers: what is new?")
    assert (refused.returncode, "there is no bot named @wirter" in refused.stdout) == (1, True)
    assert "The author is an owner" in stack.model.calls[0].system


@on_both_engines
def test_ask_takes_files_and_piped_input(stack):
    asked = stack.run("ask", "--thread", "files", "--file", str(SAVED / "lease.docx"), "compare", input="THE-LOG\n")
    assert (asked.returncode, asked.stdout.strip()) == (0, "concierge answers: compare")
    assert [words in stack.model.calls[0].user for words in ("lease ends", "THE-LOG")] == [True, True]
    assert stack.run("ask", "--thread", "piped", input="hello\n").stdout.strip() == "concierge answers: hello"
    missing = stack.run("ask", "--file", "missing.txt", "well?")
    assert (missing.returncode, "missing.txt: No such file" in missing.stderr) == (2, True)


def test_chat_keeps_one_conversation_and_follows_a_task_that_it_continues(stack):
    stack.model.queue("writer", BROKEN, BROKEN, BROKEN)
    output = stack.run("chat", "--thread", "chat", input="@writer a poem\n\ncontinue\nshorter\n").stdout
    assert output.index("is paused") < output.index("writer answers: a poem") < output.index("writer answers: shorter")


def test_ctrl_c_in_ask_stops_its_task(stack):
    stack.model.queue("concierge", gate := Gate())
    with subprocess.Popen(
        [*stack.command, "ask", "--thread", "interrupted", "hello"],
        cwd=stack.folder,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as asking:
        assert gate.reached.wait(90)
        asking.send_signal(signal.SIGINT)
        assert "is stopped" in asking.communicate(timeout=90)[0]
    gate.opened.set()
    assert asking.returncode == 1


@on_both_engines
def test_the_port_serves_the_products_routes_and_nothing_else(stack):
    assert stack.request("/health", {}, None) == (200, "ok")
    script = re.search(r"assets/\S+\.js", stack.request("/", {}, None)[1])[0]
    assert stack.http.get(f"{stack.url}/{script}").headers["content-type"].startswith("text/javascript")
    assert stack.request("/api/v1/rooms", {}, None)[0] == 401
    assert stack.request("/_ministack/health", {}, None)[0] == 404
    upward = "/api/v1/%2e%2e/%2e%2e/%2e%2e/%2e%2e/%2e%2e/_ministack/health"
    assert stack.request(upward, {}, None)[0] == (404 if stack.is_emulated else 401)  # there it stays in the API
    assert stack.request("/api/v1/rooms", {"x-amz-target": "DynamoDB_20120810.ListTables"}, b"{}")[0] == 401


def test_only_its_user_can_read_the_owner_token(stack):
    assert stat.S_IMODE((stack.folder / ".threadcrew/owner-token").stat().st_mode) == 0o600


def test_a_second_stack_cannot_share_the_state(stack):
    second = stack.run("up")
    assert (second.returncode, "already running" in second.stderr) == (2, True)
    assert stack.run("ask", "status").returncode == 0


@on_the_emulators
@pytest.mark.parametrize("sample", sorted((APPLICATION / "events").iterdir()), ids=lambda path: path.stem)
def test_every_sample_event_runs(stack, sample):
    reply = stack.invoke(sample.stem.split("-")[0], json.loads(sample.read_text())) or {}
    assert reply.get("statusCode", 200) in {"preview": (404,), "peers": (400,)}.get(sample.stem, (200, 401))
    assert not reply.get("batchItemFailures")
