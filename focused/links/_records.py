"""How groups of addresses have turned out, in tables of a fixed size."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from focused.links._evidence import KEYS_OF_THE_LINK, KEYS_OF_THE_NAME, NUMBERS, Floats, Keys, Lesson, key

KEYS = ("site", "site_role", "role", "domain_role", *KEYS_OF_THE_LINK, *KEYS_OF_THE_NAME)
"""The groups of an address. Links from other sites have roles of their own, and a domain is what a site's name ends in,
such as `github.io`. `own_list` holds the entries of the list that the address itself is a page of."""
_SITE, _LIST, _OWN_LIST = map(KEYS.index, ("site", "list", "own_list"))
_OF_A_ROLE = [NUMBERS.index(name) for name in ("page_number", "foreign", "blogroll", "keywords")]
BLOGROLL = 2
"""A list with more front pages of other sites than this is a blogroll."""

TRIED, FETCHED, RELEVANT, LISTINGS, TOPICAL, LED, RECENT, RECENT_RELEVANT = range(8)
"""A record's columns: requests; pages among them; the sum of their scores; listings among them; how much they touched
on the topic; their credit for the relevant pages that they led to; and the last few pages' number and scores."""
HUB_DECAY = 0.6
"""A page that leads to n relevant ones is worth 1 - HUB_DECAY ** n of a relevant page."""

_GROUP_SLOTS, _PAGE_SLOTS = 48_000, 4000
# With each request older results fade, so that a site or a list that has run dry is noticed.
_GROUP_FADING = np.array([1 - 1 / 80] * RECENT + [0.85] * 2, np.float32)
_CRAWL_FADING = 1 - 1 / 600
_FAILURE = np.eye(8, dtype=np.float32)[TRIED]


@lru_cache(4096)
def _site_keys(host: str) -> tuple[int, int]:
    site = host.removeprefix("www.")
    return key("site", site), key("domain", site.partition(".")[2])


def keys_of(hosts: Sequence[str], table: np.ndarray) -> Keys:
    """A row of `KEYS` for each row of evidence. The host is given, since a redirect's target inherits evidence."""
    sites, domains = np.fromiter(chain.from_iterable(map(_site_keys, hosts)), np.uint32).reshape(-1, 2).T
    paginated, foreign, blogroll, matches = (table["numbers"][:, _OF_A_ROLE] > (0, 0.99, BLOGROLL, 0)).T
    roles = (1 + 16 * table["role"] + 8 * matches + 4 * paginated + foreign * (1 + blogroll)).astype(
        np.uint32
    ) * np.uint32(0x9E3779B1)
    return np.column_stack((sites, sites ^ roles, roles, domains ^ roles, table["link_keys"], table["name_keys"]))


class Records:
    """A group that needs a taken slot takes it over, so the tables hold the groups that were met last."""

    def __init__(self) -> None:
        self._owners = np.zeros(_GROUP_SLOTS, "<u4")
        self._records = np.zeros((_GROUP_SLOTS, 8), "<f4")
        # To pass credit back, a fetched page is remembered by its list, and a site's first page by the site too.
        self._pages = np.zeros(_PAGE_SLOTS, "<u4")
        self._page_keys = np.zeros((_PAGE_SLOTS, len(KEYS)), "<u4")
        self._page_credit = np.zeros(_PAGE_SLOTS, "<f4")
        self.total = np.array([2.2, 2.0, 0.6, 0.2, 0.8, 0.2, 0, 0], "<f4")
        """The record of the whole crawl, started from a guess."""
        self.arrays = [self._owners, self._records, self._pages, self._page_keys, self._page_credit, self.total]

    def of(self, keys: Keys) -> Floats:
        """A record for each key. That of an unknown group is empty."""
        slots = keys % _GROUP_SLOTS
        # Slot 0 is that of no group, and stays empty.
        records: Floats = self._records.take(slots * (self._owners.take(slots) == keys), axis=0)
        return records

    def add(self, keys: Keys, lesson: Lesson) -> bool:
        """Tells whether its site had given no page yet."""
        site, holder, own_list = keys.item(_SITE), keys.item(_LIST), keys.item(_OWN_LIST)
        keys[_OWN_LIST] = 0
        records, result = self.of(keys), _FAILURE
        is_first = not records[_SITE, FETCHED]
        if lesson.outcome != "dead":
            score = 0.0 if lesson.listing else lesson.score
            result = np.array([1, 1, score, lesson.listing, lesson.score**0.5, 0, 1, score], np.float32)
            for page in (own_list, site) if is_first else (own_list,):
                slot = page % _PAGE_SLOTS
                self._pages[slot], self._page_keys[slot], self._page_credit[slot] = page, keys, 0
        slots = keys % _GROUP_SLOTS
        self._owners[slots], self._records[slots] = keys, records * _GROUP_FADING + result
        self._records[0] = 0
        self.total[:] = self.total * _CRAWL_FADING + result
        if lesson.relevant and not lesson.listing:
            for page in (holder, site):
                self._credit(self._credit(page, 1.0), 0.5)
        return is_first

    def _credit(self, page: int, weight: float) -> int:
        """The page led to a relevant one. Each further one counts for less. Gives the list that led to the page."""
        slot = page % _PAGE_SLOTS
        if not page or self._pages.item(slot) != page:
            return 0
        keys = self._page_keys[slot]
        if (gain := weight * (1 - HUB_DECAY) * (1 - self._page_credit.item(slot))) > 0.02:
            self._page_credit[slot] += gain
            self.total[LED] += gain
            slots = keys % _GROUP_SLOTS
            self._records[slots[(self._owners[slots] == keys) & (slots > 0)], LED] += gain
        return int(keys[_LIST])
