"""A digest of the code that can change a result: not comments, messages, readers or reports."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import sha256
from typing import Any

from rankcf.paths import PACKAGE

# What the readers do to a result shows in the fingerprint of the ratings instead.
NO_EFFECT = tuple(
    f"rankcf.{name}."
    for name in (
        "errors", "files", "fingerprint", "forks", "paths", "progress", "version", "report",
        "compute.cluster", "compute.limits", "data.datasets", "data.read", "data.readers",
        "data.write", "methods.explanation", "methods.registry", "methods.storage",
        "evaluation.journal", "experiments.manifest", "experiments.notebooks",
        "experiments.parameters", "experiments.precompile", "experiments.records",
        "experiments.reproduce",
    )
)  # fmt: skip
MESSAGES = ("warn", "progress.log")


def code_fingerprint(modules: Iterable[str], sources: Iterable[str] = ()) -> str:
    """Of these modules of rankcf and these pieces of source, with all of rankcf that they use."""
    digests = {source: _digest(source) for source in sources}
    waiting = {*modules, *(name for _, used in digests.values() for name in used)}
    while waiting:
        name = waiting.pop()
        digests[name] = _module_digest(name)
        waiting |= digests[name][1] - digests.keys()
    return sha256(repr(sorted(digest for digest, _ in digests.values())).encode()).hexdigest()[:16]


@cache
def _module_digest(name: str) -> tuple[str, set[str]]:
    return _digest(PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py").read_bytes())


def _digest(source: str | bytes) -> tuple[str, set[str]]:
    """The digest of one source, and the modules that it uses."""
    used: set[str] = set()

    def essence(node: Any) -> Any:
        """The syntax tree as plain values, without the empty parts that differ by Python."""
        if type(node) is ast.Name:  # by far the most common, and slow to take apart
            return node.id
        if isinstance(node, list):
            return [kept for kept in map(essence, node) if kept]
        if not isinstance(node, ast.AST):
            return None if node is None else repr(node)
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("rankcf"):
            imported = dict(_imports(node))
            used.update(imported.values())
            return sorted(imported.items())
        if isinstance(node, ast.Raise | ast.arg):
            return getattr(node, "arg", "raise")
        if isinstance(node, ast.JoinedStr):
            return essence([part for part in node.values if getattr(part, "value", part) != ""])
        if _is_only_words(node):
            return None
        kept: list[Any] = [type(node).__name__]
        for name in node._fields:
            part = None if name in ("returns", "ctx") else getattr(node, name, None)
            if part is not None and (part := essence(part)):
                kept.append((name, part))
        return kept

    return sha256(repr(essence(ast.parse(source))).encode()).hexdigest(), used


def _imports(node: ast.ImportFrom) -> Iterator[tuple[str, str]]:
    for alias in node.names:
        for module in (f"{node.module}.{alias.name}", node.module or ""):
            is_module = PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py").is_file()
            if is_module and not f"{module}.".startswith(NO_EFFECT):
                yield f"{alias.name} {alias.asname}", module


def _is_only_words(node: ast.AST) -> bool:
    """A docstring or a message."""
    if not isinstance(node, ast.Expr):
        return False
    is_message = isinstance(node.value, ast.Call) and ast.unparse(node.value.func) in MESSAGES
    return is_message or isinstance(node.value, ast.Constant)
