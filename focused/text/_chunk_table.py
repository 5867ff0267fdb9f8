"""Looks up all the chunks of a long text at once.

A dictionary makes an object of each chunk and then waits for memory several times, chunk after chunk. With arrays the
waits overlap, which is several times as fast.
"""

import threading
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Terms = str | tuple[str, ...]

_SLOT_BITS = 17
_LONGEST_CHUNK = 16
_MASKS = np.array([2 ** (8 * min(length, 8)) - 1 for length in range(_LONGEST_CHUNK + 2)], np.uint64)
_HIGH_MASKS = _MASKS[np.maximum(np.arange(len(_MASKS)) - 8, 0)]
_ODD = np.uint64(0x9E3779B97F4A7C15)
_LOW, _HIGH, _LANGUAGE, _COUNT = range(4)


class ChunkTable:
    """Each chunk has one slot, which holds its bytes and its terms until another chunk takes it."""

    def __init__(self) -> None:
        self._rows = np.zeros((2**_SLOT_BITS, 4), np.uint64)
        self._terms = np.empty(2**_SLOT_BITS, object)
        self._languages: dict[str, int] = {}
        self._lock = threading.Lock()

    def terms(self, texts: Sequence[bytes], language: str, terms_of: Callable[[bytes], Terms]) -> list[list[str]]:
        """The terms of each text, whose chunks have spaces between them. `terms_of` is asked about the new ones."""
        data = b" ".join([b"", *texts, b" " * _LONGEST_CHUNK])
        in_chunk = np.frombuffer(data, np.uint8) != ord(" ")
        edges = np.flatnonzero(in_chunk[1:] != in_chunk[:-1]) + 1
        starts, ends = edges[::2], edges[1::2]
        with self._lock:
            found, counts = self._look_up(data, starts, ends, language, terms_of)
        terms, places = found.repeat(counts).tolist(), np.concatenate(([0], counts.cumsum()))
        several = np.flatnonzero(counts > 1)
        for place, own in zip(places[several].tolist(), found[several].tolist(), strict=True):
            terms[place : place + len(own)] = own
        if len(texts) == 1:
            return [terms]
        firsts = starts.searchsorted(np.cumsum([0, *(len(text) + 1 for text in texts)]))
        return [terms[first:last] for first, last in pairwise(places[firsts].tolist())]

    def _look_up(
        self,
        data: bytes,
        starts: NDArray[np.intp],
        ends: NDArray[np.intp],
        language: str,
        terms_of: Callable[[bytes], Terms],
    ) -> tuple[NDArray[np.object_], NDArray[np.intp]]:
        """The terms of each chunk, and how many they are."""
        eights = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
        lengths = np.minimum(ends - starts, _LONGEST_CHUNK + 1)
        low, high = eights[starts] & _MASKS.take(lengths), eights[starts + 8] & _HIGH_MASKS.take(lengths)
        number = np.uint64(self._languages.setdefault(language, len(self._languages)))
        slots = ((((high + number) * _ODD ^ low) * _ODD) >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)
        rows, found, fits = self._rows.take(slots, axis=0), self._terms.take(slots), lengths <= _LONGEST_CHUNK
        counts = rows[:, _COUNT].astype(np.intp)
        is_held = (rows[:, _LOW] == low) & (rows[:, _HIGH] == high) & (rows[:, _LANGUAGE] == number) & fits
        if len(new := np.flatnonzero(~is_held)):
            terms = [
                terms_of(data[start:end]) for start, end in zip(starts[new].tolist(), ends[new].tolist(), strict=True)
            ]
            found[new] = np.fromiter(terms, object, len(terms))
            counts[new] = [len(own) if type(own) is tuple else own != "" for own in terms]
            taken, first = np.unique(slots[new := new[fits[new]]], return_index=True)
            new = new[first]
            columns = low[new], high[new], np.full(len(new), number), counts[new].astype(np.uint64)
            self._rows[taken], self._terms[taken] = np.column_stack(columns), found[new]
        return found, counts
