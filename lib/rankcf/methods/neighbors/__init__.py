"""Neighbourhood methods: compare users or items, keep the closest, combine their ratings.

pointcf, eigenrank, vsrank, listcf  each names its similarity and its ordering
model        what those four share
ibcf         the item-based method
similarity/  who is near
ordering/    from the neighbours' votes to a list
"""
