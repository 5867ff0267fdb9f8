"""From labelled pages to a model, with cross-validated figures."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

import focused.relevance._rules as rules
from focused.documents import Document
from focused.errors import InputError
from focused.relevance._arrays import Floats, Marks, logistic
from focused.relevance._features import ADDRESS, TITLE, Features, vectorise
from focused.relevance._sample import THRESHOLD, make_sample
from focused.relevance.model_file import Head, Model, margins
from focused.text import Analyzer

FeatureCount = int | Literal["auto"] | None
Fitter = Callable[[Features, Marks], rules.Rule]

_FEWEST_EXAMPLES, _FOLDS = 3, 5
_AUTO_FEATURES = {"svm": 30_000, "logistic": 30_000, "naive_bayes": 10_000, "knn": 10_000, "forest": 500}
# A later scorer is slower or larger, and has to be better by this much to be picked.
_WORTH_CHANGING = 0.005
# Without negative examples, the threshold is this share of the examples' median cosine with their topic.
_LIKENESS_ALONE, _LIKENESS_AMONG_TOPICS = 0.65, 0.4
_STRONGEST_TERMS, _SPELLED_PAGES = 15, 200


class Figures(NamedTuple):
    """Precision and F1 are None where there is no negative example to measure them on."""

    precision: float | None
    recall: float
    f1: float | None


class Evaluation(NamedTuple):
    """One scorer's cross-validation."""

    scorer: str
    heads: list[tuple[Fitter, Floats, Floats]]
    """As in a model, but yet to be fitted on all pages."""
    held_out: Floats
    """Each page's scores from a model that was fitted without it."""
    by_topic: list[Figures]

    @property
    def figures(self) -> Figures:
        """The mean over the topics."""
        precision, recall, f1 = np.array(self.by_topic, np.float64).mean(axis=0).tolist()
        return Figures(None, recall, None) if np.isnan(f1) else Figures(precision, recall, f1)


class Training(NamedTuple):
    model: Model
    chosen: Evaluation
    trials: list[Evaluation]
    marks: Marks
    strongest: list[list[str]]
    """For each topic, the words that tell it from the rest best."""
    dictionaries: list[dict[str, float]]
    """For each topic, by word and not by stem."""


