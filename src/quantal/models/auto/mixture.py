"""The average over shapes: each gets a share of the draws in proportion to its evidence."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from quantal.models.auto import prior
from quantal.models.auto.bins import Bins, curve_bins, surface_bins
from quantal.models.auto.posterior import Curve, Surface
from quantal.models.auto.prior import Ends
from quantal.models.auto.sample import Sample, allot
from quantal.models.auto.search import Search
from quantal.models.auto.smooth import PROPOSALS, Smooth, draw_smooth, importance
from quantal.models.auto.steps import draw_steps, fit_steps, staircase_weights
from quantal.models.posterior import DRAWS, Posterior
from quantal.numerics.arrays import Floats, Ints
from quantal.trials import Trials

BATCH = 20  # Proposals come in batches, so the many shapes of slight weight take turns.
_EVEN = np.linspace(0, 1, 129)


class Average(NamedTuple):
    """The draws: first `counts` from each of the smooth `fits`, then step functions."""

    sample: Sample
    fits: list[Smooth]
    counts: Ints
    knots: Floats


def fit_mixture(
    trials: Trials, floor: float | None, ceiling: float | None, monotone: int, dispersion: float
) -> Posterior:
    s, n = trials.successes, trials.trials
    limits, free = np.array([floor or 0.0, ceiling or 1.0]), (floor is None, ceiling is None)
    # Counting the rarer outcome makes the fit mirror exactly when yes and no are swapped.
    mirrored = bool((2 * s.sum() - n.sum() or (2 * s - n)[np.argmax(2 * s != n)]) > 0)
    if mirrored:
        s, limits, free = n - s, 1 - limits[::-1], free[::-1]
    counts = np.array([s, n]) / dispersion if dispersion > 1 else np.array([s, n])
    if trials.factors == 1:
        bins, start = curve_bins(trials.u, counts, limits), None
        if np.isinf(trials.u[0, 0]):
            start = int((monotone > 0 if monotone else trials.rises_from_control) == mirrored)
        lean = (-1 if mirrored else 1) * prior.lean(floor, ceiling, monotone)
        average = _curve(bins, free, start, lean)
    else:
        average = _surface(surface_bins(trials.u, counts, limits), free)
    sample = replace(average.sample, ends=1 - average.sample.ends) if mirrored else average.sample
    shared = _describe(average._replace(sample=sample))
    shared |= {"floor": floor, "ceiling": ceiling, "dispersion": dispersion, "sample": sample}
    if trials.factors == 2:
        return Surface(**shared)
    weights = np.zeros(len(average.knots))
    weights[average.knots.searchsorted(bins.u[:, 0])] = bins.counts[1]
    return Curve(**shared, monotone=monotone, knots=average.knots, weights=weights)


def _curve(bins: Bins, free: Ends, start: int | None, lean: float) -> Average:
    """Propose draws from every shape, then resample them by their weights."""
    u = bins.u[:, 0]
    steps = fit_steps(u, bins.counts, bins.limits)
    change = steps[-1].change()
    search = Search(bins, start, max(fit.evidence for fit in steps))
    search.add_smooth(free)
    search.add_rough()
    search.add_broken(change)
    fits, rng = search.contenders(), np.random.default_rng(0)
    evidence = np.array([fit.evidence for fit in fits] + [fit.evidence for fit in steps])
    proposed = BATCH * allot(np.exp(evidence - search.best), PROPOSALS // BATCH)
    smooth, ratio = draw_smooth(fits, proposed[: len(fits)], bins, rng)
    stepped = draw_steps(steps, proposed[len(fits) :], rng)
    weights = np.concatenate([importance(smooth, ratio, bins), staircase_weights(stepped)])
    every = smooth.beside(stepped)
    if lean:
        weights *= _one_way_weights(every, lean, bins)
    chosen = np.arange(PROPOSALS).repeat(allot(weights, DRAWS))
    counts = np.diff(chosen.searchsorted(proposed[: len(fits)].cumsum()), prepend=0)
    # A short gap in which the curve changes much needs knots of its own.
    steep = np.flatnonzero((np.abs(change) > 0.1) & (bins.gaps < 0.1) & np.isfinite(u[:-1]))
    inside = u[steep] + np.outer(np.arange(1, 16) / 16, bins.gaps[steep])
    knots = np.unique(np.concatenate([_EVEN, u, inside.ravel()]))
    return Average(every.take(chosen), fits, counts, knots)


def _one_way_weights(sample: Sample, lean: float, bins: Bins) -> Floats:
    """Favour draws that rise throughout, as far as they rise; or fall, if `lean` is negative."""
    p = np.sign(lean) * sample.at(_EVEN[::4, None]) / (bins.limits[1] - bins.limits[0])
    setback, rise = (np.maximum.accumulate(p) - p).max(axis=0), (p[-1] - p[0]).clip(0)
    return np.asarray(1 + abs(lean) * rise * np.exp(-setback / prior.SETBACK))


def _surface(bins: Bins, free: Ends) -> Average:
    """Draw from variational Gaussians: a surface has too many terms for importance sampling."""
    search = Search(bins, None, -np.inf)
    search.add_smooth(free)
    fits = [fit.refined() for fit in search.contenders()]
    evidence = np.array([fit.evidence for fit in fits])
    counts = 2 * allot(np.exp(evidence - evidence.max()), DRAWS // 2)
    sample = draw_smooth(fits, counts, bins, np.random.default_rng(0))[0]
    return Average(sample, fits, counts, np.empty(0))


def _describe(average: Average) -> dict[str, Any]:
    """Return each family's share, the effective number of parameters, and the asymptotes."""
    sample, fits, counts, _ = average
    smooth = int(counts.sum())
    shares = {"steps": DRAWS - smooth}
    parameters = DRAWS - smooth + 2.0 * np.count_nonzero(sample.jumps[:, 1] >= smooth)
    for fit, count in zip(fits, counts.tolist(), strict=True):
        shares[fit.family.name] = shares.get(fit.family.name, 0) + count
        parameters += count and count * fit.parameters
    sigmoid = np.flatnonzero(np.repeat([fit.family.name == "sigmoid" for fit in fits], counts))
    asymptotes = np.full((2, DRAWS), np.nan)
    asymptotes[:, sigmoid] = sample.ends.min(axis=0)[sigmoid], sample.ends.max(axis=0)[sigmoid]
    ranked = sorted(shares.items(), key=lambda share: -share[1])
    return {
        "settings": {"shapes": {name: count / DRAWS for name, count in ranked if count}},
        "parameters": parameters / DRAWS,
        "asymptotes": asymptotes,
    }
