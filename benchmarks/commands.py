"""Whole commands against R: a small file, and a CSV of a million rows.

python -m benchmarks.commands
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np

QUANTAL = [sys.executable, "-m", "quantal"]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# A child's peak memory starts from its parent's, so a small process stands between.
PROBE = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def measure(command, repeats=1):
    """Return the least elapsed seconds, CPU seconds and peak MB of the largest process."""
    runs = []
    for _ in range(repeats):
        start = perf_counter()
        probe = [sys.executable, "-S", "-c", PROBE, *map(str, command)]
        used = subprocess.check_output(probe, env=os.environ | ONE_THREAD).split()
        runs.append([perf_counter() - start, *map(float, used)])
    return np.min(runs, axis=0)


def r_script(code):
    return ["Rscript", "-e", f"suppressMessages(library(mgcv)); {code}"]


def compare(name, ours, theirs, repeats):
    a, b = measure([*QUANTAL, "fit", *ours], repeats + 1), measure(r_script(theirs), repeats)
    cells = [
        f"{x:.{d}f} / {y:.{d}f} ({y / x:.1f}×)" for x, y, d in zip(a, b, (2, 2, 0), strict=True)
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main():
    print("| Job: quantal / R (R over quantal) | Elapsed, s | CPU, s | Peak memory, MB |")
    print("|---|---|---|---|")
    small = Path(__file__).parents[1] / "examples" / "beetles.csv"
    compare(
        "8 doses; `gam`",
        [small, "--x=dose", "--y=dead", "--trials=n"],
        f'gam(cbind(dead, n - dead) ~ s(dose, k=5), binomial, read.csv("{small}"), method="REML")',
        repeats=3,
    )
    rng = np.random.default_rng(0)
    x = rng.random(1_000_000)
    y = rng.random(len(x)) < 0.5 + 0.4 * np.sin(5 * x)
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, "large.csv")
        for digits in 15, 4:
            formats = [f"%.{digits}f", "%d"]
            np.savetxt(large, np.column_stack([x, y]), formats, ",", header="x,y", comments="")
            compare(
                f"10⁶ rows, {digits} decimals; `read.csv`, `bam(discrete=TRUE)`",
                [large, "--x=x", "--y=y"],
                f'bam(y ~ s(x), binomial, read.csv("{large}"), discrete=TRUE)',
                repeats=1,
            )


if __name__ == "__main__":
    main()
