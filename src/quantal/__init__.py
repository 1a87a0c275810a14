"""Response curves, thresholds and designs for experiments whose outcome is yes or no."""

from quantal.errors import InputError

__version__ = "0.1.0"

__all__ = [
    "InputError",
]
