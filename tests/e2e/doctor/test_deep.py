"""`doctor --deep` on a sound stack, and with one fault planted after another."""

import json
import os
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager
from functools import partial

import pytest

from tests.e2e.operating.conftest import in_process  # noqa: F401
from tests.fakes.models import Refuse, Script, Use, echo
from tests.stack import ENGINES, Stack
from threadcrew.accounts import sign_ins
from threadcrew.domain.people.accounts import OWNER
from threadcrew.store.reader import END_OF_TIME
from threadcrew_infra.api import Api
from threadcrew_infra.operations import doctor
from threadcrew_infra.operations.deep import scratch

only_on_the_emulators = pytest.mark.parametrize("own_stack", ["emulated"], indirect=True)
only_embedded = pytest.mark.parametrize("own_stack", ["embedded"], indirect=True)


def in_its_own_words(call):
    """A model that uses a tool where it has one, and repeats nothing that it was told."""
    if not call.bot.startswith("doctor-"):
        return echo(call)
    return Use("load_skill", name="password") if "load_skill" in call.tools and not call.outputs else "Certainly!"


@contextmanager
def started(folder, engine, *options):
    """The folder `first` is at the front of the stack's import path."""
    (folder / "first").mkdir()
    path = os.pathsep.join(filter(None, [str(folder / "first"), os.environ.get("PYTHONPATH")]))
    with Stack(folder, engine, refresh_s=1, step_attempts=1) as stack:
        stack.config["bots"] = {"writer": {}}
        del stack.config["models"]["bedrock"]
        stack.start(*options, env=os.environ | {"PYTHONPATH": path})
        stack.telegram.open_direct_chat("olivia")
        stack.teams.open_direct_chat("olivia")
        yield stack


@pytest.fixture(scope="module", params=ENGINES)
def own_stack(request, tmp_path_factory):
    with started(tmp_path_factory.mktemp("examined"), request.param) as stack:
        yield stack


@pytest.fixture
def stack(own_stack):
    own_stack.models.script = Script()
    own_stack.model.reply = in_its_own_words
    return own_stack


def holdings(stack):
    store = stack.deployment.store
    return {
        "rooms": [room.id for room in store.rooms.of(OWNER.id)],
        "bots": [card.name for card in store.bots.cards()],
        "tokens": sign_ins.current(store, OWNER, stack.deployment.clock()),
        "tasks": list(store.tasks.unfinished()),
        "posts": store.overdue(END_OF_TIME).conversations,
    }


@pytest.fixture
def deep(in_process, monkeypatch):  # noqa: F811
    """Gives the deep findings by check, and asserts that nothing is left behind."""
    monkeypatch.setattr(doctor, "examine", lambda _: ())
    monkeypatch.setattr(scratch, "_POSTS_DRAIN_S", 1)

    def deep(stack, *options):
        before = holdings(stack)
        ran = in_process("doctor", "--deep", "--json", "--state", stack.state.path, *options)
        found = {each["check"]: each for each in ran.json["findings"]}
        assert (found["clean-up"]["status"], holdings(stack)) == ("ok", before)
        assert ran.code == bool(failures(found))
        return found

    return deep


def failures(found):
    return {check for check, each in found.items() if each["status"] == "failed"}


def says(finding, cause, remedy):
    assert (cause in finding["detail"], remedy in finding["fix"]) == (True, True), finding


def post_to(found, platform):
    (check,) = (check for check in found if check.startswith(f"post to {platform} owner "))
    return check


def test_a_sound_stack_passes_and_is_left_as_it_was(stack):
    store, before, began = stack.deployment.store, holdings(stack), stack.deployment.clock()
    posts, logged = [len(chat.posts) for chat in stack.chats], set(stack.log_lines())
    ran = stack.run("doctor", "--deep")
    lines = ran.stdout.partition("clean-up")[0].splitlines()
    assert [line for line in lines if not line.startswith("ok")] == []
    passed = {line[8:].partition(":")[0] for line in lines}
    assert passed >= {"public route", "answer", "socket", "chain", "file", "times", "model anthropic with a tool"}
    assert ("no telling whether the first was cold" in ran.stdout, "overdue work: none" in ran.stdout) == (True, True)
    assert ran.stderr.startswith("This makes about 18 short model calls")
    assert len(stack.model.calls) == 18
    assert [len(chat.posts) - 1 for chat in stack.chats] == posts
    assert holdings(stack) == before
    assert [line for line in set(stack.log_lines()) - logged if "ERROR" in line or "undeliverable" in line] == []
    (file,) = {file.id for task in store.tasks.finished(began) for file in task.files}
    stack.sweep()
    assert (store.files.get(file), store.files.rendition(file)) == (None, None)


