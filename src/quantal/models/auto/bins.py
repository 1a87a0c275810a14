"""Pooling of neighbouring levels, so that a fit's cost hardly grows with the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quantal.models.auto import steps
from quantal.numerics.arrays import Floats, Ints

MAX_BINS = 2000
SMOOTH_ENOUGH = 0.03


@dataclass(frozen=True, eq=False)
class Bins:
    """Places `u` (bins, factors), `counts` (successes and trials, as rows) and the limits of p."""

    u: Floats
    counts: Floats
    limits: Floats

    @cached_property
    def gaps(self) -> Floats:
        """The width of each gap between a curve's bins; after a control it is next to nothing."""
        return np.maximum(np.diff(self.u[:, 0].clip(0)), 1e-12)


def curve_bins(u: Floats, counts: Floats, limits: Floats) -> Bins:
    """Pool a curve's sorted levels, and split the pools again wherever the response changes fast.

    Splitting goes on down to single levels, so a jump's place keeps the resolution of the data.
    """
    x, n = u[:, 0].clip(0), counts[1]
    wanted = int(min(max(4 * n.sum() ** 0.35, 24), 256))
    if len(x) <= 2 * wanted:
        return Bins(u, counts, limits)
    control = bool(np.isinf(u[0, 0]))

    def pooled(starts: Ints) -> Bins:
        totals = np.add.reduceat(counts, starts, axis=1)
        places = np.add.reduceat(moment, starts) / totals[1]
        places[0] = -np.inf if control else places[0]
        return Bins(places[:, None], totals, limits)

    moment = x * n
    # Edges that are even in x and edges that are even in levels; the offset keeps rounding from
    # deciding where a level of a regular design falls.
    even = np.searchsorted(x, np.arange(1, wanted) / wanted + 1e-9)
    ranks = np.arange(wanted // 2) * len(x) // (wanted // 2)
    starts = np.unique(np.concatenate([even[even < len(x)], ranks, [int(control)]]))
    while True:
        bins = pooled(starts)
        fast = np.abs(steps.rough_change(bins.u[:, 0], bins.counts, limits)) > SMOOTH_ENOUGH
        size = np.diff(starts, append=len(x))
        split = (np.append(fast, False) | np.append(False, fast)) & (size > 1)
        if not split.any() or len(starts) > MAX_BINS:
            return bins
        starts = np.union1d(starts, starts[split] + np.outer([1, 2, 3], size[split]) // 4)


def surface_bins(u: Floats, counts: Floats, limits: Floats) -> Bins:
    """Pool a surface's points in the cells of a grid, each at the centre of its trials."""
    side = int(np.clip(5 * counts[1].sum() ** 0.25, 32, 64))
    if len(u) <= side**2:
        return Bins(u, counts, limits)
    cell = np.zeros(len(u), dtype=int)
    for column in u.T:
        # Half of each axis's cells are even in the factor, and half are even in the points.
        sample = np.sort(column[:: 1 + len(u) // 4096].clip(0))
        fine = (np.arange(4097) + 0.5) / 4096
        share = (fine + np.searchsorted(sample, fine) / len(sample)) / 2
        index = (
            (share * side)
            .astype(int)
            .clip(0, side - 1)[(column.clip(0) * 4096 + 1e-6).astype(int).clip(0, 4096)]
        )
        cell = cell * (side + 1) + np.where(np.isinf(column), side, index)
    totals = np.array([np.bincount(cell, row) for row in counts])
    used = totals[1] > 0
    places = [np.bincount(cell, column * counts[1])[used] / totals[1, used] for column in u.T]
    return Bins(np.column_stack(places), np.ascontiguousarray(totals[:, used]), limits)
