"""The fake's events are Feishu's: the vendor's SDK decrypts, verifies and parses each, and knows all its fields."""

import json
import subprocess

import pytest

from tests.fakes.feishu import FakeFeishu, samples
from threadcrew.platforms.feishu.inbound import FeishuInbound
from threadcrew_infra.application import APPLICATION

PYTHON = APPLICATION / ".venv-lark/bin/python"
SCRIPT = APPLICATION / "tests/fakes/feishu/vendors_reader.py"


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(each) for key, each in value.items() if each is not None}
    return [*map(without_nulls, value)] if isinstance(value, list) else value


@pytest.mark.skipif(not PYTHON.exists(), reason="needs `make .venv-lark/ready`")
def test_the_sdk_takes_every_event_whole_and_refuses_what_we_refuse():
    with FakeFeishu() as feishu:
        *events, challenge = samples.every_event(feishu)
        path, headers, body = feishu.webhook(events[0])
        forged = [
            (path, headers | {"x-lark-request-nonce": "0"}, body),
            feishu.webhook(events[0], secret="wrong"),
            feishu.webhook(challenge | {"token": "wrong"}),
        ]
        webhooks, inbound = [*map(feishu.webhook, [*events, challenge]), *forged], FeishuInbound(*feishu.app)
        given = feishu.config | {"webhooks": [(path, headers, body.decode()) for path, headers, body in webhooks]}
        ours = [inbound.is_authentic(headers, body, feishu.clock()) for _, headers, body in webhooks]
    ran = subprocess.run([PYTHON, "-I", SCRIPT], input=json.dumps(given), capture_output=True, text=True, check=True)
    statuses, replies, parsed = zip(*json.loads(ran.stdout.splitlines()[-1]), strict=True)
    assert [status == 200 for status in statuses] == ours == [True] * (len(events) + 1) + [False] * len(forged)
    assert without_nulls([*parsed[: len(events)]]) == without_nulls(events)
    assert json.loads(replies[len(events)]) == json.loads(inbound.read(webhooks[len(events)][2]).reply)
