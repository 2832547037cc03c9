"""Commands that run experiments: compare and tune."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import rankcf
from rankcf import progress
from rankcf.cli import options
from rankcf.cli.options import Several, print_object, refuse_overwriting, stop_at_once_on_ctrl_c
from rankcf.cli.reading import Reader, reads_files
from rankcf.errors import RankCFError, unknown_name, warn
from rankcf.experiments.parameters import parse_assignments, parse_names, parse_settings
from rankcf.methods.registry import DEFAULT_METHOD, make_method

Trials = Annotated[int, Option(min=1, help="The tuning budget of each method.")]


@reads_files
def compare(
    read: Reader,
    data: Several = Argument(None, metavar="DATA", help="One data set or more. Default: ml-small."),
    method: Several = Option(
        None, "--method", "-m", metavar="NAME", help="A name, FILE.py:Class, module:Class or 'all'."
    ),
    test: str | None = Option(None, metavar="FILE", help="Train on DATA and test on this."),
    protocol: options.ProtocolName = None,
    repeats: options.Repeats = False,
    lists: Several = Option(None, metavar="NAME=FILE", help="Another library's lists for --test."),
    published: options.Published = False,
    settings: Several = Option(None, "--set", metavar="KEY=VALUE", help="KEY=1,2,3 makes a sweep."),
    cutoff: options.Cutoffs = None,
    relevant: options.Relevant = None,
    metric: options.Metric = None,
    splits: int | None = Option(None, min=1, help="Or cuts of next. Default: 1; for top-n, 5."),
    seed: options.Seed = 0,
    per_user: options.PerUser = None,
    given: options.Given = 10,
    max_users: options.MaxUsers = None,
    tune: bool = Option(False, "--tune", help="Tune each method on validation data first."),
    trials: Trials = 20,
    json: options.Json = False,
    output: list[Path] | None = Option(
        None, "--output", "-o", help="Also write .html, .md, .tex, .csv, .json, .png, .pdf or .svg."
    ),
    user_scores: Path | None = Option(None, metavar="FILE", help="Write each user's scores."),
    plot: Several = Option(
        None, metavar="NAME", help="time, leads, sweep or profile; several go to FILE-NAME."
    ),
    table_columns: str | None = Option(None, metavar="A,B", help="Such as ndcg@5,p."),
    caption: str | None = Option(None, help="Of the LaTeX table."),
    label: str | None = Option(None, help="Of the LaTeX table."),
    scheduler: options.Scheduler = None,
) -> None:
    """Compare methods on the same splits, with intervals and paired tests."""
    from rankcf.data.read import read_ranked
    from rankcf.data.write import table_ending
    from rankcf.report import tables
    from rankcf.report.export import TABLES
    from rankcf.report.terminal import print_table

    stop_at_once_on_ctrl_c()
    data, outside = data or ["ml-small"], parse_assignments(lists or (), "--lists als=lists.csv")
    if len(data) > 1 and (test or table_columns):
        raise RankCFError("--test and --table-columns are for one data set. Use --metric.")
    table_ending(user_scores or "")
    columns = [name.strip() for name in table_columns.split(",")] if table_columns else None
    chosen: Any = {"per_user": per_user, "given": given, "max_users": max_users, "metric": metric}
    chosen |= {"cutoffs": options.parse_cutoffs(cutoff), "repeats": repeats, "relevant": relevant}
    files, sets = _output_files(output or [], parse_names(plot)), [read(one) for one in data]
    plans = [rankcf.Protocol.of(protocol, ratings, **chosen) for ratings in sets]
    tables.check_choices(plans[0], columns, label)

    def own(path: Path, at: int) -> Path:
        """A file that holds one data set's results gets its number, if there are several."""
        return path.with_stem(f"{path.stem}-{at + 1}") if len(sets) > 1 else path

    written = [one for one in (user_scores, *(path for path, _ in files)) if one]
    if user_scores and user_scores.resolve() in [path.resolve() for path, _ in files]:
        raise RankCFError(f"{user_scores} cannot hold both the table and the users' scores.")
    written += [own(path, at) for path in written for at in range(len(sets))]
    refuse_overwriting(written, *data, test, *outside.values())
    found = [
        rankcf.compare(
            ratings, parse_names(method), protocol=plan, test=test and read(test, is_part=True),
            lists={name: read.table(read_ranked, file) for name, file in outside.items()},
            published=published, settings=parse_settings(settings), splits=splits, seed=seed,
            trials=trials if tune else 0, client=scheduler,
        )
        for ratings, plan in zip(sets, plans, strict=True)
    ]  # fmt: skip
    if json:
        results = [_as_object(one) for one in found]
        print_object(results[0] if len(found) == 1 else {"comparisons": results}, True)
    else:
        title, frame, notes = tables.table_of(found, columns)
        print_table(frame, title, notes)
    for one in found if len(found) > 1 else ():
        for note in one.result["notes"]:
            warn(f"{one.record['data']['name']}: {note}")
    looks: Any = {"columns": columns, "caption": caption, "label": label}
    looks["command"] = shlex.join(["rankcf", *sys.argv[1:]])
    for path, name in files:
        each = [(found[at], sets[at], own(path, at)) for at in range(len(sets))]
        for job in [(found, None, path)] if path.suffix.lower() in TABLES else each:
            rankcf.export(*job, plot=name, **looks)
            progress.log(f"Wrote {job[2]}")
    for at, one in enumerate(found if user_scores else ()):
        rankcf.write_table(one.per_user, own(user_scores or Path(), at))


def _as_object(comparison: Any) -> dict[str, Any]:
    about = {"data": comparison.record["data"]["name"], "protocol": comparison.title}
    return about | {"notes": comparison.result["notes"], "results": comparison.table().to_dicts()}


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
    data: options.Data = "ml-small",
    method: options.MethodName = None,
    trials: Trials = 20,
    protocol: options.ProtocolName = None,
    repeats: options.Repeats = False,
    metric: options.Metric = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    given: options.Given = 10,
    max_users: options.MaxUsers = None,
    journal: Path | None = Option(None, help="Where finished trials are kept. Default: the cache."),
    json: options.Json = False,
) -> None:
    """Find good settings on a validation split of DATA. Run it again to resume."""
    from rankcf.data.datasets import cache_folder

    refuse_overwriting([journal], data)
    fixed = parse_settings(settings)
    model = make_method(method or DEFAULT_METHOD).with_settings(**fixed)
    ratings = read(data)
    chosen = {"given": given, "max_users": max_users, "repeats": repeats, "metric": metric}
    plan = rankcf.Protocol.of(protocol, ratings, **chosen)
    journal = journal or cache_folder() / "tuning.log"
    found = rankcf.tune(model, ratings, plan, trials, seed, journal, tuple(fixed))
    best = fixed | found.settings
    if json:
        about = {"method": model.name, "metric": plan.headline}
        print_object(about | found._asdict() | {"settings": best}, True)
        return
    start = found.trials[0]["score"]
    print(f"Validation {plan.headline}: {found.score:.4f}, from {start:.4f} before tuning. Use:")
    print(f"--method {method or model.name}", *(f"--set {key}={one}" for key, one in best.items()))
