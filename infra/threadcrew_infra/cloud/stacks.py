"""CloudFormation's calls for one stack."""

import time
from itertools import takewhile
from operator import itemgetter
from typing import Any, NamedTuple

from botocore.exceptions import ClientError

from threadcrew_infra.problem import Problem

_POLL_EVERY_S = 0.5
_OUR_PARAMETERS = {"AlarmEmail", "Architecture", "LogDays", "WithDashboard"}


class Stack(NamedTuple):
    status: str
    parameters: dict[str, str]
    outputs: dict[str, str]

    @property
    def is_busy(self) -> bool:
        """Whether an operation is running. A review is not one: it waits for a person."""
        return self.status.endswith("PROGRESS") and self.status != "REVIEW_IN_PROGRESS"


class Stacks:
    def __init__(self, cloudformation: Any, name: str) -> None:
        self._cloudformation = cloudformation
        self._name = name

    def find(self) -> Stack | None:
        try:
            (found,) = self._cloudformation.describe_stacks(StackName=self._name)["Stacks"]
        except ClientError as error:
            if "does not exist" not in str(error):
                raise
            return None
        parameters = {each["ParameterKey"]: each["ParameterValue"] for each in found.get("Parameters", ())}
        outputs = {each["OutputKey"]: each["OutputValue"] for each in found.get("Outputs", ())}
        return Stack(found["StackStatus"], parameters, outputs)

    def ours(self) -> Stack | None:
        """Finds the stack, and refuses another product's. One under review has no parameters to tell by yet."""
        stack = self.find()
        if stack and stack.status != "REVIEW_IN_PROGRESS" and not stack.parameters.keys() >= _OUR_PARAMETERS:
            raise Problem(f"The stack {self._name} is not Threadcrew's, and is left alone. Choose another --stack.")
        return stack

    def last_deleted(self) -> "Stacks | None":
        """Finds the latest deleted stack of this name. CloudFormation remembers one for 90 days."""
        pages = self._cloudformation.get_paginator("list_stacks").paginate(StackStatusFilter=["DELETE_COMPLETE"])
        named = [each for each in pages.search("StackSummaries[]") if each["StackName"] == self._name]
        return Stacks(self._cloudformation, max(named, key=itemgetter("CreationTime"))["StackId"]) if named else None

    def existing(self) -> Stack:
        if stack := self.ours():
            return stack
        region = self._cloudformation.meta.region_name
        raise Problem(f"There is no stack {self._name} in {region}. Check --stack, AWS_REGION and AWS_PROFILE.")

    def settled(self) -> Stack | None:
        """Waits until no operation is running, and returns the stack if it still exists."""
        while (stack := self.find()) and stack.is_busy:
            time.sleep(_POLL_EVERY_S)
        return stack

    def resources(self) -> dict[str, str]:
        """Returns the resources' physical ids by logical id."""
        listed = self._listed("list_stack_resources", "StackResourceSummaries")
        return {each["LogicalResourceId"]: each.get("PhysicalResourceId", "") for each in listed}

    def retained(self) -> dict[str, str]:
        """Returns the physical ids, by logical id, of the resources that a deleted stack has left."""
        skipped = (
            e for e in self._listed("describe_stack_events", "StackEvents") if e["ResourceStatus"] == "DELETE_SKIPPED"
        )
        return {event["LogicalResourceId"]: event["PhysicalResourceId"] for event in reversed(list(skipped))}

    def open_change_sets(self) -> set[str]:
        listed = self._listed("list_change_sets", "Summaries") if self.find() else ()
        return {each["ChangeSetId"] for each in listed if each["ExecutionStatus"] == "AVAILABLE"}

    def last_failure(self) -> str:
        """Describes the first failure of the latest operation. Later failures are only cancellations."""

        def is_start(event: dict[str, str]) -> bool:
            begun = ("CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS", "DELETE_IN_PROGRESS")
            return event["LogicalResourceId"] == self._name and event["ResourceStatus"] in begun

        events = takewhile(lambda event: not is_start(event), self._listed("describe_stack_events", "StackEvents"))
        failures = [event for event in events if event["ResourceStatus"].endswith("FAILED")]
        if not failures:
            return "CloudFormation gives no reason"
        return f"{failures[-1]['LogicalResourceId']}: {failures[-1].get('ResourceStatusReason', '').rstrip('.')}"

    def delete(self) -> None:
        try:
            self._cloudformation.delete_stack(StackName=self._name)
        except ClientError as error:
            if "TerminationProtection" not in str(error):
                raise
            raise Problem(f"{self._name} has termination protection. Turn that off in CloudFormation first.") from None
        if self.settled():
            raise Problem(f"{self._name} could not be deleted. {self.last_failure()}. Fix that, and try again.")

    def _listed(self, operation: str, field: str) -> Any:
        return self._cloudformation.get_paginator(operation).paginate(StackName=self._name).search(f"{field}[]")
