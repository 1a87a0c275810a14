"""Whether a logistic model fits: Pearson's test, on the groups or on pools of neighbouring rows."""

from dataclasses import dataclass

import numpy as np

from quantal.models.dispersion import replicate_dispersion
from quantal.models.posterior import Posterior
from quantal.trials import Trials

SIGNIFICANCE = 0.05
LEAST_EXPECTED = 1.0


@dataclass(frozen=True)
class Adequacy:
    """`verdict` is "adequate", "inadequate", or "untestable" when there are too few groups."""

    verdict: str
    chi2: float
    freedom: int
    p_value: float


def adequacy(trials: Trials, logistic: Posterior) -> Adequacy:
    from scipy.special import chdtrc

    p, n = logistic.mean(trials.u), trials.trials
    variance = n * p * (1 - p)
    pool = np.arange(len(n))
    if n.mean() < 10:
        # Rows of a few trials are pooled by place, in equal shares of the trials.
        parts = int(np.clip(2 * n.sum() ** 0.25, 4, 40) ** (0.65 if trials.factors == 2 else 1))
        pool = np.zeros(len(n), dtype=int)
        for column in trials.u.T:
            sample = np.sort(column[:: 1 + len(n) // 10_000])
            edges = sample[np.arange(1, parts) * len(sample) // parts]
            pool = pool * parts + np.searchsorted(edges, column, side="right")
    residual, variance = np.bincount(pool, trials.successes - n * p), np.bincount(pool, variance)
    # Where hardly any response is expected, one stray response must not decide the test.
    chi2 = float(np.sum(residual**2 / np.maximum(variance, LEAST_EXPECTED / 2)))
    freedom = int(np.count_nonzero(np.bincount(pool)) - logistic.parameters)
    if freedom < 1:
        return Adequacy("untestable", chi2, 0, float("nan"))
    chi2 /= replicate_dispersion(trials)
    p_value = float(chdtrc(freedom, chi2))
    return Adequacy("adequate" if p_value >= SIGNIFICANCE else "inadequate", chi2, freedom, p_value)
