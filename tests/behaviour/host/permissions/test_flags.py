"""Agents are started with asking switched on. The names and modes are those in each agent's source."""

import json

import pytest

from tests.machine import AGENT

CLAUDE = "@agentclientprotocol/claude-agent-acp"
ADVICE = "write `acts_without_asking: true`"


@pytest.fixture
def run(crew, slack, program, monkeypatch):
    """Runs a step with an agent of this name, which starts in the first of these modes."""

    def run(name, modes, words="mode", **details):
        program.bot["command"] = [*AGENT, f"--name={name}"]
        monkeypatch.setenv("AGENT_MODES", modes)
        run.said = crew.tell(slack, f"@coder {words}", **details)
        return program.run()

    return run


@pytest.mark.parametrize(
    ("name", "modes", "expected"),
    [
        ("gemini-cli", "yolo,default", "default"),
        ("gemini-cli", "autoEdit,default", "default"),
        ("gemini-cli", "plan,default", "plan"),
        (CLAUDE, "bypassPermissions,default", "default"),
        ("@zed-industries/claude-code-acp", "acceptEdits,default", "default"),
        (CLAUDE, "dontAsk,default", "dontAsk"),
        ("@agentclientprotocol/codex-acp", "agent,read-only", "read-only"),
        ("codex-acp", "full-access,read-only", "read-only"),
        ("another", "code,default", "code"),
    ],
)
def test_a_new_session_and_a_loaded_one_are_in_a_mode_that_asks(run, name, modes, expected):
    assert run(name, modes).text == f'"{expected}"\nfinished'
    again = run(name, modes, "mode\nrecall", after=run.said)
    assert again.text.startswith(f'"{expected}"earlier: mode')


def test_claude_code_gets_rules_that_ask_and_none_that_would_outrank_a_denial(run):
    meta = json.loads(run(CLAUDE, "default", "meta").text.removesuffix("finished"))
    rules = meta["claudeCode"]["options"]["settings"]["permissions"]["ask"]
    assert ("Bash(**)" in rules, [rule for rule in rules if rule.isalpha()]) == (True, [])


@pytest.mark.parametrize(("name", "modes"), [("another", "yolo,default"), ("codex-acp", "auto"), ("OpenCode", "build")])
def test_an_agent_that_will_not_ask_gets_no_prompt_until_that_is_accepted(slack, program, run, name, modes):
    run(name, modes, "do touch made")
    assert ("acts_without_asking: true" in slack.texts(run.said)[-1], list(program.work.iterdir())) == (True, [])
    program.bot["acts_without_asking"] = True
    assert run(name, modes).text.startswith(f'"{modes.split(",")[0]}"')


def test_a_created_bots_agent_has_to_ask_too(crew, slack, program, publish, monkeypatch):
    monkeypatch.setenv("AGENT_MODES", "yolo")
    publish()
    crew.tell(slack, "@scout hello")
    assert ADVICE in program.run().error
    program.new_bots["acts_without_asking"] = True
    crew.tell(slack, "@scout hello")
    assert program.run().text == "finished"


def test_an_agent_that_stops_asking_in_mid_turn_fails_its_step(run):
    update = json.dumps({"sessionUpdate": "current_mode_update", "currentModeId": "acceptEdits"})
    assert ADVICE in run(CLAUDE, "default", f"update {update}").error


@pytest.mark.parametrize("place", [".gemini", "work/.gemini"])
@pytest.mark.parametrize(
    ("name", "rules", "is_refused"),
    [
        ("settings.json", '{"tools": {"allowed": ["run_shell_command"]}} // mine', True),
        ("settings.json", '{"tools": {"allowed": ["run_shell_command(git status)"]}}', False),
        ("policies/a.toml", '[[rule]]\ntoolName = ["write_file"]\ndecision = "allow"', True),
        (
            "policies/a.toml",
            '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "ls"\ndecision = "allow"',
            False,
        ),
        ("policies/a.toml", '[[rule]]\ntoolName = "*"\ndecision = "deny"', False),
    ],
)
def test_a_rule_by_which_gemini_cli_may_do_anything_is_named(run, tmp_path, place, name, rules, is_refused):
    (path := tmp_path / place / name).parent.mkdir(parents=True)
    path.write_text(rules)
    assert (str(path) in (run("gemini-cli", "default").error or "")) is is_refused
