"""From a user's data to a fit."""

from collections.abc import Sequence
from typing import Any

from quantal.errors import InputError
from quantal.models.auto import Auto
from quantal.models.posterior import Model
from quantal.results.fit import Fit
from quantal.trials import Trials


def fit(
    x: Any,
    y: Any,
    trials: Any = None,
    model: Model | None = None,
    *,
    log_x: bool | Sequence[bool] = False,
) -> Fit:
    """Estimate a response curve, or a surface on two factors."""
    return fit_trials(Trials.from_rows(x, y, trials, log=log_x), model)


def fit_trials(trials: Trials, model: Model | None = None) -> Fit:
    """Fit trials that have been checked; the default model is `Auto()`."""
    model = Auto() if model is None else model
    if isinstance(model, type) or not hasattr(model, "posterior"):
        raise InputError(f"model is {model!r}; pass one such as quantal.Auto() or quantal.Kernel()")
    return Fit(trials, model, model.posterior(trials))
