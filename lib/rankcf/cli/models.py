"""Commands that use one model: fit, rank, recommend, explain, similar and check."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import rankcf
from rankcf import progress
from rankcf.cli import options
from rankcf.cli.options import Several, method_file, refuse_overwriting, stop_at_once_on_ctrl_c
from rankcf.cli.reading import Reader, reads_files
from rankcf.errors import RankCFError
from rankcf.experiments.parameters import parse_assignments, parse_settings, parse_value
from rankcf.files import looks_like_model
from rankcf.methods.registry import DEFAULT_METHOD, load, make_method

Unknown = Annotated[str, Option(metavar="error|popular", help="What an unknown user gets.")]
NewRatings = Annotated[
    Several, Option("--rating", metavar="ITEM=RATING", help="Of a new user; for events, just ITEM.")
]
Length = Annotated[int, Option("-n", min=1, help="The length of each list.")]
Only = Annotated[str | None, Option(metavar="FILE", help="Items, or pairs, to choose from.")]
Exclude = Annotated[str | None, Option(metavar="FILE", help="Items, or pairs, to leave out.")]


@reads_files
def fit(
    read: Reader,
    data: options.Data,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    method: options.MethodName = None,
    published: options.Published = False,
    settings: options.Settings = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit a model and save it. The file holds the users' ratings."""
    from rankcf.methods.storage import check_target

    refuse_overwriting([output], data, method_file(method))
    check_target(output)
    model = _unfitted(method, published, settings)
    model.fit(read(data), client=scheduler).save(output)
    progress.log(f"Saved {model.name} to {output}")


