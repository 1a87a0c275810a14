"""What a summary, a plot or a report is asked to show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from quantal.errors import InputError, real
from quantal.results.bands import tail_of


@dataclass(frozen=True)
class Query:
    """What `to_dict`, `summary`, `plot` and `report` show. All four agree for one query.

    Parameters
    ----------
    thresholds : sequence of float
        Response probabilities, each of which gives a threshold, or a surface's contour. The
        default is 0.5, taken as relative where a fixed floor or ceiling rules it out.
    level : float
        The coverage of intervals and bands.
    relative : bool
        Whether the probabilities are shares of the way from the floor to the ceiling.
    side : "both", "lower" or "upper"
        Which limits a threshold gets.
    simultaneous : bool
        Whether the band holds over the whole range at once.
    at : sequence
        Levels, or pairs of levels for a surface, at which to predict the response.
    slices : sequence of (factor, value)
        For a surface, the curves along one factor while the named one is held at a value.
    jump_size, jump_width, jump_probability : float
        What counts as a jump, as in `Fit.jumps`.

    Examples
    --------
    >>> import quantal as q
    >>> fit = q.fit([1, 2, 3, 4, 5], [1, 5, 10, 15, 19], 20)
    >>> record = fit.to_dict(q.Query(thresholds=[0.1, 0.9], level=0.8))
    >>> [threshold["p"] for threshold in record["thresholds"]]
    [0.1, 0.9]
    """

    thresholds: Sequence[float] = ()
    level: float = 0.95
    relative: bool = False
    side: str = "both"
    simultaneous: bool = False
    at: Sequence[Any] = ()
    slices: Sequence[tuple[str | int, float]] = ()
    jump_size: float = 0.1
    jump_width: float = 0.02
    jump_probability: float = 0.9

    def __post_init__(self) -> None:
        tail_of(self.level)
        object.__setattr__(self, "at", np.atleast_1d(np.asarray(self.at)).tolist())
        for p in np.ravel(self.thresholds):
            if not 0 < real(p, "a threshold's p") < 1:
                raise InputError(f"a threshold's p lies between 0 and 1, such as 0.5, not {p:g}")

    def targets(self, floor: float, ceiling: float) -> list[tuple[float, bool]]:
        """Return each probability that is asked for, and whether it is relative."""
        asked = [(float(p), self.relative) for p in np.ravel(self.thresholds)]
        return asked or [(0.5, self.relative or not floor < 0.5 < ceiling)]
