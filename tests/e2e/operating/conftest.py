import json
import os
import re
import shutil
import sys
import time
from typing import NamedTuple

import pytest

from tests.fakes.models import Script
from tests.markers import secrets_in
from tests.stack import Stack
from threadcrew_infra import cli
from threadcrew_infra.application import APPLICATION
from threadcrew_infra.cloud import sam_build
from threadcrew_infra.emulated import emulators, template
from threadcrew_infra.emulated.deployer import uploader
from threadcrew_infra.state import StateDirectory


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code in (0, 1), self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The one line of a command that has failed."""
        (line,) = self.err.splitlines()
        assert (self.code, line[:7]) == (2, "error: ")
        return line


@pytest.fixture(scope="package")
def own_stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("operated"), refresh_s=1, step_attempts=1) as stack:
        stack.start()
        yield stack


@pytest.fixture
def stack(own_stack):
    """These tests change the configuration, so they have a stack of their own."""
    own_stack.models.script = Script()
    return own_stack


@pytest.fixture
def in_process(tmp_path, monkeypatch, capfd):
    """The command, in this process to save its start."""
    monkeypatch.chdir(tmp_path)

    def in_process(*words):
        monkeypatch.setattr(sys, "argv", ["threadcrew", *map(str, words)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return Ran(ended.value.code or 0, *capfd.readouterr())

    return in_process


@pytest.fixture
def beside_the_stack(stack, tmp_path):
    (tmp_path / ".threadcrew").symlink_to(stack.folder / ".threadcrew")


@pytest.fixture
def run(stack, beside_the_stack, in_process, tmp_path):
    """The command. Keywords replace sections of the stack's configuration."""

    def run(*words, **sections):
        (tmp_path / "threadcrew.yaml").write_text(json.dumps(stack.config | sections))
        stack.watch.secrets.update(each for each in secrets_in(sections) if len(each) > 12)  # not "wrong"
        return in_process(*words)

    yield run
    assert run("apply", "--yes").code == 0


@pytest.fixture(scope="package")
def aws(tmp_path_factory):
    with emulators.running(StateDirectory(tmp_path_factory.mktemp("account"))) as running:
        yield running


@pytest.fixture
def account(aws, monkeypatch):
    """The emulators, as the AWS account of whoever runs the command."""
    for name, value in {
        "AWS_ENDPOINT_URL": aws.url,
        "AWS_ENDPOINT_URL_SFN": aws.step_functions_url,
        "AWS_ACCESS_KEY_ID": "ak",
        "AWS_SECRET_ACCESS_KEY": "sk",
    }.items():
        monkeypatch.setenv(name, value)
    return aws


@pytest.fixture
def built(account, tmp_path, monkeypatch):
    """Takes the place of the build, whose wheels the emulator cannot run. A test may change the template."""
    if not (sam := shutil.which("sam", path=APPLICATION / ".venv-sam/bin") or shutil.which("sam")):
        pytest.skip("there is no SAM CLI: run `make artifacts`")
    (tmp_path / "metadata.json").write_text(json.dumps({"telemetryEnabled": False, "lastVersionCheck": time.time()}))
    monkeypatch.setenv("__SAM_CLI_APP_DIR", str(tmp_path))
    monkeypatch.setenv("PATH", os.pathsep.join([sam.removesuffix("/sam"), os.environ["PATH"]]))
    monkeypatch.setenv("SAM_CLI_POLL_DELAY", "0.2")
    translated = template.translate(APPLICATION, uploader(account))
    template.point_at(account, translated)

    def build(_application, into, _architecture):
        into.mkdir(parents=True, exist_ok=True)
        (into / "template.yaml").write_text(json.dumps(translated))
        return (into / "template.yaml").resolve()

    monkeypatch.setattr(sam_build, "build", build)
    return translated


@pytest.fixture
def installed(stack, run):
    """Carol installs the Slack app in a workspace. Gives the address that her browser comes back to, and its page."""

    def installed(team):
        run("apply", "--yes", slack=stack.config["slack"] | stack.slack.client)
        link = re.search(r"\S+/oauth/v2/authorize\S+", run("install", "slack").out)[0]
        return (back := stack.slack.authorize(link, team, "carol")), stack.http.get(back)

    return installed
