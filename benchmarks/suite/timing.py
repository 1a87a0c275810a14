"""Data for timings, of shapes that played no part in any tuning."""

import numpy as np
from scipy.special import expit

DOSES = 2.0 ** np.arange(8)


def response(x):
    if np.ndim(x) == 1:
        return 0.1 + 0.8 * expit(7 * x - 3) - 0.25 * np.exp(-((x - 0.8) ** 2) / 0.02)
    return expit(5 * x[:, 0] ** 2 + 2 * np.sin(4 * x[:, 1]) - 2.5)


def rows(n, factors=1, seed=0):
    rng = np.random.default_rng([n, seed])
    x = rng.random(n if factors == 1 else (n, 2))
    return x, (rng.random(n) < response(x)).astype(int)


def write_rows(path, n, factors=1, digits=6):
    names, formats = ["x", "x2"][:factors] + ["y"], [f"%.{digits}f"] * factors + ["%d"]
    np.savetxt(
        path, np.column_stack(rows(n, factors)), formats, ",", header=",".join(names), comments=""
    )
    return path


def write_screen(path, groups):
    rng = np.random.default_rng(0)
    z = rng.uniform(0.6, 2, (groups, 1)) * (np.log2(DOSES) - rng.uniform(0, 9, (groups, 1)))
    dead = rng.binomial(20, 0.03 + 0.95 * expit(z))
    columns = np.broadcast_arrays(np.arange(groups)[:, None], DOSES, dead, 20)
    table = np.column_stack([column.ravel() for column in columns])
    np.savetxt(path, table, "%d", ",", header="compound,dose,dead,n", comments="")
    return path
