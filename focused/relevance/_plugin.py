"""A user's own scorer, named by import path."""

import copy
import inspect
import pkgutil
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from focused.documents import Document
from focused.errors import InputError
from focused.relevance._arrays import logistic
from focused.relevance.labels import all_keywords
from focused.text import word_bands
from focused.topics import Topic

_METHODS = ("predict_proba", "decision_function", "predict")


def plug_in(path: str, topic: Topic, examples: Sequence[tuple[Document, bool]], shared: bool) -> Callable[[str], float]:
    """A function from a text to its score for one topic. A scorer that is `shared` by topics is copied."""
    try:
        target = pkgutil.resolve_name(path)
    except Exception as error:
        raise InputError(
            f"The scorer {path} cannot be imported ({type(error).__name__}: {error}). "
            "Give it as package.module.Name, and put the package on PYTHONPATH."
        ) from None
    try:
        if callable(target) and not _can_score(target):
            offered, wanted = {"keywords": all_keywords(topic), "topic": topic}, inspect.signature(target).parameters
            target = target(**{name: value for name, value in offered.items() if name in wanted})
        elif shared and _can_score(target):
            target = copy.deepcopy(target)
        if _can_score(target) and _needs_fitting(target):
            target.fit(*_lessons(topic, examples))
    except Exception as error:
        raise InputError(
            f"The scorer {path} could not be set up ({type(error).__name__}: {error}). "
            "It is made with no argument but `keywords` or `topic`, and any `fit` gets texts and labels."
        ) from error
    if not _can_score(target):
        raise InputError(f"{path} is not a scorer. Give it a method predict_proba(texts).")
    return partial(_score, path, target)


def _can_score(candidate: Any) -> bool:
    return not inspect.isclass(candidate) and any(hasattr(candidate, method) for method in _METHODS)


def _needs_fitting(classifier: Any) -> bool:
    if not hasattr(classifier, "fit") or not hasattr(classifier, "__sklearn_tags__"):
        return hasattr(classifier, "fit")
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(classifier)
    except NotFittedError:
        return True
    return False


def _lessons(topic: Topic, examples: Sequence[tuple[Document, bool]]) -> tuple[list[str], list[int]]:
    """Texts and labels. Keywords stand in for missing examples, and everyday words for missing counterexamples."""
    good, bad = ([f"{page.title}\n{page.text}" for page, is_on in examples if is_on == side] for side in (True, False))
    good = good or [*all_keywords(topic), " ".join(all_keywords(topic))]
    everyday = list(chain(*word_bands("en")))[: 10 * (len(good) + 1)]
    bad = bad or [*topic.unwanted, *(" ".join(everyday[start : start + 10]) for start in range(0, len(everyday), 10))]
    return good + bad, [1] * len(good) + [0] * len(bad)


def _score(path: str, classifier: Any, text: str) -> float:
    method = next(name for name in _METHODS if hasattr(classifier, name))
    answer = getattr(classifier, method)([text])
    try:
        score = float(np.asarray(answer, np.float64).ravel()[-1])
    except (TypeError, ValueError, IndexError):
        score = np.nan
    score = float(logistic(score)) if method == "decision_function" else score
    if not -1e-6 <= score <= 1 + 1e-6:
        raise InputError(f"{path}.{method} gave {answer!r:.80}. It must give a number from 0 to 1 for each text.")
    return min(max(score, 0.0), 1.0)
