"""What samplers' and controllers' arguments have in common."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .data import each
from .errors import InvalidError


def per_entry(value: ArrayLike | None, count: int) -> list[float] | None:
    """As `each`, for a setting that may be left out."""
    return None if value is None else each(value, count)


def ranges(low: ArrayLike | None, high: ArrayLike | None, controls: int) -> list[Any]:
    """A pair for each control, from lists or single numbers. A side that is None is free."""
    lows = each(-np.inf if low is None else low, controls)
    highs = each(np.inf if high is None else high, controls)
    if len(lows) != controls or len(highs) != controls:
        raise InvalidError(f"low and high must each have {controls} entries, one for each control")
    return list(zip(lows, highs))


def count(name: str, value: Any) -> int:
    """A whole number that is not negative, which may be written as 1e6."""
    if not (0 <= value < 2**63 and value == int(value)):
        raise InvalidError(f"{name} must be a whole number from 0 up, but is {value}")
    return int(value)


def given(**settings: Any) -> dict[str, Any]:
    """Those that are not None. The others keep the library's default, or a saved value."""
    return {name: value for name, value in settings.items() if value is not None}
