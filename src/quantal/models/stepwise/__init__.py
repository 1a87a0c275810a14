"""Brown and Meeden's stepwise Bayes estimator."""

from quantal.models.stepwise.model import Stepwise

__all__ = ["Stepwise"]
