"""The commands that run the spider."""

import asyncio
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from scrapy.settings import Settings
from scrapy.utils.conf import feed_process_params_from_cli
from twisted.internet.error import ReactorNotRunning

from focused.api.collection import Collection
from focused.api.process import new_process
from focused.collection.summary import counted, describe_recrawl
from focused.errors import InputError
from focused.escaping import printable
from focused.extensions.ending import exit_status_of
from focused.frontier.revisits import next_due
from focused.option_values import SWITCHES, items, number
from focused.options import ARGUMENTS
from focused.store import Fate, open_crawl
from focused.topics import resolve_topics


def crawl(
    settings: list[str], more: list[str], output: list[str], overwrite_output: list[str], serve: bool, **arguments: Any
) -> int:
    subject = arguments.pop("subject")
    for name, option in ARGUMENTS.items():
        if option.repeats:
            arguments[name] = ",".join(arguments[name] or ())
        elif option.metavar is None and not subject and str(arguments[name]).lower() not in ("none", *SWITCHES):
            # In `--stay music`, the switch has taken the topic for its value.
            subject, arguments[name] = arguments[name], "true"
    overrides = _pairs(settings)
    if output or overwrite_output:
        try:
            overrides["FEEDS"] = feed_process_params_from_cli(Settings(), output, overwrite_output=overwrite_output)
        except UsageError as error:
            raise InputError(str(error)) from error
    return _run(arguments | {"topic": subject or arguments["topic"]} | _pairs(more, "-a"), overrides, serve)


def demo(settings: list[str], pages: str, out: str, web_pages: int, share: float, **parameters: Any) -> int:
    from focused.generated_web import GeneratedWeb

    parameters |= {name: items(name, parameters[name]) or None for name in ("topic_words", "other_words")}
    web, folder = GeneratedWeb(web_pages, share=share, **parameters), Path(out).expanduser()
    with web.serve(log=False) as server:
        print(f"Crawling a generated web on this machine for: {printable(', '.join(web.keywords))}", file=sys.stderr)
        environment = server.environment()
        os.environ.clear()
        os.environ.update(environment)
        arguments = {"keywords": web.keywords, "seeds": server.seeds(3), "pages": pages, "out": out}
        if status := _run(arguments, {"DOWNLOAD_DELAY": 0} | _pairs(settings)):
            return status
    with open_crawl(folder) as store:
        fetched = [(web.is_relevant(it.url), it.fate == Fate.KEPT) for batch in store.pages.batches() for it in batch]
    on_topic, kept = map(sum, zip(*fetched, strict=True))
    print(
        f"\nThe generator knows the truth: {on_topic / len(fetched):.0%} of the fetched pages are on the topic, "
        f"against {share:.0%} of the web, and so are {sum(map(all, fetched))} of the {kept} kept."
    )
    for cluster in Collection(folder).clusters()[:10]:
        print(f"{cluster['size']:6} pages  {printable(cluster['label'])}")
    print(f"Open {(folder / 'report.html').resolve()} to see them.")
    return 0


