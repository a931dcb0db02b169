"""Reads the numbers of passed and failed tests from a test runner's summary.

The exit code is not enough: many runners exit with 0 when they find no test, and `|| true` hides any failure.
"""

import re

# The first pattern that matches decides. If it has no group `ran`, each match is one test.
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
_SOME = r"[1-9]\d{0,8}"
# Each pattern begins as a summary does, so that a test's name or its log is not taken for one.
_FAILURES = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"^[#ℹ] (?:fail|cancelled) +{_SOME}$",  # node --test, tape
        r"^FAILED \((?:failures|errors|skipped|expected failures|unexpected successes)=\d",  # unittest
        rf"\bTests run: \d+, +Failures: (?:{_SOME}|0, Errors: {_SOME})\b",  # Maven, JUnit
        rf"^\d+ examples?, (?:{_SOME} failures?|.{{0,80}}\b{_SOME} errors? occurred)",  # RSpec
        rf"^\d+ runs, \d+ assertions, (?:{_SOME} failures|0 failures, {_SOME} errors)",  # Minitest
        r"^(?:FAILURES|ERRORS)!",  # PHPUnit
        rf"\bFailed: +{_SOME}, Passed: +\d",  # dotnet test
        rf"^\d+% tests passed, {_SOME} tests? failed out of",  # CTest
        r"^(?:--- FAIL: |FAIL\t)",  # go test
        r"^not ok \d+\b(?!.*# (?i:skip|todo))",  # TAP
        r"^(?:test result: FAILED\.|FAILED \| \d)",  # Cargo, Deno
        # pytest, Jest, Vitest, Mocha, Bun, Playwright, and a script of the agent's own
        rf"^[= ]*(?:(?:Tests?|Test Files|Test Suites|Results?|Summary):? +)?(?:\d+ (?:tests? )?\w+(?:[,;]| \|) ){{0,8}}"
        rf"{_SOME} (?:tests? )?(?:fail(?:ed|ing|ures?)?|errors?)(?: *$|[,;.]| \|| \(| in \d)",
    )
]
_FILE_WITHOUT_TESTS = re.compile(r"^(?:ok \d+ -|✔) \S+\.[cm]?[jt]sx?(?: \([\d.]+ms\))?$", re.MULTILINE)
"""Node counts a file without tests as one test that passed."""
_MOST = 1_000_000
_MOST_DIGITS = 9


def reports_failure(output: str) -> bool:
    """Whether any summary reports a failure. One command can run several suites."""
    return any(failure.search(output) for failure in _FAILURES)


def passed_tests(output: str) -> int:
    """Return how many tests passed, or 0 if any failed or the output has no known summary."""
    if reports_failure(output):
        return 0
    for summary in _SUMMARIES:
        if found := [each.groupdict() for each in summary.finditer(output)]:
            passed = sum(_number(each.get("ran", "1")) - _number(each.get("skipped")) for each in found)
            return max(0, min(passed - len(_FILE_WITHOUT_TESTS.findall(output)), _MOST))
    return 0


def _number(digits: str | None) -> int:
    return int((digits or "0")[:_MOST_DIGITS])
