"""Multilayer perceptrons."""

from drymodel.models.mlp.network import Layer, Mlp
from drymodel.models.mlp.spec import MlpSpec

__all__ = ["Layer", "Mlp", "MlpSpec"]
