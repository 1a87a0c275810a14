"""The one error that bad input raises."""

from numbers import Real
from typing import Any


class InputError(ValueError):
    """Data or settings that cannot be used. The message names the cause and the place."""


def real(value: Any, name: str) -> float:
    """Return a setting that must be one number."""
    if not isinstance(value, Real):
        raise InputError(f"{name} is {value!r}; give one number")
    return float(value)
