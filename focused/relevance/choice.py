"""From a scorer's name or import path, a model file or a topic's examples to something that scores pages."""

import copy
import difflib
import inspect
import logging
import pkgutil
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from focused.documents import Document
from focused.errors import InputError
from focused.relevance._arrays import Floats, logistic
from focused.relevance._describing import all_keywords
from focused.relevance._sample import Sample
from focused.text import word_bands
from focused.topics import Topic

if TYPE_CHECKING:
    from focused.relevance.model_file import Model

logger = logging.getLogger(__name__)

SCORERS = {
    "cosine": "CosineScorer",
    "dictionary": "DictionaryScorer",
    "naive_bayes": "NaiveBayesScorer",
    "svm": "SVMScorer",
    "logistic": "LogisticScorer",
    "knn": "KNNScorer",
    "forest": "ForestScorer",
    "centres": "CentresScorer",
}
"""Each scorer's name, and the name of its estimator."""
_LEAST_SAY, _MOST_EXAMPLES = 0.15, 1000
_METHODS = ("predict_proba", "decision_function", "predict")

Example = tuple[Document, int, bool]
"""A page, the index of its topic, and whether it is an example or a counterexample."""


class Choice(NamedTuple):
    name: str
    stemmer: str
    scores: Callable[[Sample], Floats] | None = None
    """A score for each topic. None where they are derived from keywords."""
    explain: Callable[[Sample, int], Mapping[str, float]] | None = None
    dictionaries: Mapping[int, Mapping[str, float]] = {}
    """By the index of the topic."""
    reads_text: bool = False
    topics: Sequence[Topic] = ()
    """The model's own."""
    say: float = 1.0
    """The share that `scores` have in a page's log odds. The keywords have the rest."""


def read_examples(topics: Sequence[Topic], read: Callable[[Path], Iterable[Document]]) -> Iterator[Example]:
    for index, topic in enumerate(topics):
        for paths, wanted in ((topic.examples, True), (topic.counterexamples, False)):
            found = list(islice((page for path in paths for page in read(path)), _MOST_EXAMPLES))
            if paths and not found:
                raise InputError(f"{paths[0]}: no page in it could be read. Put saved pages or archives there.")
            yield from ((replace(page, links=[]), index, wanted) for page in found)


def scorer_name(name: str) -> str:
    """A built-in scorer's name however it is spelled, or an import path as it is."""
    name = name.strip()
    by_path = {f"focused.relevance.{estimator}": known for known, estimator in SCORERS.items()}
    if "." in name or ":" in name:
        return by_path.get(name.replace(":", "."), name)
    plain = name.lower().replace("-", "_").replace(" ", "_").replace("centers", "centres")
    if plain not in SCORERS:
        close = "".join(f" Did you mean {each}?" for each in difflib.get_close_matches(plain, SCORERS, 1))
        raise InputError(
            f"There is no scorer named {name!r}.{close} "
            f"Choose one of {', '.join(SCORERS)}, or give an import path such as myproject.scorers.MyScorer."
        )
    return plain


def choose_scorer(
    topics: Sequence[Topic], scorer: str | None, model: Path | None, stemmer: str, examples: list[Example]
) -> Choice:
    name = scorer_name(scorer) if scorer else None
    if model is not None and (name is None or name in SCORERS):
        return _from_file(Path(model), name, topics)
    if name is None or name in ("cosine", "dictionary"):
        return Choice(name or "cosine", stemmer)
    if name in SCORERS:
        return _from_examples(name, stemmer, topics, examples)
    if model is not None:
        raise InputError(f"The scorer {name} cannot use the model {model}. Give one or the other.")
    own = []
    for index, topic in enumerate(topics):  # Another topic's example is a counterexample.
        shown = [(page, wanted and of == index) for page, of, wanted in examples if wanted or of == index]
        own.append(_plug_in(name, topic, shown, shared=len(topics) > 1))
    return Choice(name, stemmer, lambda sample: np.array([score(sample.text or "") for score in own]), reads_text=True)


def _from_file(path: Path, name: str | None, topics: Sequence[Topic]) -> Choice:
    from focused.relevance.model_file import load_model

    model = load_model(path)
    if name not in (None, model.scorer):
        raise InputError(
            f"{path} holds a {model.scorer} scorer, but {name} was asked for. Leave the scorer out, or run: "
            f"focused train SOURCE --scorer {name} --out {shlex.quote(str(path))}"
        )
    known = {label.casefold(): index for index, label in enumerate(model.topics)}
    if all(topic.name.casefold() in known for topic in topics):
        columns = [[known[topic.name.casefold()]] for topic in topics] or [[at] for at in range(len(model.topics))]
    elif len(topics) > 1:
        raise InputError(
            f"{path} knows {', '.join(model.topics)}, but the topics are {', '.join(topic.name for topic in topics)}. "
            "Train it on a folder for each topic, named after the topic."
        )
    else:  # Whatever the model calls relevant is the crawl's topic.
        columns = [list(range(len(model.topics)))]
    if len(columns[0]) > 1:
        logger.warning(
            '%s knows the topics %s, and a page on any of them counts as %s. If one of them means "off topic", '
            "train again with --positive.",
            *(path, ", ".join(model.topics), topics[0].name),
        )
    choice, say = _from_model(model, columns), max(model.independent, _LEAST_SAY)
    if say == 1 or not (topics and all(map(all_keywords, topics))):
        return choice
    # It knows little that the keywords don't, and unlike them it can't follow the crawl to other sites.
    logger.info("%s learned from a crawl's verdicts or from keywords, so it has %.0f%% of the say.", path, 100 * say)
    return choice._replace(dictionaries={}, say=say)


def _from_examples(name: str, stemmer: str, topics: Sequence[Topic], examples: list[Example]) -> Choice:
    shown = {(index, wanted) for _, index, wanted in examples}
    lacking = [topic for index, topic in enumerate(topics) if (index, True) not in shown]
    if lacking or len(shown) < 2:
        topic = (lacking or topics)[0]
        raise InputError(
            f"The {name} scorer must be trained, and the topic {topic.name} has no "
            f"{'examples' if lacking else 'counterexamples'}. Put pages in examples/positive and examples/negative, "
            f"run `focused train examples --scorer {name} --out {shlex.quote(f'{topic.name}.model')}`, "
            "and give that file as the model."
        )
    from focused.relevance.training import train

    labelled = ((page, [topics[index].name] if wanted else []) for page, index, wanted in examples)
    model = train(labelled, name, stemmer=stemmer).model
    return _from_model(model, [[model.topics.index(topic.name)] for topic in topics])


def _from_model(model: "Model", columns: list[list[int]]) -> Choice:
    """`columns` holds, for each of the crawl's topics, those of the model that count for it."""

    def scores(sample: Sample) -> Floats:
        row = model.scores([sample])[0]
        return np.array([row[own].max() for own in columns])

    def explain(sample: Sample, topic: int) -> Mapping[str, float]:
        own = columns[topic]
        return model.explain(sample, own[int(model.scores([sample])[0, own].argmax())])

    dictionaries = {at: dict(it for i in own for it in model.dictionaries[i].items()) for at, own in enumerate(columns)}
    return Choice(model.scorer, model.stemmer, scores, explain, dictionaries, topics=list(map(Topic, model.topics)))


def _plug_in(path: str, topic: Topic, examples: list[tuple[Document, bool]], shared: bool) -> Callable[[str], float]:
    """From a text to its score for one topic. A scorer that topics have `shared` is copied."""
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
