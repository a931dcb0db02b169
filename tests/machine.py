"""`threadcrew host` as a user runs it, on a machine with a home directory of its own."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import NamedTemporaryFile

from tests.fakes.line import Line
from tests.stack import COMMAND, until
from threadcrew_host.home import Home

AGENT = [sys.executable, str(Path(__file__).parent / "fakes/agent.py")]
BUILDER = {"command": AGENT, "readable": [sys.base_prefix, AGENT[1]]}


def git(where, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", "-C", where, *identity, *arguments], text=True, stderr=subprocess.STDOUT)


def executed(arguments, **options):
    return subprocess.Popen([*COMMAND, *arguments], stdin=subprocess.DEVNULL, **options)


def _written(file):
    file.seek(0)
    return file.read()


class Machine(ExitStack):
    def __init__(self, stack, folder, *, direct=False, launch=executed):
        super().__init__()
        self._launch = launch
        self.stack, self.folder, self.home = stack, folder, folder / ".threadcrew-host"
        self.work = folder / "work"
        self.work.mkdir(parents=True)
        self.environment = {"HOME": str(folder), "PATH": os.environ["PATH"], "PYTHONUTF8": "1"}
        self.bots = {name: {"runtime": "acp", "command": AGENT, "workspace": "~/work"} for name in ("coder", "tester")}
        self.new_bots = self.builder = None
        self.mcp = {}
        self.line, self.process = self.enter_context(Line(stack.port)), None
        self.callback(lambda: stack.process and stack.owner.hosts.remove("laptop"))
        self.callback(self.stop)
        paired = self.run("pair", stack.url if direct else self.line.url, stack.owner.hosts.add("laptop"))
        assert paired.returncode == 0, paired.stderr
        self._keys = Home(self.home).identity().keys

    def run(self, *arguments):
        with NamedTemporaryFile("w+", encoding="utf-8") as stdout, NamedTemporaryFile("w+", encoding="utf-8") as stderr:
            code = self._command(arguments, stdout, stderr).wait(90)
            return subprocess.CompletedProcess(arguments, code, *(_written(file) for file in (stdout, stderr)))

    def _command(self, arguments, stdout, stderr):
        return self._launch(["host", *arguments], cwd=self.folder, env=self.environment, stdout=stdout, stderr=stderr)

    def start(self):
        settings = {"bots": self.bots, "new_bots": self.new_bots, "builder": self.builder}
        settings |= {"mcp": self.mcp} if self.mcp else {}  # release 0.1.0 does not know the key
        (self.folder / "host.yaml").write_text(json.dumps(settings))
        with (self.folder / "host.log").open("w") as log:
            self.process = self._command(["run"], log, log)
        until(lambda: "Connected" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log

    def stop(self, *, kill=False):
        if process := self.process:
            process.kill() if kill else process.terminate()
            self.process = None
            print(self.log)
            self.stack.watch.collect_host(self._keys, bytes(self.line.heard), self.log, json.dumps(self.journal))
            return process.wait(60)
        return None

    @property
    def log(self):
        return (self.folder / "host.log").read_text()

    @property
    def journal(self):
        return [json.loads(path.read_text()) for path in self.home.glob("journal/*.json")]

    def status(self):
        return json.loads(self.run("status", "--json").stdout)

    def pid_in(self, name):
        """Of a shell that has written it there."""
        return int(until(lambda: (self.work / name).exists() and (self.work / name).read_text()))
