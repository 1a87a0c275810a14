"""Fitting the smooth shapes of the prior, leaving out those that cannot matter."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from quantal.models.auto import basis, prior
from quantal.models.auto.bins import Bins
from quantal.models.auto.smooth import Smooth, solve
from quantal.numerics.arrays import Floats, Ints
from quantal.numerics.links import PINNED, respond

T = dict(drop=2.0, far=3.0, maxjumps=6)


@dataclass(frozen=True, eq=False)
class Search:
    """`free` says whether the floor and the ceiling may be estimated; `start` is the end at which
    a curve's control lies (0 the floor, 1 the ceiling), or None."""

    bins: Bins
    free: tuple[bool, bool]
    start: int | None

    @cached_property
    def controls(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(np.isinf(self.bins.u).any(axis=0)).tolist())

    @cached_property
    def designs(self) -> dict[tuple[float, ...], Floats]:
        return {}

    def design(self, lengths: tuple[float, ...]) -> Floats:
        if lengths not in self.designs:
            terms = basis.process(lengths, self.controls)[0]
            tables = [basis.functions(column, terms.max() + 1) for column in self.bins.u.T]
            self.designs[lengths] = basis.design(tables, terms)
        return self.designs[lengths]

    def ladder(
        self, family: prior.Family, lengths: tuple[float, ...], gaps: list[int]
    ) -> list[Smooth]:
        """Fit a family at one length scale, from its least amplitude up, while the evidence lasts."""
        terms, mean, precisions = _priors(
            family, lengths, self.controls, self.start, self.free, len(gaps)
        )
        design = self.design(lengths)
        if gaps:
            design = np.column_stack([design, np.arange(len(design))[:, None] > gaps])
        theta, fits, best = mean.copy(), [], -np.inf
        if family.ends != (False, False) and any(family.ends):
            theta[-2:] = np.minimum(theta[-2:], -2.5)
            theta[0] += 1e-3
        for precision, rung in zip(precisions, family.rungs, strict=True):
            theta, root, evidence = solve(self.bins, design, family.link, mean, precision, theta, 1)
            log_prior = np.log(family.weight * rung[2] / len(family.lengths))
            fits.append(
                Smooth(
                    family.name,
                    self.bins,
                    terms,
                    design,
                    family.link,
                    mean,
                    precision,
                    log_prior,
                    theta,
                    root,
                    evidence + log_prior,
                )
            )
            if evidence < best - T["drop"]:
                break
            best = max(best, evidence)
        return fits

    def family(self, family: prior.Family, gaps: list[int]) -> list[Smooth]:
        """Fit a family from its longest length scale down, while the evidence lasts."""
        fits: list[Smooth] = []
        best, failed = -np.inf, []
        for lengths in family.lengths:
            if any(all(a <= b for a, b in zip(lengths, other, strict=True)) for other in failed):
                continue
            new = self.ladder(family, lengths, gaps)
            fits += new
            top = max(fit.evidence for fit in new)
            if top < best - T["far"]:
                failed.append(lengths)
            best = max(best, top)
        return fits

    def smooth(self) -> list[Smooth]:
        families = prior.families(self.bins.u.shape[1], self.free, self.start)
        return [fit for family in families for fit in self.family(family, [])]

    def broken(self, change: Floats) -> list[Smooth]:
        """Fit smooth curves with jumps, added one by one where `change` is greatest."""
        u = self.bins.u[:, 0]
        middle = (u[1:] + u[:-1]).clip(-1) / 2
        near = np.abs(middle[:, None] - middle) < 0.015
        change = np.where(middle < 0, 0, change)
        fits: list[Smooth] = []
        gaps: list[int] = []
        best = -np.inf
        while len(gaps) < T["maxjumps"] and change.any():
            around = near[np.abs(near @ change).argmax()]
            gap = int(np.abs(change * around).argmax())
            change = np.where(np.abs(middle - middle[gap]) < 0.03, 0, change)
            gaps = sorted([*gaps, gap])
            new = [f for family in prior.broken() for f in self.family(family, gaps)]
            top = max(f.evidence for f in new)
            new = [self.located(f, gaps) for f in new if f.evidence > top - 5]
            fits += new
            top = max(f.evidence for f in new)
            if top < best:
                break
            best = top
        return fits

    def located(self, fit: Smooth, gaps: list[int]) -> Smooth:
        """Average a fit over the places of its jumps, each between the midpoints to the next."""
        u, (s, n), (low, high) = self.bins.u[:, 0], self.bins.counts, self.bins.limits
        f = fit.design @ fit.theta[:-2]
        bounds = [0, *((a + b + 1) // 2 for a, b in zip(gaps, gaps[1:], strict=False)), len(u) - 1]
        widths = np.diff(u.clip(0))
        places, gain = [], 0.0
        for j, gap in enumerate(gaps):
            column = len(fit.terms) + j
            without = f - fit.theta[column] * fit.design[:, column]
            p = low + (high - low) * respond(fit.link, [without, without + fit.theta[column]])
            p = p.clip(1e-12, 1 - 1e-12)
            like = s * np.log(p) + (n - s) * np.log1p(-p)
            height = np.cumsum(like[0] - like[1])[:-1]
            window = slice(bounds[j], bounds[j + 1])
            chance, top = np.zeros(len(widths)), height[window].max()
            chance[window] = np.exp(height[window] - top) * (widths[window] + 1e-300)
            gain += np.log(chance.sum()) + top - height[gap] + np.log(prior.T["more"] if j else 1)
            places.append(chance)
        return replace(
            fit, places=places, log_prior=fit.log_prior + gain, evidence=fit.evidence + gain
        )


@cache
def _priors(
    family: prior.Family,
    lengths: tuple[float, ...],
    controls: tuple[int, ...],
    start: int | None,
    free: tuple[bool, bool],
    jumps: int,
) -> tuple[Ints, Floats, list[Floats]]:
    """Return the terms, the prior mean, and the prior precision at each rung."""
    terms, shape = basis.process(lengths, controls)
    factors = len(lengths)
    mean = np.zeros(len(terms) + jumps + 2)
    mean[-2:] = np.where(family.ends, family.end_prior[0], PINNED)
    if start is not None and family.name == "sigmoid":
        mean[2] = 1000 if start else -1000
    precisions = []
    for slope, amplitude, _ in family.rungs:
        variance = np.concatenate(
            [shape * amplitude**2, [prior.T["jump"] ** 2] * jumps, [family.end_prior[1] ** 2] * 2]
        )
        variance[0] = prior.T["level"] ** 2 + factors * (0.3 * slope) ** 2 + amplitude**2 / 2
        variance[1 : 1 + factors] = slope**2
        variance[1 + factors : 1 + factors + len(controls)] = 2.0**2
        precisions.append(1 / variance)
    return terms, mean, precisions
