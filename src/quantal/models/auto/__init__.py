"""The default model: an average over smooth and sharp shapes, weighted by their evidence."""

from quantal.models.auto.model import Auto

__all__ = ["Auto"]
