"""`focused search`: ranked full-text search of a crawl's kept pages."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from focused.cli._filters import add_filters, given_filters
from focused.escaping import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("crawl", type=Path, metavar="CRAWL", help="a crawl's folder")
    add("query", nargs="+", metavar="QUERY", help="plain words; none of them is an operator")
    add("-n", "--limit", type=int, default=10, metavar="N", help="the most pages to show (default: 10)")
    add("--json", action="store_true", help="print one JSON object for each page, one to a line")
    add_filters(parser)


def run(options: argparse.Namespace) -> int:
    from focused.api.collection import Collection
    from focused.collection.records import to_json

    hits = Collection(options.crawl).search(" ".join(options.query), options.limit, **given_filters(options))
    if not hits:
        print("No page matches.", file=sys.stderr)
    elif not hits[0]["has_every_word"]:
        print("No page has every word. These have some.", file=sys.stderr)
    bold = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    for place, hit in enumerate(hits, 1):
        if options.json:
            sys.stdout.buffer.write(f"{to_json(hit)}\n".encode(errors="replace"))
        else:
            print(_shown(place, hit, bold))
    return 0


def _shown(place: int, hit: dict[str, Any], bold: bool) -> str:
    passage = printable(hit["snippet"])
    for start, end in reversed(hit["matches"] if bold else []):
        passage = f"{passage[:start]}\x1b[1m{passage[start:end]}\x1b[0m{passage[end:]}"
    cluster = hit["cluster_label"] and f"cluster {hit['cluster']}: {hit['cluster_label']}"
    facts = ", ".join(filter(None, (hit["topic"], hit["language"], hit["published"], cluster)))
    title, url, facts = (printable(" ".join(it.split())) for it in (hit["title"] or "(no title)", hit["url"], facts))
    return f"{place:>2}. {title}\n    {url}\n    {passage}\n    ({facts})\n"
