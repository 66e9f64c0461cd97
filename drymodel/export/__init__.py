"""Write a fitted model so that it works without drymodel."""
