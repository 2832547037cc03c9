"""Commands that use one model: fit, rank, recommend, explain, similar and check."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rankcf import progress
from rankcf.cli.options import (
    Data,
    DataOrModel,
    MethodName,
    Output,
    Published,
    Repeats,
    Scheduler,
    Settings,
    method_file,
    refuse_overwriting,
    stop_at_once_on_ctrl_c,
)
from rankcf.cli.reading import Reader, reads_files
from rankcf.errors import RankCFError
from rankcf.experiments.parameters import parse_assignments, parse_settings, parse_value
from rankcf.methods.registry import DEFAULT_METHOD, load, make_method

if TYPE_CHECKING:
    import polars as pl

    from rankcf.methods.base import Method

Unknown = Annotated[
    str, Option(metavar="error|popular", help="What a user unknown to the model gets.")
]
NewRatings = Annotated[
    list[str] | None, Option("--rating", metavar="ITEM=RATING", help="Of a new user.")
]


@reads_files
def fit(
    read: Reader,
    data: Data,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    method: MethodName = None,
    published: Published = False,
    settings: Settings = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit a model and save it. The file holds the users' ratings."""
    from rankcf.compute.cluster import connect

    refuse_overwriting([output], data, method_file(method))
    model = _unfitted(method, published, settings)
    with connect(scheduler) as client:
        model.fit(read(data), client=client).save(output)
    progress.log(f"Saved {model.name} to {output}")


@reads_files
def rank(
    read: Reader,
    data: DataOrModel,
    pairs: Annotated[str, Argument(metavar="PAIRS", help="A file of users and items.")],
    method: MethodName = None,
    published: Published = False,
    settings: Settings = None,
    unknown: Unknown = "error",
    output: Output = None,
    scheduler: Scheduler = None,
) -> None:
    """Order each user's items in PAIRS."""
    from rankcf.data.read import read_pairs

    refuse_overwriting([output], data, pairs, method_file(method))
    model = _model(data, read, method, published, settings)
    asked = read.table(read_pairs, pairs)
    ranked = model.rank(asked, unknown, client=scheduler)  # type: ignore[arg-type]
    _emit(model, ranked, output, f"Ranked by {model.name}")


@reads_files
def recommend(
    read: Reader,
    data: DataOrModel = "ml-small",
    method: MethodName = None,
    published: Published = False,
    settings: Settings = None,
    user: Annotated[list[str] | None, Option(metavar="ID", help="Default: every user.")] = None,
    rating: NewRatings = None,
    n: Annotated[int, Option("-n", min=1, help="The length of each list.")] = 10,
    only: Annotated[
        str | None, Option(metavar="FILE", help="Items, or pairs, to choose from.")
    ] = None,
    exclude: Annotated[
        str | None, Option(metavar="FILE", help="Items, or pairs, to leave out.")
    ] = None,
    repeats: Repeats = False,
    unknown: Unknown = "error",
    output: Output = None,
    scheduler: Scheduler = None,
) -> None:
    """List unseen items for known users, or for a new one."""
    if user and rating:
        raise RankCFError("Give --user for a known user or --rating for a new one, not both.")
    from rankcf.data.read import read_items

    refuse_overwriting([output], data, method_file(method), only, exclude)
    new_user = _new_user(rating)
    model = _model(data, read, method, published, settings)
    files = {"only": only, "exclude": exclude}
    filters: Any = {name: read.table(read_items, file) for name, file in files.items() if file}
    if new_user:
        lists = model.recommend_for(new_user, n, **filters, repeats=repeats)
    else:
        options = filters | {"unknown": unknown, "repeats": repeats, "client": scheduler}
        lists = model.recommend(user or None, n, **options)
    _emit(model, lists, output, f"Recommended by {model.stages(n)}")


