"""How many threads the linear algebra gets, and how its memory is kept."""

from contextlib import AbstractContextManager
from functools import cache

import numpy as np
import scipy.linalg  # noqa: F401  (so that its BLAS is loaded, and found, beside numpy's)
from threadpoolctl import ThreadpoolController


@cache
def _controller() -> ThreadpoolController:
    # Once a block this large has been freed, glibc keeps freed memory for reuse (see mallopt(3)).
    # Otherwise a third of a fit's time goes on mapping the same temporary arrays again and again.
    np.empty(30_000_000, np.uint8)
    return ThreadpoolController()


def blas_threads(order: int = 0) -> AbstractContextManager[object]:
    """One thread, unless matrices of this order are large: below that, more only get in the way."""
    return _controller().limit(limits=None if order > 1500 else 1, user_api="blas")
