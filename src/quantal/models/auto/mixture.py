"""The average over shapes: each gets a share of the draws in proportion to its evidence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quantal.models.auto.bins import curve_bins, surface_bins
from quantal.models.auto.sample import Sample, Shape, join
from quantal.models.auto.search import Search
from quantal.models.auto.steps import fit_steps
from quantal.models.posterior import DRAWS, Posterior
from quantal.numerics.arrays import Floats
from quantal.trials import Trials

T = dict(neg=5.0, temper=1.0)


@dataclass(frozen=True, kw_only=True, eq=False)
class Mixture(Posterior):
    sample: Sample

    def draws(self, u: Floats) -> Floats:
        return self.sample.at(u)

    def mean(self, u: Floats) -> Floats:
        if u.shape[1] == 2:
            return np.asarray(self.draws(u).mean(axis=1), dtype=float)
        return np.asarray(np.interp(np.where(np.isinf(u[:, 0]), -1, u[:, 0].clip(0)), *self._table))

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        grid = np.union1d(np.linspace(0, 1, 129), self.knots)
        return np.append(-1, grid), self.draws(np.append(-np.inf, grid)[:, None]).mean(axis=1)


def fit_mixture(
    trials: Trials, floor: float | None, ceiling: float | None, dispersion: float
) -> Mixture:
    counts = np.array([trials.successes, trials.trials]) / dispersion
    limits = np.array([floor or 0.0, ceiling or 1.0])
    curve = trials.factors == 1
    bins = (curve_bins if curve else surface_bins)(trials.u, counts, limits)
    start = int(not trials.rises_from_control) if curve and np.isinf(trials.u[0, 0]) else None
    search = Search(bins, (floor is None, ceiling is None), start)
    smooth = search.smooth()
    shapes: list[Shape] = []
    if curve:
        steps = fit_steps(bins.u[:, 0], bins.counts, limits)
        smooth += search.broken(np.diff(steps[1].mean()))
        shapes += steps
    best = max(shape.evidence for shape in [*shapes, *smooth])
    shapes += [shape.refined() for shape in smooth if shape.evidence > best - T["neg"]]
    evidence = np.array([shape.evidence for shape in shapes])
    weights = np.exp((evidence - evidence.max()) * T["temper"])
    weights /= weights.sum()
    stops = 2 * np.rint(np.cumsum(weights) * DRAWS / 2).astype(int)
    rng = np.random.default_rng(0)
    samples = [
        shape.sample(slice(a, b), rng)
        for shape, a, b in zip(shapes, np.append(0, stops).tolist(), stops.tolist(), strict=False)
        if b > a
    ]
    shares: dict[str, float] = {}
    for shape, weight in zip(shapes, weights.tolist(), strict=True):
        shares[shape.family] = shares.get(shape.family, 0) + weight
    return Mixture(
        settings={"shapes": {name: round(share, 3) for name, share in shares.items()}},
        parameters=float(weights @ [shape.parameters for shape in shapes]) if dispersion > 1 else 0,
        dispersion=dispersion,
        knots=bins.u[np.isfinite(bins.u[:, 0]), 0] if curve else np.empty(0),
        floor=floor,
        ceiling=ceiling,
        sample=join(samples),
    )
