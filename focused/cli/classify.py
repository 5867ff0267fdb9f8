"""`focused classify`: judges the pages of any source, as a stream."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from focused.errors import InputError
from focused.escaping import printable
from focused.files import atomic_file

if TYPE_CHECKING:
    from focused.documents import Document
    from focused.relevance import Judge

# With keywords alone, the judge learns from this many pages before it gives any verdict.
_FIRST_PAGES = 1000


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a crawl's folder, archives, a folder of pages, or one page")
    add("--model", type=Path, metavar="MODEL", help="a file written by focused train")
    add("--topic", metavar="TOPIC", help="a bundled topic or a topic file; several, comma-separated")
    add("--keywords", metavar="WORDS", help="comma-separated words and phrases")
    add("--about", metavar="SENTENCE", help="the topic in a sentence or a paragraph")
    add("--unwanted", metavar="WORDS", help="comma-separated words and phrases that count against a page")
    add("--required", metavar="TERMS", help="terms that a kept page must hold, as in 'Lisbon|Porto, trumpet'")
    add("--places", metavar="NAMES", help="an event's place names, comma-separated")
    add("--since", metavar="DATE", help="the first day of an event, as YYYY-MM-DD")
    add("--until", metavar="DATE", help="its last day")
    add("--scorer", metavar="NAME", help="a scorer's name or import path (default: the model's, or cosine)")
    add("--stemmer", default="snowball", metavar="NAME", help="snowball (default), porter, lancaster, lemmas or none")
    add("--semantic", metavar="MODEL", help="also use this sentence-embedding model; needs the semantic extra")
    add("--keep-lists", action="store_true", help="also keep tag pages, indexes and other lists of pages")
    add("--kept", action="store_true", help="list only the pages that are on a topic")
    add("--out", type=Path, metavar="FILE", help="write the JSON lines here, and not to standard output")


def run(options: argparse.Namespace) -> int:
    from focused.relevance import Judge
    from focused.sources import read_source
    from focused.topics import resolve_topics

    fields = {name: getattr(options, name) for name in ("about", "unwanted", "required", "places", "since", "until")}
    described = options.topic or options.keywords or any(fields.values())
    if not described and not options.model:
        raise InputError("There is nothing to judge by. Give --model, --topic or --keywords.")
    if options.out and options.out.is_dir():
        raise InputError(f"{options.out} is a folder. Give --out a file.")
    topics = resolve_topics(options.topic, options.keywords, **fields) if described else []
    pages = read_source(options.source)
    judge = Judge(
        topics, options.scorer, options.model, options.stemmer, read_source, options.semantic, options.keep_lists
    )
    if judge.awaited() and not judge.trained and not any(topic.keywords for topic in judge.topics):
        raise InputError("Only a crawl fetches the pages that a topic names as `like`. Give --keywords or --about too.")
    if options.out:
        options.out.parent.mkdir(parents=True, exist_ok=True)
    tally = Counter[str]()
    with atomic_file(options.out) if options.out else nullcontext(sys.stdout) as file:
        for row in _judged(judge, pages):
            tally[row["topic"]] += 1
            if row["kept"] or not options.kept:
                print(json.dumps(row), file=file)  # In ASCII, so that a terminal finds nothing to obey.
    shares = ", ".join(f"{count:,} {topic}" for topic, count in tally.most_common())
    print(printable(f"{tally.total():,} page{'s' * (tally.total() != 1)}: {shares or 'none found'}"), file=sys.stderr)
    return 0


def _judged(judge: "Judge", pages: Iterable["Document"]) -> Iterator[dict[str, Any]]:
    from focused.relevance import Sample

    analysed: Iterator[tuple[dict[str, Any], Sample]] = (
        ({"url": page.url, "title": page.title, "language": page.language}, judge.analyse(page)) for page in pages
    )
    waiting = [(row, sample.to_bytes()) for row, sample in islice(analysed, 0 if judge.trained else _FIRST_PAGES)]
    judge.settle(lambda: ((Sample.from_bytes(packed), False, None) for _, packed in waiting))
    first = ((row, Sample.from_bytes(packed)) for row, packed in waiting)
    for number, (row, sample) in enumerate(chain(first, analysed)):
        if number >= len(waiting) and not judge.trained:
            judge.observe(sample)
        topic, score, kept, flaw, _ = judge.judge(sample)
        yield row | {"topic": topic, "score": score, "kept": kept} | ({"reason": flaw} if flaw else {})
