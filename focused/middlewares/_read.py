"""Reads each response once, for all that comes after."""

import logging
from dataclasses import replace

from scrapy import Request
from scrapy.http import Response

from focused.documents import ReadingCancelled
from focused.engine import meta
from focused.engine.exchanges import exchange_of
from focused.engine.failures import NotForTheSpider
from focused.engine.services import Component
from focused.errors import FocusedError
from focused.frontier.download import Download, Result
from focused.frontier.lease import Lease
from focused.frontier.outcome import Reading
from focused.links import ScoredLink
from focused.store import Fate

logger = logging.getLogger(__name__)


class ReadMiddleware(Component):
    """Parses a page, and puts its document and its links, not yet scored, into `meta`.

    What is only the frontier's business stops here: robots.txt, assets, redirects, walls, and errors that
    will be retried.
    """

    async def process_response(self, request: Request, response: Response) -> Response:
        lease = self._runtime.recorder.downloading(request)
        if lease is None:
            return response
        download = await self._read(lease, request, response)
        if download.is_page(lease):
            return response
        # A spider may want to hear of the error on a request of its own.
        failed = download.result in (Result.MISSING, Result.BUSY, Result.BROKEN)
        if failed and lease.address.request and not self._runtime.crawl.will_retry(lease, download):
            return response
        raise NotForTheSpider

    async def _read(self, lease: Lease, request: Request, response: Response) -> Download:
        runtime, found = self._runtime, request.meta
        wire, exchange = found.get(meta.WIRE), exchange_of(request, response)
        exchange.fetched_at = wire.fetched_at if wire else exchange.fetched_at
        if wire and wire.status == 304 != exchange.status:
            # Scrapy's HTTP cache asked whether its copy still holds, and answers with that.
            wire = exchange
        download = replace(
            Download.answered(lease, exchange, runtime.options.retry_statuses),
            wire=wire,
            seconds=found.get("download_latency", 0.0),
            rendered="rendered" in response.flags,
            side_exchanges=found.get(meta.RENDERED_WITH, ()),
        )
        found[meta.DOWNLOAD] = download
        try:
            page = lease.address.url, exchange.body, exchange.header("Content-Type")
            is_page = download.is_page(lease)
            parsed = await runtime.processes.parse(*page, runtime.is_stopping) if is_page else None
            # Pages that are further on go first. Otherwise all move in one wave, and the network idles meanwhile.
            download, reading = await runtime.call(runtime.crawl.read, lease, download, parsed, can_wait=is_page)
        except ReadingCancelled:
            # As with a download that was cut short, the next run fetches it again.
            del found[meta.DOWNLOAD]
            raise NotForTheSpider from None
        except Exception as error:
            if isinstance(error, FocusedError):
                runtime.fail(error)
            else:
                logger.exception("Could not read %s", request.url)
            reading = Reading(fate=Fate.ERROR, reason=repr(error)[:300])
        found[meta.DOWNLOAD] = download
        if download.is_page(lease):
            links = reading.document.links if reading.document else ()
            found[meta.READING], found[meta.LINKS] = reading, [*found.get(meta.LINKS, ()), *map(ScoredLink, links)]
        return download
