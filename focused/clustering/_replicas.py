"""Telling whether two pages are copies of one text."""

import hashlib
import math
import re
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
_Term = TypeVar("_Term")

# Stores keep the keys, so nothing that goes into one may change between releases.
_BANDS, _ROWS = 12, 3
_SHINGLE = 3
_FEWEST_WORDS = 8
_KEYED_CHARACTERS = 6000
_MULTIPLIERS = np.frombuffer(hashlib.shake_128(b"minhash").digest(4 * _BANDS * _ROWS), "<u4")[:, None] | np.uint32(1)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_POWERS = np.full(4 * _KEYED_CHARACTERS, _ODD).cumprod()
_INVERSE_POWERS = np.full(len(_POWERS), pow(int(_ODD), -1, 2**64), np.uint64).cumprod()
_ASCII_WORDS = bytes(byte if byte > 127 or chr(byte).isalnum() else 0 for byte in range(256))
# In UTF-8: Latin-1 and general punctuation; and the letters of scripts without spaces (Thai to Burmese, Khmer, CJK).
_PUNCTUATION = re.compile(rb"\xc2[\xa0-\xbf]"), re.compile(rb"\xe2[\x80\x81].", re.DOTALL)
_UNSPACED = re.compile(rb"(\xe0[\xb8-\xbf].|\xe1[\x80-\x82\x9e\x9f].|[\xe3-\xe9]..)", re.DOTALL)
_UNSPACED_FIRST_BYTES = b"\xe0\xe1\xe3\xe4\xe5\xe6\xe7\xe8\xe9"

# In a text shorter than this, one name or number may be all that the page is about.
_SHORT = 100
# Any two texts share some phrases, but not of this many words.
_PHRASE = 6
# The rest is per unit of cosine given up. So at a threshold of 0.95:
_MISSING_SHARE = 7  # a copy may lack 35% of the shorter text's shingles;
_OWN_PASSAGE = 800  # texts that each have 40 words of their own in one place, or 80 anywhere, are different;
_SURROUNDING_SHARE = 8  # the longer text may have 40% besides, and a list of several articles has more;
_OWN_SHARE = 4  # a text is contained in another that has all but 20% of it,
_OWN_EDGE = 400  # whatever the 20 words (or 5% of a long text) before and after it.


def replica_keys(text: str, counts: Mapping[str, float]) -> list[int]:
    """MinHash band keys of a text's opening, as signed 64-bit numbers. Pages that share one may be replicas.

    A text of under 8 words, or with no terms, has none.
    """
    words = _words(text[:_KEYED_CHARACTERS])
    if not counts or len(words) < _FEWEST_WORDS:
        return []
    shingles = (_runs(words, _SHINGLE) >> np.uint64(32)).astype(np.uint32)
    keys = np.arange(_BANDS, dtype=np.uint64)
    for row in (_MULTIPLIERS * shingles).min(axis=1).reshape(_ROWS, _BANDS):
        keys = keys * _ODD + row
    signed: list[int] = _mixed(keys).view(np.int64).tolist()
    return signed


