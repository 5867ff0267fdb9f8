"""How groups of addresses have turned out, in tables of a fixed size."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from focused.links._evidence import BESTS, KEYS_OF_THE_LINK, KEYS_OF_THE_NAME, MEANS, OF_THE_NAME, Floats, key

Keys = NDArray[np.uint32]

KEYS = ("site", "site_role", "site_match", "role", *KEYS_OF_THE_LINK, *KEYS_OF_THE_NAME)
"""The groups of an address. `site_role` holds its site's addresses of the same role, and `site_match` those whose
names match the topic as much. `own_list` holds the entries of the list that the address itself is a page of."""
SITE, _LIST, _OWN_LIST = map(KEYS.index, ("site", "list", "own_list"))
_FOREIGN, _BEST_ANCHOR, _PAGE_NUMBER = (
    MEANS.index("foreign"),
    BESTS.index("best_anchor"),
    OF_THE_NAME.index("page_number"),
)

TRIED, FETCHED, RELEVANT, LISTINGS, LED, TOPICAL, RECENT, RECENT_RELEVANT = range(8)
"""A record's columns: requests; pages among them; the sum of their scores; listings among them; their credit for the
relevant pages that they led to; how much they touched on the topic; and the last few pages' number and scores."""

HUB_DECAY = 0.6
"""A page that leads to n relevant ones is worth 1 - HUB_DECAY ** n of a relevant page."""

_GROUP_SLOTS, _PAGE_SLOTS = 2**17, 2**12
# Older results fade, so that a site or a list that has run dry is noticed. The memories are numbers of requests.
_GROUP_MEMORY, _CRAWL_MEMORY = 60, 600
_GROUP_RECENCY, _CRAWL_RECENCY = 0.85, 0.94
_SPREAD = np.uint32(0x9E3779B1)


@lru_cache(4096)
def _site_key(host: str) -> int:
    return key("site", host.removeprefix("www."))


def keys_of(hosts: Sequence[str], table: np.ndarray) -> Keys:
    """A row of `KEYS` for each row of evidence. The host is given, since a redirect's target inherits evidence."""
    keys = np.empty((len(hosts), len(KEYS)), np.uint32)
    keys[:, SITE] = sites = np.fromiter(map(_site_key, hosts), np.uint32, len(hosts))
    roles = (1 + 2 * table["role"] + (table["name"][:, _PAGE_NUMBER] > 0)) * _SPREAD
    matches = np.maximum(table["bests"][:, _BEST_ANCHOR], table["name"][:, 0]) > 0.5
    keys[:, 1], keys[:, 2] = sites ^ roles, sites + matches + 1
    keys[:, 3] = roles + (table["means"][:, _FOREIGN] > 0.5)
    keys[:, _LIST:_OWN_LIST], keys[:, _OWN_LIST:] = table["link_keys"], table["name_keys"]
    return keys


class Records:
    """A group that needs a taken slot takes it over, so the tables hold the groups that were met last."""

    def __init__(self) -> None:
        self._owners = np.zeros(_GROUP_SLOTS, "<u4")
        self._records = np.zeros((_GROUP_SLOTS, 8), "<f4")
        # To pass credit back, a fetched page is remembered by its list, and a site's first page by the site too.
        self._pages = np.zeros(_PAGE_SLOTS, "<u4")
        self._page_keys = np.zeros((_PAGE_SLOTS, len(KEYS)), "<u4")
        self._page_credit = np.zeros(_PAGE_SLOTS, "<f4")
        self.total = np.array([2.2, 2.0, 0.6, 0.2, 0.2, 0.8, 2.0, 0.6], "<f4")
        """The record of the whole crawl, started from a guess."""

    @property
    def arrays(self) -> list[NDArray[np.generic]]:
        return [self._owners, self._records, self._pages, self._page_keys, self._page_credit, self.total]

    def of(self, keys: Keys) -> Floats:
        """A record for each key. That of an unknown group is empty."""
        slots = keys % _GROUP_SLOTS
        # Slot 0 is that of no group, and is never written.
        records: Floats = self._records.take(slots * (self._owners.take(slots) == keys), axis=0)
        return records

    def add_failure(self, keys: Keys) -> None:
        self._add(keys, (1, 0, 0, 0, 0, 0, 0, 0))

    def add_page(self, keys: Keys, score: float, listing: bool, relevant: bool) -> bool:
        """Tells whether it is its site's first page."""
        is_first = not self.of(keys[SITE])[FETCHED]
        if relevant and not listing:
            for way in (keys[_LIST],) if is_first else (keys[_LIST], keys[SITE]):
                self._credit(self._credit(int(way), 1.0), 0.5)
        for page in (keys[_OWN_LIST], keys[SITE]) if is_first else (keys[_OWN_LIST],):
            slot = page % _PAGE_SLOTS
            self._pages[slot], self._page_keys[slot], self._page_credit[slot] = page, keys, 0
        own = 0.0 if listing else score
        self._add(keys, (1, 1, own, listing, 0, score**0.5, 1, own))
        return is_first

    def _credit(self, page: int, weight: float) -> int:
        """The page led to a relevant one. Each further one counts for less. Gives the list that led to the page."""
        slot = page % _PAGE_SLOTS
        if not page or self._pages[slot] != page:
            return 0
        if (gain := weight * (1 - HUB_DECAY) * (1 - float(self._page_credit[slot]))) > 0.02:
            self._page_credit[slot] += gain
            self._add(self._page_keys[slot], (0, 0, 0, 0, gain, 0, 0, 0))
        return int(self._page_keys[slot, _LIST])

    def _add(self, keys: Keys, result: tuple[float, ...]) -> None:
        joined = keys % _GROUP_SLOTS != 0
        joined[_OWN_LIST] = False
        keys = keys[joined]
        records, slots = self.of(keys), keys % _GROUP_SLOTS
        if result[TRIED]:
            records[:, :RECENT] *= _GROUP_MEMORY / np.maximum(records[:, :1], _GROUP_MEMORY)
            self.total[:RECENT] *= min(1.0, _CRAWL_MEMORY / self.total[TRIED])
        if result[RECENT]:
            records[:, RECENT:] *= _GROUP_RECENCY
            self.total[RECENT:] *= _CRAWL_RECENCY
        added = np.array(result, np.float32)
        self._owners[slots], self._records[slots] = keys, records + added
        self.total += added
