"""Equal pixels of the unit interval or square. An image has one axis for each factor."""

import numpy as np

from quantal.numerics.arrays import Floats


def lattice(axes: list[Floats]) -> Floats:
    """Return every combination of the axes' values as rows; the last axis changes fastest."""
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def midpoints(side: int, factors: int) -> Floats:
    """Return the centres of the pixels, in the order of a flattened image."""
    return lattice([(np.arange(side) + 0.5) / side] * factors)


def look_up(image: Floats, u: Floats) -> Floats:
    """Return the value of the pixel under each (m, factors) point, or of the nearest pixel."""
    index = (u.clip(0, 1) * len(image)).astype(int).clip(0, len(image) - 1)
    return np.asarray(image[tuple(index.T)])


def blur(image: Floats, width: float) -> Floats:
    """Smooth by a Gaussian of this deviation on the unit scale, reflected at the edges."""
    from scipy.fft import dctn, idctn

    damping = np.exp(-0.5 * (np.pi * np.arange(len(image)) * width) ** 2)
    spectrum = dctn(image) * (damping if image.ndim == 1 else np.outer(damping, damping))
    return np.asarray(idctn(spectrum).clip(image.min(), image.max()))
