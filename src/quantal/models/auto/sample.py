"""Drawn curves or surfaces, in the one form that every family of shapes shares.

p(u) = floor + (ceiling - floor) F(sum of coefficients times terms + sum of the jumps below u)
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from quantal.models.auto import basis
from quantal.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Sample:
    """`coefficients` is (terms, draws), `ends` is (2, draws), a jump is (place, draw, size)."""

    terms: Ints
    coefficients: Floats
    links: Ints
    ends: Floats
    jumps: Floats

    def at(self, u: Floats) -> Floats:
        """Return the (points, draws) probabilities."""
        from quantal.numerics.links import TABLES
        from quantal.numerics.response import respond_all

        tables = [basis.functions(column, self.terms.max() + 1) for column in u.T]
        f = basis.design(tables, self.terms).astype(np.float32) @ self.coefficients
        place = np.where(np.isinf(u[:, 0]), -1, u[:, 0].clip(0, 1))
        respond_all(f, place, np.argsort(place), self.jumps, self.links, self.ends, TABLES)
        return np.asarray(f)


class Shape(Protocol):
    """One family of curves, fitted. `evidence` is its log marginal likelihood plus its log prior."""

    @property
    def family(self) -> str: ...

    @property
    def evidence(self) -> float: ...

    @property
    def parameters(self) -> float: ...

    def sample(self, columns: slice, rng: np.random.Generator) -> Sample:
        """Return the draws that will fill these columns of the mixture."""


def join(samples: list[Sample]) -> Sample:
    """Put samples side by side."""
    keys = [s.terms @ (basis.MAX_COSINES + 3) ** np.arange(s.terms.shape[1]) for s in samples]
    distinct, first = np.unique(np.concatenate(keys), return_index=True)
    starts = np.cumsum([0] + [len(s.links) for s in samples])
    coefficients = np.zeros((len(distinct), starts[-1]), dtype=np.float32)
    for s, key, start in zip(samples, keys, starts, strict=False):
        coefficients[np.searchsorted(distinct, key), start : start + len(s.links)] = s.coefficients
    jumps = np.concatenate([s.jumps for s in samples])
    return Sample(
        np.concatenate([s.terms for s in samples])[first],
        coefficients,
        np.concatenate([s.links for s in samples]),
        np.concatenate([s.ends for s in samples], axis=1),
        jumps[np.argsort(jumps[:, 0])],
    )


def place_in(u: Floats, gap: Ints, rng: np.random.Generator) -> Floats:
    """Return a random place in each gap between sorted levels; a control's gap lies below 0."""
    left = np.maximum(u[gap], -1)
    return np.asarray(left + rng.random(len(gap)) * (u[gap + 1] - left))
