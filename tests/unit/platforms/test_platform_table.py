"""A platform is one folder in the core, one in infra, and one row. Shared code learns the rest from its manifest."""

import ast
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from threadcrew import platforms
from threadcrew.api.routes.console.platforms import list_platforms
from threadcrew.domain.messages.message import Address, Author
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms import EXTERNAL, PLATFORMS
from threadcrew.platforms.contract import Home, Inbound, Lookups, Outbound, Part, Refused
from threadcrew_host import environment
from threadcrew_infra.config.platforms import PlatformSection, section_type
from threadcrew_infra.platforms import setup_type
from threadcrew_infra.platforms.contract import Setup
from threadcrew_infra.problem import Problem

ROOT = Path(__file__).parents[3]
CORE, INFRA = ROOT / "layers/core/threadcrew", ROOT / "infra/threadcrew_infra"
CONNECTION = App("1", public_key="00" * 32), Credentials("1:token", "secret", "http://127.0.0.1:9")
NOT_THE_PLATFORM = {
    ("api/mcp/results.py", "teams"): "the ordinary word",
    ("chat/terminal.py", "teams"): "the ordinary word",
    ("commands/people.py", "slack"): "an example in a command's help",
    ("commands/runtime.py", "discord"): "the library that shows whether the listener's extra is installed",
    ("domain/text/redaction.py", "slack"): "one of the words that placeholders of tokens are made of",
}


@pytest.mark.parametrize("name", PLATFORMS)
def test_each_row_has_the_adapters_that_its_manifest_promises(name):
    manifest, lookups = PLATFORMS[name], platforms.lookups(name, *CONNECTION)
    assert isinstance(lookups, Lookups)
    assert isinstance(platforms.outbound(name, *CONNECTION, Home(None, None, None)), Outbound)
    assert not manifest.webhooks or isinstance(platforms.inbound(name, *CONNECTION), Inbound)
    assert manifest.has_history == (type(lookups).history is not Lookups.history)
    assert bool(platforms.chat_moves(name, *CONNECTION)) == manifest.has_chat_moves
    assert manifest.hears_everything or platforms.deletions(name, *CONNECTION)
    assert not manifest.oauth_path or platforms.grants(name, *CONNECTION)


@pytest.mark.parametrize("name", EXTERNAL)
def test_each_external_row_has_a_section_a_set_up_and_the_form_of_its_ids(name):
    manifest, setup = EXTERNAL[name], setup_type(name)
    assert issubclass(section_type(name), PlatformSection)
    undescribed = {key for key, field in section_type(name).model_fields.items() if not field.description}
    assert undescribed <= set(PlatformSection.model_fields)
    assert setup(*CONNECTION).name == name
    assert f"{name}:" in setup.guide(url="https://example.com", config="threadcrew.yaml")
    assert bool(setup.listens_with) == bool(find_spec(f"threadcrew_infra.listeners.{name}"))
    assert re.fullmatch(manifest.typed_person_ids, manifest.example_person_id)


@pytest.mark.parametrize("package", [CORE, INFRA], ids=["core", "infra"])
def test_each_platforms_folder_has_a_row(package):
    folders = {file.parent.name for file in package.glob("platforms/*/__init__.py")}
    assert folders == set(PLATFORMS if package == CORE else EXTERNAL)


def test_shared_code_names_no_platform():
    """A comment may, since a platform's behaviour is often the reason for a rule."""
    names = re.compile("|".join(EXTERNAL), re.IGNORECASE)
    found = set()
    for package in (CORE, INFRA):
        for file in package.rglob("*.py"):
            path = file.relative_to(package).as_posix()
            is_shared = not names.search(path) and file != CORE / "platforms/__init__.py"
            if is_shared and names.search(source := file.read_text()):
                found |= {(path, name.lower()) for name in names.findall(_without_comments(source))}
    assert found == set(NOT_THE_PLATFORM)


def test_the_console_is_told_each_platforms_title_and_ids():
    told = {each.name: each for each in list_platforms().platforms}
    assert {name: each.title for name, each in told.items()} == {name: each.title for name, each in EXTERNAL.items()}
    for name, each in EXTERNAL.items():
        assert re.fullmatch(told[name].person_ids, each.example_person_id)
        assert re.fullmatch(told[name].person_ids, each.anonymous_prefix + each.example_person_id)
        assert told[name].room_ids
        assert not each.example_room_id or re.fullmatch(told[name].room_ids, each.example_room_id)
        assert not re.search(r"\(\?[^:=!]|\\[AZ]", told[name].person_ids + told[name].room_ids), "only Python has these"


@pytest.mark.parametrize("name", EXTERNAL)
def test_an_agent_on_a_host_inherits_no_secret_that_a_guide_names(name, monkeypatch):
    guide = setup_type(name)(*CONNECTION).guide(url="https://example.com", config="threadcrew.yaml")
    hidden = re.findall(r"(?:token|secret|password|encrypt\w*): \$\{(\w+)\}", guide)
    for variable in (*hidden, "DEPLOY_TOKEN"):
        monkeypatch.setenv(variable, "quince")
    assert hidden
    assert [each for each, value in environment.for_agents().items() if value == "quince"] == ["DEPLOY_TOKEN"]


def test_the_table_and_the_configuration_import_no_adapter_or_sdk():
    program = "import sys, threadcrew_infra.config.reader; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    heavy = r"threadcrew\.platforms\.\w+\.\w+|.*\.setup|slack_sdk|telegram|discord|aws_lambda_powertools|pynamodb"
    assert [name for name in loaded if re.fullmatch(heavy, name)] == []


def test_an_adapter_with_only_the_required_methods_falls_back():
    class Plain(Outbound):
        def render(self, markdown, *, live, people=()):
            return [markdown]

        def send(self, post, part):
            return "7"

        def edit(self, post, message_id, part):
            pass

    outbound, room = Plain(), Address("plain", "team", "room")
    assert outbound.echo(None, None, Part("hello")) == "7"
    assert outbound.order("7") < outbound.order("10")
    assert outbound.stream(None, None, None) is None
    assert Lookups().privacy(room) == "private"
    with pytest.raises(Refused):
        outbound.open_room(None, "topic")
    with pytest.raises(Refused):
        Lookups().find_member(Author("1", "Alice"), room)


def test_a_set_up_that_only_identifies_its_app_falls_back():
    class Plain(Setup):
        name = "telegram"

        def identify(self):
            return self.app.replace(user_id="42")

    setup = Plain(*CONNECTION)
    assert setup.attach("https://example.com") == "Telegram: have it post to https://example.com/telegram/webhook"
    assert [(found.status, found.detail) for found in setup.examine(None, "connect")] == [("ok", "the bot 42")]
    with pytest.raises(Problem, match="no install links"):
        setup.invitation("code", "")


def _without_comments(source):
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)
