"""Ratings, the readers that produce them, and the ways to split them."""
