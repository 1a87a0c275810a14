"""Whole commands, from start to exit: each at three sizes, and `quantal fit` against R.

python -m benchmarks.commands [every_command] [against_r] [first_run]
"""

import tempfile
from pathlib import Path

from benchmarks.harness import QUANTAL, header, main, measure, row
from benchmarks.peers import r_script
from benchmarks.suite.timing import write_rows, write_screen

BEETLES = Path(__file__).parents[1] / "examples" / "beetles.csv"
SMALL = [*QUANTAL, "fit", BEETLES, "--x=dose", "--y=dead", "--trials=n"]
CURVE, SURFACE = "{curve} --x x --y y", "{surface} --x x --x x2 --y y"
SIZES = (50, 2000, 20_000)
COMMANDS = {
    "`fit`": f"fit {CURVE}",
    "`fit --model stepwise`": f"fit {CURVE} --model stepwise",
    "`fit --model kernel`": f"fit {CURVE} --model kernel",
    "`fit --model logit`": f"fit {CURVE} --model logit",
    "`fit --plot`": f"fit {CURVE} --plot {{out}}.png",
    "`fit --report`": f"fit {CURVE} --report {{out}}.html",
    "`fit`, surface": f"fit {SURFACE}",
    "`fit --model kernel`, surface": f"fit {SURFACE} --model kernel",
    "`fit --report`, surface": f"fit {SURFACE} --report {{out}}.html",
    "`fit --by`, 8 rows a group": "fit {screen} --x dose --y dead --trials n --by compound --log-x",
    "`plan`, as many more": f"plan {CURVE} --n {{n}}",
    "`plan`, surface": f"plan {SURFACE} --n {{n}}",
    "`next`": f"next {CURVE} --bounds 0,1",
    "`run`, 10 more trials": f"run {CURVE} --bounds 0,1",
    "`simulate`, 100 experiments": "simulate --logistic 0.4,0.6 --bounds 0,1 --n {n}",
}


def every_command():
    header("Seconds; peak MB", *(f"{n:,} rows" for n in SIZES))
    with tempfile.TemporaryDirectory() as folder:

        def cell(line, n):
            files = {
                "curve": write_rows(Path(folder, "curve.csv"), n),
                "surface": write_rows(Path(folder, "surface.csv"), n, 2),
                "screen": write_screen(Path(folder, "screen.csv"), n // 8),
            }
            words = [word.format(**files, out=Path(folder, "out"), n=n) for word in line.split()]
            return "{:.2f}; {:.0f}".format(*measure([*QUANTAL, *words], 2, b"y\nn\n" * 5))

        for name, line in COMMANDS.items():
            row(name, *(cell(line, n) for n in SIZES))


def against_r():
    def compare(name, ours, theirs, repeats):
        both = zip(
            measure(ours, repeats + 1), measure(r_script(theirs), repeats), (2, 0), strict=True
        )
        row(name, *(f"{a:.{d}f} / {b:.{d}f} ({b / a:.1f}×)" for a, b, d in both))

    header("quantal / R (R over quantal)", "Seconds", "Peak MB")
    gam = (
        f'gam(cbind(dead, n - dead) ~ s(dose, k=5), binomial, read.csv("{BEETLES}"), method="REML")'
    )
    compare("8 doses; `gam`", SMALL, gam, 5)
    with tempfile.TemporaryDirectory() as folder:
        for digits in 15, 4:
            large = write_rows(Path(folder, "large.csv"), 1_000_000, digits=digits)
            compare(
                f"10⁶ rows, {digits} decimals; `read.csv`, `bam(discrete=TRUE)`",
                [*QUANTAL, "fit", large, "--x=x", "--y=y"],
                f'bam(y ~ s(x), binomial, read.csv("{large}"), discrete=TRUE)',
                2,
            )


def first_run():
    header("The first run adds", "Seconds")
    for model in "auto", "stepwise", "kernel", "logit":
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (
                measure([*SMALL, "--model", model], NUMBA_CACHE_DIR=cache)[0] for _ in "12"
            )
        row(model, f"{cold - warm:.1f}")


if __name__ == "__main__":
    main(every_command, against_r, first_run)
