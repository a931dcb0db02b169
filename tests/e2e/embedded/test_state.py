"""The state directory, and what `threadcrew up` does with the configuration in it."""

import json
import os
import stat
import subprocess

import pytest

from tests.fakes import models, slack
from tests.machine import git
from tests.stack import COMMAND


def refusal(folder, *options):
    ran = subprocess.run(
        [*COMMAND, "up", "--port=0", *options],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert (ran.returncode, ran.stdout, "Traceback" in ran.stderr) == (2, "", False), ran.stderr
    return ran.stderr


def test_it_is_private_ignored_by_git_and_holds_no_secret_in_the_clear(alone, tmp_path):
    alone.state.path.mkdir(mode=0o755)
    alone.start()
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    assert (git(tmp_path, "ls-files").split(), stat.S_IMODE(alone.state.path.stat().st_mode)) == (
        ["threadcrew.yaml"],
        0o700,
    )
    stored = b"".join(path.read_bytes() for path in alone.state.path.rglob("*") if path.is_file())
    assert [each for each in (models.KEY, slack.TOKEN, alone.secret("PLATFORM_KEY")) if each.encode() in stored] == []


def test_without_a_configuration_file_the_stored_one_stays(alone, tmp_path):
    alone.start()
    alone.stop()
    (tmp_path / "threadcrew.yaml").unlink()
    alone.port = 0
    alone.launch()
    assert alone.outcome(alone.slack, said := alone.tell(alone.slack, "hello")) == "done"
    assert (alone.slack.texts(said), alone.run("login").stdout.startswith(alone.url)) == (
        ["concierge answers: hello"],
        True,
    )
    alone.kill()


def test_a_configuration_that_would_unlink_a_chat_needs_a_yes(alone, tmp_path):
    alone.start()
    alone.stop()
    (tmp_path / "threadcrew.yaml").write_text(json.dumps({}))
    assert [words in refusal(tmp_path) for words in (f"unlinks slack:{slack.TEAM}", "Add --yes")] == [True, True]
    assert alone.deployment.store.installations.get(f"slack:{slack.TEAM}").ended_by is None
    alone.launch("--yes")
    assert alone.deployment.store.installations.get(f"slack:{slack.TEAM}").ended_by == "unlinked"
    alone.kill()


@pytest.mark.parametrize("key", [None, "another"])
def test_a_missing_or_a_wrong_key_file_is_named(alone, tmp_path, key):
    alone.start()
    alone.stop()
    (alone.state.path / "key").write_text(key) if key else (alone.state.path / "key").unlink()
    assert "key is missing, or is not the key to this data" in refusal(tmp_path)


@pytest.mark.parametrize("names", [["notes.txt"], ["aws", "listener", "logs"], ["aws", "lock", "owner-token", "src"]])
def test_a_folder_of_other_files_is_not_taken_over(tmp_path, names):
    for name in names:
        (tmp_path / name).touch()
    assert "has other files in it" in refusal(tmp_path, "--state", ".")
    assert sorted(path.name for path in tmp_path.iterdir()) == names


def test_a_stopped_stack_can_be_exported(alone):
    alone.start()
    alone.stop()
    assert "Wrote " in alone.run("export", "backup.gz").stdout


def test_the_emulators_get_neither_a_real_key_nor_a_real_stacks_data(alone, tmp_path):
    alone.start()
    alone.stop()
    assert "has the data of a real stack" in refusal(tmp_path, "--emulate-aws")
    outside = {
        "models": {"default": {"provider": "openai", "name": "m", "api_key": "k"}},
        "telegram": {"bot_token": "1:a", "polling": True},
    }
    (tmp_path / "threadcrew.yaml").write_text(json.dumps(outside))
    assert "models.default, telegram: the emulators keep no key safe" in refusal(
        tmp_path, "--emulate-aws", "--state=new"
    )


def test_what_an_sdk_would_find_in_the_environment_reaches_no_model(alone):
    found = {"ANTHROPIC_AUTH_TOKEN": "FOUND-IN-THE-ENVIRONMENT", "OPENAI_ORG_ID": "FOUND-IN-THE-ENVIRONMENT"}
    alone.start(env=os.environ | found | {"HTTP_PROXY": alone.slack.url})
    assert [alone.run("ask", f"{bot} hello").returncode for bot in ("@anthropic", "@writer")] == [0, 0]
    assert "FOUND-IN" not in repr([dict(request.headers) for request in alone.models.requests])


def test_a_platform_that_is_down_keeps_no_other_from_starting_unless_its_token_is_new(alone, tmp_path, monkeypatch):
    alone.start()
    alone.stop()
    apps = alone.deployment.store.settings().apps
    monkeypatch.setattr(alone.slack, "respond", lambda _: None)
    alone.start()
    assert alone.outcome(alone.telegram, alone.tell(alone.telegram, "hello")) == "done"
    assert alone.deployment.store.settings().apps == apps
    alone.stop()
    (tmp_path / "threadcrew.yaml").write_text(json.dumps({"slack": alone.slack.config | {"bot_token": "xoxb-new"}}))
    assert "Slack did not answer" in refusal(tmp_path)
