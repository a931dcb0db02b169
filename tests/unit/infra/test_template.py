"""What the emulators cannot check about the template and the state machine."""

import json
import re
from typing import get_args

import pytest

from tests.fakes import iam
from tests.fakes.iam import RESOURCES, logical_id
from tests.simulation import FUNCTIONS
from threadcrew.documents import limits
from threadcrew.domain.federation import peer_messages
from threadcrew.domain.task.effects import Wake
from threadcrew.engines.aws.clients import CONVERTER_CLIENT, BotocoreClients
from threadcrew.platforms import PLATFORMS
from threadcrew_infra.application import APPLICATION
from threadcrew_infra.cloud.data_deletion import KEPT
from threadcrew_infra.emulated.template import routes, translate
from threadcrew_infra.operations.queries import QUERIES

MACHINE = json.loads((APPLICATION / "statemachines/task.asl.json").read_text())["States"]
WORKERS = set(FUNCTIONS) - {"web", "preview", "converter", "connection_worker", "hooks"}


@pytest.fixture(scope="module")
def template():
    return translate(APPLICATION, lambda _: "s3://bucket/artifact")


@pytest.fixture(scope="module")
def resources(template):
    return {name: resource.get("Properties") for name, resource in template["Resources"].items()}


def grants(resources, function):
    """The function's role, as pairs of an action and a resource."""
    role = resources[resources[logical_id(function)]["Role"]["Fn::GetAtt"][0]]
    policies = role["Policies"] + [resources[policy["Ref"]] for policy in role["ManagedPolicyArns"]]
    return {
        (action, json.dumps(statement["Resource"]))
        for policy in policies
        for statement in policy["PolicyDocument"]["Statement"]
        for action in ([statement["Action"]] if isinstance(statement["Action"], str) else statement["Action"])
    }


def of_type(template, kind):
    return [each["Properties"] for each in template["Resources"].values() if each["Type"] == f"AWS::{kind}"]


def allowed(resources, action, resource=""):
    return {name for name in FUNCTIONS for a, r in grants(resources, name) if a == action and resource in r}


def test_no_function_that_runs_a_model_can_read_the_platform_key(resources):
    assert allowed(resources, "secretsmanager:GetSecretValue", "PlatformKey") == {
        "ingress",
        "hooks",
        "deliver",
        "platform_worker",
        "installation_worker",
        "connection_worker",
    }
    assert allowed(resources, "secretsmanager:GetSecretValue", "ModelKeys") == {"model"}
    assert allowed(resources, "secretsmanager:GetSecretValue", "HostKeys") == {"hosts", "wake"}
    assert allowed(resources, "bedrock:InvokeModel") == {"model"}
    assert allowed(resources, "sts:AssumeRole") == allowed(resources, "sts:AssumeRole", "role/threadcrew-mcp-*")
    assert allowed(resources, "sts:AssumeRole") == {"connection_worker"}


def test_each_function_may_signal_what_it_has_to_and_no_more(resources):
    assert allowed(resources, "states:StartExecution") == {
        "ingress",
        "api",
        "mcp",
        "sweeper",
        "task",
        "platform_worker",
        "connection_worker",
        "peers",
        "deliver",
    }
    assert allowed(resources, "states:SendTaskSuccess") == WORKERS
    assert allowed(resources, "sqs:SendMessage", "WakeBuffer") == {"task", "sweeper", "model"}
    assert allowed(resources, "sqs:SendMessage", "Outbox") == WORKERS | {"connection_worker"}
    assert allowed(resources, "execute-api:ManageConnections") == WORKERS - {"model"}
    assert allowed(resources, "lambda:InvokeFunction", "ModelFunction") == {"ingress", "mcp", "api", "task", "sweeper"}
    assert allowed(resources, "lambda:InvokeFunction", "CourierFunction") == WORKERS - {"platform_worker"} | {"hooks"}
    assert allowed(resources, "lambda:InvokeFunction", "ConverterFunction") == {
        "model",
        "platform_worker",
        "api",
        "hosts",
    }
    assert allowed(resources, "lambda:InvokeFunction", "ConnectionWorkerFunction") == {"model", "sweeper"}
    evicting = {"ingress", "sweeper", "deliver", "api", "peers"}
    assert allowed(resources, "lambda:InvokeFunction", "StewardFunction") == evicting


