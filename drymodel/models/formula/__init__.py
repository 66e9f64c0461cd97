"""The user's own equation, and the fitted equation that correlations also give."""

from drymodel.models.formula.model import Formula, Variable
from drymodel.models.formula.spec import FormulaSpec

__all__ = ["Formula", "FormulaSpec", "Variable"]
