"""A keep-alive HTTP server on loopback, in a thread of its own."""

import asyncio
import logging
import os
import re
import socket
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from http import HTTPStatus
from typing import NamedTuple, Self

from focused.errors import FocusedError
from focused.generated_web._hosts import loopback_address, named_origin

logger = logging.getLogger(__name__)

Intercept = Callable[[str, Mapping[str, str], asyncio.StreamWriter], Awaitable[bool | None]]

_BACKLOG = 1024


class Response(NamedTuple):
    status: int
    content_type: str
    text: str


class Request(NamedTuple):
    time: float
    """`time.monotonic()` at its arrival."""
    url: str
    status: int
    """0 when `intercept` took the request."""


class Server:
    """Made by `GeneratedWeb.serve`, and running inside a `with` block."""

    log: list[Request]
    """The requests in order of arrival. It stays empty with `serve(log=False)`."""
    intercept: Intercept | None
    """Awaited first with each request's address, its headers (names in lower case) and the connection's writer.

    It returns True if it has dealt with the request. The connection stays open unless it closes the writer.
    """

    def __init__(
        self,
        respond: Callable[[str, Callable[[int], str]], Response],
        seeds: Callable[[int], list[str]],
        direct_sites: int,
        latency: float,
        log: bool,
        intercept: Intercept | None,
    ) -> None:
        self.log, self.intercept = [], intercept
        self._respond, self._seeds, self._direct_sites = respond, seeds, direct_sites
        self._latency, self._logging = latency, log
        self._ports: list[int] = []

    @property
    def proxy(self) -> str | None:
        """The value for `http_proxy`, or None when the sites are served directly."""
        return None if self._direct_sites else f"http://127.0.0.1:{self._ports[0]}"

    def environment(self) -> dict[str, str]:
        """This process's environment, changed so that a child process reaches this web and no other proxy."""
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        if self.proxy:
            environment.update(http_proxy=self.proxy, https_proxy=self.proxy)
        return environment

    def address(self, url: str) -> str:
        """One of the web's addresses as this server spells it."""
        return re.sub(r"^http://site-(\d+)\.test", lambda match: self._origin(int(match[1])), url)

    def seeds(self, n: int = 3) -> list[str]:
        return [self.address(url) for url in self._seeds(n)]

    def __enter__(self) -> Self:
        listening: Future[None] = Future()
        # At its end, asyncio.run cancels the connections that are still open, and the hooks that hang.
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(listening)], daemon=True)
        self._thread.start()
        listening.result()
        return self

    def __exit__(self, *exception: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def _origin(self, site: int) -> str:
        return f"http://{loopback_address(site)}:{self._ports[site]}" if self._direct_sites else named_origin(site)

    async def _serve(self, listening: Future[None]) -> None:
        self._loop, self._stop, self._ports = asyncio.get_running_loop(), asyncio.Event(), []
        addresses = [loopback_address(site) for site in range(self._direct_sites)] or ["127.0.0.1"]
        with ExitStack() as servers:
            try:
                for address in addresses:
                    listener = socket.create_server((address, 0))
                    servers.callback((await asyncio.start_server(self._talk, sock=listener, backlog=_BACKLOG)).close)
                    self._ports.append(listener.getsockname()[1])
            except OSError as error:
                fix = " Serve fewer sites, or serve them as a proxy (direct=False)." if self._direct_sites else ""
                listening.set_exception(FocusedError(f"The generated web can't listen: {error.strerror}.{fix}"))
            else:
                listening.set_result(None)
                await self._stop.wait()

    async def _talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # asyncio leaves Nagle's algorithm on for such listeners, and a hook that writes twice would wait 40 ms.
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            while not writer.is_closing():
                await self._exchange(reader, writer)
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError, ConnectionError):
            pass  # the client has gone
        except asyncio.CancelledError:
            writer.transport.abort()
        except Exception:
            logger.exception("The generated web failed on a request.")
        finally:
            writer.close()

    async def _exchange(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        first, *fields = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
        arrival = time.monotonic()
        headers = {name.lower(): value.strip() for name, _, value in (field.partition(":") for field in fields)}
        length = headers.get("content-length", "0")
        if first.count(" ") != 2 or not re.fullmatch(r"[0-9]{1,7}", length):
            _send(writer, Response(400, "text/plain", "This is not an HTTP request.\n"), with_body=True, close=True)
            return
        method, target, version = first.split(" ")
        await reader.readexactly(int(length))
        url = f"http://{headers.get('host', '')}{target}" if target.startswith("/") else target
        place, entry = len(self.log), Request(arrival, url, 0)
        if self._logging:
            self.log.append(entry)
        if not (self.intercept and await self.intercept(url, headers, writer)):
            response = self._respond(url, self._origin)
            if self.log[place : place + 1] == [entry]:  # unless the log is off, or was cleared meanwhile
                self.log[place] = Request(arrival, url, response.status)
            if self._latency:
                await asyncio.sleep(self._latency)
            close = version == "HTTP/1.0" or headers.get("connection", "").lower() == "close"
            _send(writer, response, with_body=method != "HEAD", close=close)
        if not writer.is_closing():
            await writer.drain()


def _send(writer: asyncio.StreamWriter, response: Response, with_body: bool, close: bool) -> None:
    body = response.text.encode()
    head = (
        f"HTTP/1.1 {response.status} {HTTPStatus(response.status).phrase}\r\n"
        f"Content-Type: {response.content_type}; charset=utf-8\r\nContent-Length: {len(body)}\r\n"
        f"Connection: {'close' if close else 'keep-alive'}\r\n\r\n"
    )
    writer.write(head.encode() + (body if with_body else b""))
    if close:
        writer.close()
