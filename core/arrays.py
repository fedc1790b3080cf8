"""Short names for the array types used throughout."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]  # numpy's own annotations call a weighted bincount an integer array
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]
