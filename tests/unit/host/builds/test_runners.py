"""The samples of unittest, pytest and node come from running them. The others follow their runners' summaries."""

import subprocess
import sys

import pytest

from threadcrew_host.builds.runners import passed_tests, reports_failure

UNITTEST = "import unittest\nclass T(unittest.TestCase):\n    {}\n    def test_a(self): pass\n"


@pytest.mark.parametrize(
    ("command", "files", "count"),
    [
        (f"{sys.executable} -m unittest", {}, 0),
        (f"{sys.executable} -m unittest", {"test_a.py": UNITTEST.format("@unittest.skip('later')")}, 0),
        (f"{sys.executable} -m unittest", {"test_a.py": UNITTEST.format("def test_b(self): pass")}, 2),
        (f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest", {"test_a.py": "def test_a(): pass"}, 1),
        ("node --test", {}, 0),
        ("node --test", {"a.test.js": "// later"}, 0),
        ("node --test --test-reporter=spec", {"a.test.js": "// later"}, 0),
        ("node --test", {"a.test.js": "require('node:test')('adds', () => {})"}, 1),
    ],
)
def test_a_real_runners_tests_are_counted(tmp_path, command, files, count):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    ran = subprocess.run(f"{command} 2>&1", shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode in (0, 5), ran.stdout
    assert passed_tests(ran.stdout) == count


@pytest.mark.parametrize(
    ("output", "count"),
    [
        ("", 0),
        ("All tests pass", 0),
        ("No tests found, exiting with code 0", 0),
        ("Test Suites: 1 passed, 1 total\nTests:       3 passed, 3 total", 3),
        (" Test Files  1 passed (1)\n      Tests  2 skipped (2)", 0),
        ("  0 passing (1ms)", 0),
        ("test result: ok. 0 passed; 0 failed\ntest result: ok. 4 passed; 0 failed", 4),
        ("?   \tapp\t[no test files]\nok  \tapp/a\t0.002s [no tests to run]", 0),
        ("ok  \tapp/a\t0.002s", 1),
        ("Tests run: 3, Failures: 0, Errors: 0, Skipped: 1", 2),
        ("2 examples, 0 failures, 2 pending", 0),
        ("1..2\nok 1 adds\nok 2 deletes # skip", 1),
        ("Ran 0 tests in 0.000s\n\nOK\n5 passed", 0),
    ],
)
def test_only_a_summary_with_a_test_that_passed_counts(output, count):
    assert passed_tests(output) == count


@pytest.mark.parametrize(
    "output",
    [
        "FFF\nRan 3 tests in 0.001s\n\nFAILED (failures=3)",
        "Ran 3 tests in 0.001s\n\nFAILED (errors=1, skipped=1)",
        "# tests 4\n# pass 1\n# fail 3",
        "ℹ pass 1\nℹ fail 0\nℹ cancelled 1",
        "3 failed, 1 passed in 0.1s",
        "===== 1 passed, 2 warnings, 1 error in 0.12s =====",
        "Test Suites: 1 failed, 1 passed, 2 total\nTests:       3 passed, 3 total",
        "      Tests  1 failed | 2 passed (3)",
        "  2 passing (4ms)\n  1 failing",
        " 2 pass\n 1 fail",
        "2 tests passed, 1 test failed.",
        "test result: ok. 4 passed; 0 failed\ntest result: FAILED. 1 passed; 1 failed",
        "ok  \tapp/a\t0.002s\nFAIL\tapp/b [build failed]",
        "Tests run: 3, Failures: 0, Errors: 0, Skipped: 0\n[ERROR] Tests run: 2, Failures: 0, Errors: 1, Skipped: 0",
        "Passed!  - Failed:     0, Passed:     2\nFailed!  - Failed:     1, Passed:     2",
        "1..2\nok 1 adds\nnot ok 2 deletes",
        "Ran 2 tests in 0.001s\n\nOK\n1 passed, 1 failed",
    ],
)
def test_a_run_with_a_failed_test_counts_for_nothing(output):
    assert (reports_failure(output), passed_tests(output)) == (True, 0)


@pytest.mark.parametrize(
    "output",
    [
        "3 passed, 0 failed",
        "3 passed, 1 xfailed in 0.1s",
        "Ran 3 tests in 0.001s\n\nOK (expected failures=1)",
        "✔ locks after 3 failed logins\nℹ pass 1\nℹ fail 0",
        "3 failed logins lock the account\nupload 2 failed, retrying\n1 passed",
        "ok 1 adds\nnot ok 2 deletes # TODO later",
    ],
)
def test_a_tests_name_or_an_expected_failure_is_no_failure(output):
    assert (reports_failure(output), passed_tests(output) > 0) == (False, True)
