"""Measures the scorers on labelled pages, and prints Markdown tables.

    python benchmarks/scorers.py [CORPORA] [--tables scorers topics answers languages] [--scorers svm knn ...]

The keywords of the `schools` topics are model-written, and so are the word lists here.
"""

import argparse
import json
import random
import tarfile
import tempfile
from functools import cache
from pathlib import Path
from statistics import mean

import numpy as np

from focused.documents import address_key, normalise, parse
from focused.generated_web import GeneratedWeb
from focused.relevance import OUTLIER, SCORERS, Judge
from focused.relevance.training import TrainingSet
from focused.sources import read_source
from focused.text import Analyzer
from focused.topics import Topic, read_labels

ANALYZER = Analyzer()
ANSWERS = 30
WORDS = {
    "en": (
        "music song orchestra piano melody violin concert singer chord rhythm opera choir guitar tempo sonata flute "
        "drum harmony composer band",
        "year people work place group number part world week city recipe oven flour butter soup garlic court judge "
        "law appeal lawyer jury planet orbit galaxy rocket moon star river mountain",
    ),
    "el": (
        "μουσική τραγούδι ορχήστρα πιάνο μελωδία βιολί συναυλία τραγουδιστής συγχορδία ρυθμός όπερα χορωδία κιθάρα "
        "τέμπο σονάτα φλάουτο τύμπανο αρμονία συνθέτης μπάντα",
        "χρόνος άνθρωποι δουλειά τόπος ομάδα αριθμός τμήμα κόσμος εβδομάδα πόλη συνταγή φούρνος αλεύρι βούτυρο σούπα "
        "σκόρδο δικαστήριο δικαστής νόμος έφεση δικηγόρος ένορκοι πλανήτης τροχιά γαλαξίας πύραυλος φεγγάρι αστέρι "
        "ποτάμι βουνό",
    ),
}


def show(title, heading, rows):
    print(f"\n## {title}\n\n| {' | '.join(heading)} |\n|{'---|' * len(heading)}")
    for row in rows:
        print(f"| {' | '.join(cell if isinstance(cell, str) else f'{cell:.3f}' for cell in row)} |", flush=True)


def f1(kept, relevant):
    kept, relevant = np.array(kept), np.array(relevant)
    return 2 * (kept & relevant).sum() / max(1, kept.sum() + relevant.sum())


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
def trial(corpus, scorer, features):
    name, _, kernel = scorer.partition("-")
    return collection(corpus).try_scorer(name, features, kernel or "linear")


def scorers(options):
    corpora = [options.corpora / name for name in ("ebola", "schools", "webkb")]
    selections = {"default": "auto", "1,000 terms": 1000, "all terms": None}
    heading = ["Scorer", *(f"{corpus.name}, {name}" for corpus in corpora for name in selections)]
    rows = (
        [scorer, *(trial(corpus, scorer, most).figures.f1 for corpus in corpora for most in selections.values())]
        for scorer in options.scorers
    )
    show("Cross-validated F1, mean over topics, by the terms that chi-square keeps", heading, rows)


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
            scores = trial(corpus, scorer, "auto").held_out
            yield row(f"{scorer}, trained", [names[each.argmax()] if each.max() >= 0.5 else OUTLIER for each in scores])
        for scorer in ("cosine", "dictionary"):
            judge = Judge([Topic(name, tuple(each["keywords"])) for name, each in topic_files(corpus).items()], scorer)
            shuffled = random.Random(0).sample(pages, len(pages))
            judge.settle(lambda judge=judge, order=shuffled: ((judge.analyse(page), False, None) for page, _ in order))
            yield row(f"{scorer}, keywords", [judge.judge(judge.analyse(page)).topic for page, _ in pages])

    heading = ["Scorer", "Accuracy, all pages", "Accuracy on topic", "Outliers on topic", "Outliers off topic"]
    show("All 12 schools topics at once", heading, rows())


def neighbourhood(pages, name, seeds):
    """A stand-in for a crawl of twice the topic's size: it takes the page that relevant pages link to most purely."""
    by_url = {page.url: (page, name in own) for page, own in pages}
    size = 2 * sum(relevant for _, relevant in by_url.values())
    taken, links = {}, {}
    waiting = [normalise(seed) for seed in seeds]
    while len(taken) < size and (waiting or links):
        url = waiting.pop(0) if waiting else max(links, key=lambda each: links[each][0] / (links[each][1] + 2))
        links.pop(url, None)
        page, relevant = taken[url] = by_url[url]
        for target in dict.fromkeys(link.url for link in page.links):
            if target in by_url and target not in taken:
                good, seen = links.get(target, (0, 0))
                links[target] = good + relevant, seen + 1
    return list(taken.values())


def answered_f1(judge, samples, relevant, seeds, asked):
    answers = [relevant[index] if index in asked else None for index in range(len(samples))]
    judge.settle(lambda: ((sample, index < seeds, answers[index]) for index, sample in enumerate(samples)))
    verdicts = (judge.judge(sample).kept for sample in samples)
    return f1([kept if answer is None else answer for kept, answer in zip(verdicts, answers, strict=True)], relevant)


def answers(options):
    corpus = options.corpora / "schools"
    rows = []
    for name, topic in topic_files(corpus).items():
        pages, relevant = zip(*neighbourhood(labelled(corpus), name, topic["seeds"]), strict=True)
        judge = Judge([Topic(name, tuple(topic["keywords"]))])
        given = (judge, [judge.analyse(page) for page in pages], relevant, len(topic["seeds"]))
        before = answered_f1(*given, ())
        unsure = np.argsort([abs(judge.judge(sample).score - 0.5) for sample in given[1]])[:ANSWERS].tolist()
        at_random = mean(answered_f1(*given, random.Random(n).sample(range(len(pages)), ANSWERS)) for n in range(3))
        rows.append([name, before, at_random, answered_f1(*given, unsure)])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    heading = ["Topic", "No answers", f"{ANSWERS} at random", f"{ANSWERS} least sure"]
    show("Kept F1 from keywords, in each topic's neighbourhood of the link graph", heading, rows)


def languages(options):
    sizes = {"en": 400, "el": 100}
    webs = {
        code: GeneratedWeb(sizes[code], 2, topic_words=ours.split(), other_words=others.split())
        for code, (ours, others) in WORDS.items()
    }
    judge = Judge([Topic("music", keywords_by_language={code: tuple(web.keywords) for code, web in webs.items()})])
    samples = {
        code: [judge.analyse(parse(url, web.html(url).encode(), "text/html; charset=utf-8")) for url in web.urls()]
        for code, web in webs.items()
    }
    judge.settle(lambda: ((sample, False, None) for own in samples.values() for sample in own))
    rows = []
    for code, web in webs.items():
        kept = np.array([judge.judge(sample).kept for sample in samples[code]])
        relevant = np.array([web.is_relevant(url) for url in web.urls()])
        rows.append([code, str(len(kept)), relevant[kept].mean(), kept[relevant].mean()])
    show("A generated web in English and Greek", ["Language", "Pages", "Precision", "Recall"], rows)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (scorers, topics, answers, languages)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="?", default=Path("../shared/corpora"))
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--scorers", nargs="+", choices=[*SCORERS, "svm-rbf"], default=[*SCORERS, "svm-rbf"])
    arguments = parser.parse_args()
    for table in arguments.tables:
        tables[table](arguments)
