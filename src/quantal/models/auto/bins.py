"""Pooling of neighbouring levels, so that a fit's cost hardly grows with the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quantal.models.auto import steps
from quantal.numerics.arrays import Floats, Ints

MAX_BINS = 2000
SMOOTH_ENOUGH = 0.03  # The most that a curve may change from one pool to the next.
MAX_UNPOOLED = 2500
SPLIT = 5  # The parts, along each factor, of a surface's cell that is split.
MAX_SPLIT_CELLS = 120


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
    """Pool a surface's points in a grid, and split the cells in which the response varies."""
    side = int(min(max(4 * counts[1].sum() ** 0.25, 40), 48))
    # A fit of a sharp edge magnifies the last digits, which depend on the user's units.
    u = np.rint(u * 2**22) / 2**22
    if len(u) <= MAX_UNPOOLED:
        return Bins(u, counts, limits)
    across = (side + 1) * SPLIT
    fine = _columns(u[:, 0], side) * across + _columns(u[:, 1], side)
    sums = np.array([np.bincount(fine, row) for row in (*counts, *(u.T * counts[1]))])
    fine = np.flatnonzero(sums[1])
    s, n = sums[:2, fine]
    cell = fine // across // SPLIT * across + fine % across // SPLIT
    rate = (np.bincount(cell, s) + 0.5) / (np.bincount(cell, n) + 1)
    # Pearson's chi-square among a cell's parts, less its mean, in standard deviations.
    chi2 = np.bincount(cell, (s - n * rate[cell]) ** 2 / (n * (rate * (1 - rate))[cell]) - 1)
    varies = chi2 / np.sqrt(2 * np.maximum(np.bincount(cell), 1))
    split = varies > max(2.0, np.sort(varies)[-MAX_SPLIT_CELLS:][0])
    pool = np.unique(np.where(split[cell], -1 - fine, cell), return_inverse=True)[1]
    pooled = np.array([np.bincount(pool, row[fine]) for row in sums], dtype=float)
    return Bins((pooled[2:] / pooled[1]).T.copy(), pooled[:2], limits)


def _columns(u: Floats, side: int) -> Ints:
    """Number one factor's fine strips: half even in the factor, and half even in the points."""
    sample, marks = np.sort(u[:: 1 + len(u) // 4096].clip(0)), (np.arange(8193) + 0.5) / 8192
    share = (marks + np.searchsorted(sample, marks) / len(sample)) / 2
    strips = np.minimum((share * side * SPLIT).astype(int), side * SPLIT - 1)
    return np.where(np.isinf(u), side * SPLIT, strips[(u.clip(0, 1) * 8192 + 1e-6).astype(int)])
