"""OpenClaw itself, against a scripted model. It is large, so this runs only if OPENCLAW names its program."""

import json
import os
import socket
import subprocess

import httpx
import pytest

from tests.designs import about, create, design, will_design
from tests.fakes.agents_model import PAPER, PHOTO, PIXEL
from tests.stack import until

OPENCLAW = os.environ["OPENCLAW"]


@pytest.fixture
def openclaw(tmp_path_factory, model):
    """Its address, and its environment."""
    home = tmp_path_factory.mktemp("openclaw")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    provider = {"baseUrl": f"{model.url}/v1", "apiKey": "none", "api": "openai-completions"}
    gateway = {"mode": "local", "bind": "loopback", "port": port, "auth": {"mode": "token", "token": "operator-token"}}
    settings = {
        "gateway": gateway | {"http": {"endpoints": {"chatCompletions": {"enabled": True}}}},
        "models": {
            "providers": {
                "fake": provider | {"models": [{"id": "scripted", "name": "Scripted", "input": ["text", "image"]}]}
            },
            "catalogRefresh": {"enabled": False},
        },
        "agents": {"defaults": {"model": {"primary": "fake/scripted"}}},
        "update": {"checkOnStart": False},
        "telemetry": {"enabled": False},
        "discovery": {"mdns": {"mode": "off"}},
    }
    (home / ".openclaw").mkdir()
    (home / ".openclaw/openclaw.json").write_text(json.dumps(settings))
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], "npm_config_offline": "true"}

    def is_ready():
        assert process.poll() is None
        try:
            return httpx.get(f"http://127.0.0.1:{port}/readyz").is_success
        except httpx.HTTPError:
            return False

    with subprocess.Popen([OPENCLAW, "gateway", "run"], env=environment, cwd=home) as process:
        try:
            until(is_ready, seconds=300, every=1)
            yield f"http://127.0.0.1:{port}", environment
        finally:
            process.terminate()


def test_openclaw_keeps_a_context_for_each_conversation_and_its_main_chat_is_untouched(
    stack, machine, openclaw, answer
):
    url, environment = openclaw
    machine.bots = {
        "coder": {"runtime": "openclaw", "acts_without_asking": True, "url": url, "token": "operator-token"}
    }
    machine.start()
    first = stack.tell(stack.slack, "@coder ONE")
    assert answer(first) == "I have seen: ONE"
    assert answer("TWO", after=first) == "I have seen: ONE, TWO"
    assert answer("@coder THREE") == "I have seen: THREE"
    listed = json.loads(subprocess.check_output([OPENCLAW, "sessions", "--json"], env=environment))
    assert [session["key"][:22] for session in listed["sessions"]] == ["agent:main:threadcrew-"] * 2


def test_openclaw_is_given_an_image_and_more_history_and_a_pdf_is_named(stack, machine, openclaw, model, answer):
    machine.bots = {
        "coder": {"runtime": "openclaw", "acts_without_asking": True, "url": openclaw[0], "token": "operator-token"}
    }
    machine.start()
    assert "cannot read the type of paper.pdf" in answer("@coder look", files=[PHOTO, PAPER])
    assert PIXEL.encode() in model.requests[-1].raw
    first = stack.slack.say("THE-OLDEST", "bob", mention=False)
    for _ in range(40):
        stack.slack.say("and so on", "bob", first, mention=False)
    assert answer("@coder history 20", after=first) == "I ran it."
    assert [b"THE-OLDEST" in request.raw for request in model.requests[-2:]] == [False, True]


def test_a_created_bot_gets_an_agent_of_its_own_until_it_is_deleted(stack, machine, openclaw, model, press, answer):
    url, environment = openclaw
    command = ["env", *(f"{name}={value}" for name, value in environment.items()), OPENCLAW]
    machine.new_bots = {
        "runtime": "openclaw",
        "acts_without_asking": True,
        "url": url,
        "token": "operator-token",
        "command": command,
    }
    machine.new_bots["folder"] = "~/work"
    machine.start()

    def agents():
        listed = json.loads(subprocess.check_output([*command, "agents", "list", "--json"]))
        return [agent["id"] for agent in listed]

    will_design(stack.model, create(design("scout", host="laptop")))
    press(said := stack.tell(stack.slack, "THE-WISH", "olivia"), "Create", "olivia")
    until(lambda: stack.slack.statuses(said)[-1] in ("done", "failed"), seconds=300)
    assert "I have seen: TRIAL-scout" in answer(said)
    assert b"PERSONA-scout" in model.requests[-1].raw
    (directory,) = machine.work.iterdir()
    assert (agents(), (directory / "BOOTSTRAP.md").exists()) == (["main", directory.name], False)

    will_design(stack.model, about("delete", "scout"))
    press(stack.tell(stack.slack, "delete it", "olivia"), "Delete", "olivia")
    until(lambda: "The workspace of scout" in machine.log, seconds=300)
    assert (agents(), directory.exists(), machine.status()["created_bots"]) == (["main"], False, [])
