"""DPSS and its baselines, which process one square chunk at a time."""
