"""The default model's errors and coverage, beside mgcv's and a logistic fit's.

python -m benchmarks.accuracy [curves] [surfaces] [held_out] [assays] [awkward] [jumps] [parametric]
python -m benchmarks.accuracy FILE.csv...    # cross-validated log loss; columns x, [x2,] y
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, ndtr

import quantal as q
from benchmarks.harness import geometric_mean, header, main, row, scored
from benchmarks.peers import HERE, mgcv
from benchmarks.suite import assays as A
from benchmarks.suite import curves as C
from benchmarks.suite import held_out as H
from benchmarks.suite import surfaces as S

JUMPS = {"cliff": [0.72], "stairs": [0.2, 0.55, 0.8], "trend_jump": [0.4]}


def score(truth, p, lower, upper):
    covered = (lower - 0.001 <= truth) & (truth <= upper + 0.001)
    return np.mean((p - truth) ** 2), covered.mean()


def ours(samples, grid, truth, model=None):
    fits = (q.fit(x, y, model=model) for x, y in samples)
    return np.mean([score(truth, f.predict(grid), **vars(f.band(grid))) for f in fits], axis=0)


def compare(kinds, suite, sample, replicates, peer):
    """Print each shape's error ratio and coverage, and the summary of each kind."""
    header("Error ratio; coverage, ours / mgcv", *(f"n = {n:,}" for n in suite.SIZES))
    coverages, lines = [], []
    for kind, shapes in kinds.items():
        ratios = []
        for name, shape in shapes.items():
            truth, cells = shape(*suite.GRID.reshape(len(suite.GRID), -1).T), []
            for n in suite.SIZES:
                samples = [sample(name, n, r) for r in range(replicates)]
                error, coverage = ours(samples, suite.GRID, truth)
                their_error, their_coverage = peer(name, n, samples, truth)
                ratios.append(their_error / error)
                coverages.append(coverage)
                cells.append(f"{ratios[-1]:.2f}; {coverage:.2f} / {their_coverage:.2f}")
            row(name, *cells)
        lines.append(f"{kind}: error ratio {geometric_mean(ratios):.2f}, least {min(ratios):.2f}")
    print(
        "", *lines, f"coverage: mean {np.mean(coverages):.3f}, least {min(coverages):.3f}", sep="\n"
    )


def on_suite(suite, table):
    known = pd.read_csv(HERE / "suite" / table).set_index(["peer", "name", "n"]).sort_index()
    kinds = {"smooth": suite.SMOOTH, "sharp": suite.SHARP}
    compare(kinds, suite, suite.sample, suite.REPLICATES, lambda *c: known.loc[("mgcv", *c[:2])])


def curves():
    on_suite(C, "curves_peers.csv")


def surfaces():
    on_suite(S, "surfaces_peers.csv")


def held_out():
    for suite, smooth, sharp, replicates in (
        (C, H.SMOOTH_CURVES, H.SHARP_CURVES, 20),
        (S, H.SMOOTH_SURFACES, H.SHARP_SURFACES, 8),
    ):

        def peer(name, n, samples, truth, grid=suite.GRID):
            fits = mgcv(samples, [grid] * len(samples))
            return np.mean([score(truth, f.p, f.lower, f.upper) for f in fits], axis=0)

        compare({"smooth": smooth, "sharp": sharp}, suite, H.sample, replicates, peer)


def threshold_scores(fits, p, truth):
    """Return the mean squared error, the coverage and the median width."""
    errors, covered, widths = np.array([scored(fit.threshold(p), truth) for fit in fits]).T
    return np.mean(errors**2), covered.mean(), np.median(widths)


def assays():
    cases = [(n, p) for n in A.TRIALS_PER_LEVEL for p in A.TARGETS]
    header("Error ratio; coverage, ours / GLM", *(f"{n} a dose, p = {p}" for n, p in cases))
    results = {}
    for name, shape in A.CURVES.items():
        results[name] = []
        for n in A.TRIALS_PER_LEVEL:
            samples = [A.sample(name, n, r) for r in range(A.REPLICATES)]
            both = [[q.fit(A.LEVELS, s, n, m) for s in samples] for m in (None, q.Parametric())]
            for p in A.TARGETS:
                truth = brentq(lambda x, f, p: f(x) - p, 0, 1, args=(shape, p))
                a, b = (threshold_scores(fits, p, truth) for fits in both)
                results[name].append((b[0] / a[0], a[1], b[1], a[2] / b[2]))
        row(name, *(f"{r:.2f}; {a:.2f} / {b:.2f}" for r, a, b, _ in results[name]))
    every, logistic = np.concatenate(list(results.values())), np.array(results["logistic"])
    print(f"\nerror ratio {geometric_mean(every[:, 0]):.2f}")
    print(f"coverage: mean {every[:, 1].mean():.3f}, least {every[:, 1].min():.3f}")
    ratios, widths = logistic[:, 0], logistic[:, 3]
    print(f"logistic: error ratio {geometric_mean(ratios):.2f}, least {ratios.min():.2f}")
    print(f"logistic: width over the GLM's {widths.mean():.2f}, most {widths.max():.2f}")


