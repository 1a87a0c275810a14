"""Response curves, thresholds and designs for experiments whose outcome is yes or no."""

from quantal.design.design import Design
from quantal.design.planning import plan
from quantal.errors import InputError
from quantal.fitting import fit
from quantal.models.auto import Auto
from quantal.models.kernel import Kernel
from quantal.models.parametric import Parametric
from quantal.models.stepwise import Stepwise
from quantal.results.fit import Fit

__version__ = "0.1.0"

__all__ = [
    "Design",
    "Auto",
    "Fit",
    "InputError",
    "Kernel",
    "Parametric",
    "Stepwise",
    "fit",
    "plan",
]
