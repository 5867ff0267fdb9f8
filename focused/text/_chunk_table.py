"""Looks up all the chunks of a long text at once, by a few array operations.

A dictionary makes an object of each chunk and then waits for memory several times, chunk after chunk.
"""

import threading
from collections.abc import Callable, Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

_SLOT_BITS = 18
_FIRST_BYTES = np.array([2 ** (8 * length) - 1 for length in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)


class ChunkTable:
    """A chunk's hash names its slot, which holds the hash and the term until another chunk takes it.

    The hash's last bit tells whether there is a term. A chunk of several terms is not kept.
    """

    def __init__(self) -> None:
        self._hashes, self._terms = np.zeros(2**_SLOT_BITS, np.uint64), np.empty(2**_SLOT_BITS, object)
        self._lock = threading.Lock()

    def terms(self, texts: Sequence[bytes], code: str, terms_of: Callable[[bytes], Sequence[str]]) -> list[list[str]]:
        """The terms of each text of spaced chunks, in the language `code`. `terms_of` is asked about new chunks."""
        data = b" ".join([b"", *texts, b" " * 16])
        in_chunk = np.frombuffer(data, np.uint8) != ord(" ")
        starts, ends = ((in_chunk[1:] != in_chunk[:-1]).nonzero()[0] + 1).reshape(-1, 2).T.copy()
        hashes = _hashes(data, starts, ends, hash(code) % 2**64)
        slots = (hashes >> (64 - _SLOT_BITS)).astype(np.intp)
        with self._lock:
            difference = self._hashes.take(slots) ^ hashes
            is_new, counts = difference > 1, (difference == 1).astype(np.intp)
            new = is_new.nonzero()[0]
            chunks = [data[start:end] for start, end in zip(starts[new].tolist(), ends[new].tolist(), strict=True)]
            found = list(map({chunk: terms_of(chunk) for chunk in set(chunks)}.__getitem__, chunks))
            counts[new] = list(map(len, found))
            terms, places = self._terms.take(slots.repeat(counts)), np.concatenate(([0], counts.cumsum()))
            terms[is_new.repeat(counts)] = np.fromiter(chain.from_iterable(found), object)
            none, one = new[counts[new] == 0], new[counts[new] == 1]
            self._hashes[slots[none]] = hashes[none]
            self._hashes[slots[one]], self._terms[slots[one]] = hashes[one] | 1, terms[places[one]]
        firsts = starts.searchsorted(np.cumsum([0, *(len(text) + 1 for text in texts)]))
        return [terms[first:last].tolist() for first, last in pairwise(places[firsts].tolist())]


def _hashes(data: bytes, starts: NDArray[np.intp], ends: NDArray[np.intp], salt: int) -> NDArray[np.uint64]:
    """An even number for each chunk. Its first sixteen bytes are read as two numbers, and Python hashes longer ones."""
    eights, lengths = np.ndarray(len(data) - 7, "<u8", data, strides=(1,)), ends - starts
    head = eights[starts] & _FIRST_BYTES.take(lengths, mode="clip")
    rest = eights[starts + 8] & _FIRST_BYTES.take(lengths - 8, mode="clip")
    long = (lengths > 16).nonzero()[0]
    spans = zip(starts[long].tolist(), ends[long].tolist(), strict=True)
    rest[long] = [hash(data[start:end]) % 2**64 for start, end in spans]
    rest = (rest ^ salt) * _ODD
    return np.asarray((rest ^ (rest >> 32) ^ head) * _ODD >> 1 << 1)
