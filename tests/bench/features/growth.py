"""Measures each case, and says whether its time or memory grows faster than its job needs.

A row's figure is the large input's time or memory divided by its limit, whichever is worse, so 1 is the target.

- Time is the median of three runs, as the user waits for it, with an instant model.
- A flat job may take half as long again on the large input. Any other may grow twice as steeply from the small input
  to the large one as it does to the middle one. A cost that goes by the square grows nine times as steeply.
- Memory is how far the stack and the host rise above their size before the run, plus the command's own peak. It may
  grow by 25 MB, and by ten times the input's bytes where the job has to hold them.

`THREADCREW_BENCH_ONLY=word` runs only the inputs with that word in their name.
"""

import os
import time
from statistics import median
from typing import NamedTuple

from tests.bench.features.cases import INPUTS, keep_empty_copy
from tests.bench.features.workbench import Workbench

ROUNDS, COMMAND_ROUNDS = 3, 9
NOISE_S, NOISE_SHARE = 0.008, 0.05
"""A smaller rise to the middle input cannot be told from polling and noise, and counts as this much."""
FLAT_TIMES, FLAT_SLACK_S = 1.5, 0.03
STEEPER = 2
SLACK_MB, COPIES = 25, 10
COMMAND_S = 0.4


class Cost(NamedTuple):
    seconds: float
    mb: float


def longest_s(sizes, costs, *, flat):
    """The limit on the large input's time."""
    small, middle = costs[0].seconds, costs[1].seconds
    if flat:
        return FLAT_TIMES * small + FLAT_SLACK_S
    rise = max(middle - small, NOISE_S + NOISE_SHARE * small)
    return small + STEEPER * rise * (sizes[2] - sizes[0]) / (sizes[1] - sizes[0])


def _cost(bench, run, rounds=ROUNDS):
    seconds, mb = [], []
    for _ in range(rounds):
        with bench.watching_memory() as growth:
            began = time.perf_counter()
            run()
            seconds.append(time.perf_counter() - began)
        mb.append(growth())
    return Cost(median(seconds), max(mb))


def _rows(bench, given):
    costs = {way: [] for way in given.ways}
    for size in given.sizes:
        made = given.make(bench, size)
        for way in given.ways:
            if size == given.sizes[0]:
                way.run(bench, made)  # imports are no part of the small input's cost, where they would hide growth
            costs[way].append(_cost(bench, lambda way=way, made=made: way.run(bench, made)))
    bench.configure()
    for way, (small, _, large) in costs.items():
        most_mb = small.mb + SLACK_MB + (0 if way.flat else COPIES * given.bytes_each * given.sizes[2] / 2**20)
        figure = max(large.seconds / longest_s(given.sizes, costs[way], flat=way.flat), large.mb / most_mb)
        times = " → ".join(f"{each.seconds * 1000:.0f}" for each in costs[way])
        remark = f"{given.sizes[0]:,} → {given.sizes[2]:,}: {times} ms, {small.mb:.0f} → {large.mb:.0f} MB"
        yield f"{given.name}: {way.name}", figure, 1, remark + ", flat" * way.flat


def measure(folder):
    with Workbench(folder) as bench:
        keep_empty_copy(bench)
        for words in (["--help"], ["ask", "@writer What is new?"]):
            bench.command(*words)  # it writes the bytecode, as an installation has
            cost = _cost(bench, lambda words=words: bench.command(*words), COMMAND_ROUNDS)
            yield f"threadcrew {words[0]}, s", cost.seconds, COMMAND_S, f"{cost.mb:.0f} MB"
        for given in INPUTS:
            if os.environ.get("THREADCREW_BENCH_ONLY", "") in given.name:
                yield from _rows(bench, given)
