"""The most accurate blend of several learners that cross-validation can find."""

from drymodel.models.auto.spec import AutoSpec

__all__ = ["AutoSpec"]
