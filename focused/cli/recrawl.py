"""focused recrawl"""

import argparse
import asyncio
import math
import time
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from focused.api.process import new_process
from focused.cli import _scrapy

if TYPE_CHECKING:
    from scrapy.crawler import AsyncCrawlerProcess


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("crawl", type=Path, metavar="CRAWL", help="a crawl's folder")
    parser.add_argument("--pages", metavar="N", help="the budget for new pages, each round (default 1000)")
    parser.add_argument("--minutes", metavar="N", help="a time limit")
    parser.add_argument("--seeds", help="seeds that hold passwords, which a crawl doesn't store")
    parser.add_argument("--watch", action="store_true", help="keep going, and visit often what changes often")
    parser.add_argument(
        "--every", default="10", metavar="MINUTES", help="with --watch, the shortest time between visits (default 10)"
    )
    _scrapy.add_settings_option(parser)


def run(options: argparse.Namespace) -> int:
    from twisted.internet.error import ReactorNotRunning

    from focused.collection.summary import counted, describe_recrawl
    from focused.option_values import number
    from focused.store import open_crawl

    every = 60 * number("--every", options.every, float, 0.01)
    seconds = math.inf if options.minutes is None else 60 * number("--minutes", options.minutes, float)
    open_crawl(options.crawl).close()
    process = new_process(dict(_scrapy.pairs(options.set, "-s")))
    rounds = _Rounds(process, options, every, time.monotonic() + seconds)
    task = asyncio.get_event_loop().create_task(rounds.run())

    def stop(_: object) -> None:
        from twisted.internet import reactor

        with suppress(ReactorNotRunning):
            reactor.stop()  # type: ignore[misc]

    task.add_done_callback(stop)
    process.start(stop_after_crawl=False)
    if task.done():
        task.result()
    else:
        task.cancel()
    if options.watch and not rounds.status:
        print(f"In all, over {counted(rounds.rounds, 'round')}: {describe_recrawl(rounds.totals)}")
    return rounds.status


class _Rounds:
    def __init__(
        self, process: "AsyncCrawlerProcess", options: argparse.Namespace, every: float, deadline: float
    ) -> None:
        self._process = process
        self._options = options
        self._every = every
        self._deadline = deadline
        self.status = self.rounds = 0
        self.totals: Counter[str] = Counter()

    async def run(self) -> None:
        from focused.frontier.revisits import next_due
        from focused.store import open_crawl

        while await self._round() and self._options.watch:
            with open_crawl(self._options.crawl) as store:
                wait = (next_due(store, self._every) or math.inf) - store.now()
            # Pages fall due one by one, and a round rewrites the files: let a few gather.
            wait = min(max(wait, self._every / 4), 86400)
            if time.monotonic() + wait >= self._deadline:
                return
            print(f"Next round at {datetime.now() + timedelta(seconds=wait):%H:%M:%S}. Ctrl-C stops.", flush=True)
            await asyncio.sleep(wait)

    async def _round(self) -> bool:
        """Tells whether another may follow."""
        from focused.collection.summary import describe_recrawl

        options, left = self._options, self._deadline - time.monotonic()
        mode = {"recrawl": True, "due_only": self.rounds > 0, "watch_seconds": self._every if options.watch else None}
        crawler = self._process.create_crawler("focused")
        self.rounds += 1
        await self._process.crawl(
            crawler,
            out=options.crawl,
            pages=options.pages,
            minutes=None if left == math.inf else max(0.0, left / 60),
            _mode=mode | {"credentials": _credentials(options.seeds)},
        )
        counts = crawler.stats.get_value("focused/recrawl")
        if not options.watch or counts is None:
            self.status = _scrapy.report(crawler)
            return False
        self.totals += counts
        print(f"{datetime.now():%Y-%m-%d %H:%M:%S} Recrawl: {describe_recrawl(counts)}", flush=True)
        return crawler.stats.get_value("finish_reason") not in ("shutdown", "time_limit")


def _credentials(seeds: str | None) -> dict[str, tuple[str, str]]:
    from focused.topics import resolve_topics

    return dict(resolve_topics(keywords="any", seeds=seeds)[0].credentials) if seeds else {}
