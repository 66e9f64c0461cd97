"""Find a short explicit equation for a table."""

from drymodel.models.correlation.spec import CorrelationSpec

__all__ = ["CorrelationSpec"]
