"""The commands for AWS, with the real `sam deploy`, and the emulators as the account."""

import gzip
import json
import stat

import pytest

from tests.fakes import slack as slack_fake
from tests.fakes.models import BROKEN, Gate
from tests.stack import until
from threadcrew_infra.cloud import sam_build
from threadcrew_infra.cloud.administration import AwsAdministration
from threadcrew_infra.emulated.deployer import copy_state_machine, uploader

OTHER_TOKEN, OTHER_BOT = "xoxb-3333-4444-theOtherStacksToken", "U0OTHERBOT"
FAULTY = {"Type": "AWS::Lambda::EventInvokeConfig", "Properties": {"FunctionName": "missing", "Qualifier": "$LATEST"}}


def test_a_stacks_life_beside_another(stack, run, account, built, monkeypatch, tmp_path):
    monkeypatch.setitem(stack.slack.tokens, OTHER_TOKEN, OTHER_BOT)
    stack.telegram.hook["url"] = ""
    own = {"slack": stack.config["slack"] | {"bot_token": OTHER_TOKEN, "signing_secret": "the-other-secret"}}
    own |= {"limits": {"refresh_s": 1, "lease_s": 6}, "discord": None}

    def on_aws(*words):
        return run(*words, "--stack", "second", **own)

    # A first deployment that fails is named, and the next one succeeds.
    sams = {"StackName": "aws-sam-cli-managed-default"}
    account["cloudformation"].create_stack(**sams, TemplateBody=json.dumps({"Resources": {"Faulty": FAULTY}}))
    built["Resources"]["Faulty"] = FAULTY
    assert "rolled back. Faulty: " in on_aws("deploy", "--yes").error
    assert "is not deployed" in on_aws("doctor").error
    del built["Resources"]["Faulty"]
    options = "--alarm-email", "ops@example.invalid", "--log-days", 7, "--no-dashboard", "--architecture", "x86_64"
    deployed = on_aws("deploy", "--yes", "--no-snap-start", *options)
    assert deployed.code == 0, deployed.err
    copy_state_machine(account, "second")
    second = AwsAdministration(account, "second")
    assert second.stack.parameters.items() >= {"WithDashboard": "false", "Architecture": "x86_64"}.items()
    for shown in ("+ Add", "CREATE_COMPLETE", "+ bots.writer", second.url, "hosts add laptop --stack second"):
        assert shown in deployed.out
    assert ("login --stack second" in deployed.out, "/#/enter/" in deployed.out + deployed.err) == (True, False)
    link = {"code": on_aws("login").out.partition(f"{second.url}/#/enter/")[2][:48]}
    assert stack.http.post(f"{second.url}/api/v1/sign-ins", json=link, headers={"x-threadcrew": "1"}).json()["owner"]
    assert (OTHER_TOKEN in deployed.out, stack.telegram.hook["url"]) == (False, f"{second.url}/telegram/webhook")

    # Data moves from the local stack, a paused task and a large answer too.
    stack.model.queue("writer", "很" * 20_000, BROKEN)
    large, paused = (stack.run("ask", "--thread", "moved", f"@writer {words}") for words in ("LARGE", "PAUSED"))
    assert (large.returncode, paused.returncode) == (0, 1)
    assert run("export", "all.gz").code == 0
    exported = gzip.decompress((tmp_path / "all.gz").read_bytes()).decode()
    assert ("很" * 20_000 in exported, "sealed_credentials" in exported or "TOKEN#" in exported) == (True, False)
    assert stat.S_IMODE((tmp_path / "all.gz").stat().st_mode) == 0o600
    assert on_aws("import", "all.gz").code == 0
    assert "Added 0 records" in on_aws("import", "all.gz").out
    assert on_aws("usage", "--json").json["by_person"][-1]["person"] == "web:owner"
    assert "writer answers: PAUSED" in on_aws("ask", "--thread", "moved", "continue").out
    assert "很" in stack.model.last("writer").user
    assert "tasks of its own" in on_aws("import", "all.gz").error
    assert on_aws("import", "all.gz", "--merge").code == 0

    # The two share a workspace, and each hears only its own app.
    said = stack.slack.say("hello")
    said.body["event"] |= {"text": f"<@{OTHER_BOT}> hello", "blocks": []}
    said.body["authorizations"][0]["user_id"] = OTHER_BOT

    def deliver(secret):
        path, headers, body = stack.slack.webhook(said.body, secret=secret)
        return stack.http.post(second.url + path, headers=headers, content=body).status_code

    stack.model.queue("concierge", gate := Gate())
    until(lambda: deliver("the-other-secret") == 200)
    assert (deliver(slack_fake.SECRET), gate.reached.wait(90)) == (401, True)
    assert said.id not in run("tasks", "list").out

    # An upgrade in mid-step lets the task finish, and keeps the options.
    built["Resources"]["TaskFunction"]["Properties"]["Description"] = "A later release."
    built["Resources"]["ModelFunction"]["Properties"]["MemorySize"] = 640
    upgraded = on_aws("deploy", "--yes", "--listener-image", "registry.invalid/listener:1")
    assert "ListenerService" in AwsAdministration(account, "second").resources
    assert "the listener on Fargate has nothing to listen to" in upgraded.out
    assert ("* Modify" in upgraded.out, "has this configuration already" in upgraded.out) == (True, True)
    gate.opened.set()
    # Unlike Lambda, the emulator ends a running function when it updates it, so here the step is tried again.
    sweeper = {"FunctionName": second.resources["SweeperFunction"]}
    until(lambda: second["lambda"].invoke(**sweeper) and stack.slack.statuses(said)[-1] == "done", every=0.5)
    assert stack.slack.texts(said) == ["concierge answers: hello"]
    assert AwsAdministration(account, "second").stack.parameters["LogDays"] == "7"
    assert "No changes to deploy" in on_aws("deploy", "--yes").out

    # Deleting it keeps the data, and what the other stack has.
    assert "Add --yes" in on_aws("delete").error
    advice = on_aws("delete", "--yes").out.split("export FILE")[1].split()
    assert (run("export", "kept.gz", *advice).code, stack.telegram.hook["url"]) == (0, "")
    assert "There is no stack second" in on_aws("doctor").error
    assert on_aws("delete", "--with-data", "--yes").code == 0
    assert "ResourceNotFound" in run("export", "gone.gz", *advice).error
    assert stack.outcome(stack.slack, stack.tell(stack.slack, "hello")) == "done"


