"""Numbers as people read them."""

import math


def significant(value: float | None, digits: int = 3) -> str:
    """Trailing zeros are kept, and whole digits are never rounded away. Empty for no value."""
    if value is None or math.isnan(value):
        return ""
    if value == 0 or math.isinf(value):
        return f"{value + 0:g}"
    scientific = f"{value:.{digits - 1}e}"
    exponent = int(scientific.partition("e")[2])
    return f"{value:.{max(digits - 1 - exponent, 0)}f}" if -5 < exponent < 7 else scientific


def near_one(value: float | None) -> str:
    """An R or R², with enough decimals to show how far from 1 it is."""
    if value is None or not -10 < value < 1:
        return significant(value)
    return f"{value:.{min(max(3, 1 - math.floor(math.log10(1 - value))), 7)}f}"
