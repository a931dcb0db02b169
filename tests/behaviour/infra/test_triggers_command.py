import json
import re
from pathlib import Path

import pytest

from tests.fakes.senders import deliver
from tests.simulation import BOTS, URL
from tests.triggers import REQUEST, SECRET, section
from threadcrew.features.triggers import operations
from threadcrew.tasks.commits import commit
from threadcrew_infra.problem import Problem

PLACE = {"room": "web:alice", "as": "web:alice"}
CI = section(when="result == 'failed'", key="job", **PLACE)
FAILED = '{"result": "failed", "job": "night\\u001b[2Jly"}'


@pytest.fixture
def tried(run, apply):
    apply(bots=BOTS, triggers={"ci": CI})

    def tried(body, *options, name="ci"):
        Path("event").write_text(body)
        return run("triggers", "test", name, "event", *options)

    return tried


def test_a_test_shows_what_an_event_would_do_and_does_none_of_it(crew, tried):
    rows, shown = dict(crew.table.rows), tried(FAILED)
    assert all(words in shown for words in ("would start a task", "night [2Jly", "web:alice", REQUEST))
    assert "filtered out" in tried('{"result": "passed"}')
    assert json.loads(tried("result=failed&job=a+b\n", "--json")).items() >= {"outcome": "task", "key": "a b"}.items()
    assert (crew.table.rows, crew.model.calls) == (rows, [])


def test_a_test_tries_the_file_before_it_is_applied_and_the_stack_when_it_is_named(crew, tried):
    config = Path("threadcrew.yaml")
    config.write_text(config.read_text().replace("result == 'failed'", "length(missing) > `0`"))
    assert "cannot be applied" in tried(FAILED)
    assert "would start a task" in tried(FAILED, "--stack", "prod")
    commit(crew.deployment, lambda transaction: operations.pause(transaction, crew.store.triggers.get("ci"), None))
    assert re.search("(?s)would be refused.*paused", tried(FAILED, "--stack", "prod"))


def test_a_test_says_what_is_wrong_with_its_name_or_file(run, tried):
    with pytest.raises(Problem, match=r"no trigger named cj\. The triggers are: ci"):
        tried(FAILED, name="cj")
    with pytest.raises(Problem, match="over 1 MB"):
        tried("a" * (1024 * 1024 + 1))
    with pytest.raises(Problem, match="No such file"):
        run("triggers", "test", "ci", "missing")


def test_the_list_has_each_address_and_latest_outcome_and_no_secret(crew, run, apply):
    assert "no triggers" in run("triggers", "list")
    apply(bots=BOTS, triggers={"ci": CI, "alarms": section(webhook=None, aws={"rules": ["cpu"]}, **PLACE)})
    deliver(crew, {"result": "passed"})
    _, alarms, ci = run("triggers", "list").splitlines()
    assert ("rule cpu" in alarms, f"{URL}/hooks/ci" in ci, ci.endswith("filtered")) == (True, True, True)
    assert SECRET not in run("triggers", "list", "--json")


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ({"webhook": {"signature": "hmac", "secret": SECRET}}, "webhook.header: .* such as X-Signature"),
        (
            {"webhook": {"signature": "github", "secret": SECRET, "header": "X"}},
            "header: .* no other signature",
        ),
        (
            {"webhook": {"signature": "standard", "secret": SECRET, "id_header": "X"}},
            "id_header: .* only an HMAC",
        ),
        ({"webhook": {"signature": "bearer", "secret": " "}}, "secret"),
        ({"aws": {"rules": []}}, "Add rules or topics"),
        ({"aws": {"topics": ["arn:aws:sns:us-east-1:111111111111:pages"]}}, "not its ARN"),
    ],
)
def test_a_source_that_could_never_work_is_refused_with_advice(apply, source, advice):
    with pytest.raises(Problem, match=advice):
        apply(bots=BOTS, triggers={"ci": section(**{"webhook": None} | source | PLACE)})
