"""The commands that run the book's notebooks: run and reproduce."""

import shlex
from pathlib import Path

from typer import Argument, Context, Exit, Option

import rankcf
from rankcf import progress
from rankcf.cli import options
from rankcf.cli.options import Several, refuse_overwriting, stop_at_once_on_ctrl_c
from rankcf.errors import RankCFError


def run(
    context: Context,
    notebook: str = Argument(metavar="NOTEBOOK", help="A path, or a study such as compare."),
    output: Path | None = Option(
        None, "--output", "-o", help="Default: a new name in rankcf-output/."
    ),
) -> None:
    """Run a notebook with papermill. Give parameters after it, as -p NAME VALUE."""
    from rankcf.report.tables import table_of
    from rankcf.report.terminal import print_table
    from rankcf_book import notebooks
    from rankcf_book.web_page import write_web_page

    changes = _parameters([notebook, *context.args], 1, "NOTEBOOK -p NAME VALUE")
    source, preset = notebooks.find_notebook(notebook)
    output = (output or notebooks.unused_output(Path(notebook).stem)).with_suffix(".ipynb")
    record, page = output.with_suffix(".json"), output.with_suffix(".html")
    refuse_overwriting([output, record, page], changes.get("dataset"), changes.get("test"))
    before = page.exists() and page.stat().st_mtime_ns
    executed = notebooks.run_notebook(source, preset | changes, output)
    if page.exists() and page.stat().st_mtime_ns != before:  # a general experiment's own report
        title, frame, notes = table_of([rankcf.Comparison.load(record)])
        print_table(frame, title, [*notes, notebooks.closing_words(executed)])
    else:
        write_web_page(executed, page)
        print(notebooks.all_words(executed))
    progress.log(f"Wrote {output} and {page}")


def _parameters(words: list[str], start: int, form: str) -> dict[str, str]:
    pairs = words[start:]
    if len(pairs) % 3 or set(pairs[::3]) - {"-p", "--parameter"}:
        raise RankCFError(f"Cannot read {' '.join(words)!r}: write {form}.")
    return dict(zip(pairs[1::3], pairs[2::3], strict=True))


def reproduce(
    context: Context,
    check: bool = Option(False, "--check", help="Rerun, and fail on a difference."),
    dry_run: bool = Option(False, "--dry-run", help="Only name the stale records."),
    study: Several = Option(None, metavar="NAME", help="Only these studies."),
    data: Several = Option(None, metavar="DATA", help="Only these; with --study, any data."),
    folder: Path | None = Option(None, help="Where the records are. Default: data/results."),
    scheduler: options.Scheduler = None,
) -> None:
    """Rerun the book's stale studies, or run one with other data or with -p NAME VALUE."""
    from rankcf.compute.cluster import connect
    from rankcf.experiments.records import results_folder
    from rankcf_book import reproduce as running

    stop_at_once_on_ctrl_c()
    if check and dry_run:
        raise RankCFError("Give --check or --dry-run, not both.")
    changes = _parameters(context.args, 0, "-p NAME VALUE")
    if not folder and not running.are_ours(study or (), data or (), changes):
        folder = Path("rankcf-output", "results")  # the book's own records stay as they are
    place = (folder or results_folder()).expanduser()
    statuses, chosen = set(), (place, study or (), data or ())
    with connect(scheduler) as client:
        address = client.scheduler.address if client else ""
        for step in running.reproduce(*chosen, check, address, dry_run, changes):
            heading = f"{step.study} on {step.dataset}: {step.status}"
            print(heading, *step.details[:5], sep="\n  ", flush=True)
            statuses.add(step.status)
    if statuses <= {"skipped"}:
        raise RankCFError("Nothing was run: no data set of these studies is at hand.")
    if statuses & {"differs", "stale"}:
        raise Exit(1)
    if folder and "written" in statuses:
        progress.log(f"To see them in the book, run: make book RESULTS={shlex.quote(str(place))}")
