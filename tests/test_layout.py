"""The direction of imports, and what the compile cache notices."""

import ast
import os
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from rankcf.compute import kernels
from rankcf.paths import PACKAGE

LAYERS = ("compute", "data", "methods", "testing", "evaluation", "experiments", "report", "cli")
FILES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imports(module):
    """Of rankcf's modules, those inside functions and type-checking blocks too."""
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_bytes())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            found |= {name if name in FILES else node.module for name in names}
    return found & set(FILES)


def layer(module):
    part = f"{module}.".split(".")[1]
    return LAYERS.index(part) if part in LAYERS else -1


def test_imports_run_one_way_with_no_cycle():
    graph = {module: imports(module) for module in FILES}
    TopologicalSorter(graph).prepare()
    for module in set(graph) - {"rankcf", "rankcf.__main__"}:
        assert all(layer(used) <= layer(module) for used in graph[module]), module
        if module.startswith("rankcf.methods.lists"):
            assert "rankcf.methods.base" not in graph[module]


@pytest.fixture
def after_edit(tmp_path):
    """What a script prints with a copy of the library, after one replacement in a file of it."""
    shutil.copytree(PACKAGE, tmp_path / "rankcf", ignore=shutil.ignore_patterns("__pycache__"))

    def run(script, file="version.py", old="", new=""):
        path = tmp_path / "rankcf" / file
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new) if old else text, "utf-8")
        command, env = [sys.executable, "-B", "-c", script], os.environ | {"RANKCF_PROGRESS": "1"}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    return run


def test_a_cached_kernel_follows_a_change_in_the_file_that_it_calls(after_edit, tmp_path):
    head = "from rankcf.compute.kernels import kernel\n"
    (tmp_path / "rankcf/inner.py").write_text(f"{head}@kernel\ndef inner(): return 1")
    outer = f"{head}from rankcf.inner import inner\n@kernel\ndef outer(): return inner()"
    (tmp_path / "rankcf/outer.py").write_text(outer)
    script = "from rankcf.outer import outer; print(outer())"
    assert "Compiling" in after_edit(script)
    assert after_edit(script) == "1\n"
    assert after_edit(script, "compute/top_k.py", "TIE_BITS = 24", "TIE_BITS = 25") == "1\n"
    assert after_edit(script, "inner.py", "return 1", "return 2").startswith("2\n")


def test_a_kernels_stamp_covers_every_kernel_and_constant_that_it_names():
    """The stamp follows `from module import name`, and only to modules that hold kernels."""
    for module in (one for one in FILES if kernels._source_stamp(one)):
        tree = ast.parse(FILES[module].read_bytes())
        imported = (one for one in tree.body if isinstance(one, ast.ImportFrom))
        sources = {alias.name: one.module for one in imported for alias in one.names}
        functions = (one for one in tree.body if isinstance(one, ast.FunctionDef))
        compiled = (
            one for one in functions if "kernel" in str([*map(ast.unparse, one.decorator_list)])
        )
        for node in (node for one in compiled for line in one.body for node in ast.walk(line)):
            source = sources.get(getattr(node, "id", None), "")
            assert not source.startswith("rankcf") or kernels._source_stamp(source), (
                module,
                node.id,
            )
