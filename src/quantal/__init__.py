"""Response curves, thresholds and designs for experiments whose outcome is yes or no."""

from quantal import theory
from quantal.design.design import Design
from quantal.design.experiment import Experiment
from quantal.design.planning import plan
from quantal.errors import InputError
from quantal.fitting import fit
from quantal.models.auto import Auto
from quantal.models.kernel import Kernel
from quantal.models.parametric import Parametric
from quantal.models.stepwise import Stepwise
from quantal.results.fit import Fit
from quantal.results.query import Query
from quantal.study.groups import Groups, fit_groups
from quantal.study.simulate import Simulation, simulate
from quantal.tables import Reading
from quantal.version import __version__

__all__ = [
    "Auto",
    "Design",
    "Experiment",
    "Fit",
    "Groups",
    "InputError",
    "Kernel",
    "Parametric",
    "Query",
    "Reading",
    "Simulation",
    "Stepwise",
    "__version__",
    "fit",
    "fit_groups",
    "plan",
    "simulate",
    "theory",
]