class TrainingSet:
    """Labelled pages, ready to train on. A page comes with its topics: none if it is off topic."""

    def __init__(self, labelled: Iterable[tuple[Document, Sequence[str]]], analyzer: Analyzer) -> None:
        labels, languages, vocabulary = list[Sequence[str]](), Counter[str](), {"": 0}

        def pages() -> Iterator[Document]:
            for page, topics in labelled:
                labels.append(topics)
                languages[page.language] += 1
                yield page

        self.pages = vectorise((make_sample(page, analyzer) for page in pages()), vocabulary, grows=True)
        self.terms, self.topics = list(vocabulary), sorted({topic for topics in labels for topic in topics})
        if not self.topics:
            raise InputError(f"None of the {len(labels)} pages is a positive example. Add pages that are on the topic.")
        self.marks: Marks = np.array([[topic in topics for topic in self.topics] for topics in labels])
        self.positives_alone = bool(self.marks.all()) and len(self.topics) == 1
        for topic, marked in zip(self.topics, self.marks.T, strict=True):
            for count, kind in ((marked.sum(), "labelled"), ((~marked).sum(), "not labelled")):
                if count < _FEWEST_EXAMPLES and not (self.positives_alone and count == 0):
                    raise InputError(
                        f"Too few examples: {count} {'page is' if count == 1 else 'pages are'} {kind} {topic!r}. "
                        f"Give at least {_FEWEST_EXAMPLES}, and 30 or more for figures that can be trusted."
                    )
        if not self.pages.counts.nnz:
            raise InputError("The pages hold no words to learn from. Give pages with text.")
        bare = (term.removeprefix(TITLE).removeprefix(ADDRESS) for term in self.terms)
        self._general_idf = np.sqrt(analyzer.rarities(bare, languages.most_common(1)[0][0]))
        self._stemmer, self._folds = analyzer.stemmer, _folds(self.marks)

    def try_scorer(self, scorer: str, features: FeatureCount = "auto", kernel: str = "linear") -> Evaluation:
        if features not in ("auto", None) and not (isinstance(features, int | np.integer) and features > 0):
            raise InputError(f"The number of features is {features!r}. Give a whole number above 0.")
        if kernel not in ("linear", "rbf"):
            raise InputError(f"There is no kernel named {kernel!r}. Choose linear or rbf.")
        if self.positives_alone and scorer != "cosine":
            raise InputError(
                f"The examples are all of one class, {self.topics[0]}, and the {scorer} scorer needs two. "
                "Add pages that are off the topic, or use the cosine scorer, which learns from positives alone."
            )
        heads, scores = [], []
        if not self.positives_alone:
            fitter: Callable[..., rules.Rule]
            fitter = rules.RadialKernel.fit if (scorer, kernel) == ("svm", "rbf") else rules.FITTERS[scorer]
            fit: Fitter = partial(fitter, most=_AUTO_FEATURES.get(scorer) if features == "auto" else features)
            found, lowest = self._held_out_margins(fit), 0 if scorer == "centres" else -np.inf
            heads.append((fit, *_calibrate(found, self.marks, lowest)))
            for held in self._folds:  # A fold's threshold, too, is fitted on the other folds.
                thresholds, slopes = _calibrate(found[~held], self.marks[~held], lowest)
                scores.append(np.where(held[:, None], logistic((found - thresholds) * slopes), 1))
        if (~self.marks.any(axis=1)).sum() < _FEWEST_EXAMPLES:
            found = self._held_out_margins(fit := partial(rules.Linear.likeness, self._general_idf))
            typical = np.maximum(np.nanmedian(np.where(self.marks, found, np.nan), axis=0), 0.02)
            thresholds = typical * (_LIKENESS_ALONE if self.positives_alone else _LIKENESS_AMONG_TOPICS)
            heads.append((fit, thresholds, 9 / typical))
            scores.append(logistic((found - thresholds) * 9 / typical))
        held_out = np.min(scores, axis=0)
        return Evaluation(scorer, heads, held_out, list(map(_figures, (held_out >= THRESHOLD).T, self.marks.T)))

    def model(self, trial: Evaluation) -> Model:
        idf = self._general_idf**2 if self.positives_alone else rules.collection_idf(self.pages)
        grown = list(map(self._named, rules.dictionaries(self.pages, self.marks, idf)))
        heads = [Head(fit(self.pages, self.marks), *cuts) for fit, *cuts in trial.heads]
        return Model(trial.scorer, self._stemmer, self.topics, self.terms, heads, grown)

    def strongest(self, marked: Marks) -> list[str]:
        """By chi-square, among the terms that speak for the marked pages."""
        if marked.all():
            return list(self._named(self.pages.tfidf(self._general_idf).sum(axis=0)))
        tfidf = self.pages.tfidf(self.pages.idf())
        return list(self._named(rules.chi_square(tfidf, marked) * (tfidf[marked].mean(axis=0) > tfidf.mean(axis=0))))

    def _named(self, weights: Floats) -> dict[str, float]:
        order = [index for index in np.argsort(-weights, kind="stable").tolist() if index and weights[index] > 0]
        return {self.terms[index]: round(float(weights[index]), 4) for index in order}

    def _held_out_margins(self, fit: Fitter) -> Floats:
        found = np.empty(self.marks.shape)
        for held in self._folds:
            found[held] = margins(fit(self.pages.rows(~held), self.marks[~held]), self.pages.rows(held))
        return found


def _calibrate(found: Floats, marks: Marks, lowest: float) -> tuple[Floats, Floats]:
    thresholds, slopes = np.array(list(map(_cut, found.T, marks.T))).T
    return np.maximum(thresholds, lowest), slopes


