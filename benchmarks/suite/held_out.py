"""Curves and surfaces that played no part in setting the default model's prior."""

import zlib

import numpy as np
from scipy.special import expit
from scipy.stats import beta, qmc

SMOOTH_CURVES = {
    "arctangent": lambda x: 0.5 + 0.3 * np.arctan(9 * (x - 0.4)),
    "gompertz": lambda x: 0.95 * np.exp(-12 * np.exp(-7 * x)),
    "square_root": lambda x: 0.05 + 0.85 * np.sqrt(x),
    "beta_cdf": lambda x: beta.cdf(x, 5, 2),
    "two_humps": lambda x: 0.15 + 0.5 * np.exp(-((x - 0.25) ** 2) / 0.02) + 0.6 * x**4,
    "damped": lambda x: 0.5 + 0.4 * np.exp(-2 * x) * np.cos(9 * x),
    "hockey_stick": lambda x: 0.08 + 1.4 * np.maximum(x - 0.45, 0),
}
SHARP_CURVES = {
    "drop": lambda x: np.where(x < 0.3, 0.7, 0.3),
    "sawtooth": lambda x: 0.1 + 0.8 * (2 * x % 1),
    "blocks": lambda x: np.array([0.2, 0.8, 0.4, 0.9])[np.digitize(x, [0.15, 0.45, 0.7])],
    "cutoff": lambda x: np.where(x < 0.8, expit(9 * (x - 0.35)), 0.1),
    "switch_on": lambda x: np.where(x < 0.55, 0.0, 0.6),
}
SMOOTH_SURFACES = {
    "synergy": lambda u, v: expit(-3 + 1.5 * u + 1.5 * v + 6 * u * v),
    "quarter_circle": lambda u, v: 0.03 + 0.94 * expit(9 * (np.hypot(u, v) - 0.75)),
    "two_hills": lambda u, v: (
        0.1
        + 0.7 * np.exp(-((u - 0.25) ** 2 + (v - 0.3) ** 2) / 0.06)
        + 0.6 * np.exp(-((u - 0.8) ** 2 + (v - 0.75) ** 2) / 0.05)
    ),
    "tilted": lambda u, v: 0.15 + 0.4 * u + 0.3 * v,
}
SHARP_SURFACES = {
    "hyperbola": lambda u, v: np.where(u * v > 0.2, 0.9, 0.2),
    "diamond": lambda u, v: np.where(abs(u - 0.5) + abs(v - 0.45) < 0.4, 0.15, 0.8),
    "ramp_edge": lambda u, v: 0.05 + 0.4 * u + 0.45 * (v > 0.3 + 0.4 * u),
}
CURVES = SMOOTH_CURVES | SHARP_CURVES
SURFACES = SMOOTH_SURFACES | SHARP_SURFACES


def sample(name, n, replicate):
    """Return levels and their 0/1 outcomes."""
    rng = np.random.default_rng([zlib.crc32(name.encode()), n, replicate])
    if name in CURVES:
        x = rng.random(n)
        return x, (rng.random(n) < CURVES[name](x)).astype(int)
    x = qmc.Halton(2, rng=rng).random(n)
    return x, (rng.random(n) < SURFACES[name](*x.T)).astype(int)
