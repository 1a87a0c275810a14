"""Matrix products on one thread.

BLAS rounds differently on each number of threads, so a result would depend on the machine's load
settings and on whether a worker made it. The matrices here are too small to gain from threads.
"""

import sys
import threading
from contextlib import ContextDecorator
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


class _OneThread(ContextDecorator):
    """The limit is the whole process's, so it lasts until the last caller has left."""

    def __init__(self) -> None:
        self._lock, self._callers = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._limit = _libraries("scipy.linalg" in sys.modules).limit(limits=1)
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._limit.restore_original_limits()


@cache
def _libraries(with_scipy: bool) -> Any:
    """Searching takes milliseconds, so it is done again only once SciPy has added its own BLAS."""
    return ThreadpoolController().select(user_api="blas")


one_thread = _OneThread()
