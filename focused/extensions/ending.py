"""Ends a crawl with its reason, and says what came of it."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self
from weakref import WeakKeyDictionary

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider

from focused.collection import judging, summary
from focused.engine.crawl import Crawl
from focused.engine.services import Component, RunState
from focused.engine.thread import CrawlThread
from focused.escaping import printable, without_passwords
from focused.frontier.lease import FinishReason

logger = logging.getLogger("focused")

_INTERRUPTED = (FinishReason.SHUTDOWN, FinishReason.STOPPED, FinishReason.TIME_LIMIT)


class _FinalMessage:
    """The last thing that the user sees."""

    level = logging.INFO
    message = ""

    def _say(self, level: int, *lines: str) -> None:
        self.level, self.message = level, printable(without_passwords("\n".join(lines)))

    def _speak(self) -> None:
        if self.message:
            logger.log(self.level, "%s", self.message, extra={"last_word": True})


@dataclass(eq=False)
class Ending(Component, _FinalMessage):
    """Gives the crawl its `finish_reason`, closes the store, and logs the summary."""

    _crawler: Crawler
    _crawl: Crawl
    _thread: CrawlThread
    _state: RunState
    _close: Callable[[], Awaitable[None]]

    def __post_init__(self) -> None:
        self._crawler.signals.connect(self._speak, signals.engine_stopped)
        self._crawler.signals.connect(self._opened, signals.spider_opened)
        self._crawler.signals.connect(self._idle, signals.spider_idle)
        self._crawler.signals.connect(self._closed, signals.spider_closed)

    def _opened(self) -> None:
        options = self._crawl.options
        self._crawler.stats.set_value("focused/out", str(options.out.resolve()))
        topics = ", ".join(topic.name for topic in options.topics)
        if not options.due_only:
            doing = "Recrawling" if options.recrawl else "Crawling"
            logger.info("%s %s into %s", doing, printable(topics), options.out.resolve())

    def _idle(self) -> None:
        raise CloseSpider(str(self._state.ended or FinishReason.FINISHED))

    async def _closed(self, reason: str) -> None:
        try:
            if self._state.error is None:
                with self._state.failing_on_errors():
                    await self._thread.call(self._summarise, reason)
        finally:
            await self._close()
        if self._state.error:
            self._say(logging.ERROR, self._state.error)
        self._crawler.stats.set_value("focused/pages", self._crawl.spent)

    def _summarise(self, reason: str) -> None:
        crawl, store = self._crawl, self._crawl.store
        self._crawler.stats.set_value("focused/kept", store.counters().kept)
        if reason == FinishReason.NO_SEED_FETCHED:
            self._say(logging.ERROR, summary.seed_failure(store))
            return
        failed = judging.failed_examples(store, crawl.judge)
        warnings = [f"The `like` page {url} gave no words: {fate}." for url, fate in failed.items()]
        if reason == FinishReason.NO_TERMS:
            self._say(logging.ERROR, f"The crawl ended: {summary.ENDINGS[reason]}.", *warnings)
            return
        files = f"The files are in {crawl.options.out}: pages.jsonl, clusters.json, report.html and archive/."
        if not self._state.writes_files and store.shared:
            files = "Another worker writes pages.jsonl, clusters.json and report.html."
        ending = summary.ENDINGS.get(reason, reason)
        if not crawl.options.recrawl or crawl.options.assets_only:
            self._say(logging.INFO, f"The crawl ended: {ending}.", *warnings, *summary.describe(store), files)
            return
        counts = summary.recrawl_counts(store)
        self._crawler.stats.set_value("focused/recrawl", counts)
        in_vain = counts["missed"] and counts["missed"] == counts.total() and reason not in _INTERRUPTED
        self._say(
            logging.ERROR if in_vain else logging.INFO,
            "No page could be revisited." if in_vain else f"The recrawl ended: {ending}.",
            *summary.describe(store),
            files,
            f"Recrawl: {summary.describe_recrawl(counts)}",
        )


class Refusal(_FinalMessage):
    """Closes a spider whose crawl could not start."""

    _prepared: ClassVar[WeakKeyDictionary[Crawler, tuple[FinishReason, str]]] = WeakKeyDictionary()

    def __init__(self, crawler: Crawler) -> None:
        self.reason, message = self._prepared.pop(crawler)
        self._say(logging.ERROR, message)
        crawler.signals.connect(self._opened, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def prepare(cls, crawler: Crawler, reason: FinishReason, message: str) -> None:
        cls._prepared[crawler] = reason, message

    def _opened(self) -> None:
        self._speak()
        raise CloseSpider(str(self.reason))


class ExitStatus(NamedTuple):
    status: int
    message: str = ""
    on_stderr: bool = False
    """Whether the log has shown the message there."""


def exit_status_of(crawler: Crawler) -> ExitStatus:
    try:
        refusal = crawler.get_extension(Refusal)
        final = refusal or crawler.get_extension(Ending)
    except RuntimeError:
        return ExitStatus(1)
    if final is None:
        return ExitStatus(0)
    settings = crawler.settings
    shown_from = settings["LOG_LEVEL"]
    if isinstance(shown_from, str):
        shown_from = logging.getLevelNamesMapping().get(shown_from.upper(), 0)
    on_stderr = settings.getbool("LOG_ENABLED") and not settings["LOG_FILE"] and final.level >= shown_from
    if not final.message:
        return ExitStatus(1, "The crawl was cut short, before its files were rewritten. The same command resumes.")
    failed = final.level >= logging.ERROR
    return ExitStatus(
        2 if refusal and refusal.reason == FinishReason.BAD_INPUT else int(failed), final.message, on_stderr
    )
