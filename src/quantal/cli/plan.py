"""`quantal plan`: a run sheet to take to the bench."""

import json
from dataclasses import replace
from typing import Annotated

from typer import Argument

from quantal.cli import options
from quantal.cli.options import option
from quantal.design.design import refuse_existing
from quantal.design.planning import plan as make_plan
from quantal.errors import InputError
from quantal.fitting import fit
from quantal.models.posterior import Model
from quantal.show.files import check_outputs, plot_format
from quantal.show.format import printable
from quantal.tables import Reading

Pilot = Annotated[
    str | None, Argument(metavar="[FILE]", help="Trials already run, whose fit is the pilot.")
]
Size = Annotated[int, option("--n", "N", "The number of new trials.")]
Out = Annotated[str | None, option("--out", "FILE", "Write the run sheet as CSV.")]
Factors = Annotated[list[str] | None, option("--x", "COL", "A factor's name; two for a surface.")]
Outcome = Annotated[str | None, option("--y", "COL", "The name of the outcome.")]
Bounds = Annotated[list[str] | None, option("--bounds", "LOW,HIGH", "The range, once a factor.")]
Target = Annotated[float | None, option("--target", "P", "Aim at this threshold or contour.")]
Allowed = Annotated[
    list[str] | None,
    option("--allowed", "X,X,...", "The levels that can be run, or 'any'; once a factor."),
]
Levels = Annotated[int | None, option("--levels", "N", "The number of distinct levels.")]
Group = Annotated[int | None, option("--group-size", "N", "The trials that are run together.")]
Even = Annotated[float, option("--even", "SHARE", "The share of trials spread evenly.")]
Fresh = Annotated[bool, option("--fresh", None, "Do not count FILE's trials toward the design.")]
Seed = Annotated[int, option("--seed", "N", "The seed of the run order.")]
Overwrite = Annotated[bool, option("--overwrite", None, "Replace files that exist.")]


@options.grouped(reading=options.reading, model=options.model)
def plan(
    file: Pilot = None,
    *,
    n: Size,
    out: Out = None,
    x: Factors = None,
    y: Outcome = None,
    trials: options.TrialsColumn = None,
    bounds: Bounds = None,
    log_x: options.LogX = False,
    log: options.Log = None,
    target: Target = None,
    allowed: Allowed = None,
    levels: Levels = None,
    group_size: Group = None,
    even: Even = 0.2,
    fresh: Fresh = False,
    seed: Seed = 0,
    plot: options.Plot = None,
    overwrite: Overwrite = False,
    as_json: options.Json = False,
    model: Model,
    reading: Reading,
) -> None:
    """Choose where to run trials, and write a run sheet."""
    check_outputs([out, plot], [file])
    for path in filter(None, (out, plot)):
        refuse_existing(path, overwrite)
    if plot is not None:
        plot_format(plot)
    if seed < 0:
        raise InputError("--seed cannot be negative")
    if file is not None and not (x and y):
        raise InputError("a pilot file needs its columns: --x and --y")
    ranges = [options.pair(text, "--bounds") for text in bounds] if bounds else None
    lists = [
        None if text == "any" else options.numbers(text, "--allowed") for text in allowed or ()
    ]
    factors = len(ranges or lists or x or ["x"])
    names = x or (["x"] if factors == 1 else ["x1", "x2"])
    if x and len(x) != factors:
        raise InputError(f"--x names {len(x)} factor(s): give --bounds or --allowed once for each")
    logs = options.log_flags(names, log_x, log)
    pilot = (
        None if file is None else fit(x, y, trials, model, data=file, log_x=logs, reading=reading)
    )
    design = make_plan(
        pilot,
        n,
        ranges,
        target=target,
        done=None if fresh else pilot,
        allowed=lists or None,
        levels=levels,
        group_size=group_size,
        log_x=logs,
        even=even,
        rng=seed,
    )
    design = replace(design, x_names=tuple(names), y_name=y or "y", trials_name=trials)
    summary = json.dumps(design.to_dict(), allow_nan=False) if as_json else str(design)
    if out is not None:
        design.to_csv(out, overwrite)
    if plot is not None:
        from quantal.show import axes

        figure = axes.new_figure(axes.SIZE if factors == 1 else (6.4, 5.2))
        design.plot(figure.subplots())
        axes.save(figure, plot, [file])
    print(summary)
    if not as_json:
        sheet = f"Run sheet: {printable(out)}" if out else "Add --out FILE to write the run sheet."
        print(f"\n{sheet}")
