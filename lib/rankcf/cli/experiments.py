"""Commands that run experiments: compare, tune, run and reproduce."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from rankcf import progress
from rankcf.cli.options import (
    Columns,
    Data,
    DayFirst,
    Decimal,
    Json,
    MethodName,
    Published,
    Reader,
    Scheduler,
    Seed,
    Settings,
    Sheet,
    print_object,
    refuse_overwriting,
    stop_at_once_on_ctrl_c,
)
from rankcf.errors import RankCFError
from rankcf.experiments.parameters import parse_names, parse_settings
from rankcf.methods.registry import DEFAULT_METHOD, make_method

ProtocolName = Annotated[
    str, Option("--protocol", metavar="NAME", help="holdout, top-n, time or given-n.")
]
PerUser = Annotated[int | None, Option(min=1, help="holdout: ratings held out. Default: up to 10.")]
Given = Annotated[int, Option(min=1, help="given-n: ratings to train on.")]
MaxUsers = Annotated[int | None, Option(min=2, help="Test only a random sample of users.")]
Trials = Annotated[int, Option(min=1, help="The tuning budget of each method.")]


def compare(
    data: Data = "ml-small",
    method: Annotated[
        list[str] | None, Option("--method", "-m", metavar="NAME", help="Repeatable; or 'all'.")
    ] = None,
    test: Annotated[
        str | None, Option(metavar="FILE", help="Train on DATA and test on this.")
    ] = None,
    protocol: ProtocolName = "holdout",
    published: Published = False,
    settings: Settings = None,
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
        Option("--output", "-o", help="Also write .html, .md, .tex, .csv, .json or .png."),
    ] = None,
    scheduler: Scheduler = None,
    column: Columns = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    sheet: Sheet = None,
) -> None:
    """Compare methods on the same splits, with intervals and paired tests."""
    from rankcf.evaluation.protocols import Protocol
    from rankcf.experiments import compare as running
    from rankcf.experiments.cluster import connect
    from rankcf.report import export, tables

    stop_at_once_on_ctrl_c()
    refuse_overwriting(output or (), data, test)
    for path in output or ():
        export.check_ending(path)
    plan = Protocol(protocol.lower(), per_user, given=given, max_users=max_users)
    read = Reader(column, decimal, day_first, sheet)
    ratings = read(data)
    with connect(scheduler) as client:
        comparison = running.compare(
            ratings, parse_names(method), protocol=plan, test=read(test) if test else None,
            published=published, settings=parse_settings(settings), repeats=splits, seed=seed,
            trials=trials if tune else 0, client=client,
        )  # fmt: skip
    if json:
        about = {
            "data": ratings.name,
            "protocol": comparison.title,
            "notes": comparison.result["notes"],
        }
        print_object(about | {"results": comparison.table().to_dicts()}, True)
    else:
        tables.print_comparison(comparison)
    for path in output or ():
        export.export(comparison, ratings, path)
        progress.say(f"Wrote {path}")


def tune(
    data: Data = "ml-small",
    method: MethodName = None,
    trials: Trials = 20,
    protocol: ProtocolName = "holdout",
    settings: Settings = None,
    seed: Seed = 0,
    given: Given = 10,
    max_users: MaxUsers = None,
    journal: Annotated[
        Path | None, Option(help="Where finished trials are kept. Default: the cache.")
    ] = None,
    json: Json = False,
    column: Columns = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    sheet: Sheet = None,
) -> None:
    """Find good settings on a validation split of DATA. Run it again to resume."""
    from rankcf.data.datasets import cache_folder
    from rankcf.evaluation import tuning
    from rankcf.evaluation.protocols import Protocol

    refuse_overwriting([journal], data)
    fixed, plan = (
        parse_settings(settings),
        Protocol(protocol.lower(), given=given, max_users=max_users),
    )
    model = make_method(method or DEFAULT_METHOD).with_settings(**fixed)
    ratings = Reader(column, decimal, day_first, sheet)(data)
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
            [f"--method {model.name}", *(f"--set {key}={value}" for key, value in best.items())]
        )
    )


def run(
    context: Context,
    notebook: Annotated[str, Argument(metavar="NOTEBOOK", help="A path, or 'compare' or 'top-n'.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="Default: rankcf-output/NAME.ipynb.")
    ] = None,
) -> None:
    """Run a notebook with papermill. Give parameters after it, as -p NAME VALUE."""
    from rankcf.experiments.comparison import Comparison
    from rankcf.experiments.notebooks import find_notebook, run_notebook
    from rankcf.report.tables import print_comparison

    words = context.args
    if len(words) % 3 or set(words[::3]) - {"-p", "--parameter"}:
        raise RankCFError(
            f"Cannot read {' '.join([notebook, *words])!r}: write NOTEBOOK -p NAME VALUE."
        )
    source = find_notebook(notebook)
    output = (output or Path("rankcf-output", source.name)).with_suffix(".ipynb")
    record = output.with_suffix(".json")
    before = record.stat().st_mtime_ns if record.exists() else None
    run_notebook(source, dict(zip(words[1::3], words[2::3], strict=True)), output)
    progress.say(f"Wrote {output}")
    if record.exists() and record.stat().st_mtime_ns != before:
        print_comparison(Comparison.load(record))
        progress.say(f"Report: {output.with_suffix('.html')}")


def reproduce(
    check: Annotated[
        bool, Option("--check", help="Rerun, write nothing, and fail on a difference.")
    ] = False,
    study: Annotated[list[str] | None, Option(metavar="NAME", help="Only these studies.")] = None,
    data: Annotated[list[str] | None, Option(metavar="NAME", help="Only these data sets.")] = None,
    folder: Annotated[
        Path | None, Option(help="Where the records are. Default: data/results.")
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Rerun the book's experiments on every data set at hand. Run it again to resume."""
    from rankcf.experiments import reproduce as running
    from rankcf.experiments.cluster import connect
    from rankcf.experiments.records import results_folder

    stop_at_once_on_ctrl_c()
    statuses = []
    with connect(scheduler) as client:
        for step in running.reproduce(
            folder or results_folder(), study or (), data or (), check, client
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
