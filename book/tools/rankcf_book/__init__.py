"""What the book's pages and records need. No method and no comparison depends on it.

examples        small matrices for the chapters, and a chapter's own function as a method
findings        the records and the printed figures, and sentences about them
failed_checks   says what differs when a page's `assert` fails
opening         the answer, the command and the parameters at the top of a study
manifest        the studies, as studies.toml lists them
commands        `rankcf run` and `rankcf reproduce`
notebooks       runs one notebook with papermill, and `web_page` renders it
reproduce       runs the studies, and finds the stale records
behavior        the figures by which a record knows that it is stale
checks          where a rerun differs from its record
rerendering     runs a page again on a reader's records
"""
