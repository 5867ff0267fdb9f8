"""`focused train`: trains a scorer from examples."""

import argparse
import json
from dataclasses import fields
from pathlib import Path
from typing import Any

from focused.escaping import printable

_LABELLERS = {
    "person": "you",
    "reviewer": "the reviewer",
    "pipeline": "your pipelines",
    "crawler": "the crawler's own verdicts",
    "keywords": "keywords",
}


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
    add("-k", "--k", type=int, metavar="N", help="how many distinct keywords make a page relevant (default: 5)")
    add("--scorer", metavar="NAME", help="svm, logistic, naive_bayes, knn, forest, centres, cosine or dictionary "
        "(default: the best in cross-validation)")  # fmt: skip
    add("--kernel", choices=("linear", "rbf"), default="linear", help="the SVM's kernel (default: linear)")
    add("--features", type=_number_or_word, default="auto", metavar="N", help="how many terms chi-square keeps, or all")
    add("--stemmer", default="snowball", metavar="NAME", help="snowball (default), porter, lancaster, lemmas or none")
    add("--dictionary", type=Path, metavar="FILE", help="also write the grown dictionary, as a topic file")
    add("--json", action="store_true", help="print the report as one JSON object")


def _number_or_word(value: str) -> int | str:
    return int(value) if value.isdecimal() else value


def run(options: argparse.Namespace) -> int:
    from focused.collection.training import TrainingOptions, train_model

    report = train_model(TrainingOptions(**{it.name: getattr(options, it.name) for it in fields(TrainingOptions)}))
    print(json.dumps(report) if options.json else printable(_as_text(report)))
    return 0


def _as_text(report: dict[str, Any]) -> str:
    def row(name: str, figures: dict[str, Any]) -> str:
        cells = ("n/a" if figures[key] is None else f"{figures[key]:.3f}" for key in ("precision", "recall", "f1"))
        return "{:<24} {:>9} {:>7} {:>6}".format(name, *cells)

    lines = [f"{report['pages']:,} pages, {report['positives']:,} on topic. Cross-validated:", ""]
    lines.append(f"{'':24} precision  recall     F1")
    lines += [row(name, figures) + "  chosen" * (name == report["scorer"]) for name, figures in report["tried"].items()]
    if report["f1"] is None:
        lines.append("Precision and F1 can't be measured without pages that are off the topic.")
    labellers = report["labelled_by"]
    lines.append(
        f"Measured against labels from {', '.join(f'{_LABELLERS[by]} ({n:,})' for by, n in labellers.items())}."
    )
    if labellers.keys() & {"crawler", "keywords"}:
        lines.append(
            "Agreeing with the crawler or with keywords doesn't show that the model is right, so a crawl with "
            "keywords gives it a limited say. Answers in `focused review` raise it."
        )
    for topic in report["topics"]:
        lines.append("")
        if len(report["topics"]) > 1:
            lines.append(row(f"{topic['name']} ({topic['pages']:,})", topic))
        lines.append(f"Strongest terms: {', '.join(topic['strongest_terms'])}")
    return "\n".join([*lines, "", f"Wrote {', '.join([report['model'], *report['dictionaries']])}"])
