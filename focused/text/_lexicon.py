"""Looking up all the chunks of a long text at once.

A dictionary of 100,000 words fits no processor's cache, and Python waits for the memory at each word in turn. NumPy
asks for many rows of a table together, and makes no object of a word that it finds there.
"""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

Terms = str | tuple[str, ...]
"""What a chunk gives. One term is a plain string, and none an empty one."""
Reader = Callable[[bytes], Terms]
Indexes = NDArray[np.intp]

LONGEST_TEXT = 400_000
"""In bytes."""

_MOST_NUMBERS = 200_000
_SLOT_BITS = 18
_KEY_BYTES = 16
_HEAD, _TAIL, _LANGUAGE, _NUMBER = range(4)
# By a chunk's length, which of its first eight bytes and of its next eight belong to it.
_HEAD_MASKS = np.array([256 ** min(length, 8) - 1 for length in range(_KEY_BYTES + 1)], np.uint64)
_TAIL_MASKS = np.array([256 ** max(length - 8, 0) - 1 for length in range(_KEY_BYTES + 1)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Lexicon:
    """A cache of a fixed size. A chunk has one slot, and takes it over from whichever had it.

    Texts come as `separated` gives them. `language` is a number above 0 that stands for `read`, which is asked about
    the chunks that the table lacks.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._table = np.zeros((2**_SLOT_BITS, 4), np.uint64)
        self._terms = np.empty(_MOST_NUMBERS + LONGEST_TEXT // 2 + 1, object)
        self._first_seen = np.zeros(len(self._terms), np.intp)
        self._numbers: dict[Terms, int] = {"": 0}
        self._next_number = 1

    def count(self, text: bytes, language: int, read: Reader) -> Counter[Terms]:
        """In the order of first occurrence, and without the chunks that give no term."""
        with self._lock:
            _, numbers = self._look_up(text, language, read)
            # Of several values for one place, the last one stays.
            self._first_seen[numbers[::-1]] = np.arange(len(numbers) - 1, -1, -1)
            counts = np.bincount(self._first_seen.take(numbers))
            firsts = counts.nonzero()[0]
            found: Counter[Terms] = Counter()
            dict.update(found, zip(self._terms[numbers[firsts]].tolist(), counts[firsts].tolist(), strict=True))
            return found

    def split(self, texts: Sequence[bytes], language: int, read: Reader) -> list[list[Terms]]:
        """For each text, what its chunks give."""
        with self._lock:
            starts, numbers = self._look_up(b" ".join(texts), language, read)
            terms = self._terms[numbers].tolist()
        bounds = starts.searchsorted([0, *accumulate(len(text) + 1 for text in texts)]).tolist()
        return [terms[start:end] for start, end in pairwise(bounds)]

    def _look_up(self, text: bytes, language: int, read: Reader) -> tuple[Indexes, Indexes]:
        """Where each chunk that gives terms starts, and their number."""
        if self._next_number > _MOST_NUMBERS:
            self._table[:], self._terms[:] = 0, None
            self._numbers, self._next_number = {"": 0}, 1
        padded = b"".join((b" ", text, b" " * _KEY_BYTES))
        inside = np.frombuffer(padded, np.uint8) != ord(" ")
        edges = (inside[1:] != inside[:-1]).nonzero()[0]
        starts, ends = edges[::2], edges[1::2]
        lengths = ends - starts
        eights = np.ndarray(len(text) + 8, "<u8", padded, offset=1, strides=(1,))
        heads = eights[starts] & _HEAD_MASKS.take(lengths, mode="clip")
        tails = eights[starts + 8] & _TAIL_MASKS.take(lengths, mode="clip")
        slots = (((tails * _ODD ^ heads) + np.uint64(language)) * _ODD >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)
        rows = self._table.take(slots, axis=0)
        numbers = rows[:, _NUMBER].astype(np.intp)
        fits = lengths <= _KEY_BYTES
        known = (rows[:, _HEAD] == heads) & (rows[:, _TAIL] == tails) & (rows[:, _LANGUAGE] == language) & fits
        if len(missed := (~known).nonzero()[0]):
            spans = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
            numbers[missed] = [self._number(text[start:end], read) for start, end in spans]
            new = missed[fits[missed]]
            columns = heads[new], tails[new], np.full(len(new), language), numbers[new]
            self._table[slots[new]] = np.array(columns, np.uint64).T
        giving = numbers.nonzero()[0]
        return starts[giving], numbers[giving]

    def _number(self, chunk: bytes, read: Reader) -> int:
        terms = read(chunk)
        number = self._numbers.setdefault(terms, self._next_number)
        if number == self._next_number:
            self._terms[number] = terms
            # A long chunk uses up more numbers, so that they bound the memory too.
            self._next_number += 1 + len(chunk) // _KEY_BYTES
        return number
