"""From files and frames to checked columns. The manual's "Reading files" states the rules.

options      what a caller may say when a file does not, and how to ask them
locate       finds the ratings in a folder or an archive
sources      hands each format to the library that reads it, and gets back a `Sheet`
layout       finds the first row of a table, and whether it is a header
columns      says which column is which, by the names in names.toml or by place
cells        holds those columns while rows are checked and left out
values       turns cells into ids and numbers, and `times` into times
feedback     doubts odd ratings, and sorts out the types of event
table        joins those steps for ratings and events, and `side_tables` for all other tables
grid         turns a users-by-items grid into rows
netflix      the Netflix Prize layouts, and `titles` the film titles beside published ratings
"""
