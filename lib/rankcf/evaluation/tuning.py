"""Choosing a method's settings with Optuna, on a validation split inside the training data."""

import json
import os
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from rankcf import progress
from rankcf.data.ratings import Ratings
from rankcf.data.read import read_ratings
from rankcf.errors import RankCFError, require_extra
from rankcf.evaluation.protocols import Protocol
from rankcf.fingerprint import code_fingerprint
from rankcf.methods.base import Method
from rankcf.methods.registry import make_method
from rankcf.methods.settings import Span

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
    protocol = Protocol.of(protocol or "holdout")
    journal = journal if model.is_built_in() else None
    code = code_fingerprint([__name__, type(model).__module__]) if journal else ""
    rest, validation = protocol.validation_split(read_ratings(train), seed)
    space = {name: kind for name, kind in model.SEARCH.items() if name not in fixed}
    identity = [
        rest.fingerprint,
        validation.fingerprint,
        model.name,
        model.settings,
        list(space),
        seed,
    ]
    identity += [asdict(protocol), code]
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        study_name=sha256(json.dumps(identity, default=repr).encode()).hexdigest(),
        storage=_storage(optuna, journal),
        direction="maximize",
        load_if_exists=True,
    )
    done = [t for t in study.trials if t.state.name in ("COMPLETE", "PRUNED")]
    for number in range(len(done), trials if space else 1):
        # A seed for each trial makes a resumed search the same as an unbroken one.
        study.sampler = optuna.samplers.TPESampler(
            seed=(seed + number) % 2**32, n_startup_trials=RANDOM_TRIALS
        )
        trial = study.ask()
        changes = {
            name: _suggest(trial, name, kind, getattr(model, name))
            for name, kind in space.items()
            if number
        }
        try:
            score = protocol.run(model.with_settings(**changes), rest, validation).metrics[
                protocol.headline
            ]
        except RankCFError as error:
            if not number:
                raise
            done.append(study.tell(trial, state=optuna.trial.TrialState.PRUNED))
            progress.log(f"{model.name} trial {number + 1}/{trials} failed: {error}")
        else:
            done.append(study.tell(trial, score))
            progress.log(
                f"{model.name} trial {number + 1}/{trials}: {protocol.headline} {score:.4f}"
            )
    results = [{"settings": trial.params, "score": trial.value} for trial in done[:trials]]
    best = max(
        (result for result in results if result["score"] is not None), key=lambda r: r["score"]
    )
    return Tuned(best["settings"], best["score"], results)


def _storage(optuna: Any, journal: str | os.PathLike[str] | None) -> Any:
    if journal is None:
        return None
    Path(journal).parent.mkdir(parents=True, exist_ok=True)
    with Path(journal).open("a+b") as file:
        file.seek(0)
        if file.read(10) not in (b"", b'{"op_code"'):
            raise RankCFError(f"{journal} is not a tuning journal. Choose another name.")
    backends = optuna.storages.journal
    lock = backends.JournalFileOpenLock(str(journal))
    return optuna.storages.JournalStorage(backends.JournalFileBackend(str(journal), lock))


def _suggest(trial: Any, name: str, kind: Span | tuple[Any, ...], current: Any) -> Any:
    if not isinstance(kind, Span):
        return trial.suggest_categorical(name, kind)
    if isinstance(current, int):
        return trial.suggest_int(name, int(kind.low), int(kind.high), log=kind.low > 0)
    return trial.suggest_float(name, kind.low, kind.high, log=kind.low > 0)
