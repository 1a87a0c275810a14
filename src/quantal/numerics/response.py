"""Many drawn curves at many points: add each draw's jumps, then apply its link and its ends."""

import numpy as np

from quantal.numerics.arrays import Floats, Ints
from quantal.numerics.jit import jit
from quantal.numerics.links import REACH, STEP


@jit
def respond_all(
    f: Floats, u: Floats, order: Ints, jumps: Floats, links: Ints, ends: Floats, tables: Floats
) -> None:
    """Turn f[point, draw] into probabilities, in place.

    `order` sorts `u`. A row of `jumps` is (place, draw, size), and the rows are sorted by place.
    """
    draws = f.shape[1]
    shift = np.zeros(draws)
    passed = 0
    for i in order:
        while passed < len(jumps) and jumps[passed, 0] < u[i]:
            shift[int(jumps[passed, 1])] += jumps[passed, 2]
            passed += 1
        for j in range(draws):
            at = (min(max(f[i, j] + shift[j], -REACH), REACH - STEP) + REACH) * (1 / STEP)
            cell, link = np.uint32(at), np.uint32(links[j])
            below = tables[link, cell, 0]
            value = below + (at - cell) * (tables[link, cell + np.uint32(1), 0] - below)
            f[i, j] = ends[0, j] + (ends[1, j] - ends[0, j]) * value
