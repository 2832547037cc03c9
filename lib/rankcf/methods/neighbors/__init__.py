"""User-based neighbourhood methods: compare users, keep the closest, combine their votes.

search     chooses a kernel for each user and keeps the top k (`strongest`)
counted    similarities from rating-by-rating count tables: the fast path
gathered   similarities from lists of co-ratings: sparse or continuous data, ListCF's k > 1
terms      VSRank's weighted preference terms
ballots    the neighbours' ratings of the candidates, which the aggregations read
"""