def awkward():
    """Thresholds of designs and data that the suite lacks. The true threshold is 3."""

    def hill(x, low=0.0, high=1.0):
        return low + (high - low) * x**2 / (x**2 + 3.0**2)

    def grouped(doses, n, p, rho=0):
        doses = np.array(doses, dtype=float)
        shape = 1 / rho - 1 if rho else 1e9
        mean = p(doses).clip(1e-9, 1 - 1e-9)
        return lambda rng: (doses, rng.binomial(n, rng.beta(shape * mean, shape * (1 - mean))), n)

    def skewed(rng):
        x = 3 * rng.lognormal(0, 1.5, 500)
        return x, rng.random(500) < hill(x), None

    series, five = [0, 0.3, 1, 3, 10, 30], [0.75, 1.5, 3, 6, 12]
    log, relative = {"log_x": True}, {"relative": True}
    cases = {
        "Three doses of 20": (grouped([1, 2.5, 6], 20, hill), log, {}),
        "Doses in threefold steps, no log scale": (grouped(series + [100], 50, hill), {}, {}),
        "Log-normal levels, no log scale": (skewed, {}, {}),
        "Relative; control 0.1": (grouped(series, 50, partial(hill, low=0.1)), log, relative),
        "Relative; plateau 0.8": (
            grouped(series, 50, partial(hill, low=0.05, high=0.8)),
            log,
            relative,
        ),
        "Relative; plateau 0.6": (
            grouped(series, 50, partial(hill, low=0.05, high=0.6)),
            log,
            relative,
        ),
        "2 tanks of 50 a dose, correlation 0.1": (grouped(five * 2, 50, hill, 0.1), log, {}),
        "4 tanks of 25 a dose, correlation 0.1": (grouped(five * 4, 25, hill, 0.1), log, {}),
    }
    header("400 samples", "Median ED50", "Coverage", "The logistic's ED50", "Its coverage")
    for name, (sample, scale, asked) in cases.items():
        samples, cells = [sample(np.random.default_rng(r)) for r in range(400)], []
        for model in None, q.Parametric():
            found = [q.fit(*data, model, **scale).threshold(0.5, **asked) for data in samples]
            covered = np.mean([t.lower <= 3 <= t.upper for t in found])
            cells += [f"{np.nanmedian([t.estimate for t in found]):.2f}", f"{covered:.2f}"]
        row(name, *cells)


def jumps():
    def found(name, n):
        return [q.fit(*C.sample(name, n, r)).jumps() for r in range(C.REPLICATES)]

    false = [bool(each) for name in C.SMOOTH for n in C.SIZES for each in found(name, n)]
    print(f"\nsmooth samples with a jump: {sum(false)} of {len(false)}")
    header("Curve", "Jumps found", "Location covered")
    for name, places in JUMPS.items():
        near = [
            [j.lower <= place <= j.upper for j in each if abs(j.location - place) < 0.05]
            for each in found(name, 3200)
            for place in places
        ]
        hits = [hit[0] for hit in near if hit]
        row(name, f"{len(hits)} of {len(near)}", f"{sum(hits)} of {len(hits)}")


def parametric():
    header("Coverage with the right link", *(f"n = {n:,}" for n in C.SIZES))
    inverses = {"logit": expit, "probit": ndtr, "cloglog": lambda f: -np.expm1(-np.exp(f))}
    rng = np.random.default_rng(0)
    for link, inverse in inverses.items():
        cells = []
        for n in C.SIZES:
            samples = [(x, rng.random(n) < inverse(5 * x - 3)) for x in rng.random((200, n))]
            cells.append(ours(samples, C.GRID, inverse(5 * C.GRID - 3), q.Parametric(link))[1])
        row(link, *(f"{cell:.3f}" for cell in cells))


def cross_validate(paths):
    header("Log loss, 10 folds", "Rows", "quantal", "mgcv")
    for path in paths:
        data = pd.read_csv(path)
        x, y = data.drop(columns="y").to_numpy().squeeze(), data.y.to_numpy()
        fold = np.random.default_rng(0).permutation(len(y)) % 10
        train = [(x[fold != k], y[fold != k]) for k in range(10)]
        test = [x[fold == k] for k in range(10)]
        a = [q.fit(*part).predict(points) for part, points in zip(train, test, strict=True)]
        p = np.array([np.concatenate(a), np.concatenate([f.p for f in mgcv(train, test)])])
        right = np.where(y[np.argsort(fold, kind="stable")], p, 1 - p).clip(1e-12)
        row(Path(path).stem, f"{len(y):,}", *(f"{v:.4f}" for v in -np.log(right).mean(axis=1)))


if __name__ == "__main__":
    if any(word.endswith(".csv") for word in sys.argv[1:]):
        cross_validate(sys.argv[1:])
    else:
        main(curves, surfaces, held_out, assays, awkward, jumps, parametric)
