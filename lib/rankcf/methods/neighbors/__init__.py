"""Neighbourhood methods: compare users or items, keep the closest, combine their ratings.

model         the user-based model, of which PointCF, EigenRank, VSRank and ListCF are settings
search        each user's top k, by blocks of users
similarity    chooses among the next three
count_tables  similarities from rating-by-rating counts: the fast path
co_rated      similarities from the co-ratings themselves: sparse or continuous data, and IBCF
terms         VSRank's weighted preference terms
votes         the neighbours' ratings of the candidates, which `pairwise` and `listwise` order
"""
