"""The wake actions, against EC2's model in moto and a webhook of our own."""

import hmac
import json

import pytest
from moto import mock_aws

from tests.fakes.server import Webhook
from threadcrew.engines.aws.clients import BotocoreClients
from threadcrew.features.hosts.switches import NoTaggedInstance, Switches, WebhookRefused


def with_wake_action(crew, **action):
    crew.configure(bots={"coder": {"host": "server", "roles": ["member"]}}, hosts={"server": action})
    return crew.store.hosts.get("server")


def test_a_webhook_is_signed_over_its_time_and_body_and_must_accept(crew):
    with Webhook() as webhook:
        host = with_wake_action(crew, wake="webhook", url=webhook.url, secret="s3cret")
        switch = Switches(crew.deployment, None, "stack")
        switch(host, "wake")
        headers, body = webhook.requests[0].headers, webhook.requests[0].raw
        signed = hmac.new(b"s3cret", f"{headers['X-Threadcrew-Timestamp']}.".encode() + body, "sha256").hexdigest()
        assert (headers["X-Threadcrew-Signature"], json.loads(body)) == (
            f"v1={signed}",
            {"host": "server", "action": "wake"},
        )
        assert not [row for row in crew.table.rows.values() if b"s3cret" in row.body]

        webhook.status = 307
        with pytest.raises(WebhookRefused):
            switch(host, "sleep")


@mock_aws
def test_only_the_instance_with_this_stacks_and_hosts_tag_is_switched(crew):
    clients, host = BotocoreClients(), with_wake_action(crew, wake="EC2")
    switch, ec2 = Switches(crew.deployment, lambda: clients["ec2"], "stack"), clients["ec2"]
    with pytest.raises(NoTaggedInstance):
        switch(host, "wake")
    for value in ("stack/server", "stack/other", "other/server"):
        tags = [{"ResourceType": "instance", "Tags": [{"Key": "threadcrew-host", "Value": value}]}]
        ec2.run_instances(ImageId="ami-12345678", MinCount=1, MaxCount=1, TagSpecifications=tags)

    def states():
        return [each["Instances"][0]["State"]["Name"] for each in ec2.describe_instances()["Reservations"]]

    switch(host, "sleep")
    assert states() == ["stopped", "running", "running"]
    switch(host, "wake")
    assert states() == ["running"] * 3
