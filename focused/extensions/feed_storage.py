"""Scrapy's storage for local feeds, with what is appended held back until its pages are committed."""

from typing import IO, Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FileFeedStorage

from focused.engine.feeds import Feeds
from focused.engine.services import Runtime

_OF_WHOLE_LINES = ("jsonlines", "jsonl", "jl", "csv")


class FileStorage(FileFeedStorage):
    def __init__(self, feeds: Feeds, uri: str, feed_options: dict[str, Any]) -> None:
        super().__init__(uri, feed_options=feed_options)
        self._feeds = feeds
        is_plain = not (feed_options.get("postprocessing") or feed_options.get("batch_item_count"))
        self._is_held = self.write_mode != "wb" and is_plain and feed_options.get("format") in _OF_WHOLE_LINES

    @classmethod
    def from_crawler(cls, crawler: Crawler, uri: str, *, feed_options: dict[str, Any] | None = None) -> Self:
        return cls(Runtime.of(crawler).feeds, uri, feed_options or {})

    def open(self, spider: Spider) -> IO[bytes]:
        file = super().open(spider)
        # A pipe or a device can't be read back.
        if not (self._is_held and file.seekable()):
            return file
        file.close()
        return self._feeds.hold(self.path)
