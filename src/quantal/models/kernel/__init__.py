"""The kernel estimator of a curve or a surface."""

from quantal.models.kernel.model import Kernel

__all__ = ["Kernel"]
