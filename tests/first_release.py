"""Release 0.1.0, which is taken from git's history and runs on the emulators."""

import io
import json
import os
import subprocess
import tarfile
from pathlib import Path
from types import SimpleNamespace

from tests.simulation import BOTS
from tests.stack import COMMAND, Stack

RELEASE = "30cce42"


def extract_command(folder):
    """Unpacks the release, and returns its `threadcrew` command."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parent.parent)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    path = os.pathsep.join(str(folder / each) for each in ("layers/core", "infra", "host"))
    command = ["env", f"PYTHONPATH={path}", *COMMAND]
    where = subprocess.check_output([*command[:3], "-c", "import threadcrew; print(threadcrew.__file__)"], text=True)
    assert where.startswith(str(folder))
    return command


class OldStack(Stack):
    """Only the old release's own code reads and writes its records, so it has no markers."""

    def __init__(self, folder, command, **limits):
        super().__init__(folder, command=command, **limits)
        self.watch = SimpleNamespace(collect=lambda: None, collect_host=lambda *_: None, leaks=list)
        self.owner = SimpleNamespace(hosts=SimpleNamespace(add=self._add_host, remove=self._remove_host))
        model = {key: self.models.config()[key] for key in ("provider", "name", "base_url", "api_key")}
        sections = {name: self.config[name] for name in ("slack", "telegram", "discord", "limits")}
        self.config = sections | {"models": {"default": model}, "bots": dict(BOTS)}

    def start(self):
        self.write_config()
        self.launch()

    def write_config(self):
        (self.folder / "threadcrew.yaml").write_text(json.dumps(self.config))

    def launch_host(self, arguments, **options):
        return subprocess.Popen([*self.command, *arguments], stdin=subprocess.DEVNULL, **options)

    def sweep(self):
        """Its own sweeper runs each minute."""

    def _add_host(self, name):
        return json.loads(self.run("hosts", "add", name, "--json").stdout)["pairing_code"]

    def _remove_host(self, name):
        self.run("hosts", "remove", name)
