"""A spider's own requests as JSON, so that their callbacks and meta survive a resume. No pickle."""

import json
import logging
import re
import secrets
from collections.abc import Sequence
from typing import Any

from scrapy import Request, Spider
from scrapy.utils.request import fingerprint

from focused.archive import request_holds_secret
from focused.documents import address_key, normalise
from focused.engine.credentials import Credentials, holds_secret, site_headers
from focused.engine.encoding import TAG, decoded, encoded
from focused.engine.meta import LEASE
from focused.engine.scrapy_internals import PROXY_META
from focused.frontier.lease import Follow
from focused.frontier.visit import Visit
from focused.options import Options
from focused.store import Address, Note, State, Store, address_id, stable_id

logger = logging.getLogger(__name__)

# What the crawl or Scrapy put into a request that a spider then copied.
_NOT_THE_SPIDERS = ("download_slot", "download_latency", "download_timeout", *PROXY_META)
_MAY_BE_LIFTED = (Note.BLOCKED, Note.DECLINED, Note.TOO_DEEP, Note.TUNNEL_ENDED)
_PRIORITY_SCALE, _HIGHEST_PRIORITY = 10**6, 10**9
_MEMORY_KEY = re.compile(rf'"{TAG}": "memory", "value": "(\w+)"'.encode())


def request_priority(address: Address) -> int:
    """`Request.priority` as the scheduler hands it out: a link's is up to a million, and a seed's above."""
    return round(_PRIORITY_SCALE * address.priority) + address.spider_priority


def _request_to_come(store: Store, id_: int) -> bytes:
    """The stored request of an address, or of where it redirects, if this run may still send it."""
    address = store.addresses.get(id_)
    if address and address.state == State.DONE and address.target:
        address = store.addresses.get(address_id(address.target))
    if address is None:
        return b""
    # `focused add` tries a failed seed again.
    done = address.state == State.DONE and not (address.seed and address.note)
    ruled_out = address.state == State.SHELVED and address.note not in _MAY_BE_LIFTED
    return b"" if done or ruled_out else address.request or b""


class StoredRequests:
    def __init__(self, spider: Spider, options: Options | None = None) -> None:
        self._options = options
        self._credentials = Credentials()
        self._spider = spider
        self._in_memory: dict[str, Any] = {}
        self._warned = False

    def follow(self, request: Request, start: bool, lent: dict[str, Any]) -> Follow | None:
        """None if it is for no http or https address. `lent` is the meta that the crawl gave its parent."""
        url = normalise(request.url)
        if url is None:
            return None
        # Scrapy marks start requests `dont_filter`, and a resume must still know them.
        if request.meta.pop("skip_dupefilter_once", False) or (request.dont_filter and not start):
            id_ = stable_id(secrets.token_hex())
        elif request.method != "GET" or request.body:
            id_ = stable_id(f"{address_key(url)} {fingerprint(request).hex()}")
        else:
            id_ = address_id(url)
        copied = request.meta.get(LEASE)
        dropped = (*lent, *_NOT_THE_SPIDERS, "is_start_request") if copied else ()
        inherited = copied and request.priority == request_priority(copied.address)
        priority = copied.address.spider_priority if copied and inherited else request.priority
        meta = {
            key: value for key, value in request.meta.items() if key not in dropped and not key.startswith("focused_")
        }
        of_its_site = site_headers(self._options, copied.address.url) if copied and self._options else {}
        fields: dict[str, Any] = {
            # The spider may mean the parameters that normalising drops. A password is not stored.
            "url": request.url != url and "@" not in request.url and request.url,
            "callback": self._method(request.callback),
            "errback": self._method(getattr(request.errback, "spiders_errback", request.errback)),
            "method": request.method != "GET" and request.method,
            "body": request.body and self._body(request),
            "headers": {
                name.decode("latin-1"): [value.decode("latin-1") for value in values]
                for name, values in request.headers.items()
                if name.title() != b"Proxy-Authorization" and name.decode("latin-1").title() not in of_its_site
            },
            "cookies": "Cookie" not in of_its_site and request.cookies,
            "meta": meta,
            "cb_kwargs": dict(request.cb_kwargs),
            "flags": list(request.flags),
        }
        if found := self._credentials.take_out(fields, url):
            fields["secrets"] = {"held": self._held(found) | {"optional": True}, "names": list(found)}
        for part in ("meta", "cb_kwargs"):
            fields[part] = {key: self._kept(key, value) for key, value in fields[part].items()}
        packed = json.dumps({key: value for key, value in fields.items() if value}).encode()
        return Follow(id_, url, packed, start, max(-_HIGHEST_PRIORITY, min(priority, _HIGHEST_PRIORITY)))

    def _body(self, request: Request) -> Any:
        is_secret = request_holds_secret(request.url, request.body)
        return self._remembered(request.body, "password or key") if is_secret else encoded(request.body)

    def _method(self, method: Any) -> Any:
        name = getattr(method, "__name__", "")
        return method and (name if getattr(self._spider, name, None) == method else self._remembered(method))

    def _kept(self, name: str, value: Any) -> Any:
        try:
            return self._remembered(value, "password or key") if holds_secret(name, value) else encoded(value)
        except (TypeError, RecursionError):
            return self._remembered(value)

    def _remembered(self, value: Any, what: str | None = None) -> dict[str, str]:
        if not self._warned:
            self._warned = True
            logger.warning(
                "A request holds a %s, which is not stored: it won't survive a resume.", what or type(value).__name__
            )
        return self._held(value)

    def _held(self, value: Any) -> dict[str, Any]:
        key = secrets.token_hex(8)
        self._in_memory[key] = value
        return {TAG: "memory", "value": key}

    def forget_spent(self, store: Store, visits: Sequence[Visit], requests: Sequence[Follow]) -> None:
        """After their commit, let go of what only memory held for requests that are done or were not new."""
        if not self._in_memory:
            return
        stored = [(it.id, it.request) for follows in (requests, *(it.follows for it in visits)) for it in follows]
        stored += [(it.lease.address.id, it.lease.address.request or b"") for it in visits]
        for id_, request in stored:
            if keys := set(_MEMORY_KEY.findall(request)):
                for key in keys.difference(_MEMORY_KEY.findall(_request_to_come(store, id_))):
                    self._in_memory.pop(key.decode(), None)

    def fields(self, stored: bytes, url: str) -> dict[str, Any]:
        """The arguments for `Request`. Raises LookupError if a part of them is no more."""

        def recalled(found: dict[str, Any]) -> Any:
            if found.get(TAG) != "memory":
                return decoded(found)
            return self._in_memory.get(found["value"]) if "optional" in found else self._in_memory[found["value"]]

        try:
            fields: dict[str, Any] = json.loads(stored, object_hook=recalled)
            for name in ("callback", "errback"):
                if isinstance(fields.get(name), str):
                    fields[name] = getattr(self._spider, fields[name])
            self._credentials.put_back(fields, url)
            headers = fields.get("headers", {})
            fields["headers"] = {name: [it.encode("latin-1") for it in values] for name, values in headers.items()}
        except (KeyError, AttributeError, TypeError, NameError, ImportError) as error:
            raise LookupError("the request's callback, meta or password did not survive the resume") from error
        return fields
