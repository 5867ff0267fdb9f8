"""Scripts, which most pages of a site share."""

import time
from collections import OrderedDict

from scrapy.http import Response

_MOST_BYTES = 32 * 1024 * 1024
_BYTES_PER_ENTRY = 8192
_FRESH_SECONDS = 1800.0


class ScriptCache:
    """The least recently used go first."""

    def __init__(self, most_bytes: int = _MOST_BYTES) -> None:
        self._room = most_bytes
        self._entries: OrderedDict[str, tuple[float, Response]] = OrderedDict()

    def get(self, url: str) -> Response | None:
        expires, response = self._entries.get(url, (0.0, None))
        if expires <= time.monotonic():
            return None
        self._entries.move_to_end(url)
        return response

    def put(self, url: str, response: Response) -> None:
        passing = response.status >= 400 and response.status not in (404, 410)
        if passing or b"no-store" in b",".join(response.headers.getlist("Cache-Control")).lower():
            return
        self._drop(url)
        # A copy, without the request that led to it.
        self._entries[url] = time.monotonic() + _FRESH_SECONDS, response.replace(request=None)
        self._room -= len(response.body) + _BYTES_PER_ENTRY
        while self._room < 0:
            self._drop(next(iter(self._entries)))

    def _drop(self, url: str) -> None:
        if entry := self._entries.pop(url, None):
            self._room += len(entry[1].body) + _BYTES_PER_ENTRY
