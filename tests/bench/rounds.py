"""Times several contenders in alternating rounds, and takes each one's median."""

import time
from statistics import median

ROUNDS, WARM_UP = 30, 4
QUIET_S = 0.3  # between rounds, so that one's last reaction is not timed as part of the next


def in_turns(rounds, **contenders):
    """The median of each contender. They take turns, so that the machine's mood weighs on all alike."""
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, timed in contenders.items():
            times[name].append(timed())
            time.sleep(QUIET_S)
    return {name: median(values) for name, values in times.items()}
