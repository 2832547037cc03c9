"""Methods whose score is the dot product of a user's and an item's vector."""