def test_plain_cloudformation_and_apply_work_too_and_the_data_goes_if_asked(stack, run, account, built):
    stored = uploader(account)(json.dumps(built).encode()).replace("s3:/", account.url)
    account["cloudformation"].create_stack(StackName="plain", TemplateURL=stored, Capabilities=["CAPABILITY_IAM"])
    until(lambda: run("apply", "--stack", "plain", "--yes", telegram=None, discord=None).code == 0)
    copy_state_machine(account, "plain")
    assert run("ask", "--stack", "plain", "hello").out.strip() == "concierge answers: hello"

    resources = AwsAdministration(account, "plain").resources
    account["cloudformation"].update_termination_protection(StackName="plain", EnableTerminationProtection=True)
    assert "termination protection" in run("delete", "--stack", "plain", "--with-data", "--yes").error
    assert run("tasks", "list", "--stack", "plain", "--json").json["tasks"]
    account["cloudformation"].update_termination_protection(StackName="plain", EnableTerminationProtection=False)
    assert run("delete", "--stack", "plain", "--with-data", "--yes").out == "Deleted plain.\n"
    assert resources["Table"] not in account["dynamodb"].list_tables()["TableNames"]
    assert resources["Bucket"] not in [bucket["Name"] for bucket in account["s3"].list_buckets()["Buckets"]]


@pytest.mark.parametrize("command", ["deploy --yes", "apply", "doctor", "tasks list", "export a.gz", "delete --yes"])
def test_no_credentials_no_region_and_a_denied_call_are_each_one_message(run, account, monkeypatch, command):
    def error():
        return run(*command.split(), "--stack", "threadcrew").error

    iam, user = account["iam"], f"nobody-{command.split()[0]}"
    iam.create_user(UserName=user)
    key = iam.create_access_key(UserName=user)["AccessKey"]
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", key["AccessKeyId"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", key["SecretAccessKey"])
    assert "AWS denied DescribeStacks" in error()
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    assert "Set AWS_REGION" in error()
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert "no AWS credentials" in error()


def test_a_deployment_that_cannot_work_is_refused_before_the_build(stack, run, account, monkeypatch):
    monkeypatch.delattr(sam_build, "build")
    assert "slack.bot_token" in run("deploy", "--yes", slack=stack.config["slack"] | {"bot_token": "wrong"}).error
    assert "Give one of: 1, 3" in run("deploy", "--yes", "--log-days", 4).error
    assert "Add --yes" in run("deploy").error
    foreign = {"Resources": {"Queue": {"Type": "AWS::SQS::Queue"}}}
    account["cloudformation"].create_stack(StackName="shop", TemplateBody=json.dumps(foreign))
    assert all("not Threadcrew's" in run(verb, "--stack", "shop", "--yes").error for verb in ("deploy", "delete"))


def test_a_file_that_is_cut_short_or_from_a_later_release_is_refused_and_none_is_overwritten(run, tmp_path):
    run("export", "all.gz")
    assert "exists" in run("export", "all.gz").error
    for content, advice in {
        (tmp_path / "all.gz").read_bytes()[:-9]: "not a whole file",
        b"{}": "not a whole file",
        gzip.compress(b'{"threadcrew_export": 3}\n'): "later release",
    }.items():
        (tmp_path / "bad.gz").write_bytes(content)
        assert advice in run("import", "bad.gz").error
