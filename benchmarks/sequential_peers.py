"""QUEST+ and Bruceton on the unit interval.

Each takes the true curve and one uniform number a trial, and yields its estimate after each trial.
"""

from functools import cache

import numpy as np
from scipy.special import entr, ndtri

LEVELS = np.linspace(0, 1, 101)
SDS = np.geomspace(0.02, 0.4, 9)
LAPSES = np.array([0, 0.02, 0.04])


@cache
def _questplus(floor):
    from questplus import QuestPlus

    return QuestPlus(
        stim_domain={"intensity": LEVELS},
        param_domain={"mean": LEVELS, "sd": SDS, "lower_asymptote": floor, "lapse_rate": LAPSES},
        outcome_domain={"response": ["yes", "no"]},
        func="norm_cdf",
        stim_scale="linear",
    )


@cache
def _tables(floor, target):
    """For each set of parameters: the package's chance of a yes, its entropy, the threshold."""
    order = "intensity", "mean", "sd", "lower_asymptote", "lapse_rate"
    yes = _questplus(floor).likelihoods.sel(response="yes").transpose(*order).values
    yes = yes.reshape(len(LEVELS), -1)
    mean, sd, low, lapse = (
        a.ravel() for a in np.meshgrid(LEVELS, SDS, floor, LAPSES, indexing="ij")
    )
    return yes, _entropy(yes), mean + sd * ndtri((target - low) / (1 - low - lapse))


def _entropy(p):
    p = p.clip(0, 1)
    return entr(p) + entr(1 - p)


def quest(curve, uniforms, target, floor, checked=0):
    """The least expected entropy, and the posterior mean of the threshold.

    The package's tables are stepped by two matrix products, some hundred times quicker than its
    own loop. For the first `checked` trials the package runs too, and must agree.
    """
    floor = (floor,) if floor else tuple(LAPSES)
    yes, entropy, thresholds = _tables(floor, target)
    weights, package = np.full(len(thresholds), 1 / len(thresholds)), _questplus(floor)
    package.posterior = package.prior
    for trial, uniform in enumerate(uniforms):
        information = _entropy(yes @ weights) - entropy @ weights
        best = information.argmax()
        response = uniform < curve(LEVELS[best])
        weights = weights * (yes[best] if response else 1 - yes[best])
        weights /= weights.sum()
        if trial < checked:
            theirs = LEVELS.searchsorted(package.next_stim["intensity"])
            assert information[theirs] > information[best] - 1e-9
            outcome = {"response": "yes" if response else "no"}
            package.update(stim={"intensity": LEVELS[best]}, outcome=outcome)
            assert np.allclose(package.posterior.values.ravel(), weights)
        yield weights @ thresholds


def questplus_step():
    """One trial by the package's own loop, whose cost does not depend on the trials so far."""
    package = _questplus(tuple(LAPSES))
    package.update(stim=package.next_stim, outcome={"response": "yes"})


def bruceton(curve, uniforms, start, step):
    """Down after a yes and up after a no, with Dixon and Mood's estimate of the median.

    The trials before the first reversal, but for the last of them, are left out as usual.
    """
    levels, responses = [start], []
    for uniform in uniforms:
        responses.append(uniform < curve(levels[-1]))
        levels.append(levels[-1] + (-step if responses[-1] else step))
        y = np.array(responses)
        if y.all() or not y.any():
            yield levels[-1]
            continue
        first = np.argmax(y != y[0]) - 1
        x, y = np.array(levels[first:-1]), y[first:]
        yield x[y].mean() - step / 2 if y.mean() <= 0.5 else x[~y].mean() + step / 2
