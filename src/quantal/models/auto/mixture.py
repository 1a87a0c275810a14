"""The average over shapes: each gets a share of the draws in proportion to its evidence."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from quantal.models.auto.bins import Bins, curve_bins, surface_bins
from quantal.models.auto.sample import Sample, allot, finite
from quantal.models.auto.search import Search
from quantal.models.auto.smooth import PROPOSALS, Smooth, draw_smooth, importance
from quantal.models.auto.steps import draw_steps, fit_steps, staircase_weights
from quantal.models.posterior import DRAWS, Posterior
from quantal.numerics.arrays import Floats, Ints
from quantal.trials import Trials


@dataclass(frozen=True, kw_only=True, eq=False)
class Mixture(Posterior):
    """The estimate is the mean of the draws. `weights` are the trials at a curve's knots."""

    sample: Sample
    weights: Floats

    def draws(self, u: Floats) -> Floats:
        return self._monotone(finite(u[:, 0])) if self.monotone else self.sample.at(u)

    def mean(self, u: Floats) -> Floats:
        if u.shape[1] == 2:
            return np.asarray(self.draws(u).mean(axis=1), dtype=float)
        return np.asarray(np.interp(finite(u[:, 0]), finite(self._grid), self._means))

    @cached_property
    def _grid(self) -> Floats:
        return np.union1d(np.linspace(0, 1, 129), np.append(-np.inf, self.knots))

    @cached_property
    def _means(self) -> Floats:
        return np.asarray(self.draws(self._grid[:, None]).mean(axis=1))

    def _monotone(self, place: Floats) -> Floats:
        """Return each draw's nearest monotone curve, in least squares weighted by the trials."""
        from quantal.numerics.isotonic import make_rising

        weights = np.full(len(self._grid), 1e-4 * self.weights.sum() / len(self._grid))
        weights[self._grid.searchsorted(self.knots)] += self.weights
        table = np.multiply(self.monotone, self.sample.at(self._grid[:, None]).T, order="C")
        make_rising(table, weights)
        table = np.multiply(self.monotone, table.T, order="C")
        at = np.interp(place, finite(self._grid), np.arange(len(table)))
        cell = at.astype(int).clip(0, len(table) - 2)
        part = (at - cell).astype(np.float32)[:, None]
        return np.asarray(table[cell] + part * (table[cell + 1] - table[cell]))


def fit_mixture(
    trials: Trials, floor: float | None, ceiling: float | None, monotone: int, dispersion: float
) -> Mixture:
    s, n = trials.successes, trials.trials
    limits, free = np.array([floor or 0.0, ceiling or 1.0]), (floor is None, ceiling is None)
    curve = trials.factors == 1
    start = int(not trials.rises_from_control) if curve and np.isinf(trials.u[0, 0]) else None
    # Counting the rarer outcome makes the fit mirror exactly when yes and no are swapped.
    excess = 2 * s - n
    mirrored = (excess.sum() or excess[np.argmax(excess != 0)]) > 0
    if mirrored:
        s, limits, free, start = (
            n - s,
            1 - limits[::-1],
            free[::-1],
            None if start is None else 1 - start,
        )
    bins = (curve_bins if curve else surface_bins)(trials.u, np.array([s, n]) / dispersion, limits)
    sample, fits, counts = _curve(bins, free, start) if curve else _surface(bins, free)
    ends = 1 - sample.ends if mirrored else sample.ends
    names = np.repeat(
        [fit.family.name for fit in fits] + ["steps"], [*counts, DRAWS - counts.sum()]
    )
    steps = DRAWS - counts.sum() + 2 * np.count_nonzero(sample.jumps[:, 1] >= counts.sum())
    smooth = sum(count * fit.parameters for fit, count in zip(fits, counts, strict=True) if count)
    return Mixture(
        settings={
            "shapes": {
                name: float(np.mean(names == name)) for name in dict.fromkeys(names.tolist())
            }
        },
        parameters=float(smooth + steps) / DRAWS,
        dispersion=dispersion,
        knots=bins.u[:, 0] if curve else np.empty(0),
        floor=floor,
        ceiling=ceiling,
        monotone=monotone,
        asymptotes=np.where(names == "sigmoid", np.sort(ends, axis=0), np.nan),
        sample=replace(sample, ends=ends),
        weights=bins.counts[1] if curve else np.empty(0),
    )


def _curve(
    bins: Bins, free: tuple[bool, bool], start: int | None
) -> tuple[Sample, list[Smooth], Ints]:
    """Draw smooth shapes from their Gaussians, resample them by importance, and add the steps."""
    steps = fit_steps(bins.u[:, 0], bins.counts, bins.limits)
    search = Search(bins, start, max(fit.evidence for fit in steps))
    search.add_smooth(free)
    search.add_broken(steps[-1].change())
    fits, rng = search.contenders(), np.random.default_rng(0)
    weights = np.exp(
        np.array([fit.evidence for fit in fits] + [fit.evidence for fit in steps]) - search.best
    )
    proposed = allot(weights, PROPOSALS)
    smooth, ratio = draw_smooth(fits, proposed[: len(fits)], bins, rng)
    stepped = draw_steps(steps, proposed[len(fits) :], rng)
    copies = allot(np.append(importance(smooth, ratio, bins), staircase_weights(stepped)), DRAWS)
    chosen = np.repeat(np.arange(PROPOSALS), copies)
    counts = np.diff(chosen.searchsorted(proposed[: len(fits)].cumsum()), prepend=0)
    return smooth.beside(stepped).take(chosen), fits, counts


def _surface(bins: Bins, free: tuple[bool, bool]) -> tuple[Sample, list[Smooth], Ints]:
    """Draw from variational Gaussians: a surface has too many terms for importance sampling."""
    search = Search(bins, None, -np.inf)
    search.add_smooth(free)
    fits = [fit.refined() for fit in search.contenders()]
    evidence = np.array([fit.evidence for fit in fits])
    counts = 2 * allot(np.exp(evidence - evidence.max()), DRAWS // 2)
    return draw_smooth(fits, counts, bins, np.random.default_rng(0))[0], fits, counts
