"""ANFIS: a first-order Sugeno fuzzy system, learnt from data."""

from drymodel.models.anfis.spec import AnfisSpec
from drymodel.models.anfis.system import Anfis

__all__ = ["Anfis", "AnfisSpec"]
