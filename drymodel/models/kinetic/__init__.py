"""Drying curves at conditions that were never run: one time scale and one shape per condition."""

from drymodel.models.kinetic.fitted import Kinetic
from drymodel.models.kinetic.spec import KineticSpec

__all__ = ["Kinetic", "KineticSpec"]
