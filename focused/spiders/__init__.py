"""The spider."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from scrapy import Spider
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from focused.items import page_item


class FocusedSpider(Spider):
    """Makes an item of each page. The frontier holds the seeds, and the middlewares find and score the links.

    Its keyword arguments are those of `scrapy crawl focused -a`: `topic` or `keywords`, `seeds`, `pages`, `out` and
    the others in docs/options.md. A subclass may add to the item:

        class WithServer(FocusedSpider):
            def parse(self, response):
                for item in super().parse(response):
                    yield item | {"server": response.headers.get("Server", b"").decode()}
    """

    name = "focused"

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        super().__init__(name, **arguments)
        self.argument_names = tuple(arguments)

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        settings.setdefault_in_component_priority_dict("ADDONS", load_object("focused.addon.Addon"), 0)

    def parse(self, response: Response) -> Iterator[Any]:
        from focused.documents import Document, normalise, parse_or_reason
        from focused.engine import meta

        found = response.request.meta if response.request else {}
        if (visit := found.get(meta.VISIT)) and visit.document:
            yield page_item(visit.url, visit.document, visit.exchange.fetched_at, visit.id)
        elif meta.LEASE not in found:
            # No crawl has read the response, as in `scrapy shell` or a unit test.
            url = normalise(response.url) or response.url
            parsed = parse_or_reason(
                url, response.body, (response.headers.get("Content-Type") or b"").decode("latin-1")
            )
            if isinstance(parsed, Document):
                yield page_item(url, parsed, datetime.now(UTC))
