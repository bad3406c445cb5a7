"""What both environments share. It imports nothing but the standard library."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

# Short work is repeated, up to this often or until this much time is spent.
REPEATS, PATIENCE = 7, 8.0


def best_seconds(work: Callable[[], object]) -> float:
    """The least wall time of a few runs."""
    times: list[float] = []
    while len(times) < REPEATS and sum(times) < PATIENCE:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def serve(*measurements: Callable[..., dict]) -> None:
    """Run the measurement that the command line names, and print its figures as one last line.

    The peak is read from ``/proc``, since `resource` would include that of the parent.
    """
    name, *arguments = sys.argv[1:]
    figures = {function.__name__: function for function in measurements}[name](*arguments)
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print("\n" + json.dumps({"megabytes": int(peak) * 1024 / 1e6} | figures))
