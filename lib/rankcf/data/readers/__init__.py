"""From files and frames to checked columns.

locate     finds the ratings in a folder or archive
cells      cuts text and spreadsheets into numbered rows of cells
layout     finds the header, or the first row if there is none
columns    says which column is which
values     turns cells into ids, numbers and times, naming the line of any bad one
table      joins those steps
netflix    the Netflix Prize layouts
titles     film titles from the files that lie beside MovieLens and Netflix ratings
"""
