"""Scrapy's feeds: crawled text stays text, and a run leaves in each feed the items that the store has as sent."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import IO, Any, Self

from scrapy import Field, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exporters import CsvItemExporter, XmlItemExporter
from scrapy.extensions.feedexport import FeedSlot, FileFeedStorage, StdoutFeedStorage

from focused.engine import scrapy_internals
from focused.engine.crawl import Crawl
from focused.engine.feeds import Feeds
from focused.engine.recorder import Recorder
from focused.engine.services import Component, RunState, Runtime
from focused.engine.thread import CrawlThread
from focused.escaping import for_spreadsheet, for_xml
from focused.pipelines.stored_items import final_items
from focused.store import Fate

logger = logging.getLogger(__name__)

_OF_WHOLE_LINES = ("jsonlines", "jsonl", "jl", "csv")
_OF_ONE_DOCUMENT = ("json", "xml")
_NEW_EACH_TIME = re.compile(r"%\((time|batch_)")


@dataclass(eq=False)
class FeedFiller(Component):
    """At the start of a run, gives each feed what it lacks of the items that earlier runs sent on."""

    _crawler: Crawler
    _crawl: Crawl
    _feeds: Feeds
    _recorder: Recorder
    _thread: CrawlThread
    _state: RunState

    def __post_init__(self) -> None:
        self._crawler.signals.connect(self._fill, signals.feed_slots_initialized)

    async def _fill(self, slots: list[FeedSlot]) -> None:
        store, call = self._crawl.store, self._thread.call
        with self._state.failing_on_errors():
            empty = [slot for slot in slots if await call(self._prepare, slot)]
            batches = store.pages.batches([Fate.KEPT, Fate.UNREADABLE, Fate.INDEX])
            while empty and (batch := await call(next, batches, None)):
                items = await call(final_items, store, [page for page in batch if not page.waits])
                await scrapy_internals.export_to(self._crawler, empty, items)
                await call(self._recorder.save, await self._recorder.take_batch())

    def _prepare(self, slot: FeedSlot) -> bool:
        """Mend a file that is appended to, or set it aside. Tells whether the feed needs the earlier items."""
        storage, shared = slot.storage, self._crawl.store.shared
        starts_again = not (isinstance(storage, StdoutFeedStorage) or _NEW_EACH_TIME.search(slot.uri_template))
        has_items = False
        if isinstance(storage, FileFeedStorage):
            path = Path(storage.path)
            has_items = path.is_file() and path.stat().st_size > 0
            if has_items and storage.write_mode == "ab":
                is_torn = starts_again and self._feeds.mark(storage.path).exists()
                # A second document appended to the first would make both unreadable.
                if not (is_torn or (slot.format in _OF_ONE_DOCUMENT and not shared)):
                    self._feeds.mend(storage.path)
                    return False
                _set_aside(path)
        # A worker that joins others has its own share only.
        return starts_again and not self._crawl.options.recrawl and (has_items or not shared)


def _set_aside(path: Path) -> None:
    aside = next(name for number in count(1) if not (name := path.with_name(f"{path.name}.{number}")).exists())
    path.rename(aside)
    logger.warning("%s can't be appended to. It is written anew, and the earlier file is now %s.", path, aside.name)


class FileStorage(FileFeedStorage):
    """Appended lines are held back until their pages are committed. Any other file is marked until it is whole."""

    def __init__(self, feeds: Feeds, state: RunState, uri: str, feed_options: dict[str, Any]) -> None:
        super().__init__(uri, feed_options=feed_options)
        self._feeds = feeds
        self._state = state
        is_plain = not (feed_options.get("postprocessing") or feed_options.get("batch_item_count"))
        self._is_held = self.write_mode != "wb" and is_plain and feed_options.get("format") in _OF_WHOLE_LINES

    @classmethod
    def from_crawler(cls, crawler: Crawler, uri: str, *, feed_options: dict[str, Any] | None = None) -> Self:
        runtime = Runtime.of(crawler)
        return cls(runtime.feeds, runtime.state, uri, feed_options or {})

    def open(self, spider: Spider) -> IO[bytes]:
        file = super().open(spider)
        # A pipe or a device can't be read back.
        if self._is_held and file.seekable():
            file.close()
            return self._feeds.hold(self.path)
        self._feeds.mark(self.path).touch()
        return file

    def store(self, file: IO[bytes]) -> None:
        file.close()
        # After a failure, the file may have items whose pages were not committed.
        if not self._state.error:
            self._feeds.mark(self.path).unlink(missing_ok=True)


class CsvExporter(CsvItemExporter):
    def serialize_field(self, field: Mapping[str, Any] | Field, name: str, value: Any) -> Any:
        value = super().serialize_field(field, name, value)
        return for_spreadsheet(value) if isinstance(value, str) else value


class XmlExporter(XmlItemExporter):
    def serialize_field(self, field: Mapping[str, Any] | Field, name: str, value: Any) -> Any:
        value = super().serialize_field(field, name, value)
        return for_xml(value) if isinstance(value, str) else "" if value is None else value
