"""The commands that run the book's notebooks: run and reproduce."""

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
    from rankcf.experiments.records import read_record
    from rankcf.report.tables import print_comparison
    from rankcf_book import notebooks

    words = context.args
    if len(words) % 3 or set(words[::3]) - {"-p", "--parameter"}:
        typed = " ".join([notebook, *words])
        raise RankCFError(f"Cannot read {typed!r}: write NOTEBOOK -p NAME VALUE.")
    source, preset = notebooks.find_notebook(notebook)
    output = (output or notebooks.unused_output(Path(notebook).stem)).with_suffix(".ipynb")
    record = output.with_suffix(".json")
    before = record.stat().st_mtime_ns if record.exists() else None
    given = preset | dict(zip(words[1::3], words[2::3], strict=True))
    refuse_overwriting([output, record, output.with_suffix(".html")], given.get("dataset"))
    executed = notebooks.run_notebook(source, given, output)
    progress.log(f"Wrote {output}")
    is_new = record.exists() and record.stat().st_mtime_ns != before
    if is_new and "entries" in (found := read_record(record))["result"]:
        print_comparison(rankcf.Comparison(found))
        progress.log(f"Report: {output.with_suffix('.html')}")
    print(notebooks.closing_words(executed))


def reproduce(
    check: bool = Option(False, "--check", help="Rerun, and fail on a difference."),
    dry_run: bool = Option(False, "--dry-run", help="Only name the stale records."),
    study: Several = Option(None, metavar="NAME", help="Only these studies."),
    data: Several = Option(None, metavar="NAME", help="Only these data sets."),
    folder: Path | None = Option(None, help="Where the records are. Default: data/results."),
    scheduler: options.Scheduler = None,
) -> None:
    """Rerun the book's stale experiments on every data set at hand. Run it again to resume."""
    from rankcf.compute.cluster import connect
    from rankcf.experiments.records import results_folder
    from rankcf_book import reproduce as running

    stop_at_once_on_ctrl_c()
    if check and dry_run:
        raise RankCFError("Give --check or --dry-run, not both.")
    statuses, chosen = set(), (folder or results_folder(), study or (), data or ())
    with connect(scheduler) as client:
        address = client.scheduler.address if client else ""
        for step in running.reproduce(*chosen, check, address, dry_run):
            heading = f"{step.study} on {step.dataset}: {step.status}"
            print(heading, *step.details[:5], sep="\n  ", flush=True)
            statuses.add(step.status)
    if statuses <= {"skipped"}:
        raise RankCFError("Nothing was run: no data set of these studies is at hand.")
    if statuses & {"differs", "stale"}:
        raise Exit(1)
