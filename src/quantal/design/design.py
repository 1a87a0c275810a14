"""A planned experiment."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from quantal.numerics.arrays import Floats, Ints
from quantal.numerics.cells import Cells
from quantal.numerics.pixels import look_up
from quantal.trials import Scale, to_unit


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """What `quantal.plan` returns."""

    levels: Floats
    counts: Ints
    order: Ints
    scales: tuple[Scale, ...]
    x_names: tuple[str, ...]
    y_name: str
    target: float | None
    unit_cells: Cells | None
    unit_density: Floats
    draws: Floats | None
    done: tuple[Floats, Floats]

    @property
    def points(self) -> Floats:
        """One row for each trial, in the order of `levels`."""
        return np.repeat(self.levels, self.counts, axis=0)
