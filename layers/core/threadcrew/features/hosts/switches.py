"""The wake actions: a tagged EC2 instance, or a signed webhook."""

import hmac
import json
from collections.abc import Callable
from typing import Any, Literal

import urllib3

from threadcrew.deployment import Deployment
from threadcrew.domain.hosts.host import Host

TAG = "threadcrew-host"
_NOT_GONE = ["pending", "running", "stopping", "stopped"]


class NoTaggedInstance(Exception):
    pass


class WebhookRefused(Exception):
    pass


class Switches:
    def __init__(self, deployment: Deployment, ec2: Callable[[], Any], stack: str) -> None:
        self._deployment = deployment
        self._ec2 = ec2
        self._stack = stack

    def __call__(self, host: Host, action: Literal["wake", "sleep"]) -> None:
        if host.wake and host.wake.url:
            self._call_webhook(host.name, host.wake.url, action)
        else:
            self._switch_instance(host.name, action)

    def _switch_instance(self, host: str, action: str) -> None:
        ec2 = self._ec2()
        filters = [
            {"Name": f"tag:{TAG}", "Values": [f"{self._stack}/{host}"]},
            {"Name": "instance-state-name", "Values": _NOT_GONE},
        ]
        reservations = ec2.describe_instances(Filters=filters)["Reservations"]
        ids = [instance["InstanceId"] for reservation in reservations for instance in reservation["Instances"]]
        if ids:
            (ec2.start_instances if action == "wake" else ec2.stop_instances)(InstanceIds=ids)
        elif action == "wake":
            raise NoTaggedInstance

    def _call_webhook(self, host: str, url: str, action: str) -> None:
        body, timestamp = json.dumps({"host": host, "action": action}).encode(), int(self._deployment.clock())
        secret = self._deployment.secret_store.host_keys().webhooks[host]
        signature = hmac.new(secret.encode(), b"%d.%s" % (timestamp, body), "sha256").hexdigest()
        headers = {
            "Content-Type": "application/json",
            "X-Threadcrew-Timestamp": str(timestamp),
            "X-Threadcrew-Signature": f"v1={signature}",
        }
        response = urllib3.request(
            "POST", url, body=body, headers=headers, timeout=5, retries=False, redirect=False, preload_content=False
        )
        response.close()  # its body may have any size
        if not 200 <= response.status < 300:
            raise WebhookRefused
