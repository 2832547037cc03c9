"""From any scorer's numbers to lists.

requests    ids and new users' ratings as positions and profiles
shortlist   plausible candidates by co-occurrence
ordering    the best unseen items of a block, and how ties fall
ranking     `rank` and `recommend` for a `Scorer`, and the output frame
validation  a quick top-N accuracy, for methods that set themselves while fitting
"""