def recrawl(
    folder: Path, settings: list[str], pages: str | None, minutes: str | None, seeds: str, watch: bool, every: str
) -> int:
    gap = 60 * number("--every", every, float, 0.01)
    deadline = math.inf if minutes is None else time.monotonic() + 60 * number("--minutes", minutes, float)
    credentials = dict(resolve_topics(keywords="any", seeds=seeds)[0].credentials) if seeds else {}
    mode = {"recrawl": True, "credentials": credentials, "watch_seconds": gap if watch else None}
    open_crawl(folder).close()
    process, rounds = new_process(_pairs(settings)), list[Counter[str]]()

    async def run_rounds() -> int:
        while True:
            crawler = process.create_crawler("focused")
            left = minutes and max(0.0, deadline - time.monotonic()) / 60
            await process.crawl(crawler, out=folder, pages=pages, minutes=left, _mode=mode | {"due_only": bool(rounds)})
            if not watch or (counts := crawler.stats.get_value("focused/recrawl")) is None:
                return _report(crawler)
            rounds.append(counts)
            print(f"{datetime.now():%Y-%m-%d %H:%M:%S} Recrawl: {describe_recrawl(counts)}", flush=True)
            with open_crawl(folder) as store:
                # Pages fall due one by one, and a round rewrites the files: let a few gather.
                wait = min(max((next_due(store, gap) or math.inf) - store.now(), gap / 4), 86400)
            if crawler.stats.get_value("finish_reason") == "shutdown" or time.monotonic() + wait >= deadline:
                return 0
            print(f"Next round at {datetime.now() + timedelta(seconds=wait):%H:%M:%S}. Ctrl-C stops.", flush=True)
            await asyncio.sleep(wait)

    task = asyncio.get_event_loop().create_task(run_rounds())
    task.add_done_callback(_stop_reactor)
    process.start(stop_after_crawl=False)
    status = 0 if task.cancel() else task.result()
    if watch and not status:
        print(f"In all, over {counted(len(rounds), 'round')}: {describe_recrawl(sum(rounds, Counter()))}")
    return status


def assets(folder: Path, settings: list[str]) -> None:
    count = Collection(folder).fetch_assets(_pairs(settings))
    print(f"Archived {counted(count, 'asset')}. WARC and WACZ exports now hold them.")


def _pairs(given: list[str], flag: str = "-s") -> dict[str, Any]:
    if not all("=" in pair for pair in given):
        raise InputError(f"{flag} takes NAME=VALUE, and one has no '='.")
    return dict(pair.split("=", 1) for pair in given)


def _stop_reactor(_: object) -> None:
    from twisted.internet import reactor

    with suppress(ReactorNotRunning):
        reactor.stop()  # type: ignore[misc]


def _run(arguments: dict[str, Any], settings: dict[str, Any], serve: bool = False) -> int:
    process = new_process(settings)
    crawler = process.create_crawler("focused")
    console = _Console(crawler) if serve else None
    process.crawl(crawler, **arguments)
    process.start()
    status = _report(crawler)
    if console:
        console.close(at_once=crawler.stats.get_value("finish_reason") == "shutdown")
    return status


def _report(crawler: Crawler) -> int:
    ending = exit_status_of(crawler)
    if ending.message and not (ending.on_stderr and crawler.settings.getbool("LOG_INSTALL_ROOT_HANDLER")):
        feeds_use_stdout = any(str(uri).startswith("stdout:") for uri in crawler.settings.getdict("FEEDS"))
        stream = sys.stderr if ending.status or feeds_use_stdout else sys.stdout
        print(f"focused: error: {ending.message}" if ending.status else ending.message, file=stream, flush=True)
    return ending.status


class _Console:
    """The console of `focused crawl --serve`. It has its own process, so that it doesn't slow the crawl."""

    def __init__(self, crawler: Crawler) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._address_line = ""
        self._listener = threading.Thread(target=self._show_address, daemon=True)
        crawler.signals.connect(self._start, signals.engine_started)

    def _start(self, sender: Crawler) -> None:
        if folder := sender.stats.get_value("focused/out"):
            command = [sys.executable, "-m", "focused", "serve", folder]
            self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            self._listener.start()

    def _show_address(self) -> None:
        assert self._process and self._process.stdout
        self._address_line = self._process.stdout.readline()
        print(self._address_line, end="", file=sys.stderr, flush=True)

    def close(self, at_once: bool) -> None:
        """Unless `at_once`, it stays open until Ctrl-C."""
        if self._process is None:
            return
        with self._process, suppress(KeyboardInterrupt):
            try:
                if not at_once:
                    for ending in (signal.SIGINT, signal.SIGTERM):
                        signal.signal(ending, signal.default_int_handler)
                    self._listener.join()
                    if self._address_line:
                        print(f"{self._address_line}It stays open until Ctrl-C.", file=sys.stderr, flush=True)
                    self._process.wait()
            finally:
                self._process.terminate()
