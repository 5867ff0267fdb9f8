"""Scrapy's HTTP handler, without the retry that Twisted makes on its own."""

from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler


class PoliteHandler(HTTP11DownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # When a kept-alive connection breaks, Twisted sends the request again at once, whatever the delay.
        self._pool.retryAutomatically = not crawler.settings.getfloat("DOWNLOAD_DELAY")
