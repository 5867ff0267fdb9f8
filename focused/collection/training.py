"""Trains a scorer from a crawl or another source of examples, for `focused train` and `Collection.train`."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from focused.errors import InputError
from focused.relevance.choice import SCORERS, scorer_name
from focused.relevance.labels import Labelled, from_layout, from_table, label_by_keywords
from focused.relevance.model_file import save_model
from focused.relevance.training import Training, train
from focused.sources import read_source
from focused.store import Fate, is_crawl, open_crawl
from focused.topics import Topic, resolve_topics, write_topic

logger = logging.getLogger(__name__)

_KEYWORDS_WRITTEN = 10


@dataclass(frozen=True)
class TrainingOptions:
    """Those of `focused train`."""

    source: Path
    out: Path
    labels: Path | None = None
    positive: Sequence[str] = ()
    keywords: Any = None
    topic: Any = None
    k: int | None = None
    scorer: str | None = None
    kernel: str = "linear"
    features: int | Literal["all", "auto"] | None = "auto"
    stemmer: str = "snowball"
    dictionary: Path | None = None

    def __post_init__(self) -> None:
        for name, words in (("k", (None,)), ("features", (None, "all", "auto"))):
            value = getattr(self, name)
            if value not in words and not (isinstance(value, int) and value > 0):
                raise InputError(f"{name}={value!r} is not valid. Give a whole number above 0.")
        if self.kernel not in ("linear", "rbf"):
            raise InputError(f"kernel={self.kernel!r} is not valid. Give linear or rbf.")


def train_model(options: TrainingOptions) -> dict[str, Any]:
    """Writes the model, and gives its cross-validated figures."""
    scorer = scorer_name(options.scorer) if options.scorer else None
    if scorer is not None and scorer not in SCORERS:
        raise InputError(f"Only built-in scorers go into a model file. Choose one of: {', '.join(SCORERS)}.")
    if options.kernel == "rbf" and scorer not in (None, "svm"):
        raise InputError(f"--kernel is the SVM's. Leave it out for the {scorer} scorer.")
    for path in (options.out, options.dictionary):
        if path is not None and path.is_dir():
            raise InputError(f"{path} is a folder. Name a file to write.")
    if options.out.is_file() and options.out.stat().st_size and not _starts_like_a_model(options.out):
        raise InputError(f"{options.out} exists and is no model. Give --out another name.")
    if options.dictionary and (options.dictionary.exists() or options.dictionary == options.out):
        raise InputError(f"{options.dictionary} is taken. Give --dictionary the name of a new file.")
    topics = resolve_topics(options.topic, options.keywords) if options.topic or options.keywords else []
    labellers = Counter[str]()
    labelled = _labelled(options, topics, labellers)

    scorer = "svm" if options.kernel == "rbf" else scorer
    features = None if options.features == "all" else options.features
    training = train(labelled, scorer, features=features, kernel=options.kernel, stemmer=options.stemmer)
    written = _write_dictionaries(training, topics, options.dictionary) if options.dictionary else []
    labellers = labellers or Counter({"keywords" if topics else "person": len(training.marks)})
    independent = 1 - (labellers["crawler"] + labellers["keywords"]) / labellers.total()
    save_model(replace(training.model, independent=independent), options.out)
    return _report(training) | {
        "labelled_by": dict(labellers.most_common()),
        "model": str(options.out),
        "dictionaries": written,
    }


def _starts_like_a_model(path: Path) -> bool:
    """Or is named like one, so that a damaged model can be trained again."""
    with path.open("rb") as file:
        return file.read(2) == b"PK" or "model" in path.name.lower()


def _labelled(options: TrainingOptions, topics: list[Topic], labellers: Counter[str]) -> Labelled:
    source = options.source
    if options.k and not topics:
        raise InputError("-k counts keywords. Give them with --keywords or --topic.")
    if options.labels and topics:
        raise InputError("The pages can be labelled by --labels or by keywords. Give one or the other.")
    if options.labels:
        return from_table(read_source(source), options.labels, options.positive)
    if not topics and not is_crawl(source) and (laid_out := from_layout(source, read_source, options.positive)):
        return laid_out
    if options.positive:
        raise InputError("--positive names a label, but the pages have none. Give a table of them with --labels.")
    if topics:
        return label_by_keywords(read_source(source), topics, options.k, options.stemmer)
    if is_crawl(source):
        return _from_crawl(source, labellers)
    pages = read_source(source)
    logger.warning("%s has no labels, so every page counts as on topic. --labels or --keywords gives some.", source)
    return ((page, ["positive"]) for page in pages)


def _from_crawl(folder: Path, labellers: Counter[str]) -> Labelled:
    """Counts who gave each label. A list or a replica is dropped whatever its topic, so it is no counterexample."""
    with open_crawl(folder) as store:
        for page, content in store.read_pages([Fate.KEPT, Fate.OFF_TOPIC, Fate.NO_TERMS, Fate.REJECTED, Fate.DROPPED]):
            if page.fate == Fate.DROPPED and page.score >= page.RELEVANT_FROM:
                continue
            kept = page.fate == Fate.KEPT if page.answer is None else page.answer
            if page.answer is not None:
                labellers["person"] += 1
            elif page.reviewer_says == kept:
                labellers["reviewer"] += 1
            else:
                labellers["crawler" if page.revisable and page.fate != Fate.DROPPED else "pipeline"] += 1
            yield page.document(content.text), ["positive"] if kept else []


def _write_dictionaries(training: Training, topics: list[Topic], path: Path) -> list[str]:
    """One file, or with several topics one for each, its name after `path`'s."""
    written = []
    given = {topic.name: topic for topic in topics}
    for name, dictionary, strongest in zip(
        training.model.topics, training.dictionaries, training.strongest, strict=True
    ):
        safe = "".join(letter if letter.isalnum() else "_" for letter in name)
        target = path if len(training.dictionaries) == 1 else path.with_stem(f"{path.stem}-{safe}")
        keywords = [word for word in strongest if word in dictionary and not word.isdigit()][:_KEYWORDS_WRITTEN]
        topic = given.get(name) or Topic(target.stem, tuple(keywords))
        write_topic(replace(topic, dictionary=dictionary), target)
        written.append(str(target))
    return written


def _report(training: Training) -> dict[str, Any]:
    chosen, marks = training.chosen, training.marks
    topics = zip(training.model.topics, marks.sum(axis=0).tolist(), chosen.by_topic, training.strongest, strict=True)
    return {
        "scorer": chosen.scorer,
        **chosen.figures._asdict(),
        "pages": len(marks),
        "positives": int(marks.any(axis=1).sum()),
        "topics": [
            {"name": name, "pages": pages, **figures._asdict(), "strongest_terms": terms}
            for name, pages, figures, terms in topics
        ],
        "tried": {trial.scorer: trial.figures._asdict() for trial in training.trials},
    }
