"""Commands that run experiments: compare, tune, run and reproduce."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from rankcf import progress
from rankcf.cli.options import (
    Cutoffs,
    Data,
    Given,
    Json,
    MaxUsers,
    MethodName,
    PerUser,
    ProtocolName,
    Published,
    Relevant,
    Repeats,
    Scheduler,
    Seed,
    Settings,
    parse_cutoffs,
    print_object,
    refuse_overwriting,
    stop_at_once_on_ctrl_c,
)
from rankcf.cli.reading import Reader, reads_files
from rankcf.errors import RankCFError, unknown_name
from rankcf.experiments.parameters import parse_assignments, parse_names, parse_settings
from rankcf.methods.registry import DEFAULT_METHOD, make_method

Trials = Annotated[int, Option(min=1, help="The tuning budget of each method.")]


@reads_files
def compare(
    read: Reader,
    data: Data = "ml-small",
    method: Annotated[
        list[str] | None,
        Option(
            "--method",
            "-m",
            metavar="NAME",
            help="Repeatable: a name, FILE.py:Class, module:Class or 'all'.",
        ),
    ] = None,
    test: Annotated[
        str | None, Option(metavar="FILE", help="Train on DATA and test on this.")
    ] = None,
    protocol: ProtocolName = None,
    repeats: Repeats = False,
    lists: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="Another library's lists for --test.")
    ] = None,
    published: Published = False,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change a setting; KEY=1,2,3 sweeps it."),
    ] = None,
    cutoff: Cutoffs = None,
    relevant: Relevant = None,
    splits: Annotated[
        int | None, Option(min=1, help="Default: 1, or all 5 folds of top-n.")
    ] = None,
    seed: Seed = 0,
    per_user: PerUser = None,
    given: Given = 10,
    max_users: MaxUsers = None,
    tune: Annotated[
        bool, Option("--tune", help="Tune each method on validation data first.")
    ] = False,
    trials: Trials = 20,
    json: Json = False,
    output: Annotated[
        list[Path] | None,
        Option(
            "--output", "-o", help="Also write .html, .md, .tex, .csv, .json, .png, .pdf or .svg."
        ),
    ] = None,
    plot: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="time, leads, sweep or profile; several go to FILE-NAME."),
    ] = None,
    table_columns: Annotated[
        str | None, Option(metavar="A,B", help="The table's columns, such as ndcg@5,p.")
    ] = None,
    caption: Annotated[str | None, Option(help="Of the LaTeX table.")] = None,
    label: Annotated[str | None, Option(help="Of the LaTeX table.")] = None,
    scheduler: Scheduler = None,
) -> None:
    """Compare methods on the same splits, with intervals and paired tests."""
    from rankcf.data.read import read_ranked
    from rankcf.evaluation.protocols import Protocol
    from rankcf.experiments import compare as running
    from rankcf.report import export, tables

    stop_at_once_on_ctrl_c()
    outside = parse_assignments(lists or (), "--lists als=lists.csv")
    files = _output_files(output or [], parse_names(plot))
    refuse_overwriting([path for path, _ in files], data, test, *outside.values())
    columns = [name.strip() for name in table_columns.split(",")] if table_columns else None
    options = {"per_user": per_user, "given": given, "max_users": max_users, "relevant": relevant}
    ratings = read(data)
    plan = Protocol.of(protocol, ratings, cutoffs=parse_cutoffs(cutoff), repeats=repeats, **options)
    tables.check_choices(plan, columns, label)
    comparison = running.compare(
        ratings, parse_names(method), protocol=plan, test=read(test) if test else None,
        lists={name: read.table(read_ranked, file) for name, file in outside.items()},
        published=published, settings=parse_settings(settings), repeats=splits, seed=seed,
        trials=trials if tune else 0, client=scheduler,
    )  # fmt: skip
    if json:
        about = {
            "data": ratings.name,
            "protocol": comparison.title,
            "notes": comparison.result["notes"],
        }
        print_object(about | {"results": comparison.table().to_dicts()}, True)
    else:
        tables.print_comparison(comparison, columns)
    for path, name in files:
        export.export(
            comparison, ratings, path, plot=name, columns=columns, caption=caption, label=label
        )
        progress.log(f"Wrote {path}")


def _output_files(outputs: list[Path], plots: list[str]) -> list[tuple[Path, str | None]]:
    """Each file to write, and the plot that it holds."""
    from rankcf.report.export import PICTURES, PLOTS, check_ending

    for name in set(plots) - set(PLOTS):
        raise unknown_name("plot", name, PLOTS)
    files: list[tuple[Path, str | None]] = []
    for path in outputs:
        if check_ending(path) in PICTURES and len(plots) > 1:
            files += [(path.with_stem(f"{path.stem}-{name}"), name) for name in plots]
        else:
            files.append((path, plots[0] if plots else None))
    return files


@reads_files
def tune(
    read: Reader,
    data: Data = "ml-small",
    method: MethodName = None,
    trials: Trials = 20,
    protocol: ProtocolName = None,
    repeats: Repeats = False,
    settings: Settings = None,
    seed: Seed = 0,
    given: Given = 10,
    max_users: MaxUsers = None,
    journal: Annotated[
        Path | None, Option(help="Where finished trials are kept. Default: the cache.")
    ] = None,
    json: Json = False,
) -> None:
    """Find good settings on a validation split of DATA. Run it again to resume."""
    from rankcf.data.datasets import cache_folder
    from rankcf.evaluation import tuning
    from rankcf.evaluation.protocols import Protocol

    refuse_overwriting([journal], data)
    fixed = parse_settings(settings)
    model = make_method(method or DEFAULT_METHOD).with_settings(**fixed)
    ratings = read(data)
    plan = Protocol.of(protocol, ratings, given=given, max_users=max_users, repeats=repeats)
    found = tuning.tune(
        model, ratings, plan, trials, seed, journal or cache_folder() / "tuning.log", tuple(fixed)
    )
    best = fixed | found.settings
    if json:
        print_object(
            {"method": model.name, "metric": plan.headline, **found._asdict(), "settings": best},
            True,
        )
        return
    start = found.trials[0]["score"]
    print(f"Validation {plan.headline}: {found.score:.4f}, from {start:.4f} before tuning. Use:")
    print(
        " ".join(
            [
                f"--method {method or model.name}",
                *(f"--set {key}={value}" for key, value in best.items()),
            ]
        )
    )


def run(
    context: Context,
    notebook: Annotated[
        str, Argument(metavar="NOTEBOOK", help="A path, or a study such as compare.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="Default: a new name in rankcf-output/.")
    ] = None,
) -> None:
    """Run a notebook with papermill. Give parameters after it, as -p NAME VALUE."""
    from rankcf.experiments.comparison import Comparison
    from rankcf.experiments.notebooks import (
        closing_words,
        find_notebook,
        run_notebook,
        unused_output,
    )
    from rankcf.experiments.records import read_record
    from rankcf.report.tables import print_comparison

    words = context.args
    if len(words) % 3 or set(words[::3]) - {"-p", "--parameter"}:
        raise RankCFError(
            f"Cannot read {' '.join([notebook, *words])!r}: write NOTEBOOK -p NAME VALUE."
        )
    source, preset = find_notebook(notebook)
    output = (output or unused_output(Path(notebook).stem)).with_suffix(".ipynb")
    record = output.with_suffix(".json")
    before = record.stat().st_mtime_ns if record.exists() else None
    given = preset | dict(zip(words[1::3], words[2::3], strict=True))
    refuse_overwriting([output, record, output.with_suffix(".html")], given.get("dataset"))
    executed = run_notebook(source, given, output)
    progress.log(f"Wrote {output}")
    is_new = record.exists() and record.stat().st_mtime_ns != before
    if is_new and "entries" in (found := read_record(record))["result"]:
        print_comparison(Comparison(found))
        progress.log(f"Report: {output.with_suffix('.html')}")
    print(closing_words(executed))


def reproduce(
    check: Annotated[
        bool, Option("--check", help="Rerun, fail on a difference, and renew stamps.")
    ] = False,
    study: Annotated[list[str] | None, Option(metavar="NAME", help="Only these studies.")] = None,
    data: Annotated[list[str] | None, Option(metavar="NAME", help="Only these data sets.")] = None,
    folder: Annotated[
        Path | None, Option(help="Where the records are. Default: data/results.")
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Rerun the book's experiments on every data set at hand. Run it again to resume."""
    from rankcf.compute.cluster import connect
    from rankcf.experiments import reproduce as running
    from rankcf.experiments.records import results_folder

    stop_at_once_on_ctrl_c()
    statuses = []
    with connect(scheduler) as client:
        address = client.scheduler.address if client else ""
        for step in running.reproduce(
            folder or results_folder(), study or (), data or (), check, address
        ):
            print(
                f"{step.study} on {step.dataset}: {step.status}",
                *step.details[:5],
                sep="\n  ",
                flush=True,
            )
            statuses.append(step.status)
    if set(statuses) <= {"skipped"}:
        raise RankCFError("Nothing was run: no data set of these studies is at hand.")
    if "differs" in statuses:
        raise Exit(1)
