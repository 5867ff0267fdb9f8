"""focused report"""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("crawl", type=Path, metavar="CRAWL", help="a crawl's folder")
    parser.add_argument("--clustering", metavar="OPTIONS", help="cluster in another way, as with T=auto,beta=0.8")
    for name in ("title", "description", "operator"):
        parser.add_argument(f"--{name}", metavar="TEXT", help=f"set the collection's {name}")


def run(options: argparse.Namespace) -> int:
    from focused.api.collection import Collection
    from focused.collection.editing import set_clustering
    from focused.option_values import pairs
    from focused.store import open_crawl

    if options.clustering is not None:
        with open_crawl(options.crawl) as store:
            set_clustering(store, pairs("--clustering", options.clustering))
    Collection(options.crawl).rebuild(title=options.title, description=options.description, operator=options.operator)
    print(f"Wrote pages.jsonl, clusters.json, manifest.json and report.html in {options.crawl}.")
    return 0
