"""`focused explain`: says why an address was fetched, kept or dropped."""

import argparse
from pathlib import Path

from focused.errors import InputError
from focused.escaping import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("crawl", type=Path, metavar="CRAWL", help="a crawl's folder")
    parser.add_argument("url", metavar="URL", help="the address to explain")


def run(options: argparse.Namespace) -> int:
    from focused.collection.explanation import explain
    from focused.documents import normalise
    from focused.store import address_id, open_crawl

    given = options.url.strip()
    spellings = [given] if "://" in given else [f"https://{given}", f"http://{given}"]
    urls = [url for url in map(normalise, spellings) if url]
    if not urls:
        raise InputError(f"{given!r} is not an http or https address. Give one such as https://example.org/page.")
    with open_crawl(options.crawl) as store:
        url = next((url for url in urls if store.addresses.get(address_id(url))), urls[0])
        print(printable("\n".join(explain(store, url))))
    return 0
