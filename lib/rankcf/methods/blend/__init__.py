"""The learnt blend, by which the default method finds items.

scorers   cheap closed-form scores of every item for a block of users
features  from those to a few hundred candidates, and numbers that can be compared across users
weights   ListCF's top-1 cross-entropy, minimised over the features' weights
model     joins those three
"""
