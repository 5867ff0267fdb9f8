"""Main-text quality and cost: `python benchmarks/main_text.py [CORPORA]`.

Quality is F1 over 4-word shingles against the true text of the `articles` corpus, with precision and recall
averaged over pages. The pages are also split in halves by name, to show how much the figure depends on the pages.
"""

import argparse
import gzip
import json
import re
import time
from collections import Counter
from itertools import islice
from pathlib import Path
from statistics import fmean

from warcio.archiveiterator import ArchiveIterator

from focused.documents import Unreadable, parse, refine


def shingles(text):
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + 4]) for start in range(max(1, len(words) - 3))) if words else Counter()


def quality(texts, truths):
    """Precision, recall and F1. An empty text counts against recall only."""
    precisions, recalls = [], []
    for text, truth in zip(texts, truths, strict=True):
        found, wanted = shingles(text), shingles(truth)
        shared = (found & wanted).total()
        if found:
            precisions.append(shared / found.total())
        if wanted:
            recalls.append(shared / wanted.total())
    precision, recall = fmean(precisions), fmean(recalls)
    return precision, recall, 2 * precision * recall / (precision + recall)


def articles(corpora):
    """The pages, as address, body and type, and their true texts."""
    truth = sorted(json.loads((corpora / "articles/ground-truth.json").read_text(encoding="utf-8")).items())
    pages = [
        (entry["url"], gzip.decompress((corpora / f"articles/html/{name}.html.gz").read_bytes()), "text/html")
        for name, entry in truth
    ]
    return pages, [entry["articleBody"] for _, entry in truth]


def archived(path):
    with path.open("rb") as stream:
        for record in ArchiveIterator(stream):
            if record.rec_type == "response" and record.http_headers.get_statuscode() == "200":
                url, content_type = record.rec_headers["WARC-Target-URI"], record.http_headers["Content-Type"]
                yield url, record.content_stream().read(), content_type


def read(pages):
    """The texts from `parse` and from `refine`, and the CPU milliseconds that each takes for a page."""
    fast, refined, parsing, refining = [], [], 0.0, 0.0
    for url, body, content_type in pages:
        start = time.process_time()
        try:
            document = parse(url, body, content_type)
        except Unreadable:
            fast.append("")
            refined.append("")
            continue
        parsed = time.process_time()
        fast.append(document.text)
        refined.append(refine(document, body, content_type).text)
        parsing += parsed - start
        refining += time.process_time() - parsed
    return fast, refined, 1000 * parsing / len(pages), 1000 * refining / len(pages)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="?", type=Path, default=Path("../shared/corpora"))
    corpora = parser.parse_args().corpora
    pages, truths = articles(corpora)
    read(pages[:3])  # Imports are no part of a page's cost.
    results = {"articles": read(pages)}
    for name in ("schools", "webkb"):
        results[name] = read(list(islice(archived(corpora / name / "site.warc.gz"), 0, None, 5)))

    print("| `articles` | Precision | Recall | F1 | F1, even pages | F1, odd pages |\n|---|---|---|---|---|---|")
    for name, texts in zip(("parse", "refine"), results["articles"], strict=False):
        figures = [*quality(texts, truths), *(quality(texts[half::2], truths[half::2])[2] for half in (0, 1))]
        print(f"| `{name}` | " + " | ".join(f"{figure:.3f}" for figure in figures) + " |")
    print("\n| Corpus | Pages | `parse`, CPU ms | `refine`, CPU ms | Refined text / fast text |\n|---|---|---|---|---|")
    for name, (fast, refined, parsing, refining) in results.items():
        kept = sum(map(len, refined)) / sum(map(len, fast))
        print(f"| `{name}` | {len(fast)} | {parsing:.2f} | {refining:.2f} | {kept:.2f} |")


if __name__ == "__main__":
    main()
