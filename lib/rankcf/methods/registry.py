"""Every method by name: ours, those that a user registers, and those named by a path."""

import os
import sys
import tomllib
import traceback
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from rankcf.errors import RankCFError, unknown_name

if TYPE_CHECKING:  # `rankcf --help` reads this module, and must not wait for NumPy
    from rankcf.methods.base import Method

M = TypeVar("M", bound="type[Method]")

# Ours by their path under `rankcf.methods`, and registered classes themselves.
METHODS: dict[str, Any] = tomllib.loads(Path(__file__).with_name("names.toml").read_text("utf-8"))
BUILT_IN = {name: f"rankcf.methods.{path}".rpartition(".")[::2] for name, path in METHODS.items()}

DEFAULT_METHOD = "gp-rank"


def register(cls: M) -> M:
    """Let your `Method` be found by its name, and by `load`. It also works as a decorator."""
    METHODS[method_class(cls).name.lower()] = METHODS.get(cls.name) if cls.is_built_in() else cls
    return cls


def method_class(method: "str | type[Method]") -> "type[Method]":
    """The class that a name, "FILE.py:Class" or "module:Class" stands for, or the class given."""
    from rankcf.methods.base import Method

    found: Any = method
    if isinstance(method, str):
        found = _import_class(method) if ":" in method else _registered(method)
    if found is None:
        error = unknown_name("method", str(method), METHODS)
        raise RankCFError(f"{error} Give one of your own as FILE.py:Class, or register it.")
    if not (isinstance(found, type) and issubclass(found, Method)) or found is Method:
        raise RankCFError(f"{method!r} is not a subclass of rankcf.Method.")
    if not found.is_built_in() and found.name.lower() in (*BUILT_IN, "all"):
        raise RankCFError(f"{found.__name__} needs a `name` of its own: {found.name!r} is taken.")
    return found


def make_method(name: "str | type[Method]", published: bool = False, **settings: Any) -> "Method":
    """An unfitted model, with its default or its published settings and any changes to them.

    `name` is a method's name, "FILE.py:Class", "module:Class" or a class.
    """
    cls = method_class(name)
    return cls.published(**settings) if published else cls(**settings)


def load(path: str | os.PathLike[str], method: "str | type[Method] | None" = None) -> "Method":
    """A fitted model from a file that `save` wrote.

    No code that the file names is imported. For a method of your own, `register` its class
    first, or pass it as `method`.
    """
    from rankcf.methods import storage

    saved = storage.read(path)
    cls = _registered(saved.method) if method is None else method
    cls = None if cls is None else method_class(cls)
    outside = None if cls is None or cls.is_built_in() else cls.__name__
    # Version 1 names no class, and gave a subclass its parent's name: the caller knows best.
    names = [vars(base).get("name") for base in cls.__mro__] if cls else []
    if saved.version == 1 and cls and saved.method in (names if outside else names[:1]):
        return cls.restore(saved)
    if cls and (cls.name, outside) == (saved.method, saved.class_name):
        return cls.restore(saved)
    wanted = saved.class_name or ("Class" if saved.method not in BUILT_IN else None)
    if wanted is None:
        raise RankCFError(f"{path} is a fitted {saved.method}; to use another method, fit again.")
    raise RankCFError(
        f"{path} holds the method {saved.method!r}, whose code is not in the file. Give its class "
        f"with --method FILE.py:{wanted} (in Python: rankcf.load(path, {wanted}), or "
        f"rankcf.register({wanted}) first)."
    )


def _registered(name: str) -> "type[Method] | None":
    if name.lower() not in BUILT_IN:
        return METHODS.get(name.lower())
    module, class_name = BUILT_IN[name.lower()]
    return getattr(import_module(module), class_name)


def _import_class(path: str) -> Any:
    source, _, class_name = path.rpartition(":")
    file = Path(source).expanduser().resolve() if source.endswith(".py") else None
    if file and not file.is_file():
        raise RankCFError(f"There is no file {source!r}.")
    folder = str(file.parent if file else Path.cwd())
    if folder not in sys.path:  # last, so that nothing there hides an installed package
        sys.path.append(folder)
    try:
        module = _run_file(file) if file else import_module(source)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        where = [f", line {frame.lineno}" for frame in frames if frame.filename == str(file)]
        cause = f"{type(error).__name__}: {error}"
        raise RankCFError(f"Cannot import {source}{''.join(where[-1:])} ({cause}).") from error
    if not hasattr(module, class_name):
        classes = [name for name, one in vars(module).items() if hasattr(one, "is_built_in")]
        raise unknown_name(f"class in {source}", class_name, classes)
    return getattr(module, class_name)


def _run_file(file: Path) -> ModuleType:
    """The file as a module, which is run again only once it has been edited."""
    code = file.read_bytes()
    name = f"{file.stem.replace('.', '_')}_{sha256(bytes(file) + code).hexdigest()[:12]}"
    if name not in sys.modules:
        sys.modules[name] = module = ModuleType(name)
        module.__file__ = str(file)
        try:
            exec(compile(code, file, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
