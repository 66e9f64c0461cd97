"""Boosted trees and random forests, grown from histograms."""

from drymodel.models.trees.model import LEAF, Trees

__all__ = ["LEAF", "Trees"]
