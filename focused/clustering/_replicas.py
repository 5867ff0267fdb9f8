"""Telling whether two pages are copies of one text."""

import hashlib
import math
import re
import zlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

# Stores keep the keys, so nothing that goes into one may change between releases.
_BANDS, _ROWS = 12, 3
_SHINGLE = 3
_FEWEST_WORDS = 8
_KEYED_CHARACTERS = 6000
_MULTIPLIERS = np.frombuffer(hashlib.shake_128(b"minhash").digest(8 * _BANDS * _ROWS), "<u8")[:, None] | np.uint64(1)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_ASCII_WORDS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
# In UTF-8: Latin-1 and general punctuation; and the letters of scripts without spaces (Thai to Burmese, Khmer, CJK).
_PUNCTUATION = re.compile(rb"\xc2[\xa0-\xbf]|\xe2[\x80\x81].", re.DOTALL)
_UNSPACED = re.compile(rb"(\xe0[\xb8-\xbf].|\xe1[\x80-\x82\x9e\x9f].|[\xe3-\xe9]..)", re.DOTALL)

# In a text shorter than this, one name or number may be all that the page is about.
_SHORT = 100
# The rest is per unit of cosine given up. At a threshold of 0.95, a copy may lack 35% of the shorter
# text's shingles, and two texts that each have a passage of their own of 40 words are different.
_MISSING_SHARE = 7
_OWN_PASSAGE = 800


def replica_keys(text: str, counts: Mapping[str, float]) -> list[int]:
    """MinHash band keys of a text's opening, as signed 64-bit numbers. Pages that share one may be replicas.

    A text of under 8 words, or with no terms, has none.
    """
    shingles = _shingles(text[:_KEYED_CHARACTERS])
    if not counts or not len(shingles):
        return []
    minima = (_MULTIPLIERS * shingles).min(axis=1)
    keys = np.arange(_BANDS, dtype=np.uint64)
    for row in minima.reshape(_ROWS, _BANDS):
        keys = _mixed(keys + row)
    return [int(key) for key in keys.view(np.int64)]


def is_replica(
    text_a: str, counts_a: Mapping[str, float], text_b: str, counts_b: Mapping[str, float], threshold: float = 0.95
) -> bool:
    """Whether the cosine of the terms reaches `threshold`, and the words also come in the same order.

    Cosine alone takes any two long pages of one narrow vocabulary for copies.
    """
    if _cosine(counts_a, counts_b) < threshold - 1e-9:
        return False
    shorter, longer = sorted((_shingles(text_a), _shingles(text_b)), key=len)
    if not len(shorter):
        return False
    missing, added = ~np.isin(shorter, longer), ~np.isin(longer, shorter)
    if len(shorter) < _SHORT:
        # A line added around a short text, such as a credit, leaves it the same text.
        return not missing.any() and (not added.any() or len(shorter) >= _SHORT // 4)
    slack = 1 - threshold
    if missing.mean() > min(_MISSING_SHARE * slack, 0.9):
        return False
    # Of a very small vocabulary, every run of three words occurs by chance; runs of twelve don't.
    if 1 - np.isin(_passages(shorter), _passages(longer)).mean() > min(2 * _MISSING_SHARE * slack, 0.98):
        return False
    return min(_longest_run(missing), _longest_run(added)) <= _OWN_PASSAGE * slack


def _cosine(a: Mapping[str, float], b: Mapping[str, float]) -> float:
    product = sum(a[term] * b[term] for term in a.keys() & b.keys())
    return product / (math.hypot(*a.values()) * math.hypot(*b.values())) if product else 0.0


def _shingles(text: str) -> Hashes:
    """A hash of each run of three words, in order."""
    data = text.lower().encode(errors="replace")
    if not data.isascii():
        data = b" ".join(_UNSPACED.split(_PUNCTUATION.sub(b" ", data)))
    words = data.translate(_ASCII_WORDS).split()
    if len(words) < _FEWEST_WORDS:
        return np.empty(0, np.uint64)
    hashes = np.fromiter(map(zlib.crc32, words), np.uint64, len(words))
    count = len(words) - _SHINGLE + 1
    shingles = hashes[:count]
    for shift in range(1, _SHINGLE):
        shingles = shingles * _ODD + hashes[shift : shift + count]
    return _mixed(shingles)


def _passages(shingles: Hashes) -> Hashes:
    """A hash of each run of twelve words."""
    return ((shingles[:-9] * _ODD + shingles[3:-6]) * _ODD + shingles[6:-3]) * _ODD + shingles[9:]


def _mixed(hashes: Hashes) -> Hashes:
    hashes = (hashes ^ (hashes >> np.uint64(32))) * _ODD
    return hashes ^ (hashes >> np.uint64(29))


def _longest_run(novel: NDArray[np.bool_]) -> int:
    """The longest stretch of novel shingles. A common phrase, which any two texts share, doesn't end one."""
    shared = ~novel
    sentence = shared[:-3] & shared[1:-2] & shared[2:-1] & shared[3:]
    bounds = np.concatenate(([-4], np.flatnonzero(sentence), [len(novel)]))
    return max(0, int(np.diff(bounds).max()) - 4)
