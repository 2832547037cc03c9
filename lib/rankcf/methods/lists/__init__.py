"""From any scorer's numbers to lists.

requests    ids and new users' ratings as positions and profiles
filters     which items may be listed
shortlist   plausible candidates by co-occurrence
ordering    the best allowed items of a block, and how ties fall
ranking     `rank` and `recommend` in blocks of users, and the output frame
similar     the items that go with one
validation  a quick top-N accuracy, for methods that set themselves while fitting
"""
