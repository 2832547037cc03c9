"""Neighbourhood methods: compare users or items, keep the closest, combine their ratings.

model            the user-based model: PointCF, EigenRank, VSRank and ListCF are its settings
search           chooses a `measure` from the data's shape, and runs it by blocks of users
co_rated         a measure from the co-ratings themselves: sparse data, and IBCF
count_tables     one from rating-by-rating counts: stars, where most users meet
dense            one from matrix products and bits: any real ratings, where most users meet
strips           what those two share
term_similarity  one from VSRank's weighted preference `terms`
nearest          each user's top k
votes            the neighbours' ratings of the candidates, which `pairwise` and `listwise` order
"""
