"""Radial basis function networks."""

from drymodel.models.rbf.network import Rbf
from drymodel.models.rbf.spec import RbfSpec

__all__ = ["Rbf", "RbfSpec"]
