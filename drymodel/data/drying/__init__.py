"""From a lab's readings to checked drying curves."""
