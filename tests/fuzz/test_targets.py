"""Runs each fuzz target on a few seeded inputs. `make fuzz` runs more."""

import stat

import pytest
from hypothesis import HealthCheck, given, settings

from tests.fuzz import readers
from tests.fuzz.excess import EXCESSES
from tests.fuzz.targets import TARGETS, check

RARE = [
    ("name in a notice", "# a"),
    ("text from Slack", "<#C1|two\nlines>"),
    ("completion stream", [b"data: 0\n\n"]),
    ("completion stream", [b'data: {"error": %s\n\n' % (b"[" * 100_000)]),
    ("search results", b'{"a":' * 100_000),
    ("configuration", b'"\\U99999999"'),
    ("configuration", b'"\\U00110000"'),
    ("workspace", {"skills/a/SKILL.md": b'---\n"\\U99999999"\n---\n'}),
    ("export", readers.exported(b'{"threadcrew_export": 1}', b'{"pk": {"S": null}, "sk": {"S": "STATE"}}')),
    ("site's archive", readers.zipped([("a", stat.S_IFREG, b"")])[20:]),
]
"""Cases that the sample is too small to meet."""


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_keeps_its_property_or_says_why_it_refuses(name, request):
    accepted = []

    @settings(max_examples=request.config.getoption("--examples"), suppress_health_check=list(HealthCheck))
    @given(TARGETS[name].inputs)
    def holds(each):
        accepted.append(check(name, each))

    holds()
    assert any(accepted), "the inputs never get past its first rule"


@pytest.mark.parametrize(("name", "case"), RARE, ids=[name for name, _ in RARE])
def test_so_it_does_in_a_rare_case(name, case):
    assert check(name, case) is (name in ("name in a notice", "text from Slack", "workspace"))


@pytest.mark.parametrize("name", [name for name, excess in EXCESSES.items() if not excess.is_slow])
def test_an_input_past_its_limit_is_refused_in_words_or_cut_down(name):
    EXCESSES[name].check()
