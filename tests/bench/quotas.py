"""Calculates which limit binds first as the rate of answers rises. This is no load test.

It counts what one answer uses, as `costs.py` does, while the model streams for ten seconds. It then divides each limit
by that count. The limits are AWS's defaults in us-east-1, and have not been compared with an account's.

Past the limits in `docs/performance.md` come Step Functions' starts at 150 answers a second, for those that have an
execution (raise the quota), the index shards of `store/archive.py` at 174 (add shards, with a migration), and the reads
of one installation's record at 300 (use several installations).
"""

from collections import Counter
from functools import partial
from typing import NamedTuple

from tests.bench import costs
from tests.fakes.iam import RESOURCES
from tests.fakes.slack import TIERS
from threadcrew.domain.settings import Limits
from threadcrew.engines.aws.dynamo import DUE_SHARDS, LIST_SHARDS
from threadcrew.store.keys import USAGE_SHARDS

RATES = 1, 100, 1000
PARTITION_WRITES, PARTITION_READS = 1000, 3000


class Quota(NamedTuple):
    name: str
    counts: str
    """The name of what an answer uses of it."""
    per_second: float
    remedy: str


def _of_the_template():
    queue, functions = RESOURCES["Outbox"]["Properties"], (each.get("Properties", {}) for each in RESOURCES.values())
    assert "FifoThroughputLimit" not in queue, "the queue's quota is now another"
    assert not any("ReservedConcurrentExecutions" in each for each in functions), "they no longer share one pool"
    throttle = RESOURCES["HttpApi"]["Properties"]["DefaultRouteSettings"]["ThrottlingRateLimit"]
    return [
        Quota("the route's throttle", "http_requests", throttle, "ThrottlingRateLimit in the template"),
        Quota("SQS FIFO", "SendMessage", 300, "high-throughput mode in the template"),
        Quota("Lambda concurrency", "lambda_seconds", 1000, "quota"),
    ]


AWS = [  # in us-east-1
    *_of_the_template(),
    Quota("a new table's writes", "table_write_units", 4000, "grows by itself, or WarmThroughput"),
    Quota("a new table's reads", "read_units", 12_000, "grows by itself, or WarmThroughput"),
    Quota("the table's writes", "table_write_units", 40_000, "quota"),
    Quota("the table's reads", "read_units", 40_000, "quota"),
    Quota("index `due`", "writes to due", DUE_SHARDS * PARTITION_WRITES, "DUE_SHARDS"),
    *(
        Quota(f"index `lists`, {name}", f"writes to {name}", LIST_SHARDS * PARTITION_WRITES, "LIST_SHARDS")
        for name in ("unfinished", "audit", "messages")
    ),
    Quota("usage counts", "writes to USAGE", USAGE_SHARDS * PARTITION_WRITES, "USAGE_SHARDS"),
    Quota("one installation's record", "reads of INSTALLATION", PARTITION_READS, "more installations"),
    Quota("Lambda requests", "lambda_requests", 10_000, "rises with concurrency"),
    Quota("API Gateway", "http_requests", 10_000, "quota"),
    Quota("Secrets Manager", "secret_refreshes", 10_000, "limits.refresh_s"),
]
EXECUTIONS = [
    Quota("state transitions", "transitions", 1500, "quota"),
    Quota("StartExecution", "StartExecution", 300, "quota"),
    Quota("SendTaskSuccess", "SendTaskSuccess", 500, "quota"),
]
PLATFORMS = [
    Quota("Slack chat.postMessage", "answers", 1, "each channel"),
    Quota("Slack events", "http_requests", 30_000 / 3600, "each workspace"),
    Quota("Telegram, a group", "telegram sendMessage", 20 / 60, "each group"),
    Quota("Telegram, all calls", "telegram calls", 30, "the whole bot"),
    Quota("Discord, all calls", "discord calls", 50, "the whole bot"),
]
ORNAMENT = [  # past these it is skipped, and no answer waits
    Quota(f"Slack {method}", f"slack {method}", TIERS[method] / 60, "each workspace")
    for method in ("reactions.remove", "reactions.add", "chat.startStream", "chat.appendStream")
]


def _used(stack, meter):
    """By an answer in Slack, with the calls that the other platforms get for one of theirs.

    Of these, only an answer in a Discord thread has an execution, since its history is fetched first.
    """
    costs.stream_slowly(stack)
    used = meter.each(costs.STREAMS, partial(costs.answer_in_slack, stack)) + Counter(http_requests=2, answers=1)
    for chat in (stack.telegram, stack.discord):
        there = meter.each(1, partial(costs.answer_in, stack, chat))
        used.update({name: count for name, count in there.items() if name.startswith(chat.name)})
        used.update({quota.counts: there[quota.counts] for quota in EXECUTIONS if chat is stack.discord})
    return used + Counter(secret_refreshes=used["lambda_seconds"] / Limits().refresh_s)


def measure(folder):
    with costs.metered_stack(folder) as (stack, meter):
        used = _used(stack, meter)
    groups = {"AWS": AWS, "with an execution each": EXECUTIONS, "a platform": PLATFORMS, "with ornament": ORNAMENT}
    answers = {quota: quota.per_second / used[quota.counts] for quotas in groups.values() for quota in quotas}
    for title, quotas in groups.items():
        yield f"answers a second: {title}", min(map(answers.get, quotas)), None, "a calculation"
        for quota in sorted(quotas, key=answers.get):
            uses = f"uses {used[quota.counts]:.3g} of {quota.per_second:.5g}; {quota.remedy}"
            yield f"  {quota.name}", answers[quota], None, uses
    del used["transitions"]  # a plain answer has none
    for rate in RATES:
        passed = sum(answers[quota] < rate for quota in AWS)
        yield f"{rate:,} a second, $ an hour", 3600 * rate * costs.dollars(used), None, f"past {passed} of AWS's limits"
