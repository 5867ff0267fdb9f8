"""How groups of addresses, and pages with a given word, have turned out. All in tables of a fixed size."""

import numpy as np
from numpy.typing import NDArray

from focused.links._evidence import KEYS

Floats = NDArray[np.float32]
Keys = NDArray[np.uint32]

TRIED, FETCHED, RELEVANT, LED = range(4)
"""A record's columns: requests, pages among them, the sum of their scores, and the credit for what they led to."""

_GROUP_SLOTS, _TERM_SLOTS, _RECENT_SLOTS = 2**15, 2**17, 2**11
# Older results fade, so that a directory that has run dry is noticed.
_GROUP_MEMORY, _CRAWL_MEMORY = 60, 600
# A word in an anchor and the same word in an address are different groups.
_SALTS = np.array([1 + 2 * KEYS.index(kind) for kind in KEYS], np.uint32)


class Records:
    """A group that needs a taken slot takes it over, so the tables hold the groups that were met last."""

    def __init__(self) -> None:
        self._owners = np.zeros(_GROUP_SLOTS, "<u4")
        self._records = np.zeros((_GROUP_SLOTS + 1, 4), "<f4")
        self._recent_ids = np.zeros(_RECENT_SLOTS, "<i8")
        self._recent_keys = np.zeros((_RECENT_SLOTS, len(KEYS)), "<u4")
        self._recent_children = np.zeros(_RECENT_SLOTS, "<u4")
        self.total = np.array([2.2, 2.0, 0.6, 0.2], "<f4")
        """The record of the whole crawl, started from a guess."""

    @property
    def arrays(self) -> list[NDArray[np.generic]]:
        return [self._owners, self._records, self._recent_ids, self._recent_keys, self._recent_children, self.total]

    def of(self, keys: Keys) -> Floats:
        """A record for each key. That of an unknown group is empty."""
        salted = keys * _SALTS
        slots = salted >> 17
        return self._records.take(np.where(self._owners.take(slots) == salted, slots, _GROUP_SLOTS), axis=0)

    def add(self, keys: Keys, fetched: bool, score: float) -> None:
        result = np.array([1, fetched, score, 0], np.float32)
        self._add(keys, result)
        self.total *= min(1.0, _CRAWL_MEMORY / self.total[TRIED])
        self.total += result

    def remember(self, page: int, keys: Keys) -> None:
        """Keep a page's groups for a while, for `credit`."""
        slot = page % _RECENT_SLOTS
        self._recent_ids[slot], self._recent_keys[slot], self._recent_children[slot] = page, keys, 0

    def credit(self, page: int) -> None:
        """The page led to a relevant one. Each further one counts for less."""
        slot = page % _RECENT_SLOTS
        if self._recent_ids[slot] == page:
            self._recent_children[slot] += 1
            result = np.array([0, 0, 0, 1 / (1 + self._recent_children[slot])], np.float32)
            self._add(self._recent_keys[slot], result)
            self.total += result

    def _add(self, keys: Keys, result: Floats) -> None:
        records = self.of(keys)
        records *= _GROUP_MEMORY / np.maximum(records[:, TRIED, None], _GROUP_MEMORY)
        given = keys != 0
        salted = (keys * _SALTS)[given]
        self._owners[salted >> 17] = salted
        self._records[salted >> 17] = records[given] + result


class Vocabulary:
    """For each term, the fetched pages that hold it and the sum of their scores. Terms may share a slot."""

    def __init__(self) -> None:
        # Both numbers in one, so that a page's thousand terms take a single pass.
        self._terms = np.zeros(_TERM_SLOTS, "<c8")
        self.total = np.array([1.0, 0.3], "<f4")

    @property
    def arrays(self) -> list[NDArray[np.generic]]:
        return [self._terms, self.total]

    def of(self, keys: Keys) -> tuple[Floats, Floats]:
        found = self._terms.take(keys % _TERM_SLOTS)
        return found.real, found.imag

    def add(self, keys: Keys, score: float) -> None:
        self._terms[(keys % _TERM_SLOTS).astype(np.intp)] += complex(1, score)
        self._terms[0] = 0  # The key of no term.
        self.total += (1, score)
