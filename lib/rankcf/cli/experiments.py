"""Commands that run experiments: compare and tune."""

from pathlib import Path
from typing import Annotated

from typer import Option

import rankcf
from rankcf import progress
from rankcf.cli import options
from rankcf.cli.options import Several, print_object, refuse_overwriting, stop_at_once_on_ctrl_c
from rankcf.cli.reading import Reader, reads_files
from rankcf.errors import unknown_name
from rankcf.experiments.parameters import parse_assignments, parse_names, parse_settings
from rankcf.methods.registry import DEFAULT_METHOD, make_method

Trials = Annotated[int, Option(min=1, help="The tuning budget of each method.")]


@reads_files
def compare(
    read: Reader,
    data: options.Data = "ml-small",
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
    splits: int | None = Option(None, min=1, help="Default: 1, or all 5 folds of top-n."),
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
    from rankcf.report import tables

    stop_at_once_on_ctrl_c()
    outside = parse_assignments(lists or (), "--lists als=lists.csv")
    files = _output_files(output or [], parse_names(plot))
    refuse_overwriting([path for path, _ in files], data, test, *outside.values())
    columns = [name.strip() for name in table_columns.split(",")] if table_columns else None
    plan = rankcf.Protocol.of(
        protocol, ratings := read(data), cutoffs=options.parse_cutoffs(cutoff), repeats=repeats,
        per_user=per_user, given=given, max_users=max_users, relevant=relevant,
    )  # fmt: skip
    tables.check_choices(plan, columns, label)
    comparison = rankcf.compare(
        ratings, parse_names(method), protocol=plan, test=read(test) if test else None,
        lists={name: read.table(read_ranked, file) for name, file in outside.items()},
        published=published, settings=parse_settings(settings), splits=splits, seed=seed,
        trials=trials if tune else 0, client=scheduler,
    )  # fmt: skip
    if json:
        about = {"data": ratings.name, "protocol": comparison.title}
        results = {"notes": comparison.result["notes"], "results": comparison.table().to_dicts()}
        print_object(about | results, True)
    else:
        tables.print_comparison(comparison, columns)
    table_options = {"columns": columns, "caption": caption, "label": label}
    for path, name in files:
        rankcf.export(comparison, ratings, path, plot=name, **table_options)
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
    data: options.Data = "ml-small",
    method: options.MethodName = None,
    trials: Trials = 20,
    protocol: options.ProtocolName = None,
    repeats: options.Repeats = False,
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
    plan = rankcf.Protocol.of(protocol, ratings, given=given, max_users=max_users, repeats=repeats)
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