def test_faults_of_models_and_platforms_and_the_converter_each_have_their_cause_and_remedy(stack, deep):
    stack.model.reply = lambda call: (
        Refuse(400, "this model does not support tools") if call.bot.endswith("-3") else in_its_own_words(call)
    )
    (broken := stack.folder / "first/py_landlock.py").write_text("raise ImportError")
    stack.slack.fail("post", *["token_revoked"] * 3)
    stack.telegram.fail("post", "Forbidden: bot can't initiate conversation with a user")
    try:
        found = deep(stack)
    finally:
        broken.unlink()
        stack.slack.recover()
    slack, telegram = post_to(found, "slack"), post_to(found, "telegram")
    assert failures(found) == {"model anthropic with a tool", "file", slack, telegram}
    says(found["model anthropic with a tool"], "does not support tools", "models.anthropic")
    says(found["file"], "the converter does not work", "library may be missing")
    says(found[slack], "does not accept the stack's token", "Put a valid one under slack")
    says(found[telegram], "can't initiate conversation", "press Start")


def test_a_wrong_key_fails_its_model_and_the_other_model_proves_the_rest(stack, deep, in_process):  # noqa: F811
    def apply(config):
        (path := stack.folder / "threadcrew.yaml").write_text(json.dumps(config))
        assert in_process("apply", "--yes", "--config", path, "--state", stack.state.path).code == 0

    models = stack.config["models"]
    apply(stack.config | {"models": models | {"default": models["default"] | {"api_key": "wrong"}}})
    try:
        found = deep(stack)
    finally:
        apply(stack.config)
    assert failures(found) == {"answer", "model default with a tool"}
    says(found["answer"], "status 401", "`api_key` under `models.default`")
    says(found["chain"], "the concierge's report", "default")
    assert found["chain"]["status"] == "warning"


@only_embedded
def test_a_model_that_ignores_its_tools_is_asked_twice_and_named(stack, deep):
    stack.model.reply = lambda call: "I would rather not." if call.bot.startswith("doctor-") else echo(call)
    found = deep(stack)
    assert (failures(found), found["model default with a tool"]["status"]) == (set(), "warning")
    says(found["model default with a tool"], "asked twice, it called no tool", "Set models.default")


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_cleans_up(stack, interruption):
    before, is_asked, may_answer = holdings(stack), threading.Event(), threading.Event()
    stack.model.reply = lambda _: is_asked.set() or (may_answer.wait(60) and "late")
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    words = [*stack.command, "doctor", "--deep"]
    with subprocess.Popen(words, cwd=stack.folder, stderr=subprocess.PIPE, preexec_fn=heeding) as command:
        try:
            assert is_asked.wait(60)
            assert all(holdings(stack)[kind] != before[kind] for kind in ("rooms", "bots", "tokens", "tasks"))
        finally:
            command.send_signal(interruption)
            said = command.communicate(timeout=60)[1].decode()
            may_answer.set()
    assert (command.returncode, holdings(stack), "Traceback" in said) == (130, before, False)


@only_embedded
def test_what_a_killed_run_has_left_goes_once_it_cannot_be_running(stack, monkeypatch):
    before, killed = holdings(stack), scratch.Scratch(stack.owner)
    api = Api(stack.url, killed.token())
    with api.http:
        killed.bot(api, "default")
    left = holdings(stack)
    scratch.Scratch(stack.owner).remove()
    assert holdings(stack) == left != before
    later = stack.deployment.clock() + 7 * 3600
    monkeypatch.setattr(stack.deployment, "clock", lambda: later)
    scratch.Scratch(stack.owner).remove()
    assert holdings(stack) == before


def test_a_dead_public_address_is_named_and_the_rest_is_checked_without_it(tmp_path, deep):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"https://localhost:{unheard.getsockname()[1]}"
        with started(tmp_path, "embedded", "--public-url", url) as stack:
            stack.model.reply = in_its_own_words
            found = deep(stack)
    says(found["public route"], f"nothing answers at {url}", f"lead from there to {stack.url}")
    assert failures(found) == {"public route"}, found
    assert {found[check]["status"] for check in ("answer", "chain", "file", post_to(found, "slack"))} == {"ok"}


