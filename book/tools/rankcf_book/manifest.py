"""The book's studies: which notebook writes which records, as `studies.toml` lists them."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rankcf.paths import project_root


@dataclass(frozen=True)
class Study:
    """One folder of records. The manifest's own header explains the fields."""

    notebook: Path
    datasets: list[str]
    parameters: dict[str, Any] = field(default_factory=dict)
    on: dict[str, dict[str, Any]] = field(default_factory=dict)
    reads: dict[str, str] = field(default_factory=dict)
    checks_with: str = ""

    def parameters_for(self, dataset: str) -> dict[str, Any]:
        return self.parameters | self.on.get(dataset, {})


def studies() -> dict[str, Study]:
    folder = project_root() / "book" / "studies"
    tables = tomllib.loads((folder / "studies.toml").read_text(encoding="utf-8"))
    return {
        name: Study(**table | {"notebook": folder / f"{table.get('notebook', name)}.ipynb"})
        for name, table in tables.items()
    }


def all_datasets() -> list[str]:
    """Every data set that a study uses."""
    return list(dict.fromkeys(name for study in studies().values() for name in study.datasets))
