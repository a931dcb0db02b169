"""What the functions do before their first event."""

import gc
import random
import runpy
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import FakeTelegram
from threadcrew.app import preloading
from threadcrew.engines.aws import bootstrap
from threadcrew_infra.application import APPLICATION

PROVIDERS = {"openai", "anthropic", "bedrock"}


@pytest.fixture
def start(crew, monkeypatch):
    """Initialises a function on the simulation. Returns what it imported ahead, and the deployments that it made."""
    seen = SimpleNamespace(imported=set(), deployments=[])

    def note_import(name):
        assert find_spec(name)
        seen.imported |= set(name.split("."))

    def in_lambda(**_):
        seen.deployments.append(crew.deployment)
        return crew.deployment

    def start(function):
        crew.deployment.refresh()
        seen.handler = runpy.run_path(str(APPLICATION / f"functions/{function}/handler.py"))
        return seen

    monkeypatch.setattr(preloading, "import_module", note_import)
    monkeypatch.setattr(bootstrap, "in_lambda", in_lambda)
    monkeypatch.setattr(gc, "freeze", lambda: None)
    yield start
    if own_worker := seen.handler.get("own_worker"):
        own_worker().close()


def model(provider):
    return {"provider": provider, "name": "m"} | ({} if provider == "bedrock" else {"api_key": "a-key"})


@pytest.mark.parametrize("provider", sorted(PROVIDERS))
def test_the_model_function_imports_the_configured_provider_and_no_other(crew, start, provider):
    crew.configure(models={"default": model(provider)})
    assert start("model").imported & PROVIDERS == {provider}
    assert gc.isenabled()


def test_with_several_providers_it_imports_only_what_they_share(crew, start):
    crew.configure(models={"default": model("openai"), "other": model("anthropic")})
    assert start("model").imported & {"client", *PROVIDERS} == {"client"}


def test_a_table_that_is_away_does_not_fail_the_initialisation(crew, start, monkeypatch):
    monkeypatch.setattr(crew.table, "get", lambda _key: 1 / 0)
    assert start("model").imported & {"client", *PROVIDERS} == {"client"}


def test_the_deliver_function_imports_its_platform_if_it_has_only_one(crew, start):
    with FakeSlack(crew.clock) as slack, FakeTelegram(crew.clock) as telegram:
        crew.configure(slack=slack.config, telegram=telegram.config)
        assert start("deliver").imported == set()
        crew.configure(slack=slack.config, telegram=None)
        assert start("deliver").imported >= {"slack", "outbound"}


def test_a_snapshot_has_every_provider_and_each_restore_makes_its_own_clients_and_randomness(start, monkeypatch):
    hooks = []
    monkeypatch.setitem(sys.modules, "snapshot_restore_py", SimpleNamespace(register_after_restore=hooks.append))
    monkeypatch.setenv("AWS_LAMBDA_INITIALIZATION_TYPE", "snap-start")
    snapshot = start("model")
    assert (snapshot.imported >= PROVIDERS, snapshot.deployments) == (True, [])

    state, drawn = random.getstate(), set()
    for _ in range(2):
        random.setstate(state)
        for hook in hooks:
            hook()
        drawn.add(random.random())
    assert (len(drawn), len(snapshot.deployments)) == (2, 1)
