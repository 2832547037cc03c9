"""The shared contract (`base`), then one module for each method."""
