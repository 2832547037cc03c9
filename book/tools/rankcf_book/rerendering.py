"""Running a page again on a reader's records.

A page remembers the records that it was run on. If others are given, it is run again with each
table marked as whose it is. A claim that fails and a cell that cannot run become warnings.
"""

import ast
import json
import re
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

from rankcf.experiments import comparison, records
from rankcf.report.tables import markdown_text
from rankcf_book.opening import as_typed

READS = re.compile(r'(?:recorded|recorded_on|record_path)\(\s*f?"([\w-]+)(\{?)')


def records_read(page: Any, folder: Path) -> dict[str, str]:
    """A digest of each record, as STUDY/DATA, of the studies that a notebook's code names."""
    code = "\n".join("".join(one["source"]) for one in page["cells"] if one["cell_type"] == "code")
    patterns = {f"{study}{'*' * bool(goes_on)}/*.json" for study, goes_on in READS.findall(code)}
    paths = sorted(path for pattern in patterns for path in folder.glob(pattern))
    results = {_key(path): records.read_record(path)["result"] for path in paths}
    return {key: sha256(json.dumps(one).encode()).hexdigest()[:8] for key, one in results.items()}


def new_to(page: Any, folder: Path) -> list[str]:
    """The records that the page would read now and that are not the ones it was run on."""
    before, now = page["metadata"].get("records", {}), records_read(page, folder)
    return [key for key in before | now if before.get(key) != now.get(key)]


def _key(path: Any) -> str:
    return f"{Path(path).parent.name}/{Path(path).stem}"


def run_again(page: Any, folder: Path, is_all_records: bool) -> None:
    """Execute it in place. `is_all_records` if every table on the page comes from records."""
    import nbformat
    from nbclient import NotebookClient

    theirs, sources = new_to(page, folder), [cell.source for cell in page.cells]
    for cell in page.cells:
        if cell.cell_type == "code":
            cell.source = ast.unparse(_Claims().visit(ast.parse(cell.source)))
    start = f"from {__name__} import Watcher, check_claim\n"
    start += f"Watcher({str(folder.resolve())!r}, {theirs!r}, {is_all_records})"
    page.cells.insert(0, nbformat.v4.new_code_cell(start))
    NotebookClient(
        page, allow_errors=True, record_timing=False, coalesce_streams=True,
        extra_arguments=["--log-level=CRITICAL"],
    ).execute()  # fmt: skip
    cells: list[Any] = []
    failures = 0
    for cell, source in zip(page.cells[1:], sources, strict=True):
        cell.source, warnings = source, _take_warnings(cell)
        failures += len(warnings)
        cells += map(nbformat.v4.new_markdown_cell, _take_notes_beside_a_figure(cell))
        cells += [nbformat.v4.new_markdown_cell(_box("warning", warnings))] * bool(warnings) + [
            cell
        ]
    page.cells = [
        cells[0],
        nbformat.v4.new_markdown_cell(_banner(theirs, folder, failures)),
        *cells[1:],
    ]
    title, _, rest = cells[0].source.partition("\n")  # the banner goes just below the title
    cells[0].source, page.cells[1].source = title, f"{page.cells[1].source}\n{rest}"


def _take_warnings(cell: Any) -> list[str]:
    warnings = []
    for output in list(cell.get("outputs", ())):
        if output.output_type == "error":
            cause = markdown_text(f"{output.ename}: {output.evalue:.200}")
            warnings.append(
                f"**This part needs something that your records do not hold** ({cause})."
            )
        elif "claim" in output.get("metadata", {}):
            warnings.append(output.data["text/markdown"])
        else:
            continue
        cell.outputs.remove(output)
    return list(dict.fromkeys(warnings))


def _take_notes_beside_a_figure(cell: Any) -> list[str]:
    """A figure must be its cell's only output, or the others would get its name and caption too."""
    outputs = cell.get("outputs", ())
    figures = [one for one in outputs if "figure" in one.get("metadata", {})]
    if not figures:
        return []
    cell.outputs = figures
    return [one.data["text/markdown"] for one in outputs if "text/markdown" in one.get("data", {})]


