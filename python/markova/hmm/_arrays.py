"""Arguments as the core takes them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from markova import _core

Floats = NDArray[np.floating[Any]]


def floats(values: Any) -> Floats:
    """Masked values become NaN."""
    if hasattr(values, "filled"):
        values = values.astype(float).filled(np.nan)
    return np.ascontiguousarray(values, float)


def shaped(name: str, values: Any, shape: tuple[int, ...]) -> Floats:
    if (array := floats(values)).shape != shape:
        raise _core.Error(f"{name} must have shape {shape}, not {array.shape}")
    return array


def whole(name: str, value: Any, least: int = 0) -> int:
    if value != int(value) or value < least:
        raise _core.Error(f"{name} must be a whole number from {least}, not {value!r}")
    return int(value)


def seed_of(random_state: Any) -> int:
    """None draws from NumPy's global generator, as in scikit-learn."""
    if isinstance(random_state, int | np.integer):
        return whole("random_state", random_state)
    return int.from_bytes((random_state or np.random).bytes(8))
