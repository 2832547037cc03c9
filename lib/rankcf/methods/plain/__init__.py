"""Each formula in a few lines of NumPy, for one pair of users or one list.

The book shows and runs these, and the tests hold the compiled kernels to them. A user is an
array with one rating for each item, and NaN where there is none.
"""
