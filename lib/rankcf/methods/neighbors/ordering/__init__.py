"""From the neighbours' `votes` to an order: by their `mean`, `pairwise` or `listwise`."""
