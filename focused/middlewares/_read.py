"""Reads each response once, for all that comes after, and scores its links."""

import logging
from collections.abc import Callable

from scrapy import Request
from scrapy.http import Response

from focused.documents import ReadingCancelled
from focused.engine import meta
from focused.engine.crawl import Crawl
from focused.engine.exchanges import NotForTheSpider, exchange_of
from focused.engine.meta import take_links
from focused.engine.processes import Readers
from focused.engine.recorder import Recorder
from focused.engine.services import Component
from focused.engine.steps import Steps
from focused.engine.thread import CrawlThread
from focused.errors import FocusedError
from focused.frontier.lease import Lease
from focused.frontier.visit import Result, Visit

logger = logging.getLogger(__name__)


class ReadMiddleware(Component):
    """Parses a page, and puts its `Visit` and its links, not yet scored, into `meta`.

    What is only the frontier's business stops here: robots.txt, assets, redirects, walls, and errors that
    will be retried.
    """

    needs = ("recorder", "crawl", "readers", "thread", "fail")

    def __init__(
        self, recorder: Recorder, crawl: Crawl, readers: Readers, thread: CrawlThread, fail: Callable[[Exception], None]
    ) -> None:
        self._recorder = recorder
        self._crawl = crawl
        self._readers = readers
        self._thread = thread
        self._fail = fail

    async def process_response(self, request: Request, response: Response) -> Response:
        lease = self._recorder.downloading(request)
        if lease is None:
            return response
        request.meta[meta.VISIT] = visit = self._visit(lease, request, response)
        try:
            request.meta[meta.VISIT] = visit = await self._read(visit)
        except ReadingCancelled:
            # As with a download that was cut short, the next run fetches it again.
            visit.result = Result.UNTRIED
            raise NotForTheSpider from None
        if visit.is_page:
            request.meta[meta.LINKS] = [*request.meta.get(meta.LINKS, ()), *visit.links]
            return response
        # A spider may want to hear of the error on a request of its own.
        failed = visit.result in (Result.MISSING, Result.BUSY, Result.BROKEN)
        if failed and lease.address.request and not self._crawl.will_retry(visit):
            return response
        raise NotForTheSpider

    def _visit(self, lease: Lease, request: Request, response: Response) -> Visit:
        wire, exchange = request.meta.get(meta.WIRE), exchange_of(request, response)
        exchange.fetched_at = wire.fetched_at if wire else exchange.fetched_at
        visit = Visit.answered(lease, exchange, self._crawl.options.retry_statuses)
        # Scrapy's HTTP cache may have asked whether its copy still holds, and answers with that.
        visit.wire = exchange if wire and wire.status == 304 != exchange.status else wire
        visit.seconds, visit.rendered = request.meta.get("download_latency", 0.0), "rendered" in response.flags
        visit.side_exchanges = request.meta.get(meta.RENDERED_WITH, ())
        return visit

    async def _read(self, visit: Visit) -> Visit:
        exchange, parsed = visit.exchange, None
        try:
            if visit.is_page and exchange:
                parsed = await self._readers.parse(visit.url, exchange.body, exchange.header("Content-Type"))
            # Pages that are further on go first. Otherwise all move in one wave, and the network idles meanwhile.
            return await self._thread.call(self._crawl.read, visit, parsed, can_wait=visit.is_page)
        except ReadingCancelled:
            raise
        except FocusedError as error:
            self._fail(error)
            visit.lose_to(error)
        except Exception as error:
            logger.exception("Could not read %s", visit.url)
            visit.lose_to(error)
        visit.document = None
        return visit


class LinkContextMiddleware(Component):
    """Scores each entry of `meta["focused_links"]`. With the page's verdict, the scores become priorities.

    A middleware with a lower number, or the spider, may then change the list. The frontier gets what is left in it.
    """

    needs = ("recorder", "steps", "thread")

    def __init__(self, recorder: Recorder, steps: Steps, thread: CrawlThread) -> None:
        self._recorder = recorder
        self._steps = steps
        self._thread = thread

    async def process_response(self, request: Request, response: Response) -> Response:
        visit, entries = request.meta.get(meta.VISIT), request.meta.get(meta.LINKS)
        if visit and entries and self._recorder.downloading(request):
            take_links(visit, entries)
            await self._thread.call(self._steps.score_links, visit)
            request.meta[meta.LINKS] = list(visit.links)
        return response