def _banner(theirs: list[str], folder: Path, failures: int) -> str:
    runs = [_described(key, folder) for key in theirs if (folder / f"{key}.json").exists()]
    outcome = "Every claim of ours that this page checks holds on them."
    if failures:
        outcome = (
            f"{failures} warning(s) below say where our claims fail on them, or cannot be tested."
        )
    lines = [
        f"**This page was run again with your results** for {'; '.join(runs)}. All else is from our records."
    ]
    fixed = (
        "Passages with figures are computed. The other text and the captions describe our records."
    )
    return _box("note", [*lines, f"{outcome} {fixed}"])


def _described(key: str, folder: Path) -> str:
    changes = records.read_record(folder / f"{key}.json").get("parameters", {}).items()
    how = ", ".join(f"{name} {as_typed(value)}" for name, value in changes)
    return markdown_text(key.replace("/", " on ") + f" ({how})" * bool(how))


def _box(kind: str, paragraphs: list[str]) -> str:
    return f"```{{{kind}}}\n" + "\n\n".join(paragraphs) + "\n```"


class _Claims(ast.NodeTransformer):
    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        words = ast.unparse(node.msg or ast.Constant(ast.unparse(node.test)))
        return ast.parse(f"check_claim(lambda: ({ast.unparse(node.test)}), {words})").body[0]


# The rest runs in the page's kernel.


def check_claim(holds: Callable[[], Any], claim: str) -> None:
    from IPython.display import Markdown, display

    try:
        heading = "" if holds() else "A claim of ours fails on your results:"
    except Exception:
        heading = "A claim of ours cannot be tested on your results:"
    if heading:
        display(Markdown(f"**{heading}** {markdown_text(claim)}"), metadata={"claim": True})


class Watcher:
    """Serves the records from `folder`, and says under each table and figure whose they are."""

    def __init__(self, folder: str, theirs: list[str], is_all_records: bool) -> None:
        from IPython.core.getipython import get_ipython

        from rankcf.report import notebook

        self.folder, self.theirs, self.is_all_records = Path(folder), theirs, is_all_records
        self.loaded: dict[str, None] = {}
        self.used: dict[str, None] = {}  # since the cell began, or since its last table
        self.read, self.table, self.show = records.read_record, notebook.table, notebook.show
        vars(records).update(results_folder=lambda: self.folder, read_record=self.watched)
        vars(comparison).update(read_record=self.watched)
        vars(notebook).update(table=self.marked_table, show=self.marked_figure)
        get_ipython().events.register("pre_run_cell", lambda _: self.used.clear())  # type: ignore[union-attr]

    def watched(self, path: Any) -> records.Record:
        key, used, record = _key(path), self.used, self.read(path)

        class Watched(dict):
            def __getitem__(self, name: str) -> Any:
                if name != "result":  # which merely loading a comparison looks at
                    used[key] = None
                return super().__getitem__(name)

        self.loaded[key] = None
        return Watched(record | {"result": Watched(record["result"])})

    def whose(self) -> str:
        keys = list(self.used or (self.loaded if self.is_all_records else ()))
        self.used.clear()
        own = [key.replace("/", " on ") for key in keys if key in self.theirs]
        if not own:
            return "From our records." * bool(keys)
        return f"From your run of {'; '.join(own)}{', and otherwise our records' * (len(own) < len(keys))}."

    def marked_table(self, *arguments: Any, **options: Any) -> None:
        from rankcf.report.notebook import show_text

        self.table(*arguments, **options)
        if whose := self.whose():
            show_text(f"*{markdown_text(whose)}*")

    def marked_figure(self, canvas: Any, caption: str, name: str = "") -> None:
        self.show(canvas, f"{caption.removesuffix('.')}. {self.whose()}".strip(), name)
