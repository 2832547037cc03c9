"""The parts of GPRank, the default method.

habits      what people choose to rate, as short vectors
tastes      the learnt low-rank part of the kernel, the prior means and the noise
process     the solve for one user
regression  joins those three to score given items
gp_rank     owns that regression, and a blend that finds items
"""
