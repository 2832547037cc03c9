# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # API reference
#
# These are available as `rankcf.NAME`. This page is generated from the library's docstrings.

# %% tags=["remove-cell"]
import inspect
import re

import rankcf
from rankcf.methods.factorization.list_loss import ListLossModel
from rankcf.methods.neighbors.model import Neighborhood
from rankcf.methods.registry import method_class
from rankcf.report.notebook import show_text


def described(thing, name):
    signature = inspect.signature(thing)
    parameters = [
        one.replace(annotation=one.empty)
        for one in signature.parameters.values()
        if one.name != "self"
    ]
    plain = signature.replace(parameters=parameters, return_annotation=signature.empty)
    return f"**`{name}{plain}`**\n\n{docstring(thing)}\n\n"


def docstring(thing):
    """As Markdown: an indented "name: meaning" becomes an item of a list."""
    text = inspect.getdoc(thing).replace("*", r"\*").replace("<", r"\<")
    text = re.sub(r"\n {8}", " ", text)
    text = re.sub(r"(?m)^ {4}([\w, ]+):", r"- `\1`:", text)
    return re.sub(r"(?m)^(holdout|top-n|next|time|given-n):", r"- `\1`:", text)


def functions(*names):
    show_text("".join(described(getattr(rankcf, name), name) for name in names))


def members(cls, *names):
    show_text(
        "".join(
            described(getattr(cls, name), f"{cls.__name__}.{name}") for name in names
        )
    )


def settings(model):
    return ", ".join(f"`{name}={value!r}`" for name, value in model.items())


# %% [markdown]
# ## Data

# %% tags=["remove-input"]
functions("read_ratings", "synthetic", "write_table")
members(
    rankcf.Ratings,
    "from_frame",
    "from_sparse",
    "to_frame",
    "to_log",
    "info",
    "title",
    "select",
    "with_values",
)
functions("holdout", "kfold", "given_n", "split_by_time")

# %% [markdown]
# ## Every model

# %% tags=["remove-input"]
show_text(docstring(rankcf.Method))
members(
    rankcf.Method,
    "published",
    "fit",
    "rank",
    "recommend",
    "rank_for",
    "recommend_for",
    "similar",
    "explain",
    "stages",
    "prepare",
    "with_settings",
    "rescored",
    "get_params",
    "set_params",
    "save",
)
functions("load", "make_method", "register", "check_method", "kernel")

# %% [markdown]
# ## Shared settings
#
# PointCF, UBCF, EigenRank, VSRank and ListCF are one class with different defaults, so their parts
# can be mixed.

# %% tags=["remove-input"]
from typing import get_args, get_type_hints

show_text(docstring(Neighborhood))
hints = get_type_hints(Neighborhood)
show_text(
    "\n".join(
        f"- `{name}`: {', '.join(f'`{choice}`' for choice in get_args(hints[name]))}"
        for name in ("similarity", "overlap", "aggregation", "vote")
    )
)
members(Neighborhood, "similarities", "neighbors_of")
show_text(
    "CoFiRank and ListRank-MF share `ListLossModel`:\n\n" + docstring(ListLossModel)
)

# %% [markdown]
# ## The methods

# %% tags=["remove-input"]
for name in rankcf.METHODS:
    cls = method_class(name)
    defaults = cls().settings
    changed = {
        key: value
        for key, value in cls.published().settings.items()
        if value != defaults[key]
    }
    text = f"**`{cls.__name__}`**, named `{name}`\n\n{docstring(cls)}\n\nDefaults: {settings(defaults)}."
    show_text(
        text + (f"\n\n`published` changes: {settings(changed)}." if changed else "")
    )

# %% [markdown]
# ## Evaluation

# %% tags=["remove-input"]
functions("evaluate", "compare", "Protocol", "tune", "export")
show_text(
    "**`Entry(method, settings={}, published=None, label='')`**\n\n"
    + docstring(rankcf.Entry)
)
members(
    rankcf.Comparison,
    "table",
    "mean",
    "difference",
    "lead",
    "contrast",
    "beats",
    "recorded",
)
show_text(
    "`Comparison.save(path)` and `Comparison.load(path)` write and read its record."
)

# %% [markdown]
# ## Errors
#
# A mistake in the input or the settings raises `RankCFError`, which is a `ValueError`.
# `UnknownIdError` and `TooLargeError` are kinds of it. Whatever was skipped or assumed in your
# data is a `DataWarning`.
