"""Step functions: cuts from a Poisson process, and a near-Jeffreys prior on each step's value."""

from dataclasses import dataclass

import numpy as np

from quantal.models.auto.sample import Sample, place_in
from quantal.numerics.arrays import Floats

T = dict(rates=(0.7, 2.0, 6.0), weights=(0.1, 0.07, 0.03))
MAX_VALUES = 1024


@dataclass(frozen=True, eq=False)
class Steps:
    """The posterior for one rate of cuts; see numerics.chain."""

    evidence: float
    u: Floats
    limits: Floats
    cut: Floats
    filtered: Floats
    family = "steps"

    @property
    def parameters(self) -> float:
        return 1 + 2 * float(self.cut.sum())

    def mean(self) -> Floats:
        """Return the posterior mean at each bin."""
        from quantal.numerics.chain import backward

        means, values = np.empty(len(self.u)), self.filtered.shape[1]
        grid = self.limits[0] + np.ptp(self.limits) * _value(np.arange(values) + 0.5, values)
        backward(self.filtered, self.cut, grid, means)
        return means

    def sample(self, columns: slice, rng: np.random.Generator) -> Sample:
        from quantal.numerics.chain import sample

        count, room, used = columns.stop - columns.start, 2, -1
        while used < 0:
            room *= 4
            uniform, segments = rng.random((room * count, 2)), np.empty((room * count, 3))
            used = sample(self.filtered, self.cut, count, uniform, segments)
        # Reversed, each draw's segments run from left to right.
        draw, last, index = segments[:used][::-1].T.astype(int)
        value = _value(index + rng.random(used), self.filtered.shape[1]).clip(1e-12, 1 - 1e-12)
        f = np.log(value / (1 - value))
        inner = last < len(self.u) - 1
        places = place_in(self.u, last[inner], rng)
        return Sample(
            terms=np.zeros((1, 1), dtype=int),
            coefficients=f[np.append(True, ~inner[:-1])][None, ::-1],
            links=np.zeros(count, dtype=int),
            ends=np.repeat(self.limits[:, None], count, axis=1),
            jumps=np.column_stack([places, columns.start + draw[inner], np.diff(f)[inner[:-1]]]),
        )


def _value(position: Floats, values: int) -> Floats:
    """Return the value at a position on a grid that is even on the arcsine scale."""
    return np.sin(position * (np.pi / 2 / values)) ** 2


def _fit(
    u: Floats, counts: Floats, limits: Floats, values: int, priors: list[tuple[float, float]]
) -> list[Steps]:
    from quantal.numerics.chain import forward

    p = limits[0] + (limits[1] - limits[0]) * _value(np.arange(values) + 0.5, values)
    like = counts.T @ np.array([np.log(p / (1 - p)), np.log1p(-p)])
    top = like.max(axis=1)
    like = np.exp((like - top[:, None]).clip(-200))
    gaps = np.diff(u)
    gaps = np.where(np.isinf(gaps), 0.25, gaps).clip(1e-12)
    fits = []
    for rate, weight in priors:
        cut, filtered = -np.expm1(-rate * gaps), np.empty_like(like)
        evidence = forward(like, cut, filtered) + top.sum() + np.log(weight)
        fits.append(Steps(evidence, u, limits, cut, filtered))
    return fits


def fit_steps(u: Floats, counts: Floats, limits: Floats) -> list[Steps]:
    """Fit each rate of cuts, on a grid about as fine as the standard error of a step's value."""
    values = int(np.clip(2.5 * counts[1].sum() ** 0.5, 24, MAX_VALUES))
    return _fit(u, counts, limits, values, list(zip(T["rates"], T["weights"], strict=True)))


def rough_mean(u: Floats, counts: Floats, limits: Floats) -> Floats:
    """Return a quick estimate at each bin, which shows where the response changes fast."""
    values = int(np.clip(counts[1].sum() ** 0.5, 24, 64))
    return _fit(u, counts, limits, values, [(3.0, 1.0)])[0].mean()
