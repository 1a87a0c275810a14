"""Response curves, thresholds and designs for experiments whose outcome is yes or no."""

from quantal.errors import InputError
from quantal.fitting import fit
from quantal.models.auto import Auto
from quantal.models.parametric import Parametric
from quantal.results.fit import Fit

__version__ = "0.1.0"

__all__ = [
    "Auto",
    "Fit",
    "InputError",
    "Parametric",
    "fit",
]
