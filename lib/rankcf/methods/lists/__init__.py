"""From any scorer's numbers to lists.

requests    ids as positions and profiles
new_users   a history that the model has not seen, as a profile
filters     which items may be listed
shortlist   plausible candidates by co-occurrence
ordering    the best allowed items of a block, and how ties fall
ranking     `rank` and `recommend` in blocks of users, and the output frame
similar     the items that go with one
"""
