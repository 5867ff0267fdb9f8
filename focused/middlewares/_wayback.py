"""A web archive's captures in place of the sites' own answers."""

from dataclasses import dataclass, replace

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from focused.archive import Memento, original_headers
from focused.engine import meta
from focused.engine.exchanges import Refused, exchange_of, response_of
from focused.engine.recorder import Recorder
from focused.engine.services import Component
from focused.options import Options

_SECONDS_AFTER_A_429 = 60


@dataclass(eq=False)
class WaybackMiddleware(Component):
    """With the `wayback` argument, turns a capture into the response that the original address once gave.

    Middlewares with a lower number, and the spider, get a response with the original address and headers. Its
    `request.url` is the address in the archive. With `at`, no other request may pass, so none reaches a live site.
    """

    _recorder: Recorder
    _options: Options

    def __post_init__(self) -> None:
        if not self._options.wayback:
            raise NotConfigured

    def process_request(self, request: Request) -> None:
        lease = self._recorder.downloading(request)
        if self._options.at and not (lease and lease.capture_url):
            raise Refused("with `at`, only the web archive is asked")

    def process_response(self, request: Request, response: Response) -> Response:
        lease = self._recorder.downloading(request)
        if lease is None or lease.capture_url is None:
            return response
        answer = exchange_of(request, response)
        if Memento.of(lease.capture_url, answer) is None:
            if response.status == 429:
                response.headers.setdefault("Retry-After", str(_SECONDS_AFTER_A_429))
            # The Wayback Machine's 403 for an excluded site would pass for a ban of the crawler. pywb says 451.
            cause = (answer.header("X-Archive-Wayback-Runtime-Error") or "").encode(errors="replace") + answer.body
            return response.replace(status=451) if answer.status == 403 and b"AccessControl" in cause else response
        if wire := request.meta.get(meta.WIRE):
            request.meta[meta.WIRE] = replace(wire, capture_of=lease.address.url)
        original = response_of(replace(answer, url=lease.address.url, headers=original_headers(answer.headers)))
        return original.replace(flags=response.flags, protocol=response.protocol)
