"""Groups: the coverage of comparisons, and a screen of many curves against a loop of mgcv fits.

python -m benchmarks.groups [coverage] [screen]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.special import expit, ndtr

import quantal as q
from benchmarks.commands import QUANTAL, measure, r_script

PAIRS = 200
DOSES = 2.0 ** np.arange(8)
# Each shape takes log2(dose / ED50), and is 0.5 at 0.
SHAPES = {
    "logistic": lambda z: expit(1.2 * z),
    "steep probit": lambda z: ndtr(1.5 * z),
    "skewed": lambda z: 1 - 0.5 ** (2 ** (0.9 * z)),
    "floor and ceiling": lambda z: 0.15 + 0.7 * expit(1.8 * z),
    "two phases": lambda z: 0.7 * expit(2 * z + 0.9) + 0.3 * expit(2 * z - 4.8),
}


def pair(rng, shape, n, ratio):
    centre = rng.uniform(2.5, 3.5)
    z = np.log2(DOSES) - centre
    dead = rng.binomial(n, shape(np.append(z - np.log2(ratio), z)))
    data = {"dose": np.tile(DOSES, 2), "dead": dead, "n": [n] * 16, "g": ["a"] * 8 + ["b"] * 8}
    return q.fit_groups("dose", "dead", "n", data=data, by="g", log_x=True), 2**centre


def coverage():
    print(
        "| Shape | Trials a dose | Ratio covered | Difference covered | Equal curves told apart |"
    )
    print("|---|---|---|---|---|")
    for name, shape in SHAPES.items():
        for n in 10, 50:
            rng, hits = np.random.default_rng(n), []
            for _ in range(PAIRS):
                fits, ed50 = pair(rng, shape, n, 2.5)
                both = fits.compare("a", "b")
                hits.append(
                    [
                        both.ratio.lower <= 2.5 <= both.ratio.upper,
                        both.difference.lower <= 1.5 * ed50 <= both.difference.upper,
                        bool(pair(rng, shape, n, 1)[0].difference("a", "b").stretches),
                    ]
                )
            shares = " | ".join(f"{share:.3f}" for share in np.mean(hits, axis=0))
            print(f"| {name} | {n} | {shares} |", flush=True)


def write_screen(path, groups):
    rng = np.random.default_rng(0)
    z = rng.uniform(0.6, 2, (groups, 1)) * (np.log2(DOSES) - rng.uniform(0, 9, (groups, 1)))
    dead = rng.binomial(20, 0.03 + 0.95 * expit(z))
    columns = np.broadcast_arrays(np.arange(groups)[:, None], DOSES, dead, 20)
    rows = np.column_stack([column.ravel() for column in columns])
    np.savetxt(path, rows, "%d", ",", header="compound,dose,dead,n", comments="")


def screen():
    print("| Run | Groups | Elapsed, s | CPU, s | Peak memory of a process, MB |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        data, table = Path(folder, "screen.csv"), Path(folder, "table.csv")
        ours = [*QUANTAL, "fit", data, "--x=dose", "--y=dead", "--trials=n", "--by=compound"]
        ours += ["--log-x", "--table", table]
        loop = (
            f'd <- read.csv("{data}"); grid <- data.frame(dose = 2^seq(0, 7, length.out = 100)); '
            "for (g in split(d, d$compound)) try(predict(suppressWarnings(gam(cbind(dead, n - dead)"
            ' ~ s(log(dose), k=5), binomial, g, method="REML")), grid, type="response"))'
        )
        write_screen(data, 30)
        measure(ours)  # Compile.
        for name, groups, command in [
            ("quantal, one core", 1000, [*ours, "--jobs=1"]),
            ("quantal, one core", 10_000, [*ours, "--jobs=1"]),
            ("quantal, two cores", 10_000, [*ours, "--jobs=2"]),
            ("mgcv, curves only", 10_000, r_script(loop)),
        ]:
            write_screen(data, groups)
            elapsed, cpu, memory = measure(command)
            print(f"| {name} | {groups:,} | {elapsed:.1f} | {cpu:.1f} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["coverage", "screen"]:
        {"coverage": coverage, "screen": screen}[part]()
        print()
