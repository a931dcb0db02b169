"""Installing and configuring the host's program."""

import re
import subprocess
import sys
import tomllib

import pytest
from typer.testing import CliRunner

from threadcrew.wire.keys import PrivateKeys
from threadcrew_host.cli import app
from threadcrew_host.config import HostConfig
from threadcrew_host.home import Home, Identity, save
from threadcrew_infra.application import APPLICATION
from threadcrew_infra.config.reader import read_file
from threadcrew_infra.problem import Problem

AWS_AND_PLATFORMS = ("aws_lambda_powertools", "boto3", "botocore", "chalice", "pynamodb", "slack_sdk", "telegram")


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)

    def read(bot):
        (tmp_path / "host.yaml").write_text(f"bots:\n  Coder: {bot}")
        return read_file(tmp_path / "host.yaml", HostConfig, {}, "").bots["coder"]

    return read


def test_the_program_needs_no_aws_or_platform_library():
    needed = tomllib.loads((APPLICATION / "pyproject.toml").read_text())["project"]["dependencies"]
    assert not [name for name in needed if re.search("aws|boto|chalice|pynamo|slack|telegram", name)]
    modules = "threadcrew_infra.cli, threadcrew_host.daemon, " + ", ".join(
        f"threadcrew_host.runtimes.{name}" for name in ("acp", "openai", "openclaw")
    )
    program = f"import sys, {modules}; print([name for name in {AWS_AND_PLATFORMS} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("bot", "words"),
    [
        ("{runtime: docker}", "bots.coder.runtime"),
        ("{runtime: acp, workspace: '~'}", "bots.coder.command: the runtime acp needs this key"),
        ("{runtime: acp, command: [a]}", "either a workspace, or a repo"),
        ("{runtime: acp, command: [a], workspace: ~/nowhere}", "there is no such folder"),
        ("{runtime: acp, command: [a], repo: '~'}", "not the top of a git repository"),
        (
            "{runtime: openai, base_url: 'http://a', model: m, repo: '~'}",
            "bots.coder.repo: the runtime openai does not",
        ),
        ("{runtime: openclaw, url: 'http://a', token: t, concurrency: 0}", "bots.coder.concurrency"),
    ],
)
def test_a_mistake_in_its_configuration_is_named(read, bot, words):
    with pytest.raises(Problem, match=words):
        read(bot)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("bots: {}", "bots: write at least one entry, or allow created bots"),
        ("new_bots: {runtime: openai, folder: '~'}", "new_bots.runtime"),
        ("new_bots: {runtime: acp, command: [a]}", "new_bots.folder: this key is needed"),
        ("new_bots: {runtime: acp, folder: '~'}", "new_bots.command: the runtime acp needs this key"),
        ("new_bots: {runtime: acp, command: [a], folder: '~', token: t}", "new_bots.token: the runtime acp does not"),
        ("new_bots: {runtime: acp, command: [a], folder: '~', max: 3}", "unknown key. Write max_bots"),
        ("new_bots: {runtime: acp, command: [a], folder: '~', max_bots: 101}", "new_bots.max_bots"),
        ("new_bots: {runtime: openclaw, folder: '~', url: 'http://a'}", "new_bots.token: the runtime openclaw needs"),
        ("builder: {concurrency: 2}", "builder.command: this key is needed"),
        ("builder: {command: [a], agent_environment: [KEY]}", "builder.agent_environment.0: write NAME=value"),
        ("builder: {command: [a], agent_files: [/etc/hosts]}", "builder.agent_files.0: name a file in your home"),
        ("builder: {command: [a], readable: [~/nowhere]}", "builder.readable.0: there is no such file or folder"),
        ("builder: {command: [a], ports: [70000]}", "builder.ports.0"),
    ],
)
def test_a_mistake_about_created_bots_or_builds_is_named(tmp_path, monkeypatch, text, words):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "host.yaml").write_text(text)
    with pytest.raises(Problem, match=words):
        read_file(tmp_path / "host.yaml", HostConfig, {}, "")


def checked(tmp_path, text):
    (tmp_path / "host.yaml").write_text(text.replace("FOLDER", str(tmp_path)))
    result = CliRunner().invoke(app, ["check", "--config", str(tmp_path / "host.yaml")])
    return str(result.exception or result.output)


@pytest.mark.parametrize("section", ["bots: {{a: {{{}, workspace: FOLDER}}}}", "new_bots: {{{}, folder: FOLDER}}"])
@pytest.mark.parametrize(
    "agent",
    [
        "runtime: acp, command: [gemini, --acp, --yolo]",
        "runtime: acp, command: [gemini, --acp, -y]",
        "runtime: acp, command: [codex-acp, -c, approval_policy=never]",
        "runtime: openclaw, url: 'http://a', token: t",
    ],
)
def test_an_agent_that_asks_nothing_runs_only_if_that_is_accepted(tmp_path, section, agent):
    section = section.replace(", workspace: FOLDER", "") if "openclaw" in agent else section
    refusal = checked(tmp_path, section.format(agent))
    assert ("line 1" in refusal, "write `acts_without_asking: true`" in refusal) == (True, True)
    accepted = checked(tmp_path, section.format(f"{agent}, acts_without_asking: true"))
    assert ("is valid" in accepted, "acts_without_asking is set" in accepted) == (True, True)


def test_a_model_server_needs_no_such_word(tmp_path):
    assert checked(tmp_path, "bots: {a: {runtime: openai, base_url: 'http://a', model: m}}").endswith("is valid.\n")


def test_check_says_how_the_agents_will_be_run(tmp_path):
    said = checked(tmp_path, "new_bots: {runtime: acp, command: [npx, -y, gemini, --acp], folder: FOLDER}")
    assert all(words in said for words in ("new_bots: OpenCode", "asking switched on", "redacted", "trash for 30 days"))


def test_keys_that_others_can_read_are_not_used(tmp_path):
    home = Home(tmp_path)
    save(home.identity_file, Identity(PrivateKeys.generate(), "https://a.invalid", "laptop"))
    assert home.identity().host == "laptop"
    home.identity_file.chmod(0o640)
    with pytest.raises(Problem, match="chmod 600"):
        home.identity()


@pytest.mark.parametrize("url", ["http://gateway.invalid", "gateway.invalid", "laptop-0123"])
def test_a_code_is_sent_only_over_https(tmp_path, url):
    result = CliRunner().invoke(app, ["pair", url, "code", "--home", str(tmp_path)])
    assert "starting with https://" in str(result.exception)


def test_what_a_kill_left_of_a_save_is_dropped_and_what_was_saved_is_kept(tmp_path):
    home = Home(tmp_path)
    save(kept := home.folder("contexts") / "a.json", "words")
    for folder in (home.path, kept.parent):
        (folder / ".draft-0").write_text("half")
    home.drop_drafts()
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [kept]


def test_a_builder_that_may_have_no_sandbox_has_to_ask_unless_that_is_waived(tmp_path):
    builder = "builder: {{command: [gemini, --acp, --yolo]{}}}"
    assert "is valid" in checked(tmp_path, builder.format(""))
    assert "write `acts_without_asking: true`" in checked(tmp_path, builder.format(", require_sandbox: false"))
    accepted = checked(tmp_path, builder.format(", require_sandbox: false, acts_without_asking: true"))
    assert ("is valid" in accepted, "acts_without_asking is set" in accepted) == (True, True)