@pytest.mark.parametrize(
    "called", ["model", "platform_worker", "installation_worker", "connection_worker", "converter"]
)
def test_a_function_is_told_the_name_of_each_one_that_it_may_invoke(resources, called):
    variables = {name: resources[logical_id(name)]["Environment"]["Variables"] for name in FUNCTIONS}
    told = {name for name in FUNCTIONS if f"{called.upper()}_FUNCTION" in variables[name]}
    assert told == allowed(resources, "lambda:InvokeFunction", logical_id(called))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_each_function_has_a_role_of_its_own_without_wildcards(resources, function):
    assert resources[logical_id(function)]["Role"]["Fn::GetAtt"][0] == logical_id(function, "Role")
    wide = [action for action, resource in grants(resources, function) if "*" in action or resource == '"*"']
    # AWS has no narrower resource for these.
    assert set(wide) <= {"states:SendTaskSuccess", *["ec2:DescribeInstances"] * (function == "wake")}


@pytest.mark.parametrize("function", ["web", "converter"])
def test_the_functions_that_serve_the_page_and_that_parse_files_may_only_log(resources, function):
    assert {action for action, _ in grants(resources, function)} == {"logs:CreateLogStream", "logs:PutLogEvents"}


def test_the_converter_outlasts_its_child_and_its_callers_wait_for_it_once(resources, monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    function, client = resources["ConverterFunction"], BotocoreClients()[CONVERTER_CLIENT].meta.config
    assert limits.MAX_SECONDS < function["Timeout"] < client.read_timeout
    assert function["MemorySize"] * limits.MB >= 2 * limits.MAX_MEMORY_BYTES
    assert client.retries["total_max_attempts"] == 1


def test_the_function_that_serves_previews_may_only_read_files_and_their_records():
    reading = {grant for grant in iam.grants("preview") if not grant.action.startswith("logs:")}
    assert reading == {
        iam.Grant("s3:GetObject", '{"Fn::Sub": "${Bucket.Arn}/files/*"}'),
        iam.Grant("dynamodb:GetItem", '{"Fn::GetAtt": ["Table", "Arn"]}', only=("FILE#*",)),
    }


def test_previews_have_an_origin_to_themselves_that_logs_no_address_and_no_api_answers_another_origin(template):
    def served_by(api):
        integrations = of_type(template, "ApiGatewayV2::Integration")
        uris = json.dumps([each["IntegrationUri"] for each in integrations if each["ApiId"] == {"Ref": api}])
        return set(re.findall(r"(\w+)Function\.Arn", uris))

    assert set(routes(template, "PreviewApi")) == {"GET /", "ANY /{proxy+}"}
    assert (served_by("PreviewApi"), "Preview" in served_by("HttpApi")) == ({"Preview"}, False)
    for api in ("HttpApi", "PreviewApi"):
        assert not {"AccessLogSettings", "CorsConfiguration"} & RESOURCES[api]["Properties"].keys()


def test_only_the_api_writes_accounts_and_sign_ins():
    for key in ("ACCOUNTS", "TOKEN#1", "TOKENS#1"):
        writers = {
            name for name in FUNCTIONS for grant in iam.grants(name) if grant.covers("dynamodb:PutItem", "Table", key)
        }
        assert writers == {"api"}


def test_only_the_function_that_takes_peer_messages_writes_peers_and_it_has_no_secret(resources):
    def writers(key):
        writes = [(action, "Table", key) for action in ("dynamodb:PutItem", "dynamodb:DeleteItem")]
        return {name for name in FUNCTIONS for grant in iam.grants(name) for each in writes if grant.covers(*each)}

    assert writers("PEERS") == {"peers"}
    assert not any("peers" in writers(key) for key in ("SETTINGS", "BOTS", "HOSTS"))
    assert "peers" not in allowed(resources, "secretsmanager:GetSecretValue")


def test_only_instances_that_are_tagged_for_this_stack_can_be_started_and_stopped(resources):
    assert allowed(resources, "ec2:StartInstances") == allowed(resources, "ec2:StopInstances") == {"wake"}
    statements = resources["WakeRole"]["Policies"][0]["PolicyDocument"]["Statement"]
    (condition,) = (each["Condition"] for each in statements if "ec2:StartInstances" in each["Action"])
    assert condition == {"StringLike": {"aws:ResourceTag/threadcrew-host": {"Fn::Sub": "${AWS::StackName}/*"}}}


def test_only_this_accounts_rules_and_topics_and_the_gateway_may_invoke_the_function_for_events(template):
    permissions = [each for each in of_type(template, "Lambda::Permission") if "HooksFunction" in json.dumps(each)]
    services = {each["Principal"].partition(".")[0] for each in permissions}
    assert services == {"events", "sns", "apigateway"}
    assert all(":${AWS::AccountId}:" in json.dumps(each["SourceArn"]) for each in permissions)


def test_the_wake_buffer_keeps_a_reference_for_ten_minutes(resources):
    assert resources["WakeBuffer"]["MessageRetentionPeriod"] == 600


@pytest.mark.parametrize("function", FUNCTIONS)
def test_each_function_has_a_sample_event(function):
    assert json.loads((APPLICATION / "events" / f"{function}.json").read_text())


def test_the_routes_are_the_platforms_webhooks_the_api_the_hosts_the_peers_the_browsers_and_the_health_check(template):
    webhooks = {f"POST {path}" for platform in PLATFORMS.values() for path in platform.webhooks}
    hosts = {"POST /hosts/v1/pair", "POST /hosts/v1/ticket"}
    browsers = {"GET /files/{token}", "GET /oidc/start", "GET /oidc/callback"}
    browsers |= {"GET /", "GET /assets/{name}"}
    browsers |= {
        "GET /connections/start/{link}",
        "GET /connections/callback/{provider}",
        "GET /connections/client.json",
    }
    browsers |= {f"GET {platform.oauth_path}" for platform in PLATFORMS.values() if platform.oauth_path}
    others = {f"POST {peer_messages.PATH}", "GET /health", "ANY /api/v1/{proxy+}", "ANY /mcp", "POST /hooks/{name}"}
    assert set(routes(template)) == webhooks | hosts | browsers | others


def test_storage_is_on_demand_recoverable_and_private(resources):
    assert resources["Table"]["BillingMode"] == "PAY_PER_REQUEST"
    assert resources["Table"]["PointInTimeRecoverySpecification"] == {"PointInTimeRecoveryEnabled": True}
    assert list(resources["Bucket"]["PublicAccessBlockConfiguration"].values()) == [True] * 4


def test_storage_is_encrypted(template, resources):
    """DynamoDB, Secrets Manager and the logs always are."""
    (rule,) = resources["Bucket"]["BucketEncryption"]["ServerSideEncryptionConfiguration"]
    assert rule["ServerSideEncryptionByDefault"] == {"SSEAlgorithm": "AES256"}
    assert [queue["SqsManagedSseEnabled"] for queue in of_type(template, "SQS::Queue")] == [True] * 4


def test_deleting_the_stack_keeps_its_data_and_the_key_to_it(template):
    policies = {name: each.get("DeletionPolicy", "Delete") for name, each in template["Resources"].items()}
    assert {name for name, policy in policies.items() if policy != "Delete"} == set(KEPT)


def test_the_generated_secrets_are_as_they_were_released(resources):
    """CloudFormation makes a new value after any edit, and the encrypted tokens would be lost."""
    random = {"PasswordLength": 64, "ExcludePunctuation": True}
    assert resources["PlatformKey"]["GenerateSecretString"] == random
    assert resources["HostKeys"]["GenerateSecretString"] == random | {
        "SecretStringTemplate": "{}",
        "GenerateStringKey": "tickets",
    }


def test_no_parameter_or_variable_holds_a_secret(template):
    assert set(template["Parameters"]) == {
        "Architecture",
        "AlarmEmail",
        "WithDashboard",
        "LogDays",
        "ListenerImage",
        "SnapStart",
    }
    assert "{{resolve:" not in json.dumps(template)


def test_every_function_logs_to_a_group_with_a_retention(template, resources):
    groups = {each["LoggingConfig"]["LogGroup"]["Ref"] for each in of_type(template, "Lambda::Function")}
    assert [resources[group]["RetentionInDays"] for group in groups] == [{"Ref": "LogDays"}]


def test_every_api_is_throttled(template):
    limits = [stage["DefaultRouteSettings"] for stage in of_type(template, "ApiGatewayV2::Stage")]
    assert limits == [{"ThrottlingRateLimit": 100, "ThrottlingBurstLimit": 200}] * 3


def test_each_queue_outwaits_its_function(template, resources):
    sources = of_type(template, "Lambda::EventSourceMapping")
    assert len(sources) == 2
    for source in sources:
        queue, function = source["EventSourceArn"]["Fn::GetAtt"][0], source["FunctionName"]["Ref"]
        assert resources[queue]["VisibilityTimeout"] >= 6 * resources[function]["Timeout"]


def test_the_state_machine_may_invoke_the_one_function_that_it_calls_and_no_more(resources):
    tasks = [state for state in MACHINE.values() if state["Type"] == "Task"]
    assert {state.get("Parameters", {}).get("FunctionName", state["Resource"]) for state in tasks} == {
        "${TaskFunction}"
    }
    ((statement,),) = (policy["PolicyDocument"]["Statement"] for policy in resources["StateMachineRole"]["Policies"])
    called = resources["StateMachine"]["DefinitionSubstitutions"]["TaskFunction"]
    assert statement == {"Effect": "Allow", "Action": "lambda:InvokeFunction", "Resource": called}


def test_whatever_costs_money_carries_the_cost_tag_and_nothing_runs_while_idle(template):
    free = ("IAM::", "Lambda::[^F]", "ApiGatewayV2::(Route|Integration)", "Events::", "Logs::[^L]", "SNS::Subscription")
    free += ("EC2::(Route$|.*Attachment|.*Association)",)
    kinds = set()
    for name, resource in template["Resources"].items():
        if resource.get("Condition") != "HasListener":
            kinds.add(resource["Type"].split("::")[1])
        if not re.search("|".join(free), resource["Type"]) and name not in (
            "Dashboard",
            "HttpApi",
            "PreviewApi",
        ):  # an API's stage has it
            assert re.search('threadcrew"[^}]*AWS::StackName', json.dumps(resource["Properties"])), name
    assert not kinds & {"EC2", "ECS", "KMS"}
    assert "VpcConfig" not in json.dumps(template)


def test_the_listener_runs_only_if_asked_for_and_takes_no_connection(template, resources):
    assert template["Parameters"]["ListenerImage"]["Default"] == ""
    assert template["Conditions"]["HasListener"] == {"Fn::Not": [{"Fn::Equals": [{"Ref": "ListenerImage"}, ""]}]}
    assert "SecurityGroupIngress" not in resources["ListenerFirewall"]
    assert resources["ListenerService"]["DesiredCount"] == 1


def test_every_name_has_the_stacks_in_it_so_that_stacks_can_share_an_account():
    keys = (
        "Name",
        "AlarmName",
        "DashboardName",
        "StateMachineName",
        "TableName",
        "QueueName",
        "BucketName",
        "RoleName",
    )
    shared = [each for each in RESOURCES.values() if each["Type"] != "AWS::Lambda::Alias"]  # named within its function
    names = [each.get("Properties", {}).get(key) for each in shared for key in keys]
    names = list(filter(None, names))
    assert names
    assert all("AWS::StackName" in json.dumps(name) for name in names)


def test_the_saved_queries_are_the_commands(template):
    saved = {
        each["Name"]["Fn::Sub"].split("/")[1]: each["QueryString"]
        for each in of_type(template, "Logs::QueryDefinition")
    }
    assert saved == {name: query.text() for name, query in QUERIES.items()}


def test_each_alarm_has_an_entry_in_the_runbook_and_is_on_the_dashboard(template, resources):
    alarms = {each["AlarmName"]["Fn::Sub"].split("-")[1] for each in of_type(template, "CloudWatch::Alarm")}
    assert alarms == set(re.findall(r"^### (\w+)$", (APPLICATION / "docs/runbook.md").read_text(), re.MULTILINE))
    shown = json.loads(resources["Dashboard"]["DashboardBody"]["Fn::Sub"])["widgets"][0]["properties"]["alarms"]
    assert set(shown) == {f"${{{name}Alarm.Arn}}" for name in alarms}


def test_the_outbox_is_ordered(resources):
    assert resources["Outbox"]["FifoQueue"] is resources["OutboxDeadLetters"]["FifoQueue"] is True


def test_an_event_that_cannot_be_stored_is_kept_in_a_queue_that_nothing_polls(template, resources):
    destination = resources["HooksFunctionEventInvokeConfig"]["DestinationConfig"]["OnFailure"]["Destination"]
    assert destination == {"Fn::GetAtt": ["EventDeadLetters", "Arn"]}
    assert "FifoQueue" not in resources["EventDeadLetters"]  # Lambda takes none as a destination
    assert allowed(resources, "sqs:SendMessage", "EventDeadLetters") == {"hooks"}
    assert "EventDeadLetters" not in json.dumps(of_type(template, "Lambda::EventSourceMapping"))


def test_lambda_never_retries_the_model_function(resources):
    assert resources["ModelFunctionEventInvokeConfig"]["MaximumRetryAttempts"] == 0


def test_the_state_machine_has_a_way_for_every_move():
    source = (APPLICATION / "layers/core/threadcrew/domain/task/deadlines.py").read_text()
    moves = set(re.findall(r'"(\w+)"', re.search(r"move: Literal\[(.*?)\]", source)[1]))
    news = set(get_args(Wake.__annotations__["move"]))
    assert {choice["StringEquals"] for choice in MACHINE["WhatNext"]["Choices"]} == moves - {"stale"} | news


def test_a_state_that_waits_has_a_timeout_and_no_retry():
    waiting = [state for state in MACHINE.values() if state.get("Resource", "").endswith("waitForTaskToken")]
    assert len(waiting) == 4
    assert all({"TimeoutSeconds", "TimeoutSecondsPath"} & set(state) and "Retry" not in state for state in waiting)
    assert all(MACHINE[state["Catch"][-1]["Next"]]["Type"] == "Wait" for state in waiting), "or a fault would spin"
    assert MACHINE["Admit"]["TimeoutSeconds"] == MACHINE["Admit"]["Parameters"]["Payload"]["timeout_s"]
