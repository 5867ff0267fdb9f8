"""Gives import paths to the scorers and pipelines that were passed as objects, since a crawl knows its parts by those.

They become names of this module, in the crawl's process. Nothing of them is stored, so another process finds none.
"""

import inspect
import pkgutil
import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

from focused.errors import FocusedError, InputError


def __getattr__(name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    raise ImportError(f"{name} was an object given to focused.crawl, and is not stored. Pass it to focused.crawl again")


def with_import_paths(name: str, setting: Any) -> Any:
    if isinstance(setting, type):
        return _class_path(setting)
    if name == "FOCUSED_SCORER" and not isinstance(setting, str | None):
        globals()["scorer"] = _as_scorer(setting)
        return f"{__name__}.scorer"
    if isinstance(setting, Mapping):
        return {_class_path(key) if isinstance(key, type) else key: it for key, it in setting.items()}
    return setting


def _as_scorer(given: Any) -> Any:
    if method := next((it for it in ("predict_proba", "decision_function", "predict") if hasattr(given, it)), None):
        return given if hasattr(given, "fit") else SimpleNamespace(**{method: partial(_scores, getattr(given, method))})
    if not callable(given):
        raise InputError(f"{given!r:.80} is not a scorer. Give a function, or an object with predict_proba(texts).")
    # A function of `keywords` or `topic` makes a scorer. One of anything else scores a text.
    if inspect.signature(given).parameters.keys() <= {"keywords", "topic"}:
        return given
    return SimpleNamespace(predict_proba=partial(_scores, lambda texts: list(map(given, texts))))


def _scores(score: Callable[[Sequence[str]], Any], texts: Sequence[str]) -> Any:
    """Ends the crawl at the first exception. Otherwise a typing error would give an empty collection and no error."""
    try:
        return score(texts)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise FocusedError(
            f"Your scorer raised {error!r} in {place.name}, line {place.lineno}. Mend it, and the same call resumes."
        ) from error


def _class_path(cls: type) -> str:
    """A class from a notebook or a function moves to this module."""
    try:
        is_importable = pkgutil.resolve_name(f"{cls.__module__}.{cls.__qualname__}") is cls
    except (ImportError, AttributeError, ValueError):
        is_importable = False
    if not is_importable:
        name = cls.__name__
        while name in globals():
            name += "_"
        cls.__module__, cls.__qualname__, globals()[name] = __name__, name, cls
        if isinstance(scorer := getattr(cls, "scorer", None), type):
            _class_path(scorer)
    return f"{cls.__module__}.{cls.__qualname__}"
