"""What drying physics expects of a condition, told from the words in its name.

This is only where the regression starts from. It settles what a few runs cannot, such as which of
two inputs that moved together made the difference, and the runs overrule it.
"""

import re
from dataclasses import dataclass

from drymodel.arrays import Array

_TEMPERATURE = r"temp|temperature|celsius|degc"
# Drying time goes roughly as the condition to this power. The first match counts.
_POWERS = (
    # What was done beforehand, or is not a setting of the dryer, has no such rule.
    (r"pre|pre(treat|heat|dr)\w*|(blanch|osmo|ultraso|soak|steam|freez|stor)\w*", None),
    (r"initial|final|ambient|dew|wet|belt|drum|feed|time|duration|vacuum|ratio|per", None),
    (r"humidity|rh", 0.3),
    # An activation energy near 25 kJ/mol, in degrees Celsius.
    (_TEMPERATURE, -1.6),
    (r"power|watts?|irradiance|radiation", -0.8),
    (r"velocity|speed|airspeed|airflow", -0.3),
    # Between control by the surface (1) and by diffusion (2), less for heating from within.
    (r"thick|thickness|diameter|radius|depth", 1.0),
    (r"distance|height", 0.4),
    (r"load|loading|batch|mass|weight", 0.6),
)
_KELVIN_POWER = -9.0
_BOILING_C = 100.0


@dataclass(frozen=True)
class Expectation:
    power: float
    # How far the log time goes from a straight line in the condition towards its logarithm.
    log_share: float = 1.0


def expectation(name: str, values: Array) -> Expectation | None:
    """None where the name says nothing, or the values cannot be amounts of that kind."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    matches = (rule for rule in _POWERS if any(re.fullmatch(rule[0], word) for word in words))
    pattern, power = next(matches, ("", None))
    if power is None or values.min() <= 0:
        return None
    if pattern != _TEMPERATURE:
        return Expectation(power)
    if {"k", "kelvin"} & set(words):
        return Expectation(_KELVIN_POWER)
    # Warm air follows Arrhenius, nearly a straight line; past boiling, heat transfer takes over.
    middle = float(values.min() + values.max()) / 2
    return Expectation(power, min(1.0, middle / _BOILING_C))
