"""An embedded stack with a host and an MCP server, and the ways into it, which fail unless their request succeeds."""

import json
import logging
import os
import subprocess
import threading
import uuid
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from pathlib import Path

from tests.applying import apply
from tests.bench import memory
from tests.fakes.models import KEY
from tests.fakes.tools import Tracker
from tests.machine import Machine
from tests.mcp_client import HEADERS
from tests.stack import COMMAND, HOSTED, Stack, until
from threadcrew_infra.api import Api
from threadcrew_infra.chat.attachments import Attached
from threadcrew_infra.chat.client import Client
from threadcrew_infra.config.reader import read_config

_EVERY_S = 0.004
_PLENTY = 10_000
_LIMITS = {f"{what}_per_author": _PLENTY for what in ("waits", "schedules", "waiting")} | {"task_tokens": 10**7}
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Workbench(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self._commands_mb = folder, 0

    def __enter__(self):
        with ExitStack() as running:
            stack = self.stack = running.enter_context(Stack(self.folder, **_LIMITS))
            self.tracker = running.enter_context(Tracker())
            logging.disable(logging.INFO)  # the server prints every logger of this process
            running.callback(logging.disable, logging.NOTSET)
            stack.config = {name: stack.config[name] for name in ("slack", "limits")} | {
                "models": {"default": stack.models.config()},
                "mcp": {"tracker": self.tracker.config},
                "bots": {"writer": {}, "researcher": {"tools": ["tracker"]}} | HOSTED,
            }
            stack.start(env=_ENVIRONMENT)
            self.store, self._token = stack.deployment.store, stack.state.read_owner_token()
            self.api = Api(stack.url, self._token)
            machine = Machine(stack, self.folder / "machine", direct=True)
            running.callback(_quietly, machine.close)
            machine.environment |= {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
            server = {"runtime": "openai", "base_url": f"{stack.models.url}/v1", "model": "m", "api_key": KEY}
            machine.bots["coder"] = server
            machine.start()
            self._pids = [stack.process.pid, machine.process.pid]
            self.push(running.pop_all())
        return self

    def write_config(self, bots=None, **sections):
        """Writes the usual configuration with these additions."""
        config = self.stack.config | sections | {"bots": self.stack.config["bots"] | (bots or {})}
        (self.folder / "threadcrew.yaml").write_text(json.dumps(config))

    def configure(self, **additions):
        self.write_config(**additions)
        stack, config = self.stack, read_config(self.folder / "threadcrew.yaml", {})
        with stack.owner.logging():
            apply(config, (stack.url, stack.preview_url), stack.deployment, stack.owner.write_secret)
            stack.owner.refresh()

    def fill(self, write, records):
        """Stores records directly, where making each through a way in would take minutes."""
        for start in range(0, len(records), 10):
            batch = self.store.batch(self.stack.deployment.clock())
            for record in records[start : start + 10]:
                write(batch, record)
            batch.commit()

    @contextmanager
    def watching_memory(self):
        """Yields a function that gives the MB that the block has added, at their peak."""
        for pid in self._pids:
            Path(f"/proc/{pid}/clear_refs").write_text("5")  # resets the peak
        self._commands_mb, before = 0, sum(map(memory.peak_of, self._pids))
        yield lambda: max(sum(map(memory.peak_of, self._pids)) - before, 0) + self._commands_mb

    def chat(self, text, *, ends="done", **details):
        """A mention in Slack, until its last reaction."""
        slack = self.stack.slack
        said = self.stack.tell(slack, text, **details)
        status = until(lambda: [each for each in slack.statuses(said)[-1:] if each != "received"], every=_EVERY_S)
        assert status == [ends], (status, slack.texts(said))
        return said

    def send(self, text, thread=None, file=None):
        """A message through the API, until its last status."""
        version = self.get("/rooms/owner")["version"]
        task = Client(self.api, thread or uuid.uuid4().hex).send(text, [Attached("log.txt", file)] if file else [])

        def ended():
            nonlocal version
            page = self.get("/rooms/owner/changes", after=version)
            version = page["version"]
            statuses = (each["statuses"][-1] for each in page["messages"] if each["task"] == task and each["statuses"])
            return [each for each in statuses if each != "received"]

        assert (status := until(ended, every=2 * _EVERY_S)) == ["done"], status
        return task

    def get(self, path, **query):
        """What a page of the web chat or the console asks for."""
        return self.api.call("GET", path, params=query)

    def mcp(self, tool, **arguments):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        headers = HEADERS | {"authorization": f"Bearer {self._token}"}
        reply = self.stack.http.post(f"{self.stack.url}/mcp", json=call, headers=headers).raise_for_status()
        assert not reply.json()["result"].get("isError"), reply.text
        return reply.json()["result"]["structuredContent"]

    def ask(self, *words):
        return self.command("ask", "--thread", uuid.uuid4().hex, *words)

    def command(self, *words):
        """Runs `threadcrew`. Its peak is sampled, because a child's `ru_maxrss` starts at its parent's size."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([*COMMAND, *words], cwd=self.folder, env=_ENVIRONMENT, text=True, **streams) as process:
            ended = threading.Event()

            def sample():
                while not ended.wait(0.02):
                    with suppress(OSError, TypeError):  # it has just ended
                        self._commands_mb = max(self._commands_mb, memory.peak_of(process.pid))

            threading.Thread(target=sample).start()
            output, errors = process.communicate()
            ended.set()
        assert process.returncode == 0, output + errors
        return output


def _quietly(action):
    with redirect_stdout(None):  # a machine prints its log as it stops
        action()
