"""One line in ADDONS gives a Scrapy project focused crawling."""

import gc
import inspect
import os
from importlib import import_module
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.utils.spider import DefaultSpider

from focused.blas import use_one_blas_thread
from focused.spiders import FocusedSpider


class Addon:
    """Applies to the `focused` spider and to any that has FOCUSED_TOPIC, `-a keywords=` or `-a about=`.

    In a project's settings.py:

        ADDONS = {"focused.addon.Addon": 0}
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def update_settings(self, settings: Settings) -> None:
        spider = self._crawler.spider
        # `scrapy shell` has no spider yet, and `scrapy fetch` a stand-in.
        if spider is None or isinstance(spider, DefaultSpider):
            return
        if isinstance(spider, FocusedSpider) or settings.get("FOCUSED_TOPIC") or _was_given_a_topic(spider):
            use_one_blas_thread(os.environ)
            # Importing makes many objects and no garbage.
            collects = gc.isenabled()
            gc.disable()
            try:
                # Scrapy's downloader inspects the stack as it is imported, which is slow deep inside our imports.
                import_module("scrapy.core.downloader.contextfactory")
                # Only a focused spider pays for this import.
                from focused.engine.opening import open_or_refuse

                open_or_refuse(self._crawler, spider, settings)
            finally:
                if collects:
                    gc.enable()

    def score(self, item: Any) -> float | None:
        """In a pipeline whose items have no `score` field: the built-in scorer's score of the item's page."""
        from focused.pipelines.chain import in_hand

        visit, _ = in_hand.get()
        return visit.verdict.score if visit and visit.verdict else None


def _was_given_a_topic(spider: Spider) -> bool:
    """A spider that declares `keywords` or `about` has a use of its own for it."""
    declared = {*dir(type(spider)), *inspect.signature(type(spider)).parameters}
    return any(isinstance(vars(spider).get(name), str) for name in {"keywords", "about"} - declared)
