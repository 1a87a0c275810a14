"""The logit, probit and complementary log-log models, for comparison."""

from dataclasses import dataclass

import numpy as np

from quantal.errors import InputError
from quantal.models.dispersion import with_dispersion
from quantal.models.posterior import DRAWS, Posterior
from quantal.numerics.arrays import Floats
from quantal.numerics.normals import normals
from quantal.trials import Trials

LINKS = ("logit", "probit", "cloglog")


@dataclass(frozen=True)
class Parametric:
    """A straight line, or a plane, on the scale of a link function.

    The fit is by maximum likelihood. Where that has no finite answer, because a line separates
    the outcomes, a weak prior keeps it finite. With a control on a log scale, a curve starts from
    an estimated background rate.

    Parameters
    ----------
    link : "logit", "probit" or "cloglog"

    Examples
    --------
    >>> import quantal as q
    >>> fit = q.fit([1, 2, 3], [2, 10, 18], [20, 20, 20], q.Parametric("probit"))
    >>> round(fit.threshold(0.5).estimate, 3)
    2.0
    """

    link: str = "logit"

    def __post_init__(self) -> None:
        if self.link not in LINKS:
            raise InputError(f"link is {self.link!r}; choose one of {', '.join(LINKS)}")

    def posterior(self, trials: Trials) -> Posterior:
        return with_dispersion(trials, lambda phi: fit_line(trials, self.link, phi))


@dataclass(frozen=True, kw_only=True, eq=False)
class Line(Posterior):
    """`theta` holds the estimate in its first column, then the draws; see numerics.latent."""

    link: int
    theta: Floats
    controls: tuple[int, ...]

    def mean(self, u: Floats) -> Floats:
        return self._respond(u, self.theta[:, :1])[:, 0]

    def draws(self, u: Floats) -> Floats:
        return self._respond(u, self.theta[:, 1:])

    def _respond(self, u: Floats, theta: Floats) -> Floats:
        from quantal.numerics.links import ends_of, respond

        a, b = ends_of(theta, self.floor or 0.0, self.ceiling or 1.0)
        return np.asarray(a + (b - a) * respond(self.link, _design(u, self.controls) @ theta[:-2]))


def _design(u: Floats, controls: tuple[int, ...]) -> Floats:
    """Return a constant, each factor, and a mark for the control of each factor that has one."""
    centred = np.where(np.isinf(u), 0 if controls else -1e6, u - 0.5)
    return np.column_stack([np.ones(len(u)), centred, np.isinf(u[:, list(controls)])])


def fit_line(
    trials: Trials,
    link: str,
    dispersion: float,
    floor: float | None = None,
    ceiling: float | None = None,
) -> Line:
    """Fit the model between the given limits, with variances multiplied by `dispersion`."""
    from quantal.numerics.latent import Problem, laplace, variational
    from quantal.numerics.links import NAMES, PINNED, SHIFT, STRETCH, TABLES, ends_of

    index, factors = NAMES.index(link), trials.factors
    controls = tuple(np.flatnonzero(np.isinf(trials.u).any(axis=0)).tolist())
    design = _design(trials.u, controls)
    counts = np.array([trials.successes, trials.trials]) / dispersion
    limits = np.array([floor or 0.0, ceiling or 1.0])
    size = design.shape[1] + 2
    mean, sd = np.zeros(size), np.ones(size)
    mean[-2:], sd[: 1 + factors], sd[1 + factors : -2] = PINNED, 1e4, 5
    if controls and factors == 1:
        # The control lies on the curve's own asymptote, which is then estimated.
        rising = trials.rises_from_control
        mean[2] = -100 if rising else 100
        if (floor if rising else ceiling) is None:
            mean[-2 if rising else -1], sd[-2 if rising else -1] = -2, 2.5

    problem = Problem(design, counts, TABLES[index], limits, mean)
    (theta,), (root,), _ = laplace(problem, sd[None] ** -2, mean, 1e-10)
    # Under separation the likelihood is flat, and only the vague prior limits the error.
    separated = bool((root[:, : 1 + factors] ** 2).sum() > 200**2)
    if separated:
        sd[0], sd[1 : 1 + factors] = 5, 15
        (theta,), (root,), _ = laplace(problem, sd[None] ** -2, mean, 1e-10)
        theta, root, _ = variational(problem, sd**-2, theta, root, 1e-10)
    cloud = np.column_stack([theta, theta[:, None] + root.T @ normals(size, DRAWS)])
    slopes = STRETCH[index] * theta[1 : 1 + factors] / [scale.span for scale in trials.scales]
    centre = [(np.log10(s.low) if s.log else s.low) + s.span / 2 for s in trials.scales]
    return Line(
        settings={
            "link": link,
            "intercept": float(SHIFT[index] + STRETCH[index] * theta[0] - slopes @ centre),
            "slopes": slopes.tolist(),
            "separated": separated,
        },
        parameters=1 + factors + len(controls),
        dispersion=dispersion,
        floor=floor,
        ceiling=ceiling,
        asymptotes=ends_of(cloud[:, 1:], *limits),
        link=index,
        theta=cloud,
        controls=controls,
    )
