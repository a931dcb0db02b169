"""Which requests count as Teams' own."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jwt
import pytest

from tests.fakes.teams.state import APP, OTHER_TENANT
from threadcrew.intake import webhooks
from threadcrew.platforms import http
from threadcrew.platforms.teams import MANIFEST, tokens

ELSEWHERE = "https://anyone.trafficmanager.net/amer/"


@pytest.mark.parametrize(
    "wrong",
    [
        {"secret": "a forger's"},
        {"iss": f"https://login.microsoftonline.com/{OTHER_TENANT}/v2.0"},
        {"aud": OTHER_TENANT},
        {"aud": None},
        {"age": 3600 + 301},
        {"age": -301},
        {"exp": None},
        {"serviceurl": None},
        {"serviceurl": "https://smba.trafficmanager.net/emea/"},
        {"key_id": "for-others"},
        {"key_id": "unknown"},
        {"token": "a.b.c"},
    ],
    ids=str,
)
def test_a_wrong_token_is_refused_and_stores_nothing(crew, teams, wrong):
    before = dict(crew.table.rows)
    assert (crew.deliver(teams, teams.say("hello"), **wrong), crew.table.rows) == (401, before)


@pytest.mark.parametrize(("algorithm", "key"), [("none", None), ("HS256", "k" * 32)])
def test_a_token_cannot_choose_its_algorithm(crew, teams, algorithm, key):
    claims = jwt.decode(teams.signed(), options={"verify_signature": False})
    assert crew.deliver(teams, teams.say("hello"), token=jwt.encode(claims, key, algorithm, {"kid": "current"})) == 401


def test_clocks_may_differ_by_five_minutes_and_addresses_by_a_slash(crew, teams):
    for signing in ({"age": 3600 + 290}, {"age": -290}, {"serviceurl": teams.service_url.rstrip("/")}):
        assert crew.deliver(teams, teams.say("hello"), **signing) == 200


def test_the_bots_other_channels_are_refused(crew, teams):
    assert crew.deliver(teams, teams.say("hello", channelId="webchat")) == 401


def test_a_service_that_is_not_microsofts_is_refused_even_if_the_token_names_it(crew, teams):
    assert crew.deliver(teams, teams.say("hello", serviceUrl=ELSEWHERE), serviceurl=ELSEWHERE) == 401


def test_another_tenant_gets_no_answer_from_a_bot_and_leaves_no_note(crew, teams):
    said = teams.say("THEIR-WORDS")
    said.body["conversation"]["tenantId"] = said.body["channelData"]["tenant"]["id"] = OTHER_TENANT
    assert crew.deliver(teams, said) == 200
    crew.settle()
    stored = b"".join(row.body for row in crew.table.rows.values())
    assert (crew.model.calls, b"THEIR-WORDS" in stored, teams.service_url.encode() in stored) == ([], False, False)


def test_forged_tokens_do_not_make_us_fetch_the_keys_again_and_again(crew, teams):
    said = teams.say("hello")
    assert (crew.deliver(teams, said, aud=APP[::-1]), teams.calls.count("keys")) == (401, 0)
    assert {crew.deliver(teams, said, key_id=f"guess-{number}") for number in range(5)} == {401}
    assert (crew.deliver(teams, said), teams.calls.count("keys")) == (200, 1)


def test_a_new_key_is_learnt_and_a_withdrawn_one_forgotten(crew, teams):
    crew.tell(teams, "hello")
    teams.published["next"] = ["msteams"]
    crew.clock.now += tokens.FETCH_EVERY_S
    assert crew.deliver(teams, teams.say("hello"), key_id="next") == 200
    del teams.published["current"]
    crew.clock.now += tokens.KEYS_LAST_S
    assert crew.deliver(teams, teams.say("hello")) == 401


def test_without_any_keys_teams_is_asked_to_send_again(crew, teams):
    said = teams.say("hello")
    teams.fail("keys", "500")
    assert ([crew.deliver(teams, said) for _ in range(3)], teams.calls.count("keys")) == ([503] * 3, 1)
    crew.clock.now += tokens.RETRY_AFTER_S
    assert crew.deliver(teams, said) == 200


def test_known_keys_outlast_an_outage_for_some_days(crew, teams):
    crew.tell(teams, "hello")
    teams.fail("keys", "500", "cut")
    crew.clock.now += tokens.KEYS_LAST_S
    assert crew.deliver(teams, teams.say("hello")) == 200
    crew.clock.now += tokens.STALE_KEYS_LAST_S
    assert crew.deliver(teams, teams.say("hello")) == 503


def test_teams_is_given_longer_than_slack_to_have_a_message_stored(crew, teams, monkeypatch):
    monkeypatch.setattr(webhooks, "STORE_WITHIN_S", 0)
    assert crew.deliver(teams, teams.say("hello")) == 200


@pytest.mark.parametrize("body", [b"", b"[]", b"{", b"[" * 100_000], ids=len)
def test_an_unusable_body_with_a_true_token_is_acknowledged(crew, teams, body):
    assert crew.deliver(teams, body) == 200


def test_a_known_key_waits_neither_long_for_new_ones_nor_for_anothers_fetch(teams, monkeypatch):
    keys, waits = tokens.SigningKeys(f"{teams.url}/v1/.well-known/keys"), []
    known = keys.get("current", 0)

    def hang(method, url, within_s=http.USUAL_S):
        with ThreadPoolExecutor() as other:
            assert other.submit(keys.get, "current", tokens.KEYS_LAST_S).result() == known
        waits.append(within_s)
        raise TimeoutError

    monkeypatch.setattr(http, "request", hang)
    assert (keys.get("current", tokens.KEYS_LAST_S), waits) == (known, [http.BRIEF_S])


def test_a_stored_press_is_answered_within_five_seconds_however_slow_its_signals(crew, teams, monkeypatch):
    crew.tell(teams, "hello")
    waits = []
    monkeypatch.setattr(webhooks, "wait", lambda _signals, timeout: waits.append(timeout))
    assert crew.deliver(teams, teams.press(teams.posts[0], "download:1")) == 200
    assert 0 < waits[0] < 3


def test_the_longest_wait_leaves_a_second_of_the_ingress_timeout():
    template = (Path(__file__).parents[4] / "template.yaml").read_text()
    timeout = re.search(r"IngressFunction:\n.*?Timeout: (\d+)", template, re.DOTALL)[1]
    assert webhooks.REPLY_WITHIN_S + MANIFEST.extra_wait_s + 1 <= int(timeout)
