"""Where a curve crosses a probability: the estimate's crossing, and the band read sideways."""

from dataclasses import dataclass

import numpy as np

from quantal.errors import InputError, real
from quantal.models.posterior import DRAWS
from quantal.numerics.arrays import Floats
from quantal.numerics.normals import evenly
from quantal.results.bands import quantiles, tail_of
from quantal.results.curves import Curves

UNLEVELLED = 0.3  # With this share of the rise in the last stretch, half the draws end at 0 or 1.
SIDES = ("both", "lower", "upper")


@dataclass(frozen=True)
class Threshold:
    """The level at which the response is `p`, in the user's units.

    `status` is "found", "multiple" (the estimate is the first crossing, and the limits span every
    plausible one), "below_range" or "above_range" (the estimate is NaN). An open limit is infinite.
    `response` is the absolute probability that `p` stands for.
    """

    p: float
    estimate: float
    lower: float
    upper: float
    status: str
    level: float
    relative: bool
    side: str
    response: float


def threshold(curves: Curves, p: float, level: float, relative: bool, side: str) -> Threshold:
    if side not in SIDES:
        raise InputError(f"side is {side!r}; choose one of {', '.join(SIDES)}")
    tail = tail_of(level) if side == "both" else min(2 * tail_of(level), 0.5)
    grid = curves.grid
    draws, mean = curves.draws(grid[:, None]), curves.mean(grid[:, None])
    response, targets = target_of(curves, draws, p, relative)
    excess = mean - response
    lower, upper = quantiles(draws - targets, tail)
    lower, upper = np.minimum(lower, excess), np.maximum(upper, excess)

    # The plausible places are those where the band holds the target.
    holds = (lower <= 0) & (upper >= 0)
    places = np.concatenate([grid[holds], crossings(grid, lower), crossings(grid, upper)])
    found = crossings(grid, excess)
    if len(found) == 1:
        # One crossing's interval ends where the band first rules the target out.
        before, after = grid[~holds & (grid < found[0])], grid[~holds & (grid > found[0])]
        places = places[(places >= before.max(initial=0)) & (places <= after.min(initial=1))]
    first, last = (places.min(), places.max()) if len(places) else (1.0, 0.0)
    low, high = (-np.inf if first == 0 else first), (np.inf if last == 1 else last)
    if len(found):
        status = "found" if len(found) == 1 else "multiple"
        if curves.posterior.extends and np.isinf([low, high]).any():
            low, high = _extended(curves, targets, tail, low, high)
    elif (excess[0] < 0) == _rising(curves, draws, response):
        status, high = "above_range", np.inf
    else:
        status, low = "below_range", -np.inf
    low, high = (-np.inf if side == "upper" else low), (np.inf if side == "lower" else high)
    unit = np.array([found[0] if len(found) else np.nan, low, high])
    answer = np.where(np.isinf(unit), unit, curves.trials.scales[0].from_unit(unit)).tolist()
    return Threshold(p, answer[0], answer[1], answer[2], status, level, relative, side, response)


def _extended(
    curves: Curves, targets: Floats, tail: float, low: float, high: float
) -> tuple[float, float]:
    """Close open limits where a model's own formula closes them within one range of the data."""
    grid = np.linspace(-1, 2, 385)
    lower, upper = quantiles(curves.posterior.draws(grid[:, None]) - targets, tail)
    held = (lower <= 0) & (upper >= 0)
    places = np.concatenate([crossings(grid, lower), crossings(grid, upper)])
    if len(places):
        low = places.min() if np.isinf(low) and not held[0] else low
        high = places.max() if np.isinf(high) and not held[-1] else high
    return low, high


