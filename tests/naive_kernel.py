"""Slow and obvious kernel weights, cells and integrals. Shares no code with the package."""

import numpy as np
from scipy.integrate import quad

KERNELS = {
    "epanechnikov": lambda t: 0.75 * np.maximum(1 - t**2, 0),
    "triangular": lambda t: np.maximum(1 - np.abs(t), 0),
    "biweight": lambda t: 15 / 16 * np.maximum(1 - t**2, 0) ** 2,
}


def mass_between(kernel, low, high):
    low, high = max(low, -1), min(high, 1)
    if low >= high:
        return 0.0
    return quad(KERNELS[kernel], low, high, points=[0] if low < 0 < high else None)[0]


def interval_weights(kernel, levels, at, b, low, high):
    edges = [low, *((levels[1:] + levels[:-1]) / 2), high]
    ends = (np.array(edges) - at) / b
    masses = np.array([mass_between(kernel, *ends[i : i + 2]) for i in range(len(levels))])
    return masses / masses.sum()


def _lower_envelope(sites, weights, x):
    """Return the stretches of the vertical line at x, and the site that owns each."""
    low, high = np.zeros(len(sites)), np.ones(len(sites))
    level = (x - sites[:, 0]) ** 2 + sites[:, 1] ** 2 - weights
    for i in range(len(sites)):
        slope, room = 2 * (sites[:, 1] - sites[i, 1]), level - level[i]
        high[i] = np.min(room[slope > 0] / slope[slope > 0], initial=1)
        low[i] = np.max(room[slope < 0] / slope[slope < 0], initial=0)
        if (room[slope == 0] < 0).any():
            high[i] = -1
    return low, np.maximum(low, high)


def square_weights(kernel, sites, at, b, lines=2000):
    """Integrate the product kernel over Voronoi cells, along many vertical lines."""
    left, right = max(at[0] - b[0], 0), min(at[0] + b[0], 1)
    t = np.linspace(-1, 1, 20001)
    below = np.append(0, np.cumsum(KERNELS[kernel]((t[1:] + t[:-1]) / 2)))
    masses = np.zeros(len(sites))
    for x in left + (right - left) * (np.arange(lines) + 0.5) / lines:
        low, high = (
            np.interp((end - at[1]) / b[1], t, below) for end in _lower_envelope(sites, 0, x)
        )
        masses += KERNELS[kernel]((x - at[0]) / b[0]) * (high - low)
    return masses / masses.sum()


def nadaraya_watson(kernel, x, y, at, b):
    """Average the 0/1 rows; x and at have a column for each factor."""
    weights = KERNELS[kernel]((at[:, None] - x) / b).prod(axis=2)
    return weights @ y / weights.sum(axis=1)


def area(polygon):
    x, y = polygon.T
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def contains(polygon, point):
    edge, to_point = np.roll(polygon, -1, axis=0) - polygon, point - polygon
    return (edge[:, 0] * to_point[:, 1] - edge[:, 1] * to_point[:, 0] >= -1e-12).all()


def _cut(polygon, axis, limit, sign):
    kept = []
    for a, b in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        here, there = sign * (a[axis] - limit), sign * (b[axis] - limit)
        if here >= 0:
            kept.append(a)
        if here * there < 0:
            kept.append(a + (b - a) * here / (here - there))
    return kept


def pixel_mass(polygon, image):
    """Integrate a density that is constant on pixels, by clipping the polygon to each of them."""
    side, total = len(image), 0.0
    first, last = (np.minimum(ends * side, side - 1).astype(int) for ends in _box(polygon))
    for i in range(first[0], last[0] + 1):
        strip = _cut(_cut(list(polygon), 0, i / side, 1), 0, (i + 1) / side, -1)
        for j in range(first[1], last[1] + 1):
            piece = _cut(_cut(strip, 1, j / side, 1), 1, (j + 1) / side, -1)
            total += image[i, j] * area(np.array(piece)) if len(piece) > 2 else 0
    return total


def smooth_mass(polygon, density, nodes=12):
    """Integrate a function of (m, 2) points over a fan of triangles, by Gauss's rule."""
    t, w = np.polynomial.legendre.leggauss(nodes)
    s, r = (part.reshape(-1, 1) for part in np.meshgrid((t + 1) / 2, (t + 1) / 2))
    weights, total = np.outer(w, w).ravel() / 2 * s[:, 0], 0.0
    for b, c in zip(polygon[1:-1], polygon[2:], strict=True):
        points = polygon[0] + s * (b - polygon[0] + r * (c - b))
        total += area(np.array([polygon[0], b, c])) * weights @ density(points)
    return total


def _box(polygon):
    return polygon.min(axis=0), polygon.max(axis=0)
