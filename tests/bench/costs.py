"""Estimates the cost on AWS: counts what the emulated stack uses, and multiplies it by `prices.toml`.

- A hook in botocore (`meter/`) counts the calls of answers in Slack, and of sweeps. Each mention is delivered twice,
  and settings and secrets are read afresh for each answer.
- Lambda's time is what the emulator reports.
- An execution takes as many transitions as it enters states, plus two.
- A write to an index counts twice, and a deleted item is taken to be 2 KB.
- Lambda is taken to keep five long polls open on each queue.

The estimates leave out the model's price, cold starts, storage, free tiers and the listener on Fargate. Only the
streamed answer includes time spent waiting for the model. The run prints what each is made of. Most of an idle month is
secrets and alarms.
"""

import json
import os
import re
import time
import tomllib
from collections import Counter
from contextlib import contextmanager
from functools import cached_property
from math import ceil
from pathlib import Path
from unittest.mock import patch

import msgspec

from tests.fakes.chat import Sent
from tests.fakes.iam import RESOURCES
from tests.fakes.models import Slowly
from tests.sites import preview_of
from tests.stack import Stack, until
from threadcrew.domain.people.installations import CHECK_EVERY_S
from threadcrew.domain.task.effects import Check
from threadcrew_infra.state import EMULATED

HERE = Path(__file__).parent
PRICES = tomllib.loads((HERE / "prices.toml").read_text())
ANSWERS, SWEEPS, OTHERS, HOURS_A_MONTH = 20, 20, 5, 730
IMAGE = Sent("photo.png", bytes(1_000_000), "image/png")
PAGE_BYTES = 100_000
REFRESH_S = 1  # and as long between rounds, so that each reads its settings and secrets again, as rare traffic does
POLLS_AN_HOUR = 5 * 3600 / 20  # Lambda keeps five long polls of 20 s open on an idle queue
MODEL_S, STREAMS = 10, 2
SLOWER_BY = 4  # Lambda gives 512 MB under a third of a processor


class Meter:
    def __init__(self, stack):
        self._stack = stack

    def calls(self):
        used = Counter()
        for call in map(json.loads, (self._stack.state.path / EMULATED / "tmp/calls.jsonl").read_text().splitlines()):
            used.update(["aws_calls", call["operation"]])
            used.update(_billed(**call))
        return used

    def read(self):
        """All that has been used so far."""
        stack, used = self._stack, self.calls()
        for chat in (stack.slack, stack.telegram, stack.discord):
            used.update(name for method in chat.calls for name in (f"{chat.name} calls", f"{chat.name} {method}"))
        for line in stack.log_lines():
            used["log_kilobytes"] += len(line.encode()) / 1000
            used["sweeps"] += '"sweeping"' in line
            if report := re.search(r"Billed Duration: (\d+) ms\tMemory Size: (\d+)", line):
                milliseconds, megabytes = map(int, report.groups())
                seconds = milliseconds / 1000
                used.update(lambda_requests=1, lambda_seconds=seconds, lambda_gb_seconds=seconds * megabytes / 1024)
        used["transitions"] += transitions(stack.aws["stepfunctions"], stack.resources["StateMachine"])
        return used

    def during(self, rounds, act):
        before = self.read()
        for _ in range(rounds):
            act()
            time.sleep(REFRESH_S + 0.1)
        return self.read() - before

    @cached_property
    def sweep(self):
        idle = self.during(SWEEPS, lambda: self._stack.sweep())
        return _times(idle, 1 / idle["sweeps"])

    def each(self, rounds, act):
        """What one round uses, warm, and without the sweeps that came meanwhile."""
        sweep = self.sweep
        self.during(1, act)
        busy = self.during(rounds, act)
        return _times(busy - _times(sweep, busy["sweeps"]), 1 / rounds)


@contextmanager
def metered_stack(folder, **limits):
    with patch.dict(os.environ, PYTHONPATH=str(HERE / "meter")), Stack(folder, "emulated", **limits) as stack:
        stack.config["models"]["default"] |= {"input_price": 1, "output_price": 5}
        stack.start()
        meter = Meter(stack)
        meter.during(3, lambda: answer_in_slack(stack))
        yield stack, meter


def transitions(machines, machine):
    count = 0
    for execution in machines.list_executions(stateMachineArn=machine)["executions"]:
        history = machines.get_execution_history(executionArn=execution["executionArn"])["events"]
        count += 2 + sum(event["type"].endswith("StateEntered") for event in history)  # start and end
    return count


def _billed(service, operation, request, reply_bytes):
    if service == "sqs":  # and Lambda receives and deletes it
        return Counter(fifo_requests=3)
    if service != "dynamodb":
        return Counter({"secretsmanager": {"secret_reads": 1}, "s3": {"bucket_requests": 1}}.get(service, {}))
    if operation == "TransactWriteItems":
        return sum((_written(*write.values(), times=2) for write in request["TransactItems"]), Counter())
    if operation in ("PutItem", "DeleteItem", "UpdateItem"):
        return _written(request)
    keys = [key for table in request.get("RequestItems", {}).values() for key in table["Keys"]]
    units = max(ceil(reply_bytes / 4096), len(keys)) * (0.5 if "IndexName" in request else 1)
    items = [request["Key"]] if "Key" in request else keys
    return Counter(f"reads of {_kind(key['pk'])}" for key in items) + Counter(read_units=units)


