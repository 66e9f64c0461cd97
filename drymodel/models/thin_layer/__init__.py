"""The field's thin-layer equations, fitted to each drying curve and ranked."""

from drymodel.models.thin_layer.model import ThinLayer
from drymodel.models.thin_layer.spec import ThinLayerSpec

__all__ = ["ThinLayer", "ThinLayerSpec"]
