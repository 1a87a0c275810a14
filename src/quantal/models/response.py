"""A response that the user assumes, given as a function of the levels."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from quantal.errors import InputError
from quantal.numerics.arrays import Floats

Response = Callable[[Floats], ArrayLike]


def evaluate(response: Response, x: Floats, name: str) -> Floats:
    """Return the probability at each level of x, or refuse the function by this name."""
    with np.errstate(over="ignore"):  # 1 / (1 + exp(-t)) is right even where exp overflows.
        p = np.asarray(response(x), dtype=float)
    if p.shape not in ((), (len(x),), (len(x), 1)):
        raise InputError(
            f"{name} gave the shape {p.shape} for levels of the shape {x.shape}; "
            "it must give one probability for each row"
        )
    p = np.broadcast_to(p.ravel(), len(x))
    bad = ~((p >= -1e-12) & (p <= 1 + 1e-12))
    if bad.any():
        place = ", ".join(f"{level:g}" for level in np.atleast_1d(x[bad.argmax()]))
        raise InputError(f"{name} is {p[bad.argmax()]:g} at ({place}), outside [0, 1]")
    return p.clip(0, 1)
