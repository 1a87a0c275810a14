"""Drawn curves or surfaces, in the one form that every family of shapes shares.

p(u) = floor + (ceiling - floor) F(sum of coefficients times terms + sum of the jumps below u)
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from quantal.models.auto import basis
from quantal.numerics.arrays import Floats, Ints
from quantal.numerics.response import respond_all
from quantal.numerics.warp import warp


@dataclass(frozen=True, eq=False)
class Sample:
    """`coefficients` is (terms, draws), and `ends` (2, draws); the first term is the constant.

    A row of `jumps` is (place, draw, size), and the rows are sorted by place. A surface may have
    `tilts`, (4, draws), as in numerics.latent. `medians` set the scale, as in numerics.warp.
    """

    terms: Ints
    coefficients: Floats
    links: Ints
    ends: Floats
    jumps: Floats
    tilts: Floats | None = None
    limits: tuple[float, float] = (0, 1)
    medians: tuple[float, ...] = ()

    def at(self, u: Floats) -> Floats:
        """Return the (points, draws) probabilities."""
        u = warp(u, self.medians)
        table = basis.functions(u, self.terms.max()).astype(np.float32)
        f = basis.design(table, self.terms).T @ self.coefficients
        respond_all(f, finite(u[:, 0]), self.jumps, self.links, self.ends)
        if self.tilts is not None and (tilted := np.flatnonzero(self.tilts.any(axis=0))).size:
            (low, high), (a, b), p = self.limits, self.ends[:, tilted], f[:, tilted]
            t0, t1 = table[basis.LINE].T @ self.tilts[:, tilted].reshape(2, 2, -1)
            value = ((p - a) / np.where(a == b, 1, b - a)).clip(0, 1)
            share = ((p - low) / (high - low)).clip(0, 1)
            raised = share * np.exp(t0 + value * (t1 - t0))
            f[:, tilted] = low + (high - low) * raised / (1 - share + raised)
        return np.asarray(f)

    def mirrored(self) -> "Sample":
        """Return 1 - p for every draw."""
        tilts, (low, high) = None if self.tilts is None else -self.tilts, self.limits
        return replace(self, ends=1 - self.ends, tilts=tilts, limits=(1 - high, 1 - low))

    def take(self, draws: Ints) -> "Sample":
        """Return these draws, which are sorted and may repeat."""
        copies = np.bincount(draws, minlength=len(self.links))
        owner = self.jumps[:, 1].astype(int)
        jumps = np.repeat(self.jumps, copies[owner], axis=0)
        shift = np.cumsum(copies)[owner] - np.cumsum(copies[owner])
        jumps[:, 1] = np.arange(len(jumps)) + np.repeat(shift, copies[owner])
        coefficients, ends = self.coefficients.take(draws, axis=1), self.ends.take(draws, axis=1)
        return Sample(self.terms, coefficients, self.links[draws], ends, jumps)

    def beside(self, steps: "Sample") -> "Sample":
        """Return these draws followed by those of `steps`, whose only term is the constant."""
        count = len(self.links)
        coefficients = np.zeros((len(self.terms), count + len(steps.links)), dtype=np.float32)
        coefficients[:, :count], coefficients[:1, count:] = self.coefficients, steps.coefficients
        return Sample(
            self.terms,
            coefficients,
            np.append(self.links, steps.links),
            np.hstack([self.ends, steps.ends]),
            by_place([self.jumps, steps.jumps + [0, count, 0]]),
        )


def by_place(parts: Sequence[Floats]) -> Floats:
    """Join lists of jumps."""
    jumps = np.concatenate([np.empty((0, 3)), *parts])
    return jumps.take(np.argsort(jumps[:, 0]), axis=0)


def finite(u: Floats) -> Floats:
    """Hold places within [0, 1], but for a control, which comes first at -1."""
    return np.where(np.isinf(u), -1, u.clip(0, 1))


def place_in(u: Floats, gap: Ints, rng: np.random.Generator) -> Floats:
    """Return a random place in each gap between sorted levels; a control's gap lies below 0."""
    left = np.maximum(u[gap], -1)
    right = np.where(left < 0, 0, u[gap + 1])
    return np.asarray(left + rng.random(gap.shape) * (right - left))


def allot(weights: Floats, total: int) -> Ints:
    """Share out `total` in whole numbers, in proportion to the weights."""
    stops = np.rint(weights.cumsum() * (total / weights.sum())).astype(int)
    stops[1:] -= stops[:-1]
    return np.asarray(stops)
