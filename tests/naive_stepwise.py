"""Brown and Meeden's estimator by the definition, sharing no code with the package."""

from itertools import combinations, pairwise
from math import inf, lgamma, log

import numpy as np
from scipy.special import digamma, gammaln, logsumexp


def log_weight(s, n):
    if s in (0, n):
        return log(0.5)
    harmonic = digamma(n) + np.euler_gamma
    return lgamma(s) + lgamma(n - s) - lgamma(n) - log(2 * harmonic)


def enumerate_partitions(successes, trials, k, m, power=1):
    """Return the kept partitions as {cuts: probability}; empty if there are none."""
    found = []
    for cuts in combinations(range(1, len(trials)), k):
        parts = [
            (sum(successes[a:b]), sum(trials[a:b])) for a, b in pairwise((0, *cuts, len(trials)))
        ]
        if all(n >= m for _, n in parts):
            runs = sum(s in (0, n) for s, n in parts)
            found.append((runs, cuts, power * sum(log_weight(s, n) for s, n in parts)))
    most = max((runs for runs, _, _ in found), default=0)
    kept = {cuts: weight for runs, cuts, weight in found if runs == most}
    total = logsumexp(list(kept.values())) if kept else -inf
    return {cuts: np.exp(weight - total) for cuts, weight in kept.items()}


def average(successes, trials, partitions):
    """Return the estimate at each level and the probability of a cut in each gap."""
    estimate, gaps = np.zeros(len(trials)), np.zeros(len(trials) - 1)
    for cuts, probability in partitions.items():
        gaps[np.array(cuts) - 1] += probability
        for a, b in pairwise((0, *cuts, len(trials))):
            estimate[a:b] += probability * sum(successes[a:b]) / sum(trials[a:b])
    return estimate, gaps


def two_cut_probabilities(successes, trials, m):
    """The probability of a cut in each gap for k = 2, in logs, for inputs too long to loop over."""
    a, b = np.triu_indices(len(trials) - 1, 1)
    edges = np.array([0 * a, a + 1, b + 1, 0 * a + len(trials)])
    s, n = (np.diff(np.append(0, np.cumsum(c))[edges], axis=0) for c in (successes, trials))
    run = (s == 0) | (s == n)
    runs = np.where((n >= m).all(axis=0), run.sum(axis=0), -1)
    s, n = np.where(run, 1, s), np.where(run, 2, n)  # One of two weighs 1/2, as a run does.
    weight = gammaln(s) + gammaln(n - s) - gammaln(n) - np.log(2 * (digamma(n) + np.euler_gamma))
    weight = np.where(runs == runs.max(), weight.sum(axis=0), -inf)
    p = np.exp(weight - logsumexp(weight))
    return np.bincount(a, p, len(trials) - 1) + np.bincount(b, p, len(trials) - 1)
