"""The scores of finished trials, one line each, so that a search can be resumed."""

import json
import os
from contextlib import suppress
from pathlib import Path

from rankcf.errors import RankCFError, warn


class Journal:
    """Lines are only ever appended, so there is no lock, and a torn line costs only its trial."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.path = None if path is None else Path(path).expanduser()
        self.scores: dict[str, float] = {}
        content = self.path.read_bytes() if self.path and os.path.exists(self.path) else b""  # noqa: PTH110
        first = content.lstrip(b"\0\n")[:8].partition(b"\n")[0]  # which may itself be torn
        if not any(start.startswith(first) for start in (b'{"trial"', b'{"op_code')):
            raise RankCFError(f"{path} is not a tuning journal. Choose another name.")
        for line in content.splitlines():
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                self.scores[entry["trial"]] = float(entry["score"])

    def add(self, trial: str, score: float) -> None:
        self.scores[trial] = score
        if self.path is None:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab", buffering=0) as file:
                file.write(f"\n{json.dumps({'trial': trial, 'score': score})}\n".encode())
        except OSError as error:
            warn(f"This search cannot be resumed, since {self.path} cannot be written ({error}).")
            self.path = None
