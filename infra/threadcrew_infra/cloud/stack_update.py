"""Creates or updates a stack. SAM uploads the build, shows the change set, and follows it as it runs."""

import os
import subprocess
from pathlib import Path

import yaml

from threadcrew_infra.application import APPLICATION
from threadcrew_infra.cloud import sam_build
from threadcrew_infra.cloud.account import Account
from threadcrew_infra.cloud.sam_build import error_in, sam_program
from threadcrew_infra.cloud.stacks import Stack, Stacks
from threadcrew_infra.problem import Problem
from threadcrew_infra.progress import working

BUILDS = Path(".aws-sam/threadcrew")
_SAMS_STACK = "aws-sam-cli-managed-default"  # holds the bucket for its uploads
_NEVER_CREATED = ("ROLLBACK_COMPLETE", "ROLLBACK_FAILED", "CREATE_FAILED")


def checked(parameters: dict[str, str]) -> dict[str, str]:
    """Checks the parameters against the template, so that a mistake shows before the slow build."""
    declared = yaml.load((APPLICATION / "template.yaml").read_bytes(), yaml.BaseLoader)["Parameters"]
    for name, value in parameters.items():
        if value not in (allowed := declared[name].get("AllowedValues", [value])):
            raise Problem(f"AWS does not take {value} for {name}. Give one of: {', '.join(allowed)}.")
    return parameters


def deploy(account: Account, name: str, parameters: dict[str, str], *, ask: bool) -> None:
    """Builds and deploys the stack. A parameter that is not given keeps its value."""
    stacks, sams = (Stacks(account.client("cloudformation"), each) for each in (name, _SAMS_STACK))
    existing = _ready(stacks, name)
    if (found := sams.settled()) and found.status in (*_NEVER_CREATED, "REVIEW_IN_PROGRESS"):
        sams.delete()  # SAM's own stack failed to make its bucket, and SAM never repairs it
    # The build's architecture and the functions' have to be the same one.
    parameters = {"Architecture": (existing.parameters if existing else {}).get("Architecture", "arm64")} | parameters
    print(f"Building for {parameters['Architecture']}, which takes a minute or two…", flush=True)
    with working("Building"):
        template = sam_build.build(APPLICATION, BUILDS, parameters["Architecture"])

    print("Uploading what has changed…", flush=True)
    earlier, log = stacks.open_change_sets(), BUILDS.resolve() / "deploy.log"
    command: list[str | Path] = [
        *(sam_program(), "deploy", "--template-file", template, "--stack-name", name, "--region", account.region),
        *("--resolve-s3", "--s3-prefix", name, "--capabilities", "CAPABILITY_IAM", "--no-fail-on-empty-changeset"),
        "--confirm-changeset" if ask else "--no-confirm-changeset",
        *("--parameter-overrides", *(f'{key}="{value}"' for key, value in parameters.items())),
    ]
    with log.open("wb") as errors:
        ended = subprocess.run(command, cwd=BUILDS, env=os.environ | {"SAM_CLI_TELEMETRY": "0"}, stderr=errors)

    if declined := stacks.open_change_sets() - earlier:
        account.client("cloudformation").delete_change_set(ChangeSetName=declined.pop())
        if ended.returncode == 0:
            raise Problem("Nothing was changed.")
    if ended.returncode:
        reason, stack = error_in(log), stacks.find()
        if "managed resources" in reason and sams.find():
            raise Problem(f"SAM could not make its bucket. {sams.last_failure()}. Fix that, and deploy again.")
        if "StackUpdateComplete" in reason or "StackCreateComplete" in reason or _is_rolling_back(existing, stack):
            raise Problem(f"The deployment was rolled back. {stacks.last_failure()}. Fix that, and deploy again.")
        raise Problem(f"The deployment failed: {reason}. Fix that, and deploy again. SAM's log is {log}.")


def _ready(stacks: Stacks, name: str) -> Stack | None:
    """Waits until the stack can be deployed to, and deletes it if its first deployment failed."""
    if (stack := stacks.ours()) and stack.is_busy:
        print(f"Waiting for {name}, which is in {stack.status}…", flush=True)
        with working("Waiting"):
            stack = stacks.settled()
    if stack and stack.status in _NEVER_CREATED:
        print(f"Removing what a failed first deployment left of {name}. It never held data.", flush=True)
        with working("Removing"):
            stacks.delete()
        return None
    if stack and stack.status == "UPDATE_ROLLBACK_FAILED":
        raise Problem(
            f"{name} is stuck in a rollback. {stacks.last_failure()}. Fix that, run "
            f"`aws cloudformation continue-update-rollback --stack-name {name}`, and deploy again."
        )
    return stack


def _is_rolling_back(before: Stack | None, now: Stack | None) -> bool:
    return now is not None and "ROLLBACK" in now.status and now != before
