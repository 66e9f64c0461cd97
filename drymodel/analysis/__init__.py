"""Scores, statistics and cross-validation."""
