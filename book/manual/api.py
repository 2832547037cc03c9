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
# Each name in bold is available as `rankcf.NAME`. This page is generated from the library's docstrings.

# %% tags=["remove-cell"]
import inspect
import re

import rankcf
from rankcf.methods.factorization.list_loss import ListLossModel
from rankcf.methods.neighbors.model import Neighborhood
from rankcf.methods.registry import method_class
from rankcf.report.notebook import show_text


def described(thing, name):
    signature = inspect.signature(thing.__init__ if thing is rankcf.Protocol else thing)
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
    return re.sub(r"(?m)^(holdout|top-n|next|last|time|given-n):", r"- `\1`:", text)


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


def method(name):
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
members(rankcf.PointCF, "similarities", "neighbors_of")
show_text(
    "CoFiRank and ListRank-MF share their training:\n\n" + docstring(ListLossModel)
)

# %% [markdown]
# ## The methods

# %% [markdown]
# ```{index} Random; reference
# ```
#
# (api-random)=
# ### Random
#
# Taught in [](../methods/baselines.ipynb).

# %% tags=["remove-input"]
method("random")

# %% [markdown]
# ```{index} Popularity; reference
# ```
#
# (api-popularity)=
# ### Popularity
#
# Taught in [](../methods/baselines.ipynb).

# %% tags=["remove-input"]
method("popularity")

# %% [markdown]
# ```{index} ItemMean; reference
# ```
#
# (api-item-mean)=
# ### ItemMean
#
# Taught in [](../methods/baselines.ipynb).

# %% tags=["remove-input"]
method("item-mean")

# %% [markdown]
# ```{index} PointCF; reference
# ```
#
# (api-pointcf)=
# ### PointCF
#
# Taught in [](../methods/pointcf.ipynb).

# %% tags=["remove-input"]
method("pointcf")

# %% [markdown]
# ```{index} EigenRank; reference
# ```
#
# (api-eigenrank)=
# ### EigenRank
#
# Taught in [](../methods/eigenrank.ipynb).

# %% tags=["remove-input"]
method("eigenrank")

# %% [markdown]
# ```{index} VSRank; reference
# ```
#
# (api-vsrank)=
# ### VSRank
#
# Taught in [](../methods/vsrank.ipynb).

# %% tags=["remove-input"]
method("vsrank")

# %% [markdown]
# ```{index} ListCF; reference
# ```
#
# (api-listcf)=
# ### ListCF
#
# Taught in [](../methods/listcf.ipynb).

# %% tags=["remove-input"]
method("listcf")

# %% [markdown]
# ```{index} UBCF; reference
# ```
#
# (api-ubcf)=
# ### UBCF
#
# Taught in [](../methods/pointcf.ipynb).

# %% tags=["remove-input"]
method("ubcf")

# %% [markdown]
# ```{index} IBCF; reference
# ```
#
# (api-ibcf)=
# ### IBCF
#
# Taught in [](../methods/ibcf.ipynb).

# %% tags=["remove-input"]
method("ibcf")

# %% [markdown]
# ```{index} SVD; reference
# ```
#
# (api-svd)=
# ### SVD
#
# Taught in [](../methods/svd.ipynb).

# %% tags=["remove-input"]
method("svd")

# %% [markdown]
# ```{index} NMF; reference
# ```
#
# (api-nmf)=
# ### NMF
#
# Taught in [](../methods/nmf.ipynb).

# %% tags=["remove-input"]
method("nmf")

# %% [markdown]
# ```{index} DONMF; reference
# ```
#
# (api-do-nmf)=
# ### DONMF
#
# Taught in [](../methods/donmf.ipynb).

# %% tags=["remove-input"]
method("do-nmf")

# %% [markdown]
# ```{index} CoFiRank; reference
# ```
#
# (api-cofirank)=
# ### CoFiRank
#
# Taught in [](../methods/cofirank.ipynb).

# %% tags=["remove-input"]
method("cofirank")

# %% [markdown]
# ```{index} ListRankMF; reference
# ```
#
# (api-listrank-mf)=
# ### ListRankMF
#
# Taught in [](../methods/listrank.ipynb).

# %% tags=["remove-input"]
method("listrank-mf")

# %% [markdown]
# ```{index} BayesNet; reference
# ```
#
# (api-bayes-net)=
# ### BayesNet
#
# Taught in [](../methods/trees.ipynb).

# %% tags=["remove-input"]
method("bayes-net")

# %% [markdown]
# ```{index} Cluster; reference
# ```
#
# (api-cluster)=
# ### Cluster
#
# Taught in [](../methods/cluster.ipynb).

# %% tags=["remove-input"]
method("cluster")

# %% [markdown]
# ```{index} EASE; reference
# ```
#
# (api-ease)=
# ### EASE
#
# Taught in [](../methods/ease.ipynb).

# %% tags=["remove-input"]
method("ease")

# %% [markdown]
# ```{index} BiasedMF; reference
# ```
#
# (api-biased-mf)=
# ### BiasedMF
#
# Taught in [](../methods/factorization.ipynb).

# %% tags=["remove-input"]
method("biased-mf")

# %% [markdown]
# ```{index} SVDpp; reference
# ```
#
# (api-svdpp)=
# ### SVDpp
#
# Taught in [](../methods/factorization.ipynb).

# %% tags=["remove-input"]
method("svd++")

# %% [markdown]
# ```{index} ALS; reference
# ```
#
# (api-als)=
# ### ALS
#
# Taught in [](../methods/als.ipynb).

# %% tags=["remove-input"]
method("als")

# %% [markdown]
# ```{index} BPR; reference
# ```
#
# (api-bpr)=
# ### BPR
#
# Taught in [](../methods/bpr.ipynb).

# %% tags=["remove-input"]
method("bpr")

# %% [markdown]
# ```{index} GraphFilter; reference
# ```
#
# (api-graph-filter)=
# ### GraphFilter
#
# Taught in [](../methods/graph.ipynb).

# %% tags=["remove-input"]
method("graph-filter")

# %% [markdown]
# ```{index} RecentPopularity; reference
# ```
#
# (api-recent-popularity)=
# ### RecentPopularity
#
# Taught in [](../methods/baselines.ipynb).

# %% tags=["remove-input"]
method("recent-popularity")

# %% [markdown]
# ```{index} BuyAgain; reference
# ```
#
# (api-buy-again)=
# ### BuyAgain
#
# Taught in [](../methods/baselines.ipynb).

# %% tags=["remove-input"]
method("buy-again")

# %% [markdown]
# ```{index} Blend; reference
# ```
#
# (api-blend)=
# ### Blend
#
# Taught in [](../methods/blend.ipynb).

# %% tags=["remove-input"]
method("blend")

# %% [markdown]
# ```{index} GPRank; reference
# ```
#
# (api-gp-rank)=
# ### GPRank
#
# Taught in [](../methods/gprank.ipynb).

# %% tags=["remove-input"]
method("gp-rank")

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
show_text(f"**`Comparison.per_user`**\n\n{docstring(rankcf.Comparison.per_user)}")

# %% [markdown]
# ## Errors
#
# A mistake in the input or the settings raises `RankCFError`, which is a `ValueError`.
# `UnknownIdError` and `TooLargeError` are kinds of it. Whatever was skipped or assumed in your
# data is a `DataWarning`.
