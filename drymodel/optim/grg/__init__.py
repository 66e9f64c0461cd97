"""The generalised reduced gradient method (Lasdon, Waren, Jain and Ratner's GRG)."""

from drymodel.optim.grg.descent import feasible_point, reduced_gradient
from drymodel.optim.grg.surface import Constraints, Objective

__all__ = ["Constraints", "Objective", "feasible_point", "reduced_gradient"]