def _cut(margins: Floats, marked: Marks) -> tuple[float, float]:
    """One topic's threshold, which gives the best F1 on held-out margins, and its slope."""
    low, high = float(margins[~marked].mean()), float(margins[marked].mean())
    gap = high - low
    if gap <= 1e-9:  # The scorer has learned nothing, and should not sound sure.
        return low, 1 / (float(margins.std()) + 1e-3)
    # Soft counts put the cut in the middle of a gap between the classes, and not at its edge.
    cuts = np.linspace(low, high, 101)
    kept = logistic((margins - cuts[:, None]) / (0.04 * gap))
    threshold = float(cuts[np.argmax(kept[:, marked].sum(axis=1) / (kept.sum(axis=1) + marked.sum()))])
    # Platt's targets fall short of 0 and 1, so that a few clean examples don't give certainty.
    wanted = np.where(marked, (marked.sum() + 1) / (marked.sum() + 2), 1 / ((~marked).sum() + 2))
    slopes = np.geomspace(1, 30, 30) / gap
    logits = slopes[:, None] * (margins - threshold)
    return threshold, float(slopes[np.argmin((np.logaddexp(0, logits) - wanted * logits).sum(axis=1))])


def _folds(marks: Marks) -> list[Marks]:
    """Each fold's pages. Every class is spread evenly, a page with several counting for its rarest."""
    classes = np.where(marks.any(axis=1), np.where(marks, marks.sum(axis=0), np.inf).argmin(axis=1), -1)
    order = np.lexsort((np.random.default_rng(0).random(len(marks)), classes))
    folds = np.empty(len(marks), np.intp)
    folds[order] = np.arange(len(marks)) % _FOLDS
    if any(len(set(folds[side])) < 2 for marked in marks.T for side in (marked, ~marked) if side.any()):
        folds = np.arange(len(marks))  # Overlapping labels have put all of a rare class in one fold.
    return [folds == fold for fold in np.unique(folds)]


def _figures(kept: Marks, marked: Marks) -> Figures:
    hits, found, wanted = int((kept & marked).sum()), int(kept.sum()), int(marked.sum())
    if marked.all():
        return Figures(None, hits / wanted, None)
    return Figures(hits / max(found, 1), hits / wanted, 2 * hits / (found + wanted))


def train(
    labelled: Iterable[tuple[Document, Sequence[str]]],
    scorer: str | None = None,
    *,
    features: FeatureCount = "auto",
    kernel: str = "linear",
    stemmer: str = "snowball",
) -> Training:
    """Trains `scorer`, or else tries them all and keeps the one with the best cross-validated F1."""
    analyzer, spellings, spelled = Analyzer(stemmer), dict[str, str](), Counter[str]()

    def pages() -> Iterator[tuple[Document, Sequence[str]]]:
        for page, topics in labelled:
            if any(spelled[topic] < _SPELLED_PAGES for topic in topics):
                spelled.update(topics)
                for term, word in analyzer.spellings(f"{page.title}\n{page.text}", page.language).items():
                    spellings[term] = min(word, spellings.get(term, word), key=len)
            yield page, topics

    def spell(term: str) -> str:
        prefix, colon, bare = term.rpartition(": ")
        return prefix + colon + spellings.get(bare, bare)

    collection = TrainingSet(pages(), analyzer)
    names = [scorer] if scorer else ["cosine"] if collection.positives_alone else list(rules.FITTERS)
    trials = [collection.try_scorer(name, features, kernel) for name in names]
    best = max(trial.figures.f1 or 0 for trial in trials)
    chosen = next(trial for trial in trials if (trial.figures.f1 or 0) >= best - _WORTH_CHANGING)
    model = collection.model(chosen)
    strongest = [list(map(spell, collection.strongest(marked)[:_STRONGEST_TERMS])) for marked in collection.marks.T]
    dictionaries = [{spell(term): weight for term, weight in grown.items()} for grown in model.dictionaries]
    return Training(model, chosen, trials, collection.marks, strongest, dictionaries)
