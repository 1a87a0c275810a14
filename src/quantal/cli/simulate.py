"""`quantal simulate`: how many trials are needed, and which design is better."""

import json
from typing import Annotated, Any

import numpy as np
from typer import Argument

import quantal
from quantal.cli import options
from quantal.cli.options import option
from quantal.errors import InputError
from quantal.fitting import fit_trials
from quantal.models.posterior import Model
from quantal.models.response import Response
from quantal.results.fit import Fit
from quantal.show import simulation as shown
from quantal.show.files import check_outputs, plot_format
from quantal.study.simulate.experiments import DESIGNS
from quantal.tables import Reading, read_trials
from quantal.trials import scales_of

Pilot = Annotated[str | None, Argument(metavar="[FILE]", help="A pilot, whose fit is the truth.")]
Sizes = Annotated[str, option("--n", "N,N,...", "The numbers of trials to try.")]
Factors = Annotated[
    list[str] | None, option("--x", "COL", "The pilot's levels; two for a surface.")
]
Outcome = Annotated[str | None, option("--y", "COL", "The pilot's outcomes or counts.")]
Curve = Annotated[
    str | None, option("--curve", "X:P,X:P,...", "Assume straight lines through these points.")
]
Logistic = Annotated[
    str | None, option("--logistic", "X50,X90", "Assume a logistic with these 50% and 90% levels.")
]
Bounds = Annotated[list[str] | None, option("--bounds", "LOW,HIGH", "The range, once a factor.")]
Designs = Annotated[
    list[str] | None,
    option("--design", "NAME", f"{', '.join(DESIGNS)}, or levels such as 1,2,4. May be repeated."),
]
Target = Annotated[float | None, option("--target", "P", "Judge this threshold or contour.")]
Levels = Annotated[int | None, option("--levels", "N", "Distinct levels in each stage.")]
Width = Annotated[float | None, option("--width", "W", "Say how many trials give this width.")]
Repeats = Annotated[int, option("--repeats", "N", "Experiments for each design and n.")]
Seed = Annotated[int, option("--seed", "N", "The seed.")]


@options.grouped(reading=options.reading, model=options.model)
def simulate(
    file: Pilot = None,
    *,
    n: Sizes,
    x: Factors = None,
    y: Outcome = None,
    trials: options.TrialsColumn = None,
    curve: Curve = None,
    logistic: Logistic = None,
    bounds: Bounds = None,
    log_x: options.LogX = False,
    log: options.Log = None,
    design: Designs = None,
    target: Target = None,
    levels: Levels = None,
    width: Width = None,
    level: options.Level = 0.95,
    repeats: Repeats = 100,
    seed: Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
    model: Model,
    reading: Reading,
) -> None:
    """Find how many trials are needed, and which design is better."""
    if [file, curve, logistic].count(None) != 2:
        raise InputError("give one truth: a pilot FILE, --curve or --logistic")
    if seed < 0 or not (width is None or width > 0):
        raise InputError("--seed cannot be negative, and --width must be above 0")
    check_outputs([plot], [file])
    if plot:
        plot_format(plot)
    logs = options.log_flags(x or ["x"], log_x, log)
    ranges = [options.pair(text, "--bounds") for text in bounds] if bounds else None
    truth: Fit | Response
    if file is not None:
        if not (x and y):
            raise InputError("a pilot file needs its columns: --x and --y")
        truth = fit_trials(read_trials(file, x, y, trials, log=logs, reading=reading), model)
    elif len(logs) > 1 or len(ranges or []) > 1:
        raise InputError("an assumed curve has one factor; for a surface, give a pilot FILE")
    elif curve is not None:
        truth, ends = _lines(curve, logs[0])
        ranges = ranges or [ends]
    elif ranges is None:
        raise InputError("--logistic needs the range of levels to try: --bounds LOW,HIGH")
    else:
        truth = _logistic(str(logistic), logs[0])
    result = quantal.simulate(
        truth,
        options.numbers(n, "--n"),  # type: ignore[arg-type]
        ranges,
        designs={name: _design(name) for name in design or ["even"]},
        target=target,
        model=model,
        levels=levels,
        log_x=logs,
        level=level,
        repeats=repeats,
        rng=seed,
        n_jobs=jobs,
        scheduler=scheduler,
    )
    needs = None if width is None else result.trials_for(width=width)
    if as_json:
        print(json.dumps(result.to_dict() | ({"trials_needed": needs} if needs else {})))
    else:
        print(result)
        if needs:
            print("\n" + shown.describe_needs(needs, f"a width of {width:g}", result.sizes))
    if plot:
        from quantal.show import axes

        figure = axes.new_figure(shown.SIZE)
        result.plot(figure.subplots(1, 3))
        axes.save(figure, plot, [file])


def _points(text: str, flag: str) -> Any:
    """Parse numbers, or pairs joined by a colon, with commas between."""
    try:
        return np.array([part.split(":") for part in text.split(",")], dtype=float)
    except ValueError:
        raise InputError(f"{flag} cannot be {text!r}; see quantal simulate --help") from None


def _design(text: str) -> Any:
    return _points(text, "--design") if "," in text and text[:1] in "0123456789+-." else text


def _lines(text: str, log: bool) -> tuple[Response, tuple[float, float]]:
    points = _points(text, "--curve")
    if points.shape[1] != 2 or len(points) < 2 or not (np.diff(points[:, 0]) > 0).all():
        raise InputError("--curve takes two or more points X:P with X rising, as in 1:0.1,5:0.9")
    ends = points[0, 0], points[-1, 0]
    unit = scales_of([ends], log)[0].to_unit
    return lambda x: np.interp(unit(x), unit(points[:, 0]), points[:, 1]), ends


def _logistic(text: str, log: bool) -> Response:
    half, most = options.pair(text, "--logistic")
    if half == most:
        raise InputError("--logistic takes two different levels: those of a 50% and a 90% response")
    unit = scales_of([sorted([half, most])], log)[0].to_unit
    return lambda x: 1 / (1 + 9.0 ** -((unit(x) - unit(half)) / (unit(most) - unit(half))))
