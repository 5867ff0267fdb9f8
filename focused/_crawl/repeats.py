"""Addresses not worth a request, because their kind has only brought what the crawl already has."""

from focused._crawl.ledger import Ledger
from focused._crawl.scope import site_of
from focused.documents import url_shape
from focused.store import Address, Host, State, address_id

_REPLICAS_THAT_SHOW_A_MIRROR = 3
_WASTED_IN_A_ROW = 8


def _prefixes(url: str, other: str) -> tuple[str, str] | None:
    """What is left of two addresses without the path that they end in, if they share one."""
    ours, theirs = url.split("/"), other.split("/")
    shared = 0
    while min(len(ours), len(theirs)) - shared > 3 and ours[-1 - shared] == theirs[-1 - shared]:
        shared += 1
    return ("/".join(ours[:-shared]) + "/", "/".join(theirs[:-shared]) + "/") if shared else None


def note_page(ledger: Ledger, url: str, original: str | None, wasted: bool) -> None:
    """Learn from a page that is a replica of the one at `original`, or is `wasted` in another way, or neither."""
    repeats = ledger.store.repeats
    if original and (prefixes := _prefixes(url, original)):
        repeats.note_mirror(site_of(url), *prefixes)
        repeats.note_mirror(site_of(original), *reversed(prefixes))
    else:
        repeats.note_shape(url_shape(url), wasted or original is not None)


def repetition(ledger: Ledger, address: Address, host: Host) -> str | None:
    """Why fetching the address would bring nothing new."""
    store = ledger.store
    for prefix, twin_prefix in store.repeats.mirrors(address.host, _REPLICAS_THAT_SHOW_A_MIRROR):
        if address.url.startswith(prefix):
            twin = ledger.address(address_id(twin_prefix + address.url.removeprefix(prefix)))
            if twin and (twin.state == State.LEASED or store.pages.get(twin.id)):
                return "mirror of a page that was fetched"
            # Of two copies, the user wants the one on the site that they named.
            if twin and twin.state == State.WAITING and not host.seed and _has_a_seed(ledger, twin.host):
                return "mirror of a seed's site"
    if store.repeats.wasted(url_shape(address.url)) >= _WASTED_IN_A_ROW:
        return "trap: addresses like it bring nothing new"
    return None


def _has_a_seed(ledger: Ledger, name: str) -> bool:
    host = ledger.store.hosts.get(name)
    return host is not None and host.seed
