"""`make faults`: runs seeded schedules of faults against the guarantees, and then removes each protection in turn.

A schedule runs the real handlers and state machine in one process, on a simulated clock. Its table is the fake that
`tests/contract/test_table.py` holds to DynamoDB's behaviour. The seed picks a scene from `scenes/`, a platform, and how
often each fault strikes. Each invocation is a thread, and only one runs at a time. For 260 moves the seed picks what
happens next. Then the faults end, all work runs to its end, and `guarantees.py` and the scene check the outcome.

The faults, with their counts in the run that `docs/reliability.md` reports:

- At a read, a write, a signal, or a call to a model, a tool or the bucket, a function freezes while others run, perhaps
  past its lease or timeout (202,991), or crashes (28,308).
- The table or a signal is throttled or times out (58,832), meets a conflict (3,978) or loses its response (12,550).
- Signals come late and in any order, and are lost (12,028) or doubled (23,863).
- The sweeper's index misses what is due, and names what is not (12,089).
- All executions, queues and running functions are lost at once (4,392).
- The platform delivers again (22,671), or a call is set to meet a 429, a 500, a cut or a lost response (20,308).
- A request is forged in one respect (9,368), or the tokens that the platform has issued are revoked (1,683).
- The model's provider answers 529 or 429 for 4 s, 40 s or five minutes (3,380), or fails one call (1,413).
- A host vanishes (3,524), or a hub or a peer does (2,049). A peer message is replayed (4,630).

A platform here delivers until it gets a 200, which Teams may not do. Its scenes with files are in a direct chat.

A scheduled request, a build's report and contract, and a guest's membership are made before the faults begin. The
scenes leave out a second author's plan, search and page fetch, albums, files and builds in the web chat, files of
hosts' bots and of shared rooms, hints with files, and publishing.

A failure prints its seed. `--replay` prints that schedule's trace, which stays the same until the code changes.
"""

import argparse
import faulthandler
import gc
import os
import sys
import time
import traceback
import warnings
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import SimpleQueue
from statistics import mean

import tests.conftest  # noqa: F401  for its dummy AWS environment
from tests.fakes.iam import Denied
from tests.faults.protections import PROTECTIONS, removed
from tests.faults.schedule import run
from tests.faults.stages import SCENES, seeds_with, stage_of

CAUGHT_WITHIN, HUNG_AFTER_S = 1000, 60


def outcome(seed):
    """What it broke, its counts, and the processor time that it took."""
    faulthandler.dump_traceback_later(HUNG_AFTER_S, exit=True)
    started = time.process_time()
    try:
        schedule = run(seed)
    except (Exception, Denied):
        return [(0, traceback.format_exc())], Counter(), 0
    finally:
        faulthandler.cancel_dump_traceback_later()
    return schedule.broken, schedule.counts, time.process_time() - started


def first_to_notice(name):
    with removed(protection := PROTECTIONS[name]):
        for tries, seed in enumerate(islice(seeds_with(protection.needs.split()), CAUGHT_WITHIN), 1):
            if breach := next((words for number, words in outcome(seed)[0] if number == protection.guarantee), None):
                return name, f"at try {tries}, seed {seed} breaks guarantee {protection.guarantee}: {breach}"
    return name, None


def replay(seed):
    schedule = run(seed)
    print(stage_of(seed), *schedule.chaos.trace, f"\nPosts in {schedule.chat.name}:", sep="\n")
    print(*(f"  {post.place.thread} {post.text!r}" for post in schedule.posts), sep="\n")
    print(*(f"Guarantee {number}: {words}" for number, words in schedule.broken), sep="\n")
    return bool(schedule.broken)


def run_many(pool, seeds):
    started, failures, counts, costs = time.monotonic(), 0, Counter(), defaultdict(list)
    for seed, (broken, faults, cost) in zip(seeds, pool.map(outcome, seeds, chunksize=5), strict=True):
        counts += faults
        costs[stage_of(seed).scene].append(cost)
        if broken:
            failures += 1
            print(f"guarantee {broken[0][0]}: {broken[0][1]}. Replay: make faults ARGS=--replay={seed}", flush=True)
    print(*(f"{count:>9,} {name}" for name, count in counts.most_common()), sep="\n")
    for scene in filter(costs.get, SCENES):
        print(f"{len(costs[scene]):>9,} schedules of the scene {scene}, at {mean(costs[scene]):.2f} s each")
    print(f"{failures} of {len(seeds):,} schedules broke a guarantee, in {time.monotonic() - started:.0f} s")
    return bool(failures)


def remove_each(pool, names):
    missed = False
    for name, verdict in pool.map(first_to_notice, names):
        print(f"Without {name}: {verdict or 'NOT NOTICED'}", flush=True)
        missed |= not verdict
    return missed


def settle_in(cores):
    """A schedule's threads take turns, which is a fifth faster if they share one core."""
    warnings.filterwarnings("ignore", "assistant.threads.setStatus")
    gc.freeze()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {cores.get()})


def workers():
    free, cores = getattr(os, "sched_getaffinity", lambda _: range(os.cpu_count()))(0), SimpleQueue()
    for core in free:
        cores.put(core)
    return ProcessPoolExecutor(len(free), initializer=settle_in, initargs=[cores])


def main():
    parser = argparse.ArgumentParser("make faults ARGS=")
    parser.add_argument("--schedules", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=(), help="only the seeds of these")
    parser.add_argument("--replay", type=int, metavar="SEED", help="tell one schedule's story")
    parser.add_argument("--without", nargs="*", choices=PROTECTIONS, default=PROTECTIONS, help="each of these in turn")
    options = parser.parse_args()
    if options.replay is not None:
        return replay(options.replay)
    with workers() as pool:
        has_broken = run_many(pool, list(islice(seeds_with(options.scenes, options.first), options.schedules)))
        return remove_each(pool, options.without) or has_broken


if __name__ == "__main__":
    sys.exit(main())
