"""Running mgcv, and the tables that benchmarks print."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent


def mgcv(samples, points, method="gam"):
    """Fit each (x, y) in R; return a frame of p, lower, upper and seconds at each one's points."""

    def frame(i, x, **more):
        columns = dict(zip("uv", np.reshape(x, (len(x), -1)).T, strict=False))
        return pd.DataFrame({"id": i, **columns, **more})

    with tempfile.TemporaryDirectory() as folder:
        train, test, out = (Path(folder, name) for name in ("train", "test", "out"))
        pd.concat(frame(i, x, y=y) for i, (x, y) in enumerate(samples)).to_csv(train, index=False)
        pd.concat(frame(i, x) for i, x in enumerate(points)).to_csv(test, index=False)
        command = ["Rscript", HERE / "mgcv.R", method, train, test, out]
        subprocess.run(command, check=True, capture_output=True)
        result = pd.read_csv(out)
    stops = np.cumsum([len(x) for x in points])
    return [result.iloc[stop - len(x) : stop] for x, stop in zip(points, stops, strict=True)]


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def header(*cells):
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
