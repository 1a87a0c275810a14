"""The functions that smooth shapes are made of, and their prior variances.

Along one factor the functions are a constant, a straight line, a mark for the control, a ramp
from zero, a logarithm from each end, and cosines on the range with a margin at each end. A term is
a product of one function for each factor, named by their indices. Cosines whose variances follow
a spectrum make a Gaussian process (Solin and Sarkka 2020).
"""

from functools import cache

import numpy as np

from quantal.numerics.arrays import Floats, Ints

CONSTANT, LINE, CONTROL, RAMP, EARLY, LATE, COSINES = range(7)
FUNCTIONS = 80
MARGIN = 0.25
_FREQUENCY = np.pi * np.arange(1, FUNCTIONS - COSINES + 1) / (1 + 2 * MARGIN)
_NEGLIGIBLE = {1: 5e-4, 2: 2e-3}  # By factors: the least share of the top variance that is kept.

# How a shape may bend along each factor: a length scale, or a name in `_spectrum`.
Bends = tuple[float | str, ...]


def functions(u: Floats, last: int) -> Floats:
    """Return [function, factor, point] for the functions up to index `last`."""
    x = u.T.clip(0, 1)
    table = np.empty((max(last + 1, COSINES), *x.shape))
    table[CONSTANT], table[LINE], table[CONTROL], table[RAMP] = 1, x - 0.5, np.isinf(u.T), x
    table[EARLY], table[LATE] = np.log((x + 0.02) / 0.3), np.log((1.02 - x) / 0.3)
    # Single precision makes a cosine ten times quicker.
    frequency = _FREQUENCY[: len(table) - COSINES, None, None].astype(np.float32)
    table[COSINES:] = np.cos(frequency * (x + MARGIN).astype(np.float32))
    return table


def design(table: Floats, terms: Ints) -> Floats:
    """Return the terms' values at the points of a table of functions, one term to a row."""
    product = table[terms[:, 0], 0]
    if terms.shape[1] == 2:
        product *= table[terms[:, 1], 1]
    return product


@cache
def process(bends: Bends, smoothness: float, controls: tuple[int, ...]) -> tuple[Ints, Floats]:
    """Return a shape's terms, and the variance of each at an amplitude of 1.

    The first terms are the constant, each factor's line and each control, with no variance here.
    """
    unit = np.eye(len(bends), dtype=int)
    plane = np.vstack([CONSTANT * unit[0], LINE * unit, CONTROL * unit[list(controls)]])
    if set(bends) == {"straight"}:
        return plane, np.zeros(len(plane))
    variance = _spectrum(bends[0], smoothness)
    if len(bends) == 2:
        variance = np.outer(variance, _spectrum(bends[1], smoothness))
    variance[tuple(plane.T)] = 0
    terms = np.argwhere(variance > _NEGLIGIBLE[len(bends)] * variance.max())
    return np.vstack([plane, terms]), np.append(np.zeros(len(plane)), variance[tuple(terms.T)])


def _spectrum(bend: float | str, nu: float) -> Floats:
    """Return the variance of each function along one factor; a Matern spectrum for a length."""
    variance = np.zeros(FUNCTIONS)
    if bend == "straight":
        variance[CONSTANT], variance[LINE] = 0.7, 4
    elif bend == "log":
        variance[CONSTANT], variance[EARLY] = 0.7, 0.7
    elif isinstance(bend, str):
        variance[{"flat": CONSTANT, "ramp": RAMP, "early": EARLY, "late": LATE}[bend]] = 1
    else:
        variance[CONSTANT] = 0.5
        variance[COSINES:] = (1 + (_FREQUENCY * bend) ** 2 / (2 * nu)) ** -(nu + 0.5)
        variance /= variance.sum() / 2 + 0.25
    return variance