def _written(write, times=1):
    """Each index is taken to lose an entry and gain one. What a delete removes is taken to be 2 KB, and indexed."""
    if item := write.get("Item"):
        size = sum(len(name) + len(str(*value.values()).encode()) for name, value in item.items())
        units, indexes = times * ceil(size / 1024), {"writes to due": 2} if "due_at" in item else {}
        indexes |= {f"writes to {_kind(item['listed_in'])}": 2} if "listed_in" in item else {}
    else:
        units, indexes = times * 2, {"writes to due": 1}
    partition = {f"writes to {_kind((item or write['Key'])['pk'])}": units}
    return Counter(indexes | partition, table_write_units=units, write_units=units + sum(indexes.values()))


def _kind(partition):
    return partition["S"].partition("#")[0]


def dollars(used, slower_by=1):
    used = used + Counter(lambda_gb_seconds=used["lambda_gb_seconds"] * (slower_by - 1))
    return sum(used[name] * price for name, price in PRICES["per_million"].items()) / 1e6


def answer_in_slack(stack, files=()):
    """Slack delivers a mention in a channel twice."""
    said = stack.tell(stack.slack, "What is new?", files=files)
    said.body["event"]["type"] = "message"
    stack.deliver(stack.slack, said)
    assert stack.outcome(stack.slack, said) == "done"
    until(lambda: not stack.deployment.store.overdue(time.time() + 3600).conversations)


def stream_slowly(stack):
    stack.model.reply = Slowly(*[0.5, "Some more words. "] * 2 * MODEL_S)


def answer_in(stack, chat):
    """In Discord, the platform worker first reads what we have not heard of the thread."""
    assert stack.outcome(chat, stack.tell(chat, "What is new?")) == "done"
    until(lambda: not stack.deployment.store.overdue(time.time() + 600).conversations)


def _check(stack, installations):
    for installation in installations:
        stack.invoke("installation_worker", msgspec.to_builtins(Check(installation.key)))


def _times(used, factor):
    return Counter({name: amount * factor for name, amount in used.items()})


def _remark(used):
    units = ("aws_calls", "transitions", "write_units", "read_units", "lambda_requests", "lambda_gb_seconds")
    return ", ".join(f"{used[name]:.3g} {name.replace('_', ' ')}" for name in units)


def measure(folder):
    with metered_stack(folder, refresh_s=REFRESH_S) as (stack, meter):
        sweep, each = meter.sweep, meter.each
        answer = each(ANSWERS, lambda: answer_in_slack(stack)) + Counter(http_requests=2)
        with_image = each(OTHERS, lambda: answer_in_slack(stack, [IMAGE])) + Counter(http_requests=2)
        in_discord = each(OTHERS, lambda: answer_in(stack, stack.discord)) + Counter(http_requests=1)
        preview = preview_of(stack.deployment, {"index.html": os.urandom(PAGE_BYTES)})
        viewed = each(OTHERS, lambda: stack.http.get(preview).raise_for_status()) + Counter(http_requests=1)
        installations = list(stack.deployment.store.installations.all())
        checks = _times(each(OTHERS, lambda: _check(stack, installations)), 3600 / CHECK_EVERY_S)
        stream_slowly(stack)
        streamed = each(STREAMS, lambda: answer_in_slack(stack)) + Counter(http_requests=2)
    yield "1,000 answers, $", 1000 * dollars(answer), 0.15, f"each: {_remark(answer)}"
    yield f"  if Lambda is {SLOWER_BY} times slower", 1000 * dollars(answer, SLOWER_BY), None, ""
    yield f"  streamed for {MODEL_S} s", 1000 * dollars(streamed), None, f"each: {_remark(streamed)}"
    yield "  with a 1 MB image", 1000 * dollars(with_image), None, f"each: {_remark(with_image)}"
    yield "  in a Discord thread", 1000 * dollars(in_discord), None, f"each: {_remark(in_discord)}"
    yield "1,000 requests to a preview, $", 1000 * dollars(viewed), None, f"each: {_remark(viewed)}"

    polling = Counter(fifo_requests=POLLS_AN_HOUR, queue_requests=POLLS_AN_HOUR)
    hour = _times(sweep, 60) + polling + checks + Counter(bucket_requests=1)
    fixed, optional = (
        sum(PRICES[table].get(each["Type"], 0) for each in RESOURCES.values())
        for table in ("per_month", "optional_per_month")
    )
    remark = (
        f"${fixed:.2f} secrets and alarms, ${HOURS_A_MONTH * dollars(polling):.2f} polling; an hour: {_remark(hour)}"
    )
    yield "an idle month, $", fixed + HOURS_A_MONTH * dollars(hour), 3, remark
    checked = HOURS_A_MONTH * dollars(checks)
    count = len(installations)
    yield "  of it, checking installations", checked, None, f"{count} of them, ${checked / count:.4f} each"
    yield "  the optional dashboard", optional, None, ""
