"""Read, check, derive and split tables."""
