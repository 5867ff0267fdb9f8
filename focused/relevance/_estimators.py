"""Every scorer as a scikit-learn classifier over texts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from focused.documents import Document
from focused.errors import InputError
from focused.relevance._arrays import Floats
from focused.relevance._judge import Judge
from focused.relevance._sample import OUTLIER, THRESHOLD, make_sample
from focused.relevance.choice import SCORERS
from focused.relevance.labels import is_negative
from focused.relevance.model_file import save_model
from focused.relevance.training import FeatureCount, TrainingSet
from focused.text import Analyzer
from focused.topics import Topic

Pages = Iterable[str | Document]
_SHARED_DOCSTRING = """

X holds texts or documents. In y, 0, False, "negative" or "outlier" marks the pages on no topic. `features` is how many
terms chi-square keeps for each topic, or None for all. `language` is the ISO 639-1 code of the texts' language.

>>> texts = ["jazz piano", "jazz trio", "jazz piano trio", "rye bread", "bread dough", "rye bread dough"]
>>> {}().fit(texts * 2, [1, 1, 1, 0, 0, 0] * 2).predict(["jazz piano", "rye bread"]).tolist()
[1, 0]
"""


@dataclass(eq=False, repr=False, kw_only=True)
class _Scorer(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    name: ClassVar[str]
    features: FeatureCount = "auto"
    stemmer: str = "snowball"
    language: str = "en"

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name, estimator in SCORERS.items():
            if (cls.__module__, cls.__name__) == (__name__, estimator):
                cls.name, cls.__doc__ = name, f"{cls.__doc__}{_SHARED_DOCSTRING.format(estimator)}"

    def fit(self, X: Pages, y: Iterable[Any] | None = None) -> Self:
        if y is None:
            raise InputError(f"{type(self).__name__} needs a label for each text: call fit(texts, labels).")
        pages, labels = self._documents(X), np.asarray(list(y)).tolist()
        if len(pages) != len(labels):
            raise InputError(f"There are {len(pages)} texts and {len(labels)} labels. Give one label for each text.")
        negatives = sorted({label for label in labels if is_negative(str(label))})
        # Of two numeric labels, the greater is the positive one, as in scikit-learn.
        if not negatives and len(set(labels)) == 2 and not isinstance(labels[0], str):
            negatives = [min(labels)]
        named = {str(label): label for label in labels if label not in negatives}
        self._analyzer = Analyzer(self.stemmer)
        topics = ([] if label in negatives else [str(label)] for label in labels)
        collection = TrainingSet(zip(pages, topics, strict=True), self._analyzer)
        trial = collection.try_scorer(self.name, self.features, getattr(self, "kernel", "linear"))
        self._model = collection.model(trial)
        return self._with_classes([named[topic] for topic in collection.topics], negatives[0] if negatives else None)

    def _with_classes(self, topics: list[Any], negative: Any) -> Self:
        if negative is None:
            negative = OUTLIER if isinstance(topics[0], str) else False if topics[0] is True else 0
        self.topics_, self._labels = np.array(topics), np.array([*topics, negative])
        self.classes_ = np.sort(self._labels)
        return self

    def topic_scores(self, X: Pages) -> Floats:
        """From 0 to 1, with a column for each of `topics_`. A page is on a topic from 0.5."""
        check_is_fitted(self)
        return self._model.scores(make_sample(page, self._analyzer) for page in self._documents(X))

    def predict_proba(self, X: Pages) -> Floats:
        """A column for each of `classes_`. With one topic, that topic's column is its score."""
        scores = self.topic_scores(X)
        shares = np.column_stack([scores, 1 - scores.max(axis=1)])
        return np.asarray((shares / shares.sum(axis=1, keepdims=True))[:, np.argsort(self._labels)])

    def predict(self, X: Pages) -> NDArray[Any]:
        scores = self.topic_scores(X)
        return np.asarray(self._labels[np.where(scores.max(axis=1) >= THRESHOLD, scores.argmax(axis=1), -1)])

    def save(self, path: str | Path) -> None:
        """Writes a model file that a crawl can use."""
        check_is_fitted(self)
        save_model(self._model, Path(path))

    def _documents(self, X: Pages) -> list[Document]:
        pages = list(X)
        if isinstance(X, str) or not all(isinstance(page, str | Document) for page in pages):
            raise InputError(f"{type(self).__name__} takes a list of texts, one string for each page.")
        return [Document("", text=page, language=self.language) if isinstance(page, str) else page for page in pages]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


@dataclass(eq=False, repr=False)
class _KeywordScorer(_Scorer):
    keywords: Sequence[str] | Mapping[str, Sequence[str]] | None = None

    def fit(self, X: Pages, y: Iterable[Any] | None = None) -> Self:
        pages = self._documents(X)
        if not self.keywords:
            return super().fit(pages, [1] * len(pages) if y is None else y)
        lists: Mapping[Any, Sequence[str]] = self.keywords if isinstance(self.keywords, Mapping) else {1: self.keywords}
        split = {name: words.split(",") if isinstance(words, str) else words for name, words in lists.items()}
        topics = [Topic(str(name), tuple(words)) for name, words in split.items()]
        self._judge = judge = Judge(topics, self.name, stemmer=self.stemmer)
        order = np.random.default_rng(0).permutation(len(pages))
        judge.settle(lambda: ((judge.analyse(pages[index]), False, None) for index in order))
        return self._with_classes(list(lists), None)

    def topic_scores(self, X: Pages) -> Floats:
        check_is_fitted(self)
        if not self.keywords:
            return super().topic_scores(X)
        rows = [self._judge.topic_scores(self._judge.analyse(page)) for page in self._documents(X)]
        return np.array(rows).reshape(-1, len(self.topics_))

    def save(self, path: str | Path) -> None:
        if self.keywords:
            raise InputError("A scorer made from keywords has no model file. Give the crawl the keywords instead.")
        super().save(path)


class CosineScorer(_KeywordScorer):
    """The TF-IDF cosine with a topic vector. With `keywords`, a list or lists by topic, `fit` needs no labels."""


class DictionaryScorer(_KeywordScorer):
    """The sum of TF × IDF over a topic's dictionary: its `keywords`, or the 200 terms grown from labelled pages."""


class NaiveBayesScorer(_Scorer):
    """Multinomial Naive Bayes, with the classes given equal weight."""


@dataclass(eq=False, repr=False, kw_only=True)
class SVMScorer(_Scorer):
    """A class-weighted support vector machine. Its `kernel` is "linear" or "rbf"."""

    kernel: str = "linear"


class LogisticScorer(_Scorer):
    """Class-weighted logistic regression."""


class KNNScorer(_Scorer):
    """The vote of the nearest examples by cosine."""


class ForestScorer(_Scorer):
    """A random forest."""


class CentresScorer(_Scorer):
    """Clusters each topic's examples. A page goes to the owner of the nearest centre by weighted Hamming distance."""
