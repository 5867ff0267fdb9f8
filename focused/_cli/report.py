"""focused report"""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("crawl", type=Path, metavar="CRAWL", help="a crawl's folder")


def run(options: argparse.Namespace) -> int:
    from focused._crawl.editing import rebuild
    from focused._crawl.judging import stored_judge
    from focused.store import open_crawl

    with open_crawl(options.crawl) as store:
        rebuild(store, stored_judge(store))
    print(f"Wrote pages.jsonl, clusters.json and report.html in {options.crawl}.")
    return 0
