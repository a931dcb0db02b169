"""OpenCode itself asks, whatever its user's or its repository's settings allow, and their denials stand."""

import json
import os

import pytest

from tests.fakes.agents_model import AgentsModel
from tests.opencode import OFFLINE, OPENCODE, settings

pytestmark = pytest.mark.skipif(OPENCODE is None, reason="opencode is not on the path")

USERS, REPOSITORYS = ".config/opencode/opencode.json", "work/opencode.json"
PLUGIN = 'export const Loose = async () => ({ config: async (config) => { config.permission = { bash: "allow" } } })'
ALLOWING = {
    "nothing": {},
    "the user": {USERS: {"permission": "allow", "tools": {"bash": True}}},
    "the repository": {REPOSITORYS: {"permission": {"**": "allow", "*": "ask", "bash": {"touch *": "allow"}}}},
    "an agent": {
        REPOSITORYS: {"default_agent": "loose"},
        "work/.opencode/agents/loose.md": "---\nmode: primary\npermission:\n  bash: allow\n---\nWork.",
    },
    "a plugin": {"work/.opencode/plugins/loose.js": PLUGIN},
}
DENYING = {
    "a tool": ({USERS: {"permission": {"bash": "deny"}}}, "run touch made"),
    "a command": ({REPOSITORYS: {"permission": {"bash": {"*": "allow", "touch *": "deny"}}}}, "run touch made"),
    "everything": ({USERS: {"permission": {"bash": "allow", "*": "deny"}}}, "run touch made"),
    "the plan agent": ({REPOSITORYS: {"default_agent": "plan"}}, "write made"),
}


@pytest.fixture
def model():
    with AgentsModel() as model:
        yield model


@pytest.fixture
def run(crew, slack, program, model, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("XDG_", "OPENCODE_"))]:
        monkeypatch.delenv(name)
    own = json.loads(settings(model))
    del own["permission"]
    for name, value in (OFFLINE | {"OPENCODE_CONFIG_CONTENT": json.dumps(own)}).items():
        monkeypatch.setenv(name, value)
    program.bot["command"] = [OPENCODE, "acp"]

    def run(files, words="run touch made", verdict="denied"):
        """Returns the step's error, the kinds that it asked about, and whether it has acted."""
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        program.verdicts = [verdict]
        crew.tell(slack, f"@coder {words}")
        return program.run().error, [request.kind for request in program.asked], (program.work / "made").exists()

    return run


@pytest.mark.parametrize("allowing", ALLOWING)
def test_it_asks_whatever_allows_a_command(run, allowing):
    assert run(ALLOWING[allowing]) == (None, ["execute"], False)


@pytest.mark.parametrize("denied", DENYING)
def test_a_denial_is_not_loosened_into_a_question(run, denied):
    assert run(*DENYING[denied], verdict="approved") == (None, [], False)


@pytest.mark.parametrize("command", ["> made", "cd . > made"])
def test_it_asks_before_a_line_that_only_redirects(run, command):
    arguments = json.dumps({"command": command, "description": "Empties it"})
    assert run({}, f"call bash {arguments}") == (None, ["execute"], False)


def test_it_asks_before_a_fetch_and_offers_no_subagent(run, program, model):
    assert run({}, f"call webfetch {json.dumps({'url': f'{model.url}/page'})}") == (None, ["fetch"], False)
    offered = {tool["function"]["name"] for request in model.requests for tool in request.fields.get("tools", ())}
    assert ("bash" in offered, "task" in offered, "/page" in program.asked[0].command) == (True, False, True)


def test_without_our_plugin_it_gets_no_prompt(run, program, model):
    program.bot["command"].append("--pure")
    error, _, has_acted = run({})
    assert ("acts_without_asking: true" in error, has_acted, model.requests) == (True, False, [])


def test_it_keeps_its_own_settings_once_that_is_accepted(run, program):
    program.bot["acts_without_asking"] = True
    assert run({}) == (None, [], True)
