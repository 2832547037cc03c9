"""Running comparisons, keeping their records, and running notebooks."""
