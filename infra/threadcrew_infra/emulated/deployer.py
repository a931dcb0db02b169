"""Deploys a SAM application on the emulators."""

import hashlib
import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from botocore.exceptions import ClientError

from threadcrew_infra.cloud.stacks import Stacks
from threadcrew_infra.emulated import template
from threadcrew_infra.emulated.emulators import Emulators
from threadcrew_infra.problem import Problem

_ARTIFACTS = "threadcrew-artifacts"
_READ_ONLY = re.compile("^Approximate|Timestamp$|^QueueArn$")


@dataclass(frozen=True)
class Deployed:
    resources: dict[str, str]
    """Physical ids by logical id."""
    api_url: str
    routes: list[str]


def uploader(emulators: Emulators) -> Callable[[bytes], str]:
    s3 = emulators["s3"]
    s3.create_bucket(Bucket=_ARTIFACTS)

    def upload(artifact: bytes) -> str:
        key = hashlib.sha256(artifact).hexdigest()
        s3.put_object(Bucket=_ARTIFACTS, Key=key, Body=artifact)
        return f"s3://{_ARTIFACTS}/{key}"

    return upload


def deploy(emulators: Emulators, application: Path, name: str) -> Deployed:
    _renew_queues(emulators)
    upload = uploader(emulators)
    translated = template.translate(application, upload)
    template.point_at(emulators, translated)
    stored = upload(json.dumps(translated, sort_keys=True).encode())  # a request may hold only 51,200 bytes of it
    _create_or_update(emulators, name, stored.replace("s3:/", emulators.url))
    copy_state_machine(emulators, name)
    resources = Stacks(emulators["cloudformation"], name).resources()
    api_url = emulators.api_url(resources["HttpApi"], "$default")
    return Deployed(resources, api_url, template.routes(translated))


def _create_or_update(emulators: Emulators, name: str, template_url: str) -> None:
    cloudformation = emulators["cloudformation"]
    request = {"StackName": name, "TemplateURL": template_url, "Capabilities": ["CAPABILITY_IAM"]}
    try:
        cloudformation.create_stack(**request)
    except cloudformation.exceptions.AlreadyExistsException:
        try:
            cloudformation.update_stack(**request)
        except ClientError as error:
            if "No updates" in str(error):
                return
            raise Problem(f"The local stack could not be updated: {error}") from None
    while (stack := cloudformation.describe_stacks(StackName=name)["Stacks"][0])["StackStatus"].endswith("PROGRESS"):
        time.sleep(0.05)
    if stack["StackStatus"] not in ("CREATE_COMPLETE", "UPDATE_COMPLETE"):
        raise Problem(f"The local stack could not be deployed: {stack.get('StackStatusReason', stack['StackStatus'])}")


def _renew_queues(emulators: Emulators) -> None:
    """Recreates the queues, which ministack restores under its old port. They held only signals, which may be lost."""
    sqs = emulators["sqs"]
    for url in sqs.list_queues().get("QueueUrls", []):
        attributes = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
        settable = {name: value for name, value in attributes.items() if not _READ_ONLY.search(name)}
        sqs.delete_queue(QueueUrl=url)
        sqs.create_queue(QueueName=url.rpartition("/")[2], Attributes=settable)


def copy_state_machine(emulators: Emulators, name: str) -> None:
    """Copies the state machine from ministack, where CloudFormation made it, to moto, which runs it."""
    made = emulators.client("stepfunctions", emulators.url)
    for listed in made.list_state_machines()["stateMachines"]:
        if listed["name"] == f"{name}-task":
            machine = made.describe_state_machine(stateMachineArn=listed["stateMachineArn"])
            emulators["stepfunctions"].create_state_machine(
                **{k: machine[k] for k in ("name", "definition", "roleArn")}
            )
