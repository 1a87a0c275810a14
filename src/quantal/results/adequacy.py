"""Whether a logistic model fits: Pearson's test on groups, and a score test on single trials."""

from dataclasses import dataclass

import numpy as np

from quantal.models.dispersion import replicate_dispersion
from quantal.models.posterior import Posterior
from quantal.numerics.arrays import Floats
from quantal.trials import Trials

SIGNIFICANCE = 0.05
LEAST_VARIANCE = 0.5
LEAST_EVENTS = 10


@dataclass(frozen=True)
class Adequacy:
    """`verdict` is "adequate", "inadequate", or "untestable" with too few groups or responses."""

    verdict: str
    chi2: float
    freedom: int
    p_value: float


def adequacy(trials: Trials, logistic: Posterior) -> Adequacy:
    from scipy.special import chdtrc

    p, n = logistic.mean(trials.u), trials.trials
    residual, variance = trials.successes - n * p, n * p * (1 - p)
    # Where hardly any response is expected, one stray response must not decide the test.
    if n.mean() >= 10:
        chi2, freedom = float(np.sum(residual**2 / np.maximum(variance, LEAST_VARIANCE))), len(n)
    else:
        terms = _alternatives(trials)
        information = (terms.T * variance) @ terms + LEAST_VARIANCE * np.eye(terms.shape[1])
        score = residual @ terms
        chi2 = float(score @ np.linalg.solve(information, score))
        freedom = int(np.linalg.matrix_rank(terms))
    freedom -= int(logistic.parameters)
    if freedom < 1 or min(trials.successes.sum(), (n - trials.successes).sum()) < LEAST_EVENTS:
        return Adequacy("untestable", chi2, 0, float("nan"))
    chi2 /= replicate_dispersion(trials)
    p_value = float(chdtrc(freedom, chi2))
    return Adequacy("adequate" if p_value >= SIGNIFICANCE else "inadequate", chi2, freedom, p_value)


def _alternatives(trials: Trials) -> Floats:
    """Return Legendre polynomials in the factors, of a degree that grows slowly with the trials."""
    degree = int(np.clip(0.9 * trials.trials.sum() ** 0.25, 3, 12 if trials.factors == 1 else 4))
    each = [np.polynomial.legendre.legvander(2 * u.clip(0) - 1, degree) for u in trials.u.T]
    if trials.factors == 2:
        each = [each[0][:, [i]] * each[1][:, : degree + 1 - i] for i in range(degree + 1)]
    return np.hstack([*each, np.isinf(trials.u)])
