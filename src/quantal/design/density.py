"""Where trials should go: densities on the pixels of the unit scale, each with a mean of 1.

`draws` has an axis for each factor and a last axis of plausible responses.
"""

import numpy as np

from quantal.numerics.arrays import Floats
from quantal.numerics.pixels import blur

FLOOR = 1e-3  # Cells of equal mass need a density that is positive everywhere.
WINDOW = 1.0  # How far from the target, in logits, a trial still tells about the threshold.


def normalised(image: Floats) -> Floats:
    """Scale to a mean of 1. An image that is 0 everywhere favours no place."""
    mean = image.mean(dtype=float)
    return image.astype(float) / mean if mean > 1e-30 else np.ones(image.shape)


def for_whole(draws: Floats) -> Floats:
    """Return Park's density, sqrt(p (1 - p)), averaged over the draws."""
    return normalised(np.sqrt(draws * (1 - draws)).mean(axis=-1))


def closeness(draws: Floats, target: float) -> Floats:
    """Return a window on the logit scale about the target, or about the nearest response to it."""
    p = draws.clip(1e-6, 1 - 1e-6)
    distance = (np.log(p / (1 - p)) - np.log(target / (1 - target))) ** 2 / (2 * WINDOW**2)
    return normalised(np.exp(distance.min() - distance).mean(axis=-1))


def for_target(draws: Floats, target: float) -> Floats:
    """Favour places where the response is near the target, and where it may be on either side.

    The second part finds a response that jumps past the target without ever being near it.
    """
    near = closeness(draws, target)
    above = blur((draws > target).mean(axis=-1), 0.01)
    doubt = above * (1 - above)
    return (near + normalised(doubt)) / 2 if doubt.max() > 0.01 else near


def with_even_share(density: Floats, share: float) -> Floats:
    """Spread a share of the mass evenly."""
    return normalised(np.maximum((1 - share) * density + share, FLOOR))


def still_missing(density: Floats, n: int, done: Floats, counts: Floats) -> Floats:
    """Return the density of n new trials that brings the total closest to `density`.

    That is max(c density - have, 0), where `have` is the trials at the unit points `done`, blurred
    to their spacing, and c makes it hold n trials.
    """
    if not len(done):
        return density
    edges = [np.linspace(0, 1, len(density) + 1)] * density.ndim
    have = np.histogramdd(done, edges, weights=counts)[0]
    have = blur(have, 0.4 / np.count_nonzero(have) ** (1 / density.ndim))
    order = np.argsort(have / density, axis=None)
    c = np.min((n + have.ravel()[order].cumsum()) / density.ravel()[order].cumsum())
    return with_even_share(normalised(np.maximum(c * density - have, 0)), 0)
