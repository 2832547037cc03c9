"""From files and frames to checked columns.

options    what a caller may say when a file does not
locate     finds the ratings in a folder or an archive
sources    hands each format to the library that reads it, and gets back a `Sheet`
layout     finds the first row of a table, and whether it is a header
columns    says which column is which
grid       turns a users-by-items grid into rows
values     turns cells into ids, numbers and times, naming the line of any bad one
feedback   decides whether the numbers are ratings or counts, and doubts odd ones
table      joins those steps
netflix    the Netflix Prize layouts
titles     film titles from the files that lie beside MovieLens and Netflix ratings
"""
