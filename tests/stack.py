"""`threadcrew up` as a user runs it, with the fakes around it."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil
import pytest

from tests.fakes.iam import logical_id
from tests.fakes.platforms import SERVICES
from tests.fakes.providers import FakeModels
from tests.markers import Watch
from tests.simulation import BOTS
from threadcrew.app.sweeper import sweep
from threadcrew_infra.emulated import emulators
from threadcrew_infra.local import logs
from threadcrew_infra.local.administration import administration_of
from threadcrew_infra.state import StateDirectory

COMMAND = [sys.executable, "-m", "threadcrew_infra"]
HOSTED = {name: {"host": "laptop", "roles": ["member"]} for name in ("coder", "tester")}

ENGINES = ("embedded", "emulated")
on_the_emulators = pytest.mark.parametrize("engine", ["emulated"])
on_both_engines = pytest.mark.parametrize("engine", ENGINES)
"""A test without either mark runs on the embedded engine."""


def until(holds, seconds=90, every=0.05):
    deadline = time.monotonic() + seconds
    while not (value := holds()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(every)
    return value


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def processes_in(folder):
    """The ids of all processes that were started for the stack in this folder."""
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        try:
            if f"HOME={folder}".encode() in environment.read_bytes():
                found.append(int(environment.parent.name))
        except OSError:
            continue
    return found


class Stack(ExitStack):
    def __init__(self, folder, engine="embedded", command=COMMAND, **limits):
        super().__init__()
        self.folder, self.command, self.is_emulated = folder, command, engine == "emulated"
        self.state = StateDirectory(folder / ".threadcrew")
        for name, service in SERVICES.items():
            setattr(self, name, self.enter_context(service.fake()))
        self.models = self.enter_context(FakeModels())
        self.http = self.enter_context(httpx.Client(timeout=60, trust_env=False))
        self.config = {
            "models": {"default": self.models.config()} | {p: self.models.config(p) for p in ("anthropic", "bedrock")},
            "bots": BOTS | HOSTED | {provider: {"model": provider} for provider in ("anthropic", "bedrock")},
            **{chat.name: chat.config for chat in self.chats},
            "limits": {"requests_per_author_per_minute": 1000, **limits},
        }
        self.process, self.port, self.watch = None, 0, Watch(self)
        self.callback(self._find_no_leak)
        self.callback(self.stop)

    @property
    def chats(self):
        """The outside platforms' fakes. Each is also an attribute of its name, which a test may replace."""
        return [getattr(self, name) for name in SERVICES]

    @property
    def model(self):
        return self.models.script

    def start(self, *options, **streams):
        (self.folder / "threadcrew.yaml").write_text(json.dumps(self.config))
        self.launch(*options, **streams)
        self.owner = (emulators.administration_of if self.is_emulated else administration_of)(self.state)
        self.deployment, self.preview_url = self.owner.deployment, self.owner.preview_url
        if self.is_emulated:
            self.aws, self.resources, self._functions = self.owner.aws, self.owner.resources, self.owner.aws["lambda"]
        self.watch.plant()

    def launch(self, *options, **streams):
        """Only the process, until it is ready. It has no AWS region, and dummy keys only for the fake Bedrock."""
        streams.setdefault("env", {name: value for name, value in os.environ.items() if name != "AWS_DEFAULT_REGION"})
        self.process = subprocess.Popen(
            [*self.command, "up", "--port", str(self.port), *["--emulate-aws"] * self.is_emulated, *options],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stdin=subprocess.DEVNULL,
            **streams,
        )
        ready, self.public_url = self.process.stdout.readline().decode().split()
        assert ready == "ready:"
        self.url = self.state.addresses()["url"]
        self.port = httpx.URL(self.url).port  # a host finds it there again after a restart

    def kill(self):
        """Without warning, as a power cut would."""
        with self.process as process:
            process.kill()
        self.process = None

    def stop(self):
        if self.process:
            with self.process as process:
                try:
                    if process.poll() is None:
                        self.watch.collect()
                finally:
                    process.terminate()
            self.process = None
            return process.returncode
        return None

    def _find_no_leak(self):
        assert (leaks := self.watch.leaks()) == [], leaks

    def run(self, *arguments, **options):
        environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
        return subprocess.run(
            [*self.command, *arguments], cwd=self.folder, capture_output=True, text=True, env=environment, **options
        )

    def request(self, path, headers, body):
        method, headers = "GET" if body is None else "POST", {"content-type": "application/json", **headers}
        response = self.http.request(method, self.url + path, headers=headers, content=body)
        return response.status_code, response.text

    def deliver(self, chat, said):
        """Retries a 503, as the platforms do. Discord's messages go by its Gateway, and are stored a little later."""
        if chat is self.discord and "t" in said.body:
            chat.gateway.dispatch(said.body)
        else:
            _, reply = until(lambda: (response := self.request(*chat.webhook(said.body)))[0] == 200 and response)
            chat.acknowledged(said.body, reply)
        return said

    def tell(self, chat, *words, **details):
        return self.deliver(chat, chat.say(*words, **details))

    def outcome(self, chat, said, *, sweeping=False):
        """Waits for the request's last reaction, which follows all of its posts."""

        def ended():
            if sweeping:
                self.sweep()
            return [status for status in chat.statuses(said)[-1:] if status != "received"]

        return until(ended, every=0.5 if sweeping else 0.02)[0]

    def sweep(self):
        """Now, and not only at the next minute."""
        if self.is_emulated:
            self.invoke("sweeper", {})
        else:
            sweep(self.deployment, lambda: 55)

    def secret(self, name):
        if not self.is_emulated:
            return self.owner.storage.read_secret(name)
        resource = self.resources[name.title().replace("_", "")]
        return self.aws["secretsmanager"].get_secret_value(SecretId=resource)["SecretString"]

    def log_lines(self):
        if not self.is_emulated:
            return logs.lines(self.state)
        pages = self.aws["logs"].get_paginator("filter_log_events").paginate(logGroupName=self.resources["Logs"])
        return pages.search("events[].message")

    def invoke(self, function, event):
        name = self.resources[logical_id(function)]
        reply = self._functions.invoke(FunctionName=name, Payload=json.dumps(event))
        payload = reply["Payload"].read()
        assert "FunctionError" not in reply, payload
        return json.loads(payload or "null")
