"""Scrapy's requests and responses as the archive's exchanges, and back."""

from scrapy import Request
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from scrapy.utils.httpobj import urlparse_cached

from focused.archive import Exchange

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
