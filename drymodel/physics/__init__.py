"""Moisture, diffusion, energy and rheology."""
