"""Every method by name. A new method is one module and one line here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rankcf.errors import unknown_name

if TYPE_CHECKING:
    from rankcf.methods.base import Method

METHODS = {
    "random": "baselines.Random",
    "popularity": "baselines.Popularity",
    "item-mean": "baselines.ItemMean",
    "pointcf": "pointcf.PointCF",
    "eigenrank": "eigenrank.EigenRank",
    "vsrank": "vsrank.VSRank",
    "listcf": "listcf.ListCF",
    "ubcf": "pointcf.UBCF",
    "ibcf": "ibcf.IBCF",
    "svd": "svd.SVD",
    "nmf": "nmf.NMF",
    "do-nmf": "donmf.DONMF",
    "cofirank": "cofirank.CoFiRank",
    "listrank-mf": "listrank_mf.ListRankMF",
    "bayes-net": "bayes_net.BayesNet",
    "cluster": "cluster.Cluster",
    "ease": "ease.EASE",
    "biased-mf": "biased_mf.BiasedMF",
    "gp-rank": "gp_rank.GPRank",
}

DEFAULT_METHOD = "gp-rank"


def method_class(name: str) -> "type[Method]":
    """The class registered under this name, in any letter case."""
    if name.lower() not in METHODS:
        raise unknown_name("method", name, METHODS)
    module, class_name = METHODS[name.lower()].split(".")
    return getattr(import_module(f"rankcf.methods.{module}"), class_name)


def make_method(name: str, published: bool = False, **settings: Any) -> "Method":
    """An unfitted model, with its default or its published settings and any changes to them."""
    cls = method_class(name)
    return cls.published(**settings) if published else cls(**settings)
