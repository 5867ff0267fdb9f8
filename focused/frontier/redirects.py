"""Where a redirect leads, and what of the request goes along."""

import json
from urllib.parse import quote, urldefrag, urljoin

from focused.archive import Exchange
from focused.documents import normalise, origin_of
from focused.frontier.ledger import Ledger
from focused.frontier.visit import Result, Visit
from focused.store import Address, State, address_id

_ASCII = "".join(map(chr, range(32, 127)))
_LONGEST_LOOP = 12
_LONGEST_COOKIES = 4096


def _location(exchange: Exchange) -> str:
    return quote((exchange.header("Location") or "").encode("latin-1", "replace"), safe=_ASCII)


def target_of(visit: Visit) -> str | None:
    exchange = visit.exchange
    return normalise(_location(exchange), exchange.url) if exchange and visit.result is Result.REDIRECTED else None


def follow(ledger: Ledger, address: Address, url: str) -> None:
    """The address stays the same row, and is asked for at `url`."""
    address.state, address.redirects = State.WAITING, address.redirects + 1
    ledger.move(address, url)


def exact_target(exchange: Exchange, target: str) -> str:
    """The target as the server spelt it, with the session id that normalising drops."""
    exact = urldefrag(urljoin(exchange.url, _location(exchange).strip().replace(" ", "%20"))).url
    return exact if exact.startswith(f"{origin_of(target)}/") else target


def is_a_loop(ledger: Ledger, start: Address) -> bool:
    address: Address | None = start
    for _ in range(_LONGEST_LOOP):
        address = ledger.addresses.get(address_id(address.redirects_to)) if address and address.redirects_to else None
        if address is start:
            return True
    return False


def next_request(request: bytes | None, exchange: Exchange, source: str, target: str) -> bytes | None:
    """A spider's callback and meta go along. Credentials stay with their origin, and so do the redirect's cookies."""
    fields = json.loads(request or b"{}")
    fields.pop("url", None)
    headers = fields.pop("headers", {})
    if exchange.status not in (307, 308):
        fields.pop("method", None)
        fields.pop("body", None)
    if origin_of(source) != origin_of(target):
        fields.pop("cookies", None)
        if secrets := fields.get("secrets"):
            secrets["names"] = [it for it in secrets["names"] if it[0] not in ("headers", "cookies")]
        headers = {name: value for name, value in headers.items() if name not in ("Authorization", "Cookie")}
    else:
        # Many sites redirect until a cookie that they set comes back.
        pairs = [*"; ".join(headers.get("Cookie", [])).split("; ")]
        pairs += [value.partition(";")[0] for name, value in exchange.headers if name.lower() == "set-cookie"]
        cookies = "; ".join({pair.partition("=")[0]: pair for pair in pairs if "=" in pair}.values())
        if cookies and cookies.isprintable() and len(cookies) <= _LONGEST_COOKIES:
            headers["Cookie"] = [cookies]
    if request and isinstance(fields.setdefault("meta", {}).setdefault("redirect_urls", []), list):
        fields["meta"]["redirect_urls"].append(source)
    return json.dumps(fields | {"headers": headers}).encode() if request or headers else None
