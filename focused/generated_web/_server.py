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
from focused.generated_web._pages import FORBIDDEN, Pages, loopback_address, named_origin, site_and_path

logger = logging.getLogger(__name__)

Intercept = Callable[[str, Mapping[str, str], asyncio.StreamWriter], Awaitable[bool | None]]
"""Given each request's address, headers and connection. It returns True if it has dealt with the request."""


class Request(NamedTuple):
    time: float
    url: str
    status: int
    """0 when `intercept` took the request."""


class Server:
    """Made by `GeneratedWeb.serve`, and running inside a `with` block."""

    def __init__(self, pages: Pages, latency: float, direct: bool, log: bool, intercept: Intercept | None) -> None:
        self._pages, self._latency, self._direct, self._logs = pages, latency, direct, log
        self.intercept = intercept
        self.log: list[Request] = []

    @property
    def proxy(self) -> str | None:
        """The value for `http_proxy`, or None when the sites are served directly."""
        return None if self._direct else f"http://127.0.0.1:{self._ports[0]}"

    def environment(self) -> dict[str, str]:
        """This process's environment, changed so that a child process reaches this web and no other proxy."""
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        return environment | ({"http_proxy": self.proxy, "https_proxy": self.proxy} if self.proxy else {})

    def address(self, url: str) -> str:
        """One of the web's addresses as this server spells it."""
        return re.sub(r"^http://site-(\d+)\.test", lambda match: self._origin(int(match[1])), url)

    def seeds(self, n: int = 3) -> list[str]:
        return self._pages.seeds(n, self._origin)

    def __enter__(self) -> Self:
        hosts = map(loopback_address, range(self._pages.sites)) if self._direct else ["127.0.0.1"]
        with ExitStack() as opened:
            try:
                listeners = [opened.enter_context(socket.create_server((host, 0))) for host in hosts]
            except OSError as error:
                fix = " Serve fewer sites, or serve them as a proxy (direct=False)." if self._direct else ""
                raise FocusedError(f"The generated web can't listen: {error.strerror}.{fix}") from None
            opened.pop_all()
        self._ports = [listener.getsockname()[1] for listener in listeners]
        self._stop: Future[None] = Future()
        # At its end, asyncio.run cancels the connections that are still open, and the hooks that hang.
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(listeners)], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set_result(None)
        self._thread.join()

    def _origin(self, site: int) -> str:
        return f"http://{loopback_address(site)}:{self._ports[site]}" if self._direct else named_origin(site)

    async def _serve(self, listeners: list[socket.socket]) -> None:
        servers = [await asyncio.start_server(self._talk, sock=listener, backlog=1024) for listener in listeners]
        await asyncio.wrap_future(self._stop)
        for server in servers:
            server.close()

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
            _send(writer, 400, "text/plain", "This is not an HTTP request.\n", with_body=True, close=True)
            return
        method, target, version = first.split(" ")
        await reader.readexactly(int(length))
        url = f"http://{headers.get('host', '')}{target}" if target.startswith("/") else target
        place, entry = len(self.log), Request(arrival, url, 0)
        if self._logs:
            self.log.append(entry)
        if not (self.intercept and await self.intercept(url, headers, writer)):
            status, content_type, text = self._response(url)
            if self.log[place : place + 1] == [entry]:  # unless the log is off, or was cleared meanwhile
                self.log[place] = Request(arrival, url, status)
            if self._latency:
                await asyncio.sleep(self._latency)
            close = version == "HTTP/1.0" or headers.get("connection", "").lower() == "close"
            _send(writer, status, content_type, text, with_body=method != "HEAD", close=close)
        if not writer.is_closing():
            await writer.drain()

    def _response(self, url: str) -> tuple[int, str, str]:
        if page := self._pages.find(url):
            return 200, "text/html", self._pages.html(page, self._origin)
        site, path = site_and_path(url)
        if not 0 <= site < self._pages.sites:
            return 502, "text/plain", "This server has only the generated sites, and forwards nothing.\n"
        if path == "/robots.txt":
            return 200, "text/plain", f"User-agent: *\nDisallow: {FORBIDDEN}\n"
        if path.startswith(FORBIDDEN):
            return 200, "text/html", "<!doctype html><title>Private</title><p>robots.txt forbids this page."
        return 404, "text/plain", "There is no such page.\n"


def _send(writer: asyncio.StreamWriter, status: int, kind: str, text: str, with_body: bool, close: bool) -> None:
    body = text.encode()
    head = (
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nContent-Type: {kind}; charset=utf-8\r\n"
        f"Content-Length: {len(body)}\r\nConnection: {'close' if close else 'keep-alive'}\r\n\r\n"
    )
    writer.write(head.encode() + (body if with_body else b""))
    if close:
        writer.close()
