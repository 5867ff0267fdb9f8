"""`focused export`: writes a crawl's kept pages in another format."""

import argparse
import json
import sys
from pathlib import Path

from focused.cli._filters import add_filters, given_filters
from focused.errors import InputError
from focused.escaping import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("crawl", type=Path, metavar="CRAWL", help="a crawl's folder")
    add(
        "--format",
        metavar="NAME",
        help="jsonl, csv, parquet, xml, markdown, chunks, seeds, links, warc or wacz (default: by the ending of --out)",
    )
    add("--out", default="-", metavar="PATH", help="a file or s3:// address, a folder for markdown, or - for stdout")
    add("--since", metavar="TIME", help="only what is new, changed or gone since the export that printed this value")
    add("--chunk-words", type=int, metavar="N", help="the most words in a chunk (default 300)")
    add("--json", action="store_true", help="print the counts and the next value of --since as a JSON object")
    add_filters(parser)


def run(options: argparse.Namespace) -> int:
    from focused.api.collection import Collection

    if options.json and options.out == "-":
        raise InputError("--json prints a summary, so give --out a file. For the pages as JSON, use --format jsonl.")
    pages = Collection(options.crawl).filter(**given_filters(options))
    exported = pages.export(options.out, options.format, since=options.since, chunk_words=options.chunk_words)
    counts = {status: exported.counts[status] for status in ("new", "changed", "gone")}
    next_since = f"{exported.next_since:%Y-%m-%dT%H:%M:%S.%fZ}"
    if options.json:
        print(json.dumps({"format": exported.format, **counts, "next_since": next_since}))
        return 0
    total = exported.counts.total()
    detail = f" ({', '.join(f'{count:,} {status}' for status, count in counts.items())})" if options.since else ""
    place = "" if options.out == "-" else f": {options.out}"
    print(printable(f"{total:,} page{'s' * (total != 1)}{detail} as {exported.format}{place}"), file=sys.stderr)
    print(f"For only what changes from here on: --since {next_since}", file=sys.stderr)
    return 0
