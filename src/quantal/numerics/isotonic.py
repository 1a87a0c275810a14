"""The nearest rising sequence in weighted least squares, by pooling adjacent violators: O(m)."""

import numpy as np

from quantal.numerics.arrays import Floats
from quantal.numerics.jit import jit


@jit
def make_rising(curves: Floats, weights: Floats) -> None:
    """Replace each row of `curves` by its projection."""
    points = len(weights)
    value, weight, stop = np.zeros(points), np.zeros(points), np.zeros(points, np.int64)
    for row in range(len(curves)):
        top = -1
        for i in range(points):
            top += 1
            value[top], weight[top] = curves[row, i], weights[i]
            while top > 0 and value[top - 1] > value[top]:
                top -= 1
                weight[top] += weight[top + 1]
                value[top] += (value[top + 1] - value[top]) * weight[top + 1] / weight[top]
            stop[top] = i + 1
        block = 0
        for i in range(points):
            block += i == stop[block]
            curves[row, i] = value[block]
