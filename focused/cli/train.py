"""`focused train`: trains a scorer from examples."""

import argparse
import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from focused.errors import InputError
from focused.escaping import printable

if TYPE_CHECKING:
    from focused.relevance.inputs import Labelled
    from focused.relevance.training import Training
    from focused.topics import Topic

logger = logging.getLogger(__name__)

_KEYWORDS_WRITTEN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "source",
        type=Path,
        metavar="SOURCE",
        help="a folder with positive/ and negative/, with a folder per topic, or with html_files.txt and labels.txt; "
        "a crawl's folder; archives; or a folder of positives alone",
    )
    add("--out", type=Path, required=True, metavar="MODEL", help="the model file to write")
    add("--labels", type=Path, metavar="FILE", help="a table of address and label; unlisted pages are not used")
    add(
        "--positive",
        action="append",
        default=[],
        metavar="LABEL",
        help="the relevant label, with its dotted sub-labels; repeat it or use commas (default: each label is a topic)",
    )
    add("--keywords", metavar="WORDS", help="label the pages by these comma-separated keywords")
    add("--topic", metavar="TOPIC", help="label the pages by the keywords of this topic or topic file")
    add("-k", "--k", type=_count, metavar="N", help="how many distinct keywords make a page relevant (default: 5)")
    add("--scorer", metavar="NAME", help="svm, logistic, naive_bayes, knn, forest, centres, cosine or dictionary "
        "(default: the best in cross-validation)")  # fmt: skip
    add("--kernel", choices=("linear", "rbf"), default="linear", help="the SVM's kernel (default: linear)")
    add("--features", type=_features, default="auto", metavar="N", help="how many terms chi-square keeps, or all")
    add("--stemmer", default="snowball", metavar="NAME", help="snowball (default), porter, lancaster, lemmas or none")
    add("--dictionary", type=Path, metavar="FILE", help="also write the grown dictionary, as a topic file")
    add("--json", action="store_true", help="print the report as one JSON object")


def _count(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError(f"{value!r} is not a whole number above 0")
    return int(value)


def _features(value: str) -> int | str | None:
    return None if value == "all" else value if value == "auto" else _count(value)


def run(options: argparse.Namespace) -> int:
    from focused.relevance.choice import SCORERS, scorer_name
    from focused.topics import resolve_topics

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
    labelled = _labelled(options, topics)

    from focused.relevance.model_file import save_model
    from focused.relevance.training import train

    scorer = "svm" if options.kernel == "rbf" else scorer
    training = train(labelled, scorer, features=options.features, kernel=options.kernel, stemmer=options.stemmer)
    written = _write_dictionaries(training, topics, options.dictionary) if options.dictionary else []
    save_model(training.model, options.out)
    report = _report(training) | {"model": str(options.out), "dictionaries": written}
    print(json.dumps(report) if options.json else printable(_as_text(report)))
    return 0


def _starts_like_a_model(path: Path) -> bool:
    """Or is named like one, so that a damaged model can be trained again."""
    with path.open("rb") as file:
        return file.read(2) == b"PK" or "model" in path.name.lower()


def _labelled(options: argparse.Namespace, topics: "list[Topic]") -> "Labelled":
    from focused.relevance.inputs import from_layout, from_table
    from focused.relevance.labels import label_by_keywords
    from focused.sources import is_crawl, read_source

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
        kept = {page.url for page in read_source(source, kept_only=True)}
        return ((page, ["positive"] * (page.url in kept)) for page in read_source(source))
    pages = read_source(source)
    logger.warning("%s has no labels, so every page counts as on topic. --labels or --keywords gives some.", source)
    return ((page, ["positive"]) for page in pages)


def _write_dictionaries(training: "Training", topics: "list[Topic]", path: Path) -> list[str]:
    """One file, or with several topics one for each, its name after `path`'s."""
    from focused.topics import Topic, write_topic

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


def _report(training: "Training") -> dict[str, Any]:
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


def _as_text(report: dict[str, Any]) -> str:
    def row(name: str, figures: dict[str, Any]) -> str:
        cells = ("n/a" if figures[key] is None else f"{figures[key]:.3f}" for key in ("precision", "recall", "f1"))
        return "{:<24} {:>9} {:>7} {:>6}".format(name, *cells)

    lines = [f"{report['pages']:,} pages, {report['positives']:,} on topic. Cross-validated:", ""]
    lines.append(f"{'':24} precision  recall     F1")
    lines += [row(name, figures) + "  chosen" * (name == report["scorer"]) for name, figures in report["tried"].items()]
    if report["f1"] is None:
        lines.append("Precision and F1 can't be measured without pages that are off the topic.")
    for topic in report["topics"]:
        lines.append("")
        if len(report["topics"]) > 1:
            lines.append(row(f"{topic['name']} ({topic['pages']:,})", topic))
        lines.append(f"Strongest terms: {', '.join(topic['strongest_terms'])}")
    return "\n".join([*lines, "", f"Wrote {', '.join([report['model'], *report['dictionaries']])}"])
