"""Scrapy's responses and download errors in the crawl's terms, and an archive's exchanges as responses."""

from scrapy import Request, exceptions
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from scrapy.utils.httpobj import urlparse_cached
from twisted.internet.error import ConnectError, ConnectingCancelledError

from focused.archive import Exchange
from focused.frontier.visit import Result
from focused.store import Note

# Scrapy's flags for a body that is not whole, and WARC's word for each.
_TRUNCATIONS = {"dataloss": "disconnect", "download_stopped": "unspecified"}


def _pairs(headers: Headers) -> list[tuple[str, str]]:
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, values in headers.items() for value in values]


def exchange_of(request: Request, response: Response) -> Exchange:
    return Exchange(
        request.url,
        response.status,
        _pairs(response.headers),
        response.body,
        method=request.method,
        request_headers=[("Host", urlparse_cached(request).netloc), *_pairs(request.headers)],
        request_body=request.body,
        # Behind a proxy the peer is not the site.
        ip_address=str(response.ip_address) if response.ip_address and not request.meta.get("proxy") else None,
        protocol=response.protocol or "HTTP/1.1",
        truncated=next((reason for flag, reason in _TRUNCATIONS.items() if flag in response.flags), None),
    )


def response_of(exchange: Exchange) -> Response:
    headers = Headers()
    for name, value in exchange.headers:
        headers.appendlist(name.encode("latin-1", "replace"), value.encode("latin-1", "replace"))
    kind = responsetypes.from_args(headers=headers, url=exchange.url, body=exchange.body)
    return kind(exchange.url, status=exchange.status, headers=headers, body=exchange.body)


class Refused(exceptions.IgnoreRequest):
    """The crawl's own rules hold the request back. The message is the recorded reason."""


class NotForTheSpider(exceptions.IgnoreRequest):
    """The response is recorded, and there is nothing in it for the spider."""


def classified(error: BaseException, answered: bool) -> tuple[Result, str]:
    """Reasons are few and fixed, so that they can be counted, and hold no address or password."""
    text = str(error)
    if isinstance(error, Refused):
        return Result.REFUSED, text
    if isinstance(error, exceptions.DownloadCancelledError) or "DOWNLOAD_MAXSIZE" in text:
        return Result.TOO_LARGE, "larger than DOWNLOAD_MAXSIZE"
    if isinstance(error, exceptions.IgnoreRequest):
        return Result.REFUSED, "ignored by a middleware"
    if isinstance(error, exceptions.CannotResolveHostError):
        return Result.UNREACHABLE, Note.NO_SUCH_HOST
    if isinstance(error, exceptions.DownloadConnectionRefusedError):
        return Result.UNREACHABLE, "connection refused"
    if isinstance(error, exceptions.DownloadTimeoutError | ConnectingCancelledError):
        return Result.STALLED, "timed out"
    if isinstance(error, ConnectError) or type(error).__name__ == "TunnelError":
        return Result.UNREACHABLE, "no connection"
    if "certificate" in text.lower() or "VerificationError" in text:
        return Result.UNREACHABLE, "certificate not valid (DOWNLOAD_VERIFY_CERTIFICATES=False accepts it)"
    if isinstance(error, exceptions.DownloadFailedError | exceptions.ResponseDataLossError):
        return Result.BROKEN, "connection broken"
    return Result.MISSING, f"{'body not readable' if answered else 'request failed'} ({type(error).__name__})"
