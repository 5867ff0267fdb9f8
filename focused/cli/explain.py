"""`focused explain`: says why an address was fetched, kept or dropped."""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("crawl", type=Path, metavar="CRAWL", help="a crawl's folder")
    parser.add_argument("url", metavar="URL", help="the address to explain")


def run(options: argparse.Namespace) -> int:
    from focused.api.collection import Collection

    print(Collection(options.crawl).explain(options.url))
    return 0
