"""focused demo"""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from focused.cli import _scrapy
from focused.escaping import printable

if TYPE_CHECKING:
    from focused.generated_web import GeneratedWeb


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pages", default="300", metavar="N", help="the crawl's budget (default 300)")
    parser.add_argument(
        "--out", default="crawls/demo", metavar="FOLDER", help="the crawl's folder (default crawls/demo)"
    )
    _scrapy.add_settings_option(parser)
    web = parser.add_argument_group("the generated web", argument_default=argparse.SUPPRESS)
    web.add_argument("--web-pages", type=int, metavar="N", help="its size (default 2000)")
    web.add_argument("--sites", type=int, metavar="N", help="(default 8)")
    web.add_argument("--words", type=int, metavar="N", help="words per page (default 300)")
    web.add_argument(
        "--share", type=float, default=0.2, metavar="X", help="the share of pages on the topic (default 0.2)"
    )
    web.add_argument(
        "--topic-words", type=_words, metavar="WORDS", help="comma-separated; the first eight are keywords"
    )
    web.add_argument("--other-words", type=_words, metavar="WORDS", help="comma-separated words of the other pages")
    web.add_argument("--seed", type=int, metavar="N", help="another number gives another web")


def run(options: argparse.Namespace) -> int:
    from focused.generated_web import GeneratedWeb

    names = {"web_pages": "pages"} | {
        name: name for name in ("sites", "words", "share", "topic_words", "other_words", "seed")
    }
    parameters: dict[str, Any] = {names[name]: value for name, value in vars(options).items() if name in names}
    web = GeneratedWeb(**parameters)
    with web.serve(log=False) as server:
        print(f"Crawling a generated web on this machine for: {printable(', '.join(web.keywords))}", file=sys.stderr)
        environment = server.environment()
        os.environ.clear()
        os.environ.update(environment)
        arguments = {"keywords": web.keywords, "seeds": server.seeds(3), "pages": options.pages, "out": options.out}
        status = _scrapy.crawl(arguments, {"DOWNLOAD_DELAY": 0, **_scrapy.pairs(options.set, "-s")})
    if status == 0:
        _show_findings(web, options.share, Path(options.out).expanduser())
    return status


def _show_findings(web: "GeneratedWeb", share: float, folder: Path) -> None:
    from focused.store import Fate, open_crawl

    with open_crawl(folder) as store:
        pages = [
            (web.is_relevant(page.url), page.fate == Fate.KEPT) for batch in store.pages.batches() for page in batch
        ]
        clusters = store.fact("clusters", {}).get("clusters", [])
    on_topic, kept = sum(relevant for relevant, _ in pages), sum(kept for _, kept in pages)
    print(
        f"\nThe generator knows the truth: {on_topic / len(pages):.0%} of the fetched pages are on the topic, against "
        f"{share:.0%} of the web, and so are {sum(map(all, pages))} of the {kept} kept."
    )
    for cluster in clusters[:10]:
        print(f"{cluster['size']:6} pages  {printable(cluster['label'])}")
    print(f"Open {(folder / 'report.html').resolve()} to see them.")
