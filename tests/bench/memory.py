"""Reads processes' resident sizes in MB, as Linux reports them."""

import re
from pathlib import Path

from tests.stack import processes_in


def workers(stack, function):
    name = f"AWS_LAMBDA_FUNCTION_NAME={stack.resources[f'{function}Function']}\0".encode()
    return [pid for pid in processes_in(stack.folder) if name in Path(f"/proc/{pid}/environ").read_bytes()]


def peak(stack, function):
    """Of the function's largest worker."""
    return max(map(peak_of, workers(stack, function)))


def peak_of(pid):
    return _size(pid, "VmHWM")


class Growth:
    """From a process's present size to its peak. One that starts later counts from the smallest of the others."""

    def __init__(self, pids):
        self._pids = pids
        self._before = {pid: _size(pid, "VmRSS") for pid in pids()}

    def so_far(self):
        pids, smallest = self._pids(), min(self._before.values())
        assert self._before.keys() <= set(pids), "a worker has ended, and its peak is lost"
        return max(_size(pid, "VmHWM") - self._before.get(pid, smallest) for pid in pids)


def _size(pid, field):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
