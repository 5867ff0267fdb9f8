"""Requests to one named service, and to no other host."""

import base64
import http.client
import json
import logging
import multiprocessing.pool
import re
import ssl
import time
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.error import URLError
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from focused import __version__
from focused.archive import Exchange
from focused.documents import Unreadable, normalise, origin_of

logger = logging.getLogger(__name__)

_MOST_BYTES = 5_000_000
_MOST_REDIRECTS = 5
_LONGEST_WAIT = 60.0


class ServiceError(Exception):
    """The service can't be used now. The message continues a sentence that begins with its name."""


class WrongKind(ServiceError):
    """Something answered, but not as this kind of service would."""


class Forbidden(WrongKind):
    """The answer was 403, which may mean the right address and a feature that is turned off."""


def json_object(answer: Exchange) -> dict[str, Any]:
    """The body's object, or an empty one if it holds none."""
    with suppress(ValueError, RecursionError):
        return value if isinstance(value := json.loads(answer.body), dict) else {}
    return {}


def with_parameters(url: str, parameters: Mapping[str, object]) -> str:
    base, _, query = url.partition("?")
    kept = [(name, value) for name, value in parse_qsl(query) if name not in parameters]
    return f"{base}?{urlencode([*kept, *parameters.items()])}"


class Client:
    tries = 3

    def __init__(self, address: str, user_agent: str | None, languages: str, delay: float, timeout: float) -> None:
        self._origin = origin_of(normalise(address) or address)
        self._delay, self._timeout = delay, timeout
        # SearXNG's limiter answers 429 unless a request accepts HTML, gzip and some language.
        self._headers = {
            "User-Agent": user_agent or f"focused/{__version__} (a focused web crawler, looking for seeds)",
            "Accept": "*/*, text/html",
            "Accept-Encoding": "gzip, deflate",
            "Accept-Language": languages,
        }
        if login := re.match(r"\w+://([^/?#]+)@", address):
            self._headers["Authorization"] = "Basic " + base64.b64encode(unquote(login[1]).encode()).decode()
        # Not build_opener: it adds handlers for file: and ftp:, and follows redirects anywhere.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.ProxyHandler())
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.HTTPSHandler(context=ssl.create_default_context()))
        self._ready_at = 0.0
        self._last: tuple[str, Exchange] | None = None

    def get(self, url: str) -> Exchange:
        # Reuse the last answer: detecting the service's kind has already sent the first query.
        if self._last is None or url not in (self._last[0], self._last[1].url):
            self._last = url, self._get_patiently(url)
        answer = self._last[1]
        if answer.status == 401:
            raise ServiceError("wants a password (401). Give it in the address, like https://user:password@host/")
        if answer.status == 403:
            raise Forbidden("refused the request (403)")
        if answer.status >= 300:
            raise (ServiceError if answer.status >= 500 else WrongKind)(f"answered with status {answer.status}")
        return answer

    def _get_patiently(self, url: str) -> Exchange:
        for tries in range(1, self.tries + 1):
            answer = self._follow(url)
            if (wait := self.pause_after(answer, tries)) is None:
                return answer
            with suppress(InvalidHeader, ValueError, OverflowError):
                wait = Retry().parse_retry_after(answer.header("Retry-After") or "")
            if wait > _LONGEST_WAIT:
                raise ServiceError(f"is busy or limits requests, and asks for a pause of {wait:.0f} s. Try again then")
            if tries < self.tries:
                logger.warning("The search service %s is busy. Waiting %.0f s.", self._origin, wait)
                self._ready_at = time.monotonic() + max(wait, self._delay)
        raise ServiceError(f"is busy or limits requests: it refused {tries} tries. Try again later")

    def pause_after(self, answer: Exchange, tries: int) -> float | None:
        """The seconds until the next try, unless the answer names them. None if the answer stands."""
        # MediaWiki reports its rate limit in the body, with status 200.
        code = error.get("code") if isinstance(error := json_object(answer).get("error"), dict) else None
        is_limited = answer.status == 429 or code in ("maxlag", "ratelimited", "cirrussearch-too-busy-error")
        return 5.0 * tries if is_limited or (answer.status == 503 and answer.header("Retry-After")) else None

    def _follow(self, url: str) -> Exchange:
        base = None
        for _ in range(_MOST_REDIRECTS + 1):
            base = self._on_named_host(url, base)
            time.sleep(max(0.0, self._ready_at - time.monotonic()))
            try:
                # A socket's timeout restarts with each byte and doesn't cover DNS, so a thread has the deadline.
                with multiprocessing.pool.ThreadPool(1) as thread:  # Unlike an executor's, it holds up no exit.
                    answer = thread.apply_async(self._fetch, [base]).get(self._timeout)
            except (multiprocessing.TimeoutError, OSError, http.client.HTTPException, ValueError, Unreadable) as error:
                raise ServiceError(self._describe(error)) from None
            self._ready_at = time.monotonic() + self._delay
            if answer.status not in (301, 302, 303, 307, 308) or not (url := answer.header("Location") or ""):
                return answer
        raise ServiceError("redirects without end")

    def _on_named_host(self, url: str, base: str | None) -> str:
        if (target := normalise(url, base)) is None:
            raise ServiceError("points to an address that is not http or https")
        named, asked = urlsplit(self._origin), urlsplit(target)
        if named.netloc.removeprefix("www.") != asked.netloc.removeprefix("www."):
            raise ServiceError(f"points to {origin_of(target)}, which you didn't name. Name that address to use it")
        # A service behind a TLS proxy often writes its own addresses with http.
        return asked._replace(scheme="https").geturl() if named.scheme == "https" else target

    def _fetch(self, url: str) -> Exchange:
        with self._opener.open(urllib.request.Request(url, headers=self._headers), timeout=self._timeout) as response:
            answer = Exchange(url, response.status, response.headers.items(), response.read(_MOST_BYTES + 1))
        answer.body = answer.content(_MOST_BYTES)
        return answer

    def _describe(self, error: Exception) -> str:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, Unreadable):
            return f"sent more than {_MOST_BYTES // 1_000_000} MB, or broken compression"
        if isinstance(cause, TimeoutError | multiprocessing.TimeoutError):
            return f"did not answer within {self._timeout:g} s"
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"has a certificate that isn't trusted ({cause.verify_message}). Set SSL_CERT_FILE for a private one"
        if isinstance(cause, OSError):
            return f"can't be reached ({cause.strerror or cause}). Check its address, and that it is running"
        # These errors may quote the proxy's address with its password.
        return "did not answer in HTTP. Check its address, and http_proxy if that is set"
