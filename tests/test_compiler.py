"""Compiled code gives what plain Python gives, and needs no writable folder."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from quantal.numerics.jit import jit

SCRIPT = """
import quantal as q
for model in q.Auto("increasing"), q.Stepwise(2, 10), q.Parametric():
    print(*q.fit([1, 2, 3, 4], [1, 3, 6, 9], 10, model).band([1, 2.5]).upper)
square = q.plan(lambda x: x[:, 0], 12, [(0, 1), (0, 1)]).points
print(*q.fit(square, square[:, 0] > 0.5, model=q.Kernel(0.4)).predict([0.4, 0.4]))
"""


def test_the_results_do_not_depend_on_the_compiler():
    def numbers(disabled):
        env = os.environ | {"NUMBA_DISABLE_JIT": disabled}
        return np.array(
            subprocess.check_output([sys.executable, "-c", SCRIPT], env=env).split(), float
        )

    assert numbers("1") == pytest.approx(numbers("0"), abs=1e-3)


def test_a_function_compiles_where_no_cache_can_be_written(monkeypatch):
    def refuse(_):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)

    def double(x):
        return 2 * x

    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(cache=True)(double)
    assert jit(double)(4) == 8
