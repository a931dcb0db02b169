"""A quick sample of `make faults`. A schedule replaces the clock and randomness, so it gets a process of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults.protections import PROTECTIONS, removed
from tests.faults.stages import SCENES, seeds_with


def faults(*arguments):
    command, root = [sys.executable, "-m", "tests.faults", *arguments], Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_first_schedules_break_no_guarantee_and_notice_a_missing_protection():
    told = faults("--schedules=64", "--without", "503 on a storage fault", "history by conversation", "pings defused")
    assert "0 of 64 schedules broke a guarantee" in told
    assert told.count(" schedules of the scene ") == len(SCENES)
    assert told.count(" breaks guarantee ") == 3


def test_a_seed_replays_its_schedule():
    story = faults("--replay=0")
    assert "frozen" in story
    assert faults("--replay=0") == story


@pytest.mark.parametrize("name", PROTECTIONS)
def test_each_protection_is_where_the_schedules_look_for_it(name):
    with removed(PROTECTIONS[name]) as function:
        without = function.__code__
    assert function.__code__ != without
    assert next(seeds_with(PROTECTIONS[name].needs.split())) < 1000
