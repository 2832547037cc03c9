"""Compiling, threads, Dask, limits, top-k and small linear algebra: nothing about recommending."""
