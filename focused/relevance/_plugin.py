"""A user's own scorer, named by import path."""

import copy
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from focused.documents import Document
from focused.errors import FocusedError, InputError
from focused.relevance._query import all_keywords
from focused.relevance._sample import Sample
from focused.relevance._vectors import Floats, logistic
from focused.topics import Topic

_METHODS = ("predict_proba", "decision_function", "predict")


def plug_in(
    path: str, topics: Sequence[Topic], examples: Iterable[tuple[Document, int, bool]]
) -> Callable[[Sample], Floats]:
    """A function from a sample to its score for each topic, by one classifier for each."""
    try:
        target = pkgutil.resolve_name(path)
    except Exception as error:
        raise InputError(
            f"The scorer {path} cannot be imported ({type(error).__name__}: {error}). "
            "Give it as package.module.Name, and put the package on PYTHONPATH."
        ) from None
    classifiers = []
    for index, topic in enumerate(topics):
        try:
            classifier = _build(target, topic, shared=len(topics) > 1)
            if not _can_score(classifier):
                raise InputError(f"{path} is not a scorer. Give it a method predict_proba(texts).")
            if _needs_fitting(classifier):
                classifier.fit(*_lessons(topic, index, examples))
        except FocusedError:
            raise
        except Exception as error:
            raise InputError(
                f"The scorer {path} could not be set up ({type(error).__name__}: {error}). "
                "It is made with no argument but `keywords` or `topic`, and any `fit` gets texts and labels."
            ) from error
        classifiers.append(classifier)
    return lambda sample: np.array([_score(path, classifier, sample.text or "") for classifier in classifiers])


def _can_score(candidate: Any) -> bool:
    return not inspect.isclass(candidate) and any(hasattr(candidate, method) for method in _METHODS)


def _build(target: Any, topic: Topic, shared: bool) -> Any:
    if _can_score(target) or not callable(target):
        return copy.deepcopy(target) if shared and _can_score(target) else target
    offered = {"keywords": all_keywords(topic), "topic": topic}
    wanted = inspect.signature(target).parameters
    return target(**{name: value for name, value in offered.items() if name in wanted})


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


def _lessons(topic: Topic, index: int, examples: Iterable[tuple[Document, int, bool]]) -> tuple[list[str], list[int]]:
    """Texts and labels. Keywords stand in for missing examples, and everyday words for missing counterexamples."""
    good: list[str] = []
    bad: list[str] = []
    for page, of, wanted in examples:
        if wanted or of == index:
            (good if wanted and of == index else bad).append(f"{page.title}\n{page.text}")
    good = good or [*all_keywords(topic), " ".join(all_keywords(topic))]
    if not bad:
        import wordfreq

        everyday = wordfreq.top_n_list("en", 10 * (len(good) + 1), "small")
        bad = [*topic.unwanted, *(" ".join(everyday[start : start + 10]) for start in range(0, len(everyday), 10))]
    return good + bad, [1] * len(good) + [0] * len(bad)


def _score(path: str, classifier: Any, text: str) -> float:
    method = next(name for name in _METHODS if hasattr(classifier, name))
    answer = getattr(classifier, method)([text])
    try:
        score = float(np.asarray(answer, np.float64).ravel()[-1])
    except (TypeError, ValueError, IndexError):
        score = np.nan
    if method == "decision_function":
        score = float(logistic(score))
    if not -1e-6 <= score <= 1 + 1e-6:
        raise InputError(f"{path}.{method} gave {answer!r:.80}. It must give a number from 0 to 1 for each text.")
    return min(max(score, 0.0), 1.0)