def threshold_draws(curves: Curves, p: float, relative: bool) -> Floats:
    """Return each draw's first crossing on the unit scale; infinite where it has none."""
    grid = curves.grid
    draws = curves.draws(grid[:, None])
    response, targets = target_of(curves, draws, p, relative)
    excess, rising = draws - targets, _rising(curves, draws, response)
    above = excess > 0
    cell, each = (above[1:] != above[0]).argmax(axis=0), np.arange(draws.shape[1])
    before, after = excess[cell, each], excess[cell + 1, each]
    crossed = above[cell + 1, each] != above[0]
    place = grid[cell] + np.diff(grid)[cell] * before / np.where(crossed, before - after, 1)
    return np.where(crossed, place, np.where(above[0] == rising, -np.inf, np.inf))


def check_probability(curves: Curves, p: float, relative: bool = False) -> None:
    """Refuse a response probability that the model can never cross."""
    if not 0 < real(p, "p") < 1:
        raise InputError(f"p is {p}; give a probability between 0 and 1, such as 0.5")
    low, high = curves.limits
    if not (relative or low < p < high):
        where = f"below the floor of {low:g}" if p <= low else f"above the ceiling of {high:g}"
        raise InputError(
            f"the absolute p = {p:g} is at or {where}; choose another, or a relative threshold"
        )


def target_of(curves: Curves, draws: Floats, p: float, relative: bool) -> tuple[float, Floats]:
    """Return the absolute probability that p stands for: on average, and in each draw."""
    check_probability(curves, p, relative)
    if not relative:
        return p, np.asarray(p, dtype=draws.dtype)
    posterior = curves.posterior
    trials, ends = curves.trials, _ends(curves, draws)
    if posterior.asymptotes is not None:
        ends = np.where(np.isnan(posterior.asymptotes), ends, posterior.asymptotes)
    if trials.x[0, 0] == 0:  # No dose gives the background, on either kind of scale.
        ends[0 if trials.rises_from_control else 1] = curves.draws(trials.u[:1])[0]
    floor = ends[0] if posterior.floor is None else posterior.floor
    ceiling = ends[1] if posterior.ceiling is None else posterior.ceiling
    targets = np.asarray(floor + p * (ceiling - floor))
    return float(targets.mean()), targets


def _ends(curves: Curves, draws: Floats) -> Floats:
    """Return each draw's floor and ceiling: its extremes, or further if it has not levelled off.

    The more of its rise that the curve makes in the last stretch, the nearer to 0 or 1 that end is.
    """
    ends, mean = np.array([draws.min(axis=0), draws.max(axis=0)], dtype=float), draws.mean(axis=1)
    levels = curves.trials.u[:, 0].clip(0)
    inner = [
        max(levels[levels > 0].min(initial=1), 0.15),
        min(levels[levels < 1].max(initial=0), 0.85),
    ]
    for edge, near in zip(mean[[0, -1]], curves.mean(np.array(inner)[:, None]), strict=True):
        end = int(edge > near)
        if edge != near and edge == (mean.min(), mean.max())[end]:
            still_rising = abs(edge - near) / np.ptp(mean) / UNLEVELLED
            ends[end] += (end - ends[end]) * np.minimum(2 * evenly(DRAWS) * still_rising**2, 1)
    return ends


def crossings(grid: Floats, excess: Floats) -> Floats:
    """Return the places where the line through (grid, excess) changes sign."""
    cell = np.flatnonzero(np.diff(excess > 0))
    share = excess[cell] / (excess[cell] - excess[cell + 1])
    return np.asarray(grid[cell] + share * (grid[cell + 1] - grid[cell]))


def _rising(curves: Curves, draws: Floats, response: float) -> bool:
    """A curve is taken to rise with the level, unless the model or the data say that it falls."""
    trials, falls = curves.trials, np.mean(draws[-1] < draws[0])
    if curves.posterior.monotone:
        return curves.posterior.monotone > 0
    s, n = trials.successes, trials.trials
    if not 0.1 < falls < 0.9 or s.sum() <= response * n.sum():
        return bool(falls < 0.9)
    # A flat curve above the target may be one of survivors, whose threshold is at a higher dose.
    control_above = trials.control[0] and s[0] > response * n[0]
    return not (control_above or np.arange(len(n)) @ (s * n.sum() - n * s.sum()) < 0)
