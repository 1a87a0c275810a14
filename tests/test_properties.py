"""What holds for every model on any valid data. A NumPy warning fails a test."""

import json
import os
from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import quantal as q

CURVES = [q.Auto(), q.Auto("increasing"), q.Auto(floor=0.25, ceiling=0.875), q.Stepwise()]
BOTH = [q.Kernel(), q.Kernel(weights="nadaraya-watson"), q.Parametric(), q.Parametric("probit")]
CASES = [(model, 1) for model in CURVES + BOTH] + [(model, 2) for model in CURVES[::2] + BOTH]
SEEDS = range(int(os.environ.get("QUANTAL_SEEDS", 6)))

pytestmark = [
    pytest.mark.parametrize("model, factors", CASES, ids=str),
    pytest.mark.parametrize("seed", SEEDS),
]


def experiment(seed, factors):
    """Return distinct levels, successes and trials, and points at which to compare fits."""
    rng = np.random.default_rng([seed, factors])
    levels = rng.choice([2, 3, 5, 9, 40, 150]) + 2 * (factors - 1)
    x = rng.random((levels, factors)) ** rng.choice([1, 1, 4])
    n = rng.integers(1, rng.choice([2, 6, 40]), levels)
    f = rng.normal(0, 2) + rng.choice([0, 3, 50]) * np.sin(rng.uniform(1, 8) * x.sum(axis=1) + 2)
    at = np.average(x[rng.integers(levels, size=(2, 30))], axis=0, weights=[0.37, 0.63])
    return x.squeeze(), rng.binomial(n, 1 / (1 + np.exp(-f))), n, at.squeeze()


def results(fit, at):
    band = fit.band(at)
    return np.array([fit.predict(at), band.lower, band.upper])


def test_order_grouping_and_threads_do_not_matter(model, factors, seed):
    x, s, n, at = experiment(seed, factors)
    outcomes = np.concatenate([np.arange(k) < yes for yes, k in zip(s, n, strict=True)])
    order = np.random.default_rng(seed).permutation(n.sum())
    with threadpool_limits(1):
        single = results(q.fit(x.repeat(n, axis=0)[order], outcomes[order], model=model), at)
    assert np.array_equal(single, results(q.fit(x, s, n, model), at))


def test_units_do_not_matter(model, factors, seed):
    x, s, n, at = experiment(seed, factors)
    scale, shift = np.array([[1e-7, 3e5], [2e-6, -1e6]])[:, :factors]
    moved = results(q.fit(x * scale + shift, s, n, model), at * scale + shift)
    assert moved == pytest.approx(results(q.fit(x, s, n, model), at), abs=1e-3)


def test_swapping_yes_and_no_mirrors_the_curve(model, factors, seed):
    x, s, n, at = experiment(seed, factors)
    mirror = model
    if isinstance(model, q.Auto):
        limits = {
            "floor": model.ceiling and 1 - model.ceiling,
            "ceiling": model.floor and 1 - model.floor,
        }
        mirror = replace(model, monotone=model.monotone and "decreasing", **limits)
    swapped = 1 - results(q.fit(x, n - s, n, mirror), at)[[0, 2, 1]]
    assert swapped == pytest.approx(results(q.fit(x, s, n, model), at), abs=1e-3)


def test_results_are_bounded_and_nested(model, factors, seed):
    x, s, n, at = experiment(seed, factors)
    log = seed % 2 == 1
    if log and len(x) > 4:
        x[0] = 0
    fit = q.fit(x, s, n, model, log_x=log)
    at = np.concatenate([at, x[:2], 3 * at[:3]])
    bands = fit.band(at, 0.5), fit.band(at, 0.95), fit.band(at, 0.95, simultaneous=True)
    zero = np.zeros(len(at))
    ladder = [
        zero,
        *(b.lower for b in bands[::-1]),
        fit.predict(at),
        *(b.upper for b in bands),
        zero + 1,
    ]
    assert (np.diff(ladder, axis=0) >= -1e-6).all()
    if factors == 1:
        narrow, wide = (fit.threshold(0.5, level, seed % 3 == 0) for level in (0.5, 0.99))
        assert wide.lower <= narrow.lower <= narrow.upper <= wide.upper
        assert np.isnan(narrow.estimate) or narrow.lower <= narrow.estimate <= narrow.upper
        assert None not in json.loads(json.dumps(fit.to_dict(), allow_nan=False))["curve"]["p"]
