"""Smooth shapes: a line plus a Gaussian process, through a link, between a floor and a ceiling."""

from dataclasses import dataclass, field, replace

import numpy as np

from quantal.models.auto import basis
from quantal.models.auto.bins import Bins
from quantal.models.auto.sample import Sample, place_in
from quantal.models.posterior import DRAWS
from quantal.numerics.arrays import Floats, Ints
from quantal.numerics.normals import normals

T = dict(rounds=8, tol=0.02)


@dataclass(frozen=True, eq=False)
class Smooth:
    """One prior and its Gaussian posterior; see numerics.latent.

    The design's columns are the terms, then one step for each jump. `places` holds, for each
    jump, the probability of each gap between bins.
    """

    family: str
    bins: Bins
    terms: Ints
    design: Floats
    link: int
    mean: Floats
    precision: Floats
    log_prior: float
    theta: Floats
    root: Floats
    evidence: float
    places: list[Floats] = field(default_factory=list)

    @property
    def parameters(self) -> float:
        shrunk = (self.root**2).sum(axis=0) @ self.precision
        return len(self.theta) - float(shrunk) + len(self.places)

    def refined(self) -> "Smooth":
        """Return the variational fit, starting from this one."""
        theta, root, evidence = solve(
            self.bins, self.design, self.link, self.mean, self.precision, self.theta, T["rounds"]
        )
        return replace(self, theta=theta, root=root, evidence=evidence + self.log_prior)

    def sample(self, columns: slice, rng: np.random.Generator) -> Sample:
        from quantal.numerics.links import ends_of

        size, draw = len(self.theta), np.arange(columns.start, columns.stop)
        theta = self.theta[:, None] + self.root.T @ normals(512, DRAWS)[:size, columns]
        jumps = [np.empty((0, 3))]
        for chance, sizes in zip(self.places, theta[len(self.terms) :], strict=False):
            even = (rng.permutation(len(draw)) + 0.5) / len(draw)
            gap = np.searchsorted(np.cumsum(chance), even * chance.sum())
            jumps.append(np.column_stack([place_in(self.bins.u[:, 0], gap, rng), draw, sizes]))
        return Sample(
            self.terms,
            theta[: len(self.terms)],
            np.full(len(draw), self.link),
            ends_of(theta, *self.bins.limits),
            np.concatenate(jumps),
        )


def solve(
    bins: Bins,
    design: Floats,
    link: int,
    mean: Floats,
    precision: Floats,
    start: Floats,
    rounds: int,
) -> tuple[Floats, Floats, float]:
    from quantal.numerics.latent import approximate
    from quantal.numerics.links import TABLES

    theta, root = start.copy(), np.zeros((len(start), len(start)))
    evidence = approximate(
        design,
        bins.counts,
        TABLES[link],
        bins.limits,
        mean,
        precision,
        theta,
        root,
        rounds,
        T["tol"],
    )
    return theta, root, evidence
