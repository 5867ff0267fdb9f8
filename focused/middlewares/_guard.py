"""Keeps links, redirects and DNS answers from leading the crawler into private networks."""

import asyncio
from dataclasses import dataclass
from typing import Any

from scrapy import Request
from scrapy.exceptions import CannotResolveHostError
from scrapy.http import Response
from scrapy.utils.httpobj import urlparse_cached

from focused.documents import host_of, normalise
from focused.engine import meta
from focused.engine.exchanges import Refused
from focused.engine.recorder import Recorder
from focused.engine.services import Component
from focused.frontier.guard import Guard
from focused.options import Options
from focused.store import Note


class _Resolution:
    """Twisted's IResolutionReceiver."""

    def __init__(self) -> None:
        self.done: asyncio.Future[list[str]] = asyncio.get_running_loop().create_future()
        self._ips: list[str] = []

    def resolutionBegan(self, resolution: Any) -> None:
        pass

    def addressResolved(self, address: Any) -> None:
        self._ips.append(address.host)

    def resolutionComplete(self) -> None:
        if not self.done.done():
            self.done.set_result(self._ips)


@dataclass(eq=False)
class AddressGuardMiddleware(Component):
    """Refuses a host whose IP is private.

    It asks the reactor's own resolver, whose cache then gives the connection the very answer that was checked.
    """

    _guard: Guard
    _recorder: Recorder
    _options: Options

    async def process_request(self, request: Request) -> None:
        lease = self._recorder.downloading(request)
        # The user named the web archive. That doesn't open its host to links.
        if self._options.replay or (lease and lease.capture_url):
            return
        url = normalise(request.url)
        if url is None:
            raise Refused("no http or https address")
        guard, host = self._guard, host_of(url)
        if not guard.allows_name(host):
            raise Refused(Note.PRIVATE)
        if host in guard.trusted_hosts or request.meta.get("proxy") or ":" in host:
            return
        from twisted.internet import reactor

        resolution = _Resolution()
        reactor.nameResolver.resolveHostName(resolution, urlparse_cached(request).hostname)
        ips = await resolution.done
        if not ips:
            raise CannotResolveHostError(host)
        if not all(map(guard.allows_ip, ips)):
            raise Refused(Note.PRIVATE)
        request.meta["focused_resolved"] = True

    def process_response(self, request: Request, response: Response) -> Response:
        """Without a DNS cache the name is resolved twice, and the second answer may differ."""
        checked = request.meta.pop("focused_resolved", False)
        if checked and response.ip_address and not self._guard.allows_ip(str(response.ip_address)):
            request.meta.pop(meta.WIRE, None)
            raise Refused(Note.PRIVATE)
        return response
