"""Every use of what Scrapy doesn't document, which is why pyproject.toml bounds its version.

tests/crawl/test_scrapy_internals.py fails if one changes.
"""

import ssl
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

import certifi
from scrapy import Request, Spider
from scrapy.core.downloader.contextfactory import _ScrapyClientContextFactory
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler, _LenientHTTPClientParser
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
from scrapy.extensions.feedexport import FeedExporter, FeedSlot
from scrapy.http import Response
from twisted.internet.interfaces import IOpenSSLClientConnectionCreator
from twisted.internet.ssl import CertificateOptions, optionsForClientTLS, trustRootFromCertificates
from twisted.web.client import BrowserLikePolicyForHTTPS
from zope.interface import implementer

PROXY_FROM_THE_ENVIRONMENT = "_scheme_proxy"
PROXY_META = ("_auth_proxy", PROXY_FROM_THE_ENVIRONMENT)
"""What Scrapy's proxy middleware notes in `meta`."""

_LONGEST_HEADER_LINE = 256 * 1024
"""As in Chromium. Twisted's own limit is 16 KB."""


def requests_in_progress(crawler: Crawler) -> set[Request]:
    """Those that have left the scheduler, until their callback or errback is done."""
    slot = crawler.engine._slot
    return slot.inprogress if slot else set()


def wrap_downloads(crawler: Crawler, wrapper: Callable[..., Any]) -> None:
    """Behind all middlewares, whichever the download handler. `wrapper` gets its function and the request."""
    handlers: Any = crawler.engine.downloader.handlers
    handlers.download_request_async = partial(wrapper, handlers.download_request_async)


def at_address(request: Request, url: str) -> Request:
    """A copy that shares the request's `meta`, into which the handler writes."""
    copy = request.replace(url=url)
    copy._meta = request.meta
    return copy


def item_processor(crawler: Crawler) -> object:
    return crawler.engine.scraper.itemproc


async def send_item(crawler: Crawler, item: Any, response: Response | None) -> None:
    """Process an item with Scrapy's usual signals, feeds and log lines."""
    scraper = crawler.engine.scraper
    if scraper.slot and response is None:
        # The pipelines are closing, so this has fired, and Scrapy would fire it again after the item.
        scraper.slot.closing = None
    await scraper.start_itemproc_async(item, response=response)


async def export_to(crawler: Crawler, slots: list[FeedSlot], items: Iterable[Any]) -> None:
    """Write items to some of the feeds only. Nothing else may be exported meanwhile."""
    exporter = crawler.get_extension(FeedExporter)
    assert exporter and crawler.spider
    every_slot, exporter.slots = exporter.slots, slots
    try:
        for item in items:
            await exporter.item_scraped(item, crawler.spider)
    finally:
        exporter.slots = every_slot


def is_tried_out(spider: Spider) -> bool:
    """Whether `scrapy parse`, `check` or `fetch` runs the spider. Each puts its own `start` into the spider's class."""
    return getattr(spider.start, "__module__", "").startswith("scrapy.commands.")


def keep_cookie_domains_offline() -> None:
    """At the first cookie Scrapy would download the public suffix list, and block. tldextract has a copy."""
    cookies._split_domain.suffix_list_urls = ()


def certificate_authorities() -> tuple[str, str | None]:
    """A file and a folder of them: the system's as Python finds them, or certifi's, as on Windows and macOS."""
    paths = ssl.get_default_verify_paths()
    return paths.cafile or certifi.where(), paths.capath


@implementer(IOpenSSLClientConnectionCreator)
class _Connector:
    """Twisted's connection checks the chain and the host's name. The context only says whom to trust."""

    def __init__(self, hostname: str, tls_options: dict[str, Any], context: Any) -> None:
        nobody = trustRootFromCertificates([])  # type: ignore[no-untyped-call]
        self._checking: Any = optionsForClientTLS(hostname, nobody, extraCertificateOptions=tls_options)
        self._context = context

    def clientConnectionForTLS(self, tlsProtocol: Any) -> Any:
        connection = self._checking.clientConnectionForTLS(tlsProtocol)
        connection.set_context(self._context)
        return connection


class _SharedTrust(BrowserLikePolicyForHTTPS):
    """Scrapy's own policy reads all the certificate authorities again for each connection."""

    def __init__(self, tls_options: dict[str, Any]) -> None:
        self._tls_options = tls_options

    @cached_property
    def _context(self) -> Any:
        context = CertificateOptions(**self._tls_options).getContext()
        context.load_verify_locations(*certificate_authorities())
        return context

    def creatorForNetloc(self, hostname: bytes, port: int) -> Any:
        return _Connector(hostname.decode("ascii"), self._tls_options, self._context)


class PoliteHandler(HTTP11DownloadHandler):
    """Scrapy's HTTP handler, with long headers, shared trust and no hidden retry."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        _LenientHTTPClientParser.MAX_LENGTH = _LONGEST_HEADER_LINE
        # When a kept-alive connection breaks, Twisted sends the request again at once, whatever the delay.
        self._pool.retryAutomatically = not crawler.settings.getfloat("DOWNLOAD_DELAY")
        policy: Any = self._contextFactory
        if type(policy) is _ScrapyClientContextFactory and policy._verify_certificates:
            self._contextFactory = _SharedTrust(policy._get_cert_options_kwargs())
