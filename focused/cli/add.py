"""focused add"""

import argparse
from pathlib import Path

from focused.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("crawl", type=Path, metavar="CRAWL", help="a crawl's folder")
    parser.add_argument("seeds", nargs="*", metavar="SEEDS", help="addresses or seed files")
    parser.add_argument("--seeds", dest="more_seeds", action="append", default=[], help=argparse.SUPPRESS)
    parser.add_argument(
        "--block", action="append", default=[], metavar="SITE", help="fetch no more from a domain or host:port"
    )
    parser.add_argument("--remove", action="store_true", help="with --block, take its pages out of the collection too")
    parser.add_argument("--unblock", action="append", default=[], metavar="SITE", help="undo a block and a removal")


def run(options: argparse.Namespace) -> int:
    from focused.api.collection import Collection
    from focused.collection.summary import counted
    from focused.store import open_crawl
    from focused.topics import read_seeds

    seeds = list(dict.fromkeys(seed for given in options.seeds + options.more_seeds for seed in read_seeds(given)))
    if options.remove and not options.block:
        raise InputError("--remove needs a site: --block SITE --remove.")
    if not (seeds or options.block or options.unblock):
        raise InputError("There is nothing to add. Give seeds, or --block SITE.")
    pages = Collection(options.crawl)
    if options.block or options.unblock:
        before = len(pages)
        blocked = pages.block(options.block, options.remove) if options.block else []
        blocked = pages.unblock(options.unblock) if options.unblock else blocked
        print(f"Blocked sites: {', '.join(blocked) or 'none'}.")
        if options.remove or (options.unblock and len(pages) != before):
            print(f"The collection had {counted(before, 'page')}, and now has {len(pages):,}.")
    if seeds:
        print(f"Added {counted(pages.add_seeds(seeds), 'new seed')}, for the running crawl or the next run.")
        with open_crawl(options.crawl) as store:
            if store.counters().spent >= store.fact("budget", 0):
                print("The budget is spent: give that run a higher `pages`.")
    return 0
