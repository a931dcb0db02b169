"""Each of the manual's configurations for a stack, with the fakes' tokens in its variables."""

import os
import re

import pytest

from tests.fakes.discord import FakeDiscord
from tests.fakes.socket_mode import SocketModeSlack
from tests.fakes.telegram import FakeTelegram
from tests.manual import PAGES, configurations, furnish
from threadcrew_infra.addresses import is_local
from threadcrew_infra.config.reader import read_config


@pytest.fixture
def apps(crew):
    """The configuration of each, by how its variables begin."""
    with (
        SocketModeSlack(crew.clock) as slack,
        SocketModeSlack(crew.clock, app="-dev") as dev,
        FakeTelegram(crew.clock) as telegram,
        FakeDiscord(crew.clock) as discord,
    ):
        fakes = {"SLACK": slack, "SLACK_DEV": dev, "DEV": dev, "TELEGRAM": telegram, "DISCORD": discord}
        yield {name: fake.config for name, fake in fakes.items()}


@pytest.mark.parametrize(
    "example",
    [
        pytest.param(fence.content, id=f"{page.name}:{fence.map[0] + 1}")
        for page in PAGES
        for fence in configurations(page)
    ],
)
def test_it_is_applied_whole_and_the_stack_then_answers(example, apps, crew, web, run, tmp_path, monkeypatch):
    tokens = {f"{name}_{key.upper()}": value for name, app in apps.items() for key, value in app.items()}
    for variable in re.findall(r"\$\{(\w+)}", example):
        monkeypatch.setenv(variable, tokens.get(variable, f"the-value-of-{variable}"))
    beside_a_token = r"(?m)^(?=( +)bot_token: \$\{(\w+)_BOT_TOKEN})"
    (path := tmp_path / "threadcrew.yaml").write_text(
        re.sub(beside_a_token, lambda found: f"{found[1]}api_url: {apps[found[2]]['api_url']}\n", example)
    )
    furnish(tmp_path)
    config = read_config(path, os.environ)
    assert all(is_local(section.credentials.api_url) for section in config.platforms.values())

    assert "Applied." in run("apply", "--yes")
    assert "has this configuration already" in run("apply")
    assert {card.name for card in crew.store.bots.cards()} == set(config.bots)
    assert web.statuses(crew.tell(web, "hello"))[-1] == "done"
