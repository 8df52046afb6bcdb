"""What counts as matching a reference, for the benchmark and the tests alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

TOLERANCES = {"fp32": 1e-4, "fp16": 1e-2}


def relative_error(actual: Array, expected: Array) -> float:
    """RMS error over the reference's RMS, which is taken as at least 0.01.

    Infinite unless the two have the same NaNs and infinities.
    """
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    finite = np.isfinite(expected) & np.isfinite(actual)
    if not np.array_equal(actual[~finite], expected[~finite], equal_nan=True):
        return float("inf")
    if not finite.any():
        return 0.0
    actual, expected = actual[finite], expected[finite]
    scale = max(np.sqrt(np.mean(expected**2)), 0.01)
    return float(np.sqrt(np.mean((actual - expected) ** 2)) / scale)


def mismatch(actual: Array, expected: Array, precision: str) -> str | None:
    """Why `actual` does not match `expected`, or None if it does."""
    if actual.shape != expected.shape:
        return f"the shape is {actual.shape}, not {expected.shape}"
    if expected.dtype.kind in "biu":
        wrong = np.count_nonzero(actual != expected)
        return f"{wrong} of {expected.size} values differ" if wrong else None
    error, limit = relative_error(actual, expected), TOLERANCES[precision]
    return None if error <= limit else f"the error is {error:.3g}, above {limit:.3g}"
