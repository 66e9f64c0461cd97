"""Trainers and optimisers that know nothing of any one model."""
