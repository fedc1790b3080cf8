"""How many threads the linear algebra gets."""

from contextlib import AbstractContextManager
from functools import cache

import scipy.linalg  # noqa: F401  (so that its BLAS is loaded, and found, beside numpy's)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def blas_threads(order: int = 0) -> AbstractContextManager[object]:
    """One thread, unless matrices of this order are large: below that, more only get in the way."""
    return _controller().limit(limits=None if order > 1500 else 1, user_api="blas")
