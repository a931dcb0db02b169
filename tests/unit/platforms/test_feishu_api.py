"""Feishu's tenant token, and what its codes mean."""

import pytest

from tests.fakes.feishu import FakeFeishu
from tests.fakes.feishu.state import APP_SECRET, BOT
from tests.simulation import Clock
from threadcrew.platforms import fetched_tokens
from threadcrew.platforms.contract import RateLimited, Refused, Unauthorized
from threadcrew.platforms.feishu import api
from threadcrew.platforms.http import Unavailable


@pytest.fixture
def fake(monkeypatch):
    monkeypatch.setattr(fetched_tokens, "_tokens", {})
    with FakeFeishu(Clock()) as running:
        yield running


def ask(fake, secret=APP_SECRET):
    _, credentials = fake.app
    client = api.Api(credentials.replace(client_secret=secret))
    return client.call("GET", "bot/v3/info").field("bot", dict)["open_id"]


def test_one_token_serves_many_calls(fake):
    assert [ask(fake), ask(fake)] == [BOT, BOT]
    assert fake.calls == ["get_token", "get_bot", "get_bot"]


def test_a_token_is_renewed_before_it_expires(fake, monkeypatch):
    monkeypatch.setattr(fetched_tokens.time, "time", fake.clock)
    ask(fake)
    fake.clock.sleep(7100)
    ask(fake)
    assert (fake.calls, len(fake.tokens)) == (["get_token", "get_bot"] * 2, 2)


def test_a_token_that_is_refused_is_replaced_within_the_call(fake):
    ask(fake)
    fake.tokens.clear()
    assert ask(fake) == BOT


def test_a_new_token_that_is_refused_too_ends_the_call(fake):
    ask(fake)
    fake.fail("check", 99991663, 99991663, 99991663)
    with pytest.raises(Unauthorized):
        ask(fake)
    assert fake.calls.count("get_token") == 2


def test_a_wrong_secret_is_not_served_by_the_right_ones_token(fake):
    ask(fake)
    with pytest.raises(Unauthorized, match="10014") as refusal:
        ask(fake, "mistaken")
    assert "mistaken" not in str(refusal.value)


@pytest.mark.parametrize(
    ("action", "fault", "wait_s"),
    [("check", "429", 3), ("check", 230020, 1), ("check", 99991403, 900), ("token", "429", 3), ("token", "500", 5)],
)
def test_a_rate_limit_is_known_by_its_code_and_names_its_wait(fake, action, fault, wait_s):
    fake.fail(action, fault)
    with pytest.raises(RateLimited) as limited:
        ask(fake)
    assert limited.value.retry_after_s == wait_s


@pytest.mark.parametrize(
    ("fault", "error"), [*((each, Unavailable) for each in ("500", 230049, 2200, 40003)), (99991672, Refused)]
)
def test_only_a_sure_refusal_counts_as_one(fake, fault, error):
    fake.fail("check", fault)
    with pytest.raises(error):
        ask(fake)
