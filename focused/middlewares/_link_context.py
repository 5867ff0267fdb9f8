"""Scores a page's links by their anchors and the words around them."""

from dataclasses import replace

from scrapy import Request
from scrapy.http import Response

from focused.engine import meta
from focused.engine.link_entries import links_in
from focused.engine.services import Component
from focused.links import score_links


class LinkContextMiddleware(Component):
    """Scores each entry of `meta["focused_links"]`. With the page's verdict, the scores become priorities.

    A middleware with a lower number, or the spider, may then change the list. The frontier gets what is left in it.
    """

    async def process_response(self, request: Request, response: Response) -> Response:
        reading, entries = request.meta.get(meta.READING), request.meta.get(meta.LINKS)
        if reading and reading.document and entries and self._runtime.recorder.downloading(request):
            links = [entry.link for entry in links_in(entries, response.url, reading.document)]
            judge, document = self._runtime.crawl.judge, replace(reading.document, links=links)
            request.meta[meta.LINKS] = await self._runtime.call(score_links, judge, document)
        return response
