"""What samplers' and controllers' arguments have in common."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .data import each
from .errors import InvalidError


def ranges(low: ArrayLike | None, high: ArrayLike | None, controls: int) -> list[Any] | None:
    """A pair for each control, from lists or single numbers. A side that is left out is free."""
    if low is None and high is None:
        return None
    lows = each(-np.inf if low is None else low, controls)
    highs = each(np.inf if high is None else high, controls)
    if len(lows) != controls or len(highs) != controls:
        raise InvalidError(f"low and high must each have {controls} entries, one for each control")
    return list(zip(lows, highs))


def given(**settings: Any) -> dict[str, Any]:
    """Those that are not None. The others keep the library's default, or a saved value."""
    return {name: value for name, value in settings.items() if value is not None}
