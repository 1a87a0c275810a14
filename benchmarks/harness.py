"""What all benchmarks share: timing, scores, Markdown tables, and the choice of parts to run."""

import os
import subprocess
import sys
from time import perf_counter, process_time

import numpy as np

QUANTAL = [sys.executable, "-m", "quantal"]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# A child's peak memory starts from its parent's, so a small process stands between.
PROBE = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def main(*parts):
    """Run the parts that the command line names, or all."""
    named = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or named:
        named[name]()


def timed(call, repeats=1):
    """Return the least CPU time, and the result."""
    times = []
    for _ in range(repeats):
        start = process_time()
        result = call()
        times.append(process_time() - start)
    return min(times), result


def measure(command, repeats=1, answers=b"", **environment):
    """Return a command's least elapsed seconds, and the peak MB of its largest process."""
    runs, env = [], os.environ | ONE_THREAD | environment
    for _ in range(repeats):
        start = perf_counter()
        probe = [sys.executable, "-S", "-c", PROBE, *map(str, command)]
        memory = float(subprocess.check_output(probe, env=env, input=answers))
        runs.append([perf_counter() - start, memory])
    return np.min(runs, axis=0)


def scored(found, true):
    """Return the error, coverage and width of a threshold on the unit interval."""
    estimate = {"below_range": 0, "above_range": 1}.get(found.status, found.estimate)
    return estimate - true, found.lower <= true <= found.upper, found.upper - found.lower


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def header(*cells):
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
