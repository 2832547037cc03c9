"""Who is near.

cosine, tau, kl  one similarity each, in a form for each shape of data
terms            VSRank's similarity, with its driver in `term_similarity`
formula          the three forms: from lists, from `tables` of counts, and from products
measures         runs a formula in the form that suits the data
search           chooses the measure, and keeps each user's `nearest`
triangle         the search for everyone at once, which compares each pair once
"""
