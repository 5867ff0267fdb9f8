"""Puts a seed's key into a request as it goes on the wire, and takes it out of all that comes back."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from scrapy import Request
from scrapy.http import Response

from focused.documents import Unreadable
from focused.engine.exchanges import exchange_of
from focused.engine.scrapy_internals import at_address
from focused.frontier.scope import Scope

_HANDLERS_LOG = logging.getLogger("scrapy.core.downloader.handlers.http11")


async def download_with_secrets(
    scope: Scope, download: Callable[[Request], Awaitable[Response]], request: Request
) -> Response:
    secrets = scope.query_secrets
    if (url := secrets.reveal(request.url)) == request.url:
        return await download(request)

    def hidden(text: object) -> str:
        return secrets.hide(request.url, str(text).encode(errors="replace")).decode()

    def hide_in_the_log(record: logging.LogRecord) -> bool:
        record.msg, record.args = hidden(record.getMessage()), ()
        return True

    _HANDLERS_LOG.addFilter(hide_in_the_log)
    try:
        response = await download(at_address(request, url))
    except Exception as error:
        error.args = tuple(hidden(it) if isinstance(it, str) else it for it in error.args)
        raise
    finally:
        _HANDLERS_LOG.removeFilter(hide_in_the_log)
    headers, body = response.headers.copy(), response.body
    for name, values in response.headers.items():
        headers[name] = [secrets.hide(request.url, value) for value in values]
    with suppress(Unreadable):
        content = exchange_of(request, response).content()
        # A PDF or a ZIP file would break if its length changed.
        if not content.startswith((b"%PDF", b"PK")) and (public := secrets.hide(request.url, content)) != content:
            body = public
            headers.pop("Content-Encoding", None)
            headers["Content-Length"] = str(len(body))
    return response.replace(url=request.url, headers=headers, body=body)
