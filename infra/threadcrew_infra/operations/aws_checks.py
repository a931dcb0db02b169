"""What `doctor` checks only on AWS."""

from collections.abc import Iterator

from threadcrew_infra.cloud.administration import AwsAdministration
from threadcrew_infra.cloud.event_sources import EventSources, named_by
from threadcrew_infra.cloud.stacks import Stacks
from threadcrew_infra.findings import Finding, failed, ok, warning

ENOUGH_CONCURRENCY = 100
_CONSUMERS = {"Outbox": "DeliverFunction", "WakeBuffer": "WakeFunction"}


def quota(stack: AwsAdministration) -> Iterator[Finding]:
    """Checks Lambda's concurrency. Each model call holds one execution, and a new account may have only ten."""
    limit = stack["lambda"].get_account_settings()["AccountLimit"]["UnreservedConcurrentExecutions"]
    if limit >= ENOUGH_CONCURRENCY:
        yield ok("lambda quota", f"{limit} concurrent executions")
    else:
        fix = 'Ask for 1,000 under Service Quotas, AWS Lambda, "Concurrent executions".'
        yield warning("lambda quota", f"{limit} concurrent executions, which a few busy conversations use up", fix)


def status(stack: AwsAdministration) -> Iterator[Finding]:
    status, fix = stack.stack.status, f"Run {stack.command('deploy')}, which says what failed."
    if status in ("CREATE_COMPLETE", "UPDATE_COMPLETE"):
        yield ok("stack", f"{stack.name} is {status}")
    elif status == "UPDATE_ROLLBACK_COMPLETE":
        why = Stacks(stack["cloudformation"], stack.name).last_failure()
        yield warning("stack", f"its last update was rolled back. It failed at {why}", "Fix that, and deploy again.")
    elif status.endswith("PROGRESS"):
        yield warning("stack", f"{stack.name} is {status}", "Wait for it.")
    else:
        yield failed("stack", f"{stack.name} is {status}", fix)


def queues(stack: AwsAdministration) -> Iterator[Finding]:
    faults = [fault for queue in _CONSUMERS if (fault := queue_fault(stack, queue))]
    yield from faults or [ok("queues", "each has its function")]


def queue_fault(stack: AwsAdministration, queue: str) -> Finding | None:
    """Why a queue's messages do not reach its function, if they do not."""
    function = _CONSUMERS[queue]
    mappings = stack["lambda"].list_event_source_mappings(FunctionName=stack.resources[function])["EventSourceMappings"]
    if not mappings:
        fix = "CloudFormation does not notice that. Add the queue as that function's trigger, in Lambda's console."
        return failed("queues", f"the mapping of the queue {queue} to {function} has been deleted", fix)
    if all(each["State"] in ("Disabled", "Disabling") for each in mappings):
        fix = f"Run `aws lambda update-event-source-mapping --uuid {mappings[0]['UUID']} --enabled`."
        return failed("queues", f"the mapping of the queue {queue} to {function} is disabled", fix)
    return None


def dead_letters(stack: AwsAdministration) -> Iterator[Finding]:
    if count := _queued(stack, "EventDeadLetters"):
        fix = f"Fix the error in {stack.log_place}, and run {stack.command('redrive')}."
        yield failed("unstored events", f"{count} queued", fix)
    if count := _queued(stack, "OutboxDeadLetters"):
        why = stack.command("audit --query failed-deliveries")
        yield failed("dead letters", f"{count} queued", f"Fix what {why} shows, and run {stack.command('redrive')}.")
    else:
        yield ok("dead letters", "none")


def _queued(stack: AwsAdministration, resource: str) -> int:
    if (queue := stack.resources.get(resource)) is None:
        return 0
    name = "ApproximateNumberOfMessages"
    return int(stack["sqs"].get_queue_attributes(QueueUrl=queue, AttributeNames=[name])["Attributes"][name])


def event_sources(stack: AwsAdministration) -> Iterator[Finding]:
    fix = f"Make sure that it exists and is enabled, and run {stack.command('apply')}."
    for source, fault in EventSources(stack).faults(named_by(stack.store.triggers.all())):
        yield failed(source, fault, fix) if fault else ok(source, "it reaches the stack")
