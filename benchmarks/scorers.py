"""Measures the scorers on labelled pages, and prints Markdown tables.

    python benchmarks/scorers.py [CORPORA] [--tables scorers topics] [--scorers svm knn ...]

The keywords of the `schools` topics are model-written.
"""

import argparse
import json
import random
import tarfile
import tempfile
from functools import cache
from pathlib import Path
from statistics import mean

from focused.documents import address_key
from focused.relevance import OUTLIER, SCORERS, Judge
from focused.relevance.training import TrainingSet
from focused.sources import read_source
from focused.text import Analyzer
from focused.topics import Topic, read_labels

ANALYZER = Analyzer()


def show(title, heading, rows):
    print(f"\n## {title}\n\n| {' | '.join(heading)} |\n|{'---|' * len(heading)}")
    for row in rows:
        print(f"| {' | '.join(cell if isinstance(cell, str) else f'{cell:.3f}' for cell in row)} |", flush=True)


def topic_files(corpus):
    return {path.stem: json.loads(path.read_text()) for path in sorted((corpus / "topics").glob("*.json"))}


@cache
def labelled(corpus, table="labels.tsv"):
    """Each listed page with its topics."""
    labels, topics = read_labels(corpus / table), topic_files(corpus)
    pages = []
    for page in read_source(corpus / "site.warc.gz"):
        if own := labels.get(address_key(page.url)):
            fitting = [
                name
                for name, topic in topics.items()
                if any(f"{label}.".startswith(f"{wanted}.") for label in own for wanted in topic["labels"])
            ]
            pages.append((page, fitting))
    return pages


@cache
def collection(corpus):
    if corpus.name == "ebola":
        with tempfile.TemporaryDirectory() as folder, tarfile.open(corpus / "pages.tar.xz") as packed:
            packed.extractall(folder, filter="data")
            kinds = {"positive": ["ebola"], "negative": []}
            pages = [(page, topics) for kind, topics in kinds.items() for page in read_source(Path(folder, kind))]
    else:
        pages = labelled(corpus, "train.tsv") if corpus.name == "webkb" else labelled(corpus)
    return TrainingSet(pages, ANALYZER)


@cache
def trial(corpus, scorer):
    name, _, kernel = scorer.partition("-")
    return collection(corpus).try_scorer(name, "auto", kernel or "linear")


def scorers(options):
    corpora = [options.corpora / name for name in ("ebola", "schools", "webkb")]
    rows = ([scorer, *(trial(corpus, scorer).figures.f1 for corpus in corpora)] for scorer in options.scorers)
    show("Cross-validated F1, mean over topics", ["Scorer", *(corpus.name for corpus in corpora)], rows)


def topics(options):
    corpus = options.corpora / "schools"
    pages, names = labelled(corpus), collection(corpus).topics

    def row(name, verdicts):
        on = [(verdict, own) for verdict, (_, own) in zip(verdicts, pages, strict=True) if own]
        off = [verdict == OUTLIER for verdict, (_, own) in zip(verdicts, pages, strict=True) if not own]
        right = [verdict in own for verdict, own in on]
        return [name, mean(right + off), mean(right), mean(verdict == OUTLIER for verdict, _ in on), mean(off)]

    def rows():
        for scorer in ("centres", "dictionary", "svm"):
            scores = trial(corpus, scorer).held_out
            yield row(f"{scorer}, trained", [names[each.argmax()] if each.max() >= 0.5 else OUTLIER for each in scores])
        for scorer in ("cosine", "dictionary"):
            judge = Judge([Topic(name, tuple(each["keywords"])) for name, each in topic_files(corpus).items()], scorer)
            shuffled = random.Random(0).sample(pages, len(pages))
            judge.settle(lambda judge=judge, order=shuffled: ((judge.analyse(page), False, None) for page, _ in order))
            yield row(f"{scorer}, keywords", [judge.judge(judge.analyse(page)).topic for page, _ in pages])

    heading = ["Scorer", "Accuracy, all pages", "Accuracy on topic", "Outliers on topic", "Outliers off topic"]
    show("All 12 schools topics at once", heading, rows())


if __name__ == "__main__":
    tables = {table.__name__: table for table in (scorers, topics)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="?", default=Path("../shared/corpora"))
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--scorers", nargs="+", choices=[*SCORERS, "svm-rbf"], default=[*SCORERS, "svm-rbf"])
    arguments = parser.parse_args()
    for table in arguments.tables:
        tables[table](arguments)
