"""Reads from a test runner's summary how many tests have passed. Many runners exit with 0 when they find none."""

import re

# The first that matches decides. Where one has no group `ran`, each match is one test.
_SUMMARIES = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^[#ℹ] pass +(?P<ran>\d+)",  # node --test, tape
        r"^Ran (?P<ran>\d+) tests? in .*(?:\s+OK \(skipped=(?P<skipped>\d+))?",  # unittest
        r"Tests run: (?P<ran>\d+), Failures: 0, Errors: 0, Skipped: (?P<skipped>\d+)$",  # Maven
        r"^(?P<ran>\d+) examples?, 0 failures(?:, (?P<skipped>\d+) pending)?",  # RSpec
        r"^(?P<ran>\d+) runs, \d+ assertions, 0 failures, 0 errors, (?P<skipped>\d+) skips",  # Minitest
        r"^OK \((?P<ran>\d+) tests?\b",  # PHPUnit, JUnit
        r"\bFailed: +0, Passed: +(?P<ran>\d+)",  # dotnet test
        r"\b0 tests failed out of (?P<ran>\d+)",  # CTest
        r"^--- PASS: ",  # go test -v
        r"^ok +\t\S+\t(?:[\d.]+s|\(cached\))(?!.*no tests to run)",  # go test, which names only packages
        r"^ok \d+\b(?!.*# (?i:skip|todo))",  # TAP
        # pytest, Jest, Vitest, Mocha, Cargo, Deno, Bun, Playwright, and a script of the agent's own
        r"^(?! *(?:Test Files|Test Suites|Snapshots)\b).{0,200}?\b(?P<ran>\d+) (?:tests? )?pass(?:ed|ing)?\b",
    )
]
_FILE_WITHOUT_TESTS = re.compile(r"^(?:ok \d+ -|✔) \S+\.[cm]?[jt]sx?(?: \([\d.]+ms\))?$", re.MULTILINE)
"""Node counts such a file as one test that has passed."""
_MOST = 1_000_000
_MOST_DIGITS = 9


def passed_tests(output: str) -> int:
    """0 too if the output has no summary that we know."""
    for summary in _SUMMARIES:
        if found := [each.groupdict() for each in summary.finditer(output)]:
            passed = sum(_number(each.get("ran", "1")) - _number(each.get("skipped")) for each in found)
            return max(0, min(passed - len(_FILE_WITHOUT_TESTS.findall(output)), _MOST))
    return 0


def _number(digits: str | None) -> int:
    return int((digits or "0")[:_MOST_DIGITS])
