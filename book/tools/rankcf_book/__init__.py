"""Running the book's notebooks and keeping its records. No method or comparison depends on it.

notebooks   runs one notebook with papermill
reproduce   runs the studies' notebooks, and finds the stale records
behavior    the figures by which a record knows that it is stale
checks      where a rerun differs from its record
"""