@reads_files
def explain(
    read: Reader,
    data: DataOrModel,
    item: Annotated[str, Option(metavar="ID", help="The item to explain.")],
    user: Annotated[str | None, Option(metavar="ID", help="A known user.")] = None,
    rating: NewRatings = None,
    method: MethodName = None,
    published: Published = False,
    settings: Settings = None,
    job: Annotated[
        str, Option(metavar="recommend|rank", help="Whose score, where they differ.")
    ] = "recommend",
    n: Annotated[int, Option("-n", min=1, help="Rows to print; a file gets all.")] = 10,
    output: Output = None,
) -> None:
    """Show the neighbours or items behind an item's score."""
    from rankcf.data.write import write_table
    from rankcf.report.terminal import print_table

    if (user is None) == (not rating):
        raise RankCFError("Give either --user for a known user or --rating for a new one.")
    refuse_overwriting([output], data, method_file(method))
    model = _model(data, read, method, published, settings)
    why = model.explain(_new_user(rating) or user, item, job)  # type: ignore[arg-type]
    if output:
        write_table(why, output)
        return
    parts = why["contribution"]
    notes = [f"{len(why) - n:,} smaller contributions add {parts[n:].sum():.4f}."] * (len(why) > n)
    notes.append(f"In all {parts.sum():.4f}: {model.explains}.")
    who = "the new user" if user is None else f"user {user}"
    print_table(why.head(n), f"{model.ratings_.title(item)} for {who}, by {model.name}", notes)


@reads_files
def similar(
    read: Reader,
    data: DataOrModel,
    item: Annotated[str, Option(metavar="ID", help="The item to start from.")],
    n: Annotated[int, Option("-n", min=1, help="The length of the list.")] = 10,
    output: Output = None,
) -> None:
    """List the items that most go with one item."""
    from rankcf.methods import storage

    refuse_overwriting([output], data)
    ratings = storage.read(data).ratings if storage.looks_like_model(data) else read(data)
    model = make_method("popularity").fit(ratings)  # every method gives the same list
    _emit(
        model, model.similar(item, n), output, f"Rated by the same people as {ratings.title(item)}"
    )


def check(
    method: Annotated[str, Argument(metavar="METHOD", help="Such as FILE.py:Class.")],
) -> None:
    """Test a method against the contract that all of rankcf's keep."""
    from rankcf.testing import check_method

    print(f"{method} passes all {check_method(method)} checks.")


def _unfitted(method: str | None, published: bool, settings: list[str] | None) -> "Method":
    changes = parse_settings(settings)
    model = make_method(method or DEFAULT_METHOD, published).with_settings(**changes)
    model.check_settings()
    stop_at_once_on_ctrl_c()
    return model


def _model(
    data: str, read: Reader, method: str | None, published: bool, settings: list[str] | None
) -> "Method":
    from rankcf.methods.storage import looks_like_model

    if not looks_like_model(data):
        return _unfitted(method, published, settings).fit(read(data), lazy=True)
    stop_at_once_on_ctrl_c()
    model = load(data, method)
    if published:
        raise RankCFError(f"{data} is a fitted {model.name}; to use other settings, fit again.")
    return model.rescored(**parse_settings(settings))


def _new_user(ratings: list[str] | None) -> dict[str, Any]:
    pairs = parse_assignments(ratings or (), "--rating 318=4.5")
    return {item: parse_value(rating.replace(",", ".")) for item, rating in pairs.items()}


def _emit(model: "Method", lists: "pl.DataFrame", output: Path | None, heading: str) -> None:
    """A file, a table on a terminal, or CSV down a pipe."""
    import polars as pl

    from rankcf.data.write import to_csv, write_table

    if titles := model.ratings_.titles:
        title = (
            pl.col("item")
            .cast(pl.String)
            .replace_strict(titles, default=None, return_dtype=pl.String)
        )
        lists = lists.with_columns(title=title)
    if output is None and sys.stdout.isatty() and len(lists) <= 1000:
        from rankcf.report.terminal import print_table

        print_table(lists, heading)
        return
    progress.log(heading)
    if output:
        write_table(lists, output)
    else:
        sys.stdout.buffer.write(to_csv(lists).encode())