@reads_files
def rank(
    read: Reader,
    data: options.DataOrModel,
    pairs: Annotated[str, Argument(metavar="PAIRS", help="A file of users and items.")],
    method: options.MethodName = None,
    published: options.Published = False,
    settings: options.Settings = None,
    unknown: Unknown = "error",
    output: options.Output = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Order each user's items in PAIRS."""
    from rankcf.data.read import read_pairs

    _check_output(output, data, pairs, method_file(method))
    model = _model(data, read, method, published, settings)
    asked = read.table(read_pairs, pairs)
    ranked = model.rank(asked, unknown, client=scheduler)
    _emit(model, ranked, output, f"Ranked by {model.name}")


@reads_files
def recommend(
    read: Reader,
    data: options.DataOrModel = "ml-small",
    method: options.MethodName = None,
    published: options.Published = False,
    settings: options.Settings = None,
    user: Several = Option(None, metavar="ID", help="Default: every user."),
    users: str | None = Option(None, metavar="FILE", help="The users to list items for."),
    rating: NewRatings = None,
    n: Length = 10,
    only: Only = None,
    exclude: Exclude = None,
    repeats: options.Repeats = False,
    unknown: Unknown = "error",
    output: options.Output = None,
    scheduler: options.Scheduler = None,
) -> None:
    """List unseen items for known users, or for a new one."""
    if sum(map(bool, (user, users, rating))) > 1:
        raise RankCFError("Give only one of --user, --users and, for a new user, --rating.")
    _check_output(output, data, method_file(method), only, exclude, users)
    model = _model(data, read, method, published, settings)
    for name in user or ():
        if Path(name).is_file() and model.ratings_.users.find([name])[0] < 0:
            raise RankCFError(f"{name} is a file, and no user. Give it as --users {name}.")
    filters = {"only": read.ids(only), "exclude": read.ids(exclude), "repeats": repeats}
    if rating:
        lists = model.recommend_for(_new_user(rating, model), n, **filters)
    else:
        asked = read.ids(users, "user")["user"] if users else user or None
        lists = model.recommend(asked, n, unknown, **filters, client=scheduler)
    _emit(model, lists, output, f"Recommended by {model.stages(n)}")


@reads_files
def explain(
    read: Reader,
    data: options.DataOrModel,
    item: Annotated[str, Option(metavar="ID", help="The item to explain.")],
    user: str | None = Option(None, metavar="ID", help="A known user."),
    rating: NewRatings = None,
    method: options.MethodName = None,
    published: options.Published = False,
    settings: options.Settings = None,
    job: str = Option(
        "recommend", metavar="recommend|rank", help="Whose score, where they differ."
    ),
    n: int = Option(10, "-n", min=1, help="Rows to print; a file gets all."),
    output: options.Output = None,
) -> None:
    """Show the neighbours or items behind an item's score."""
    from rankcf.report.terminal import print_table

    if (user is None) == (not rating):
        raise RankCFError("Give either --user for a known user or --rating for a new one.")
    _check_output(output, data, method_file(method))
    model = _model(data, read, method, published, settings)
    why = model.explain(_new_user(rating, model) if rating else user, item, job)
    if output:
        rankcf.write_table(why, output)
        return
    parts = why["contribution"]
    notes = [f"{len(why) - n:,} smaller contributions add {parts[n:].sum():.4f}."] * (len(why) > n)
    notes.append(f"In all {parts.sum():.4f}: {model.explains}.")
    who = "the new user" if user is None else f"user {user}"
    print_table(why.head(n), f"{model.ratings_.title(item)} for {who}, by {model.name}", notes)


@reads_files
def similar(
    read: Reader,
    data: options.DataOrModel,
    item: Several = Option(None, metavar="ID", help="An item to start from. Default: each item."),
    n: Length = 10,
    only: Only = None,
    exclude: Exclude = None,
    output: options.Output = None,
) -> None:
    """List the items that most go with each of some items."""
    from rankcf.methods import storage

    _check_output(output, data, only, exclude)
    ratings = storage.read(data).ratings if looks_like_model(data) else read(data)
    model = make_method("popularity").fit(ratings)  # every method gives the same list
    is_one = len(item or ()) == 1
    filters = {"only": read.ids(only), "exclude": read.ids(exclude)}
    lists = model.similar(item[0] if item and is_one else item or None, n, **filters)
    start = ratings.title(item[0]) if item and is_one else "each item"
    verb = "Chosen" if ratings.events else "Rated"
    _emit(model, lists, output, f"{verb} by the same people as {start}")


def check(
    method: Annotated[str, Argument(metavar="METHOD", help="Such as FILE.py:Class.")],
) -> None:
    """Test a method against the contract that all of rankcf's keep."""
    print(f"{method} passes all {rankcf.check_method(method)} checks.")


def _check_output(output: Path | None, *inputs: str | None) -> None:
    """Before the long work."""
    from rankcf.data.write import table_ending

    refuse_overwriting([output], *inputs)
    table_ending(output or "")


def _unfitted(method: str | None, published: bool, settings: list[str] | None) -> Any:
    changes = parse_settings(settings)
    model = make_method(method or DEFAULT_METHOD, published).with_settings(**changes)
    model.check_settings()
    stop_at_once_on_ctrl_c()
    return model


def _model(
    data: str, read: Reader, method: str | None, published: bool, settings: list[str] | None
) -> Any:
    if not looks_like_model(data):
        return _unfitted(method, published, settings).fit(read(data), lazy=True)
    stop_at_once_on_ctrl_c()
    model = load(data, method)
    if published or any(read.options[name] for name in ("items", "event", "liked", "core")):
        raise RankCFError(f"{data} is fitted already. To change how it was fitted, fit again.")
    return model.rescored(**parse_settings(settings))


def _new_user(ratings: list[str], model: Any) -> dict[str, Any]:
    if model.ratings_.events:
        ratings = [one if "=" in one else f"{one}=1" for one in dict.fromkeys(ratings)]
    pairs = parse_assignments(ratings, "--rating 318=4.5")
    return {item: parse_value(rating.replace(",", ".")) for item, rating in pairs.items()}


def _emit(model: Any, lists: Any, output: Path | None, heading: str) -> None:
    """A file, a table on a terminal, or CSV down a pipe."""
    from rankcf.data.write import to_csv, write_table

    if titles := model.ratings_.titles:
        ids = lists["item"].cast(str)
        lists = lists.with_columns(title=ids.replace_strict(titles, default=None))
    if output is None and sys.stdout.isatty() and len(lists) <= 1000:
        from rankcf.report.terminal import print_table

        print_table(lists, heading)
        return
    progress.log(heading)
    if output:
        write_table(lists, output)
    else:
        sys.stdout.buffer.write(to_csv(lists).encode())
