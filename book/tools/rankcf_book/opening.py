"""The top of a study's page: its answer, its command, and how it differs from the findings' runs."""

import shlex
from typing import Any

import polars as pl
from IPython.display import Markdown, display

from rankcf.experiments.parameters import Parameters
from rankcf.report.tables import markdown, markdown_text
from rankcf.report.terminal import cell
from rankcf_book.manifest import Study, studies

SIZES = ("splits", "max_users", "max_items", "trials", "nudges", "methods")  # make no other study
NO_PART_OF_A_RESULT = ("save_as", "scheduler", "winners_of")


class Opening:
    """Made in a notebook's first cell, whose output it fills in once the answer is known."""

    def __init__(self, notebook: str) -> None:
        self.notebook = notebook
        waiting = Markdown("*The answer appears here once the whole notebook has run.*")
        self.place = display(waiting, display_id=True)

    def answer(self, text: str, parameters: Parameters) -> None:
        """Show the answer here, and again at the top."""
        display(Markdown(text))
        defaults = parameters.defaults
        given = {name: one for name, one in parameters.given.items() if one != defaults[name]}
        given = {name: one for name, one in given.items() if name not in NO_PART_OF_A_RESULT}
        pairs = (word for name, one in given.items() for word in ("-p", name, as_typed(one)))
        command = cell(shlex.join(["rankcf", "run", self.notebook, *pairs]))
        data = markdown_text(str((defaults | given)["dataset"]))
        parts = [f"**The answer on {data}.** {text}", "This command makes this page:"]
        parts += [f"    {command}", self._against_findings(defaults, defaults | given)]
        self.place.update(Markdown("\n\n".join(parts)))

    def _against_findings(self, defaults: dict[str, Any], here: dict[str, Any]) -> str:
        def differences(study: Study) -> list[tuple[str, str, str]]:
            reads = {name: f"the record of study {one}" for name, one in study.reads.items()}
            there = defaults | study.parameters_for(here["dataset"]) | reads
            rows = ((name, as_typed(here[name]), as_typed(there[name])) for name in defaults)
            return [row for row in rows if row[1] != row[2] and row[0] != "dataset"]

        own = {name: one for name, one in studies().items() if one.notebook.stem == self.notebook}
        if not own:
            return "None of the book's findings rests on this page."
        unlike = {
            name: [row for row in differences(own[name]) if row[0] not in SIZES] for name in own
        }
        name = min(own, key=lambda name: (len(unlike[name]), name != self.notebook))
        said = f"The findings rest on the study `{name}`, which we ran on "
        said += ", ".join(own[name].datasets)
        if not (rows := differences(own[name])):
            return f"{said}, with the same parameters as here."
        rows = [(key, own or "none", ours or "none") for key, own, ours in rows]
        frame = pl.DataFrame(rows, ["parameter", "here", "in the findings"], orient="row")
        return f"{said}. These parameters differ:\n\n{markdown(frame)}"


def as_typed(value: Any) -> str:
    """A parameter's value as one word of a command line."""
    if isinstance(value, list):
        return ",".join(map(str, value))
    return str(value).replace("\n", " ")
