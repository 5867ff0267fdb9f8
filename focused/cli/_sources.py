"""The commands that need no crawl. Each imports its own libraries, which are slow to load."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Any

from focused.api.collection import Collection
from focused.archive import WebArchive
from focused.collection.judging import new_judge
from focused.collection.summary import counted
from focused.documents import Document, host_of
from focused.errors import InputError
from focused.escaping import printable
from focused.files import atomic_file
from focused.option_values import number
from focused.options import Options
from focused.relevance import Judge, Sample
from focused.sources import read_source
from focused.store import is_crawl
from focused.text import Analyzer
from focused.topics import resolve_topics, write_text

_FIRST_PAGES = 1000
"""With keywords alone, the judge learns from this many pages before it gives any verdict."""
_CLUSTERS_SHOWN = 30
_LABELLERS = {
    "person": "you",
    "reviewer": "the reviewer",
    "pipeline": "your pipelines",
    "crawler": "the crawler's own verdicts",
    "keywords": "keywords",
}


def seeds(
    search: list[str], wayback: list[str], site: str, out: Path, count: str, delay: str, user_agent: str, **topic: Any
) -> None:
    from focused.topics.discovery import find_seeds, seed_file, seeds_from_index

    if bool(search) == bool(wayback) or bool(wayback) != bool(site):
        raise InputError("Give either --search SERVICE, or --wayback ARCHIVE with --site DOMAIN.")
    most, pause = number("--count", count, int, 1), number("--delay", delay, float)
    user_agent = user_agent.strip()
    if not (user_agent.isascii() and user_agent.isprintable()):
        raise InputError(f"--user-agent {user_agent!r} must be one line of ASCII, like 'mybot (me@example.org)'.")
    if out and (out.is_dir() or out.suffix == ".toml"):
        raise InputError(f"--out {out} is a folder or a topic file. Name a seed file, like seeds.txt.")
    topics = resolve_topics(**topic)
    if archives := [WebArchive.named(text) for given in wayback for text in given.split(",")]:
        found = seeds_from_index(topics, archives, site, most, user_agent, pause)
    else:
        found = find_seeds(topics, search, Judge(topics), most, user_agent, pause)
    if not out:
        sys.stdout.write(seed_file(found))
        return
    write_text(out, seed_file(found))
    print(f"Wrote {counted(len(found), 'seed')} on {counted(len({host_of(it.url) for it in found}), 'site')} to {out}.")
    print(f"Edit the file if you like, then crawl with --seeds {out}")


def train(as_json: bool, features: Any, **options: Any) -> None:
    from focused.collection.training import TrainingOptions, train_model

    report = train_model(TrainingOptions(features=int(features) if features.isdecimal() else features, **options))
    print(json.dumps(report) if as_json else printable("\n".join(_describe_training(report))))


def _describe_training(report: dict[str, Any]) -> Iterator[str]:
    def row(name: str, figures: dict[str, Any]) -> str:
        cells = ("n/a" if figures[key] is None else f"{figures[key]:.3f}" for key in ("precision", "recall", "f1"))
        return "{:<24} {:>9} {:>7} {:>6}".format(name, *cells)

    yield f"{report['pages']:,} pages, {report['positives']:,} on topic. Cross-validated:\n"
    yield f"{'':24} precision  recall     F1"
    for name, figures in report["tried"].items():
        yield row(name, figures) + ("  chosen" if name == report["scorer"] else "")
    if report["f1"] is None:
        yield "Precision and F1 can't be measured without pages that are off the topic."
    labellers = report["labelled_by"]
    yield f"Measured against labels from {', '.join(f'{_LABELLERS[by]} ({n:,})' for by, n in labellers.items())}."
    if labellers.keys() & {"crawler", "keywords"}:
        yield (
            "Agreeing with the crawler or with keywords doesn't show that the model is right, so a crawl with "
            "keywords gives it a limited say. Answers in `focused review` raise it."
        )
    for topic in report["topics"]:
        heading = row(f"{topic['name']} ({topic['pages']:,})", topic) + "\n" if len(report["topics"]) > 1 else ""
        yield f"\n{heading}Strongest terms: {', '.join(topic['strongest_terms'])}"
    yield f"\nWrote {', '.join([report['model'], *report['dictionaries']])}"


def classify(source: Path, kept: bool, out: Path | None, **topic: Any) -> None:
    judging = {name: topic.pop(name) for name in ("model", "scorer", "stemmer", "semantic", "keep_lists")}
    if not any(topic.values()) and not judging["model"]:
        raise InputError("There is nothing to judge by. Give --model, --topic or --keywords.")
    if out and out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file.")
    topics, pages = resolve_topics(**topic) if any(topic.values()) else [], read_source(source)
    judge = new_judge(topics, Options(**judging))
    if judge.awaited() and not judge.trained and not any(it.keywords for it in judge.topics):
        raise InputError("Only a crawl fetches the pages that a topic names as `like`. Give --keywords or --about too.")
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
    tally = Counter[str]()
    with atomic_file(out) if out else nullcontext(sys.stdout) as file:
        for row in _judged(judge, pages):
            tally[row["topic"]] += 1
            if row["kept"] or not kept:
                print(json.dumps(row), file=file)  # In ASCII, so that a terminal finds nothing to obey.
    shares = ", ".join(f"{count:,} {name}" for name, count in tally.most_common())
    print(printable(f"{counted(tally.total(), 'page')}: {shares or 'none found'}"), file=sys.stderr)


def _judged(judge: Judge, pages: Iterable[Document]) -> Iterator[dict[str, Any]]:
    analysed = (({"url": it.url, "title": it.title, "language": it.language}, judge.analyse(it)) for it in pages)
    waiting = [(row, sample.to_bytes()) for row, sample in islice(analysed, 0 if judge.trained else _FIRST_PAGES)]
    judge.settle(lambda: ((Sample.from_bytes(packed), False, None) for _, packed in waiting))
    first = ((row, Sample.from_bytes(packed)) for row, packed in waiting)
    for place, (row, sample) in enumerate(chain(first, analysed)):
        if place >= len(waiting) and not judge.trained:
            judge.observe(sample)
        topic, score, kept, flaw, _ = judge.judge(sample)
        yield row | {"topic": topic, "score": score, "kept": kept} | ({"reason": flaw} if flaw else {})


def cluster(source: Path, out: Path, stemmer: str, matrix: bool, **given: Any) -> None:
    from focused.clustering import ClusterOptions, ClusterPage, cluster_pages

    options = ClusterOptions.from_mapping(given)
    analyzer = Analyzer(stemmer, options.dictionary if isinstance(options.dictionary, tuple) else ())
    if is_crawl(source):
        records = Collection(source)
        pages = (ClusterPage(it["url"], it["title"], it["text"], it["topic"], it["language"]) for it in records)
    else:
        pages = (ClusterPage(it.url, it.title, it.text, "", it.language) for it in read_source(source))
    make_folder(out)
    result = cluster_pages(pages, options, out if matrix else None, analyzer)
    with atomic_file(path := out / "clusters.json") as file:
        file.write(json.dumps(result, ensure_ascii=False, indent=1) + "\n")
    clusters = sorted(result["clusters"], key=lambda it: -it["size"])
    for it in clusters[:_CLUSTERS_SHOWN]:
        group = f"  ({', '.join(filter(None, (it['topic'], it['language'])))})" if len(result["runs"]) > 1 else ""
        print(printable(f"{it['size']:>7,}  {it['label']}{group}"))
        for child in it["children"]:
            print(printable(f"{child['size']:>14,}  {child['label']}"))
    if len(clusters) > _CLUSTERS_SHOWN:
        print(f"{'':7}  and {len(clusters) - _CLUSTERS_SHOWN:,} more")
    print(f"{counted(sum(it['size'] for it in clusters), 'page')} in {counted(len(clusters), 'cluster')}: {path}")


def make_folder(out: Path) -> None:
    if out.is_file():
        raise InputError(f"{out} is a file. Give --out a folder.")
    out.mkdir(parents=True, exist_ok=True)