def is_replica(
    text_a: str, counts_a: Mapping[str, float], text_b: str, counts_b: Mapping[str, float], threshold: float = 0.95
) -> bool:
    """Whether the words come in the same order, and the cosine reaches `threshold`.

    Cosine alone takes any two long pages of one narrow vocabulary for copies. Where one text is nearly all in the
    other and makes up most of it, the cosine of their common stretch will do: captions and comments don't count.
    """
    slack = 1 - threshold + 1e-9
    cosine = _cosine(counts_a, counts_b)
    if cosine < 1 - _SURROUNDING_SHARE * slack:
        return False
    alike = cosine >= 1 - slack
    shorter, longer = sorted((_words(text_a), _words(text_b)), key=lambda words: (len(words), words.tobytes()))
    if len(shorter) < _FEWEST_WORDS:
        return False
    missing = _missing_share(shorter, longer, _SHINGLE)
    if len(shorter) < _SHORT:
        # A line added around a short text, such as a credit, leaves it the same text.
        return alike and not missing and (len(shorter) > _SHORT // 4 or not _missing_share(longer, shorter, _SHINGLE))
    if missing > min(_MISSING_SHARE * slack, 0.9):
        return False
    # Of a very small vocabulary, every run of three words occurs by chance; runs of twelve don't.
    if _missing_share(shorter, longer, 12) > min(2 * _MISSING_SHARE * slack, 0.98):
        return False
    own, others = _own_passages(shorter, longer), _own_passages(longer, shorter)
    if min(max((passage.length for passage in side), default=0) for side in (own, others)) > 2 * _OWN_PASSAGE * slack:
        return False
    replaced, replacing = _replaced(own, others), _replaced(others, own)
    if max(replaced, default=0) > _OWN_PASSAGE * slack:
        return False
    surrounding = sum(passage.length for passage in others) / len(longer)
    if surrounding > _SURROUNDING_SHARE * slack:
        return False
    if alike:
        return True
    edge = slack * max(_OWN_EDGE, len(shorter))
    return (
        sum(passage.length for passage in own) <= _OWN_SHARE * slack * len(shorter)
        and surrounding < 0.5
        and all(words <= edge for passage, words in zip(own, replaced, strict=True) if passage.at_edge)
        and _cosine(_common_stretch(shorter, own, replaced), _common_stretch(longer, others, replacing)) >= 1 - slack
    )


class _Passage(NamedTuple):
    """Words that the other text lacks. Its place is told by the shared phrases around it, None at a text's ends."""

    start: int
    length: int
    before: int | None
    after: int | None

    @property
    def at_edge(self) -> bool:
        return self.before is None or self.after is None


def _own_passages(words: Hashes, other: Hashes) -> list[_Passage]:
    phrases = _runs(words, _PHRASE)
    shared = np.concatenate(([-_PHRASE], np.flatnonzero(_among(phrases, _runs(other, _PHRASE))), [len(words)]))
    gaps = np.flatnonzero(np.diff(shared) > _PHRASE)
    return [
        _Passage(
            before + _PHRASE,
            after - before - _PHRASE,
            int(phrases[before]) if before >= 0 else None,
            int(phrases[after]) if after < len(words) else None,
        )
        for before, after in zip(shared[gaps].tolist(), shared[gaps + 1].tolist(), strict=True)
    ]


def _replaced(passages: list[_Passage], others: list[_Passage]) -> list[int]:
    """For how many words of each passage the other text has words of its own in the same place."""
    by_length = sorted(others, key=lambda other: other.length)
    following = {other.before: other.length for other in by_length}
    preceding = {other.after: other.length for other in by_length}
    return [min(own.length, max(following.get(own.before, 0), preceding.get(own.after, 0))) for own in passages]


def _common_stretch(words: Hashes, passages: list[_Passage], replaced: list[int]) -> dict[int, float]:
    """Word weights of a text without its own opening and ending, and without what it merely adds."""
    kept = np.ones(len(words), bool)
    for passage, count in zip(passages, replaced, strict=True):
        kept[passage.start + (0 if passage.at_edge else count) : passage.start + passage.length] = False
    distinct, counts = np.unique(words[kept], return_counts=True)
    # Stop words are among these, and would outweigh the rest.
    return dict(zip(distinct.tolist(), np.sqrt(counts).tolist(), strict=True))


def _cosine(a: Mapping[_Term, float], b: Mapping[_Term, float]) -> float:
    product = sum(a[term] * b[term] for term in a.keys() & b.keys())
    return product / (math.hypot(*a.values()) * math.hypot(*b.values())) if product else 0.0


def _words(text: str) -> Hashes:
    """A hash of each word, in order."""
    data = text.lower().encode(errors="replace")
    if not data.isascii():
        for pattern in _PUNCTUATION:
            data = pattern.sub(b" ", data)
        if any(byte in data for byte in _UNSPACED_FIRST_BYTES):
            data = b" ".join(_UNSPACED.split(data))
    data = data.translate(_ASCII_WORDS)
    pieces, start = [np.empty(0, np.uint64)], 0
    while start < len(data):
        end = start + len(_POWERS)
        if end < len(data):
            end = data.rfind(0, start, end) + 1 or end
        # A word's hash is the polynomial of its bytes, which takes no loop over the words.
        letters = np.frombuffer(data[start:end], np.uint8)
        begins = letters != 0
        begins[1:] &= letters[:-1] == 0
        firsts = np.flatnonzero(begins)
        pieces.append(np.add.reduceat(letters * _POWERS[: len(letters)], firsts) * _INVERSE_POWERS[firsts])
        start = end
    return _mixed(np.concatenate(pieces))


def _runs(words: Hashes, length: int) -> Hashes:
    """A hash of each run of so many words."""
    count = len(words) - length + 1
    runs = words[:count]
    for shift in range(1, length):
        runs = runs * _ODD + words[shift : shift + count]
    return runs


def _among(hashes: Hashes, others: Hashes) -> NDArray[np.bool_]:
    ordered = np.sort(others)
    found: NDArray[np.bool_] = ordered.take(ordered.searchsorted(hashes), mode="clip") == hashes
    return found


def _missing_share(words: Hashes, other: Hashes, length: int) -> float:
    """The share of the runs of so many words that `other` lacks."""
    return 1 - float(_among(_runs(words, length), _runs(other, length)).mean())


def _mixed(hashes: Hashes) -> Hashes:
    hashes = (hashes ^ (hashes >> np.uint64(32))) * _ODD
    return hashes ^ (hashes >> np.uint64(29))
