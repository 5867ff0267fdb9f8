"""Scrapy's feeds, with crawled text kept as text, and what is appended held back until its pages are committed."""

from collections.abc import Mapping
from typing import IO, Any, Self

from scrapy import Field, Spider
from scrapy.crawler import Crawler
from scrapy.exporters import CsvItemExporter, XmlItemExporter
from scrapy.extensions.feedexport import FileFeedStorage

from focused.engine.feeds import Feeds
from focused.engine.services import Runtime
from focused.escaping import for_spreadsheet, for_xml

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


class CsvExporter(CsvItemExporter):
    def serialize_field(self, field: Mapping[str, Any] | Field, name: str, value: Any) -> Any:
        value = super().serialize_field(field, name, value)
        return for_spreadsheet(value) if isinstance(value, str) else value


class XmlExporter(XmlItemExporter):
    def serialize_field(self, field: Mapping[str, Any] | Field, name: str, value: Any) -> Any:
        value = super().serialize_field(field, name, value)
        return for_xml(value) if isinstance(value, str) else "" if value is None else value