@only_on_the_emulators
def test_without_a_public_route_the_owners_are_still_written_to(stack, deep):
    gateway, api = stack.aws["apigatewayv2"], {"ApiId": stack.resources["HttpApi"]}
    routes = gateway.get_routes(**api)["Items"]
    for route in routes:
        gateway.delete_route(**api, RouteId=route["RouteId"])
    try:
        found = deep(stack)
    finally:
        for route in routes:
            gateway.create_route(**api, RouteKey=route["RouteKey"], Target=route["Target"])
    says(found["public route"], "/health answers with status 404", "log group")
    says(found["file"], "not tried, because the API cannot be reached", "run this again")
    assert (failures(found), found[post_to(found, "slack")]["status"]) == ({"public route"}, "ok")


@only_on_the_emulators
def test_a_disabled_queue_mapping_is_named_with_the_command_that_enables_it(stack, deep):
    functions = stack.aws["lambda"]
    (mapping,) = functions.list_event_source_mappings(FunctionName=stack.resources["DeliverFunction"])[
        "EventSourceMappings"
    ]
    functions.update_event_source_mapping(UUID=mapping["UUID"], Enabled=False)
    try:
        found, (plain,) = deep(stack), doctor.aws_checks.queues(stack.owner)
    finally:
        functions.update_event_source_mapping(UUID=mapping["UUID"], Enabled=True)
    for finding in (found["answer"], found["chain"], found[post_to(found, "slack")], plain._asdict()):
        says(finding, "queue Outbox to DeliverFunction is disabled", f"--uuid {mapping['UUID']} --enabled")
    assert found["socket"]["status"] == "ok"


@only_on_the_emulators
@pytest.mark.parametrize(
    ("role", "action", "check"),
    [("CourierRole", "lambda:InvokeFunction", "file"), ("ApiRole", "s3:DeleteObject", "file")],
)
def test_a_missing_permission_is_named_with_its_role(stack, deep, role, action, check):
    iam, policy = stack.aws["iam"], {"RoleName": stack.resources[role], "PolicyName": "planted"}
    denial = {"Version": "2012-10-17", "Statement": [{"Effect": "Deny", "Action": action, "Resource": "*"}]}
    iam.put_role_policy(**policy, PolicyDocument=json.dumps(denial))
    try:
        found = deep(stack, "--wait", 20)
    finally:
        iam.delete_role_policy(**policy)
    says(found[check], f"{role} lacks the permission {action}", "template.yaml")
    assert failures(found) == {check, "permissions"}


@only_on_the_emulators
def test_a_start_is_called_cold_only_where_lambda_has_logged_one(stack, deep):
    """The emulators log no starts, so the model writes the line that Lambda would."""
    logs, stream = stack.aws["logs"], f"2027/01/04/{stack.resources['ModelFunction']}[$LATEST]0123456789abcdef"
    where = {"logGroupName": stack.resources["Logs"], "logStreamName": stream}
    logs.create_log_stream(**where)

    def starting(call):
        if len(stack.model.calls) == 1:
            line = "INIT_START Runtime Version: python:3.13.v45\tRuntime Version ARN: arn:aws:lambda:::runtime:0"
            logs.put_log_events(
                **where, logEvents=[{"timestamp": int(stack.deployment.clock() * 1000), "message": line}]
            )
        return in_its_own_words(call)

    stack.model.reply = starting
    cold, _, warm = deep(stack)["times"]["detail"].partition("; and ")
    assert (cold.endswith("cold, starting ModelFunction"), warm.endswith(" warm")) == (True, True)


@only_on_the_emulators
def test_a_missing_state_machine_is_found_by_a_request_that_needs_it(stack, deep):
    machines = stack.aws["stepfunctions"]
    (listed,) = machines.list_state_machines()["stateMachines"]
    machine = machines.describe_state_machine(stateMachineArn=listed["stateMachineArn"])
    machines.delete_state_machine(stateMachineArn=listed["stateMachineArn"])
    try:
        found = deep(stack, "--wait", 10)
    finally:
        machines.create_state_machine(**{name: machine[name] for name in ("name", "definition", "roleArn")})
    first = next(found[check] for check in ("answer", "chain") if check in failures(found))
    says(first, "StateMachineDoesNotExist", "FailedExecutions")
    assert found[post_to(found, "slack")]["status"] == "ok"
