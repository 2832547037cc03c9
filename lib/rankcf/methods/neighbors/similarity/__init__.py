"""Who is near.

cosine, tau, kl  one similarity each, in a form for each shape of data
terms            VSRank's similarity, with its driver in `term_similarity`
formula          what those forms are, with `tables` for the second
measures         runs a formula in the form that suits the data
search           chooses the measure, and keeps each user's `nearest`
triangle         the search for everyone at once, which compares each pair once
"""
