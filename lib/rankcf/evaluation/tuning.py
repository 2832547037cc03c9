"""Choosing a method's settings with Optuna, on a validation split inside the training data."""

import os
from hashlib import sha256
from typing import Any, NamedTuple

from rankcf import progress
from rankcf.data.ratings import Ratings
from rankcf.data.read import read_ratings
from rankcf.errors import RankCFError, require_extra
from rankcf.evaluation.journal import Journal
from rankcf.evaluation.protocols import Protocol
from rankcf.methods.base import Method
from rankcf.methods.registry import make_method
from rankcf.methods.settings import Span
from rankcf.paths import PACKAGE

RANDOM_TRIALS = 4  # before the sampler starts to follow the results


class Tuned(NamedTuple):
    """The winning changes to the model's settings, and every trial's validation score."""

    settings: dict[str, Any]
    score: float
    trials: list[dict[str, Any]]


def tune(
    model: Method | type[Method] | str,
    train: Ratings,
    protocol: str | Protocol | None = None,
    trials: int = 20,
    seed: int = 0,
    journal: str | os.PathLike[str] | None = None,
    fixed: tuple[str, ...] = (),
) -> Tuned:
    """Search the model's `SEARCH` space, less the `fixed` settings. Trial 1 is the model as given.

    With a `journal` file, finished trials are kept, and a later call with the same data,
    settings and code goes on from them. A method from outside rankcf always starts anew, since
    we cannot tell whether its code has changed.
    """
    optuna = require_extra("optuna", "tune")
    if trials < 1:
        raise RankCFError("trials must be at least 1.")
    model = model if isinstance(model, Method) else make_method(model)
    model.check_settings()
    train = read_ratings(train)
    protocol = Protocol.of(protocol, train)
    rest, validation = protocol.validation_split(train, seed)
    space = {name: kind for name, kind in model.SEARCH.items() if name not in fixed}
    done = Journal(journal if model.is_built_in() else None)
    code = _digest(b"".join(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py"))))
    data = [(part.fingerprint, part.scale, _digest(part.timestamps)) for part in (rest, validation)]

    def score(changes: dict[str, Any]) -> float:
        tried = model.with_settings(**changes)
        key = _digest(repr([data, model.name, tried.settings, protocol, code]).encode())
        if key not in done.scores:
            done.add(key, protocol.run(tried, rest, validation).metrics[protocol.headline])
        return done.scores[key]

    # Every search is replayed from its start, so a resumed one is the same as an unbroken one.
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study, results = optuna.create_study(direction="maximize"), []
    for number in range(trials if space else 1):
        own_seed = (seed + number) % 2**32
        study.sampler = optuna.samplers.TPESampler(seed=own_seed, n_startup_trials=RANDOM_TRIALS)
        trial, heading = study.ask(), f"{model.name} trial {number + 1}/{trials}"
        drawn = space.items() if number else ()
        changes = {name: _suggest(trial, name, kind, getattr(model, name)) for name, kind in drawn}
        try:
            value = study.tell(trial, score(changes)).value
            progress.log(f"{heading}: {protocol.headline} {value:.4f}")
        except RankCFError as error:
            if not number:
                raise
            value = study.tell(trial, state=optuna.trial.TrialState.PRUNED).value
            progress.log(f"{heading} failed: {error}")
        results.append({"settings": changes, "score": value})
    best = max((one for one in results if one["score"] is not None), key=lambda one: one["score"])
    return Tuned(best["settings"], best["score"], results)


def _digest(content: Any) -> str:
    return sha256(b"" if content is None else content).hexdigest()[:32]


def _suggest(trial: Any, name: str, kind: Span | tuple[Any, ...], current: Any) -> Any:
    if not isinstance(kind, Span):
        return trial.suggest_categorical(name, kind)
    if isinstance(current, int):
        return trial.suggest_int(name, int(kind.low), int(kind.high), log=kind.low > 0)
    return trial.suggest_float(name, kind.low, kind.high, log=kind.low > 0)
