"""The functions that smooth shapes are made of, and their prior variances.

Along one factor, function 0 is a constant, 1 a straight line, 2 a mark for the control, and 2 + j
the j-th cosine on the range with a margin at each end. A term is one function of each factor,
multiplied. Cosines with variances from a spectrum make a Gaussian process.
"""

from functools import cache

import numpy as np

from quantal.numerics.arrays import Floats, Ints

CONSTANT, LINE, CONTROL = 0, 1, 2
MARGIN = 0.25
MAX_COSINES = 96
_FREQUENCY = np.pi * np.arange(1, MAX_COSINES + 1) / (1 + 2 * MARGIN)
T = dict(nu=8.0, cut1=2e-4, cut2=2e-3, c0=0.5, c1=2.0)


def functions(u: Floats, count: int) -> Floats:
    """Return the first `count` functions at one factor's unit levels, one to a row."""
    inside = u.clip(0, 1)
    cosines = np.cos(np.outer(_FREQUENCY[: max(count - 3, 0)], inside + MARGIN))
    return np.vstack([np.ones(len(u)), inside - 0.5, np.isinf(u), cosines])


def design(tables: list[Floats], terms: Ints) -> Floats:
    """Return the (points, terms) matrix, from each factor's table of functions."""
    product = tables[0][terms[:, 0]]
    for table, index in zip(tables[1:], terms.T[1:], strict=True):
        product *= table[index]
    return np.ascontiguousarray(product.T)


@cache
def process(lengths: tuple[float, ...], controls: tuple[int, ...]) -> tuple[Ints, Floats]:
    """Return the terms of a process with a length scale for each factor, and their variances.

    The first terms are the constant, each factor's line and each control, with no variance here.
    Along an infinite length scale the process is straight; with no finite one, there is none.
    """
    factors = len(lengths)
    unit = np.eye(factors, dtype=int)
    plane = np.vstack([0 * unit[0], LINE * unit, CONTROL * unit[list(controls)]])
    if np.isinf(lengths).all():
        return plane, np.zeros(len(plane))
    variance = _spectrum(lengths[0])
    if factors == 2:
        variance = np.outer(variance, _spectrum(lengths[1]))
    variance[tuple(plane.T)] = 0
    terms = np.argwhere(variance > T["cut1" if factors == 1 else "cut2"] * variance.max())
    return np.vstack([plane, terms]), np.append(np.zeros(len(plane)), variance[tuple(terms.T)])


def _spectrum(length: float) -> Floats:
    """Return the variance of each function along one factor: a Matern spectrum."""
    if np.isinf(length):
        return np.append([1.0, 6.0, 0], np.zeros(MAX_COSINES))
    nu = T["nu"]
    power = (1 + (_FREQUENCY * length) ** 2 / (2 * nu)) ** -(nu + 0.5)
    power = np.append([0.5, 0, 0], power)
    return np.asarray(
        power * np.append([1, 1, 1], np.ones(MAX_COSINES)) / (0.5 * power.sum() + 0.25)
    )
