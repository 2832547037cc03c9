"""The thesis's model-based methods: a Bayesian network and a cluster model."""
