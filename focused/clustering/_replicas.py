"""Telling whether two pages are copies of one text."""

import hashlib
import math
import re
import string
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import reduce
from operator import ne
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Stores keep the keys, so a change to anything that goes into one needs a migration.
_BANDS, _ROWS = 9, 2
_SHINGLE_BYTES = 32
_RANDOM = np.frombuffer(hashlib.shake_128(b"minhash").digest(256), "<u8") | np.uint64(1)
_PERMUTATIONS = _RANDOM[-_BANDS * _ROWS :, None].astype(np.uint32)
_FOLDED = bytes.maketrans(string.ascii_uppercase.encode() + b"\t\n", string.ascii_lowercase.encode() + b"  ")
_PUNCTUATION = string.punctuation.encode()
_FIRST_BYTE_OF_ASIAN_LETTERS = 0xE0

# A figure with its sign, a run of letters with their marks, or one letter of a script without spaces, or a symbol.
_WORD = re.compile(
    r"(?<!\w)[-+]?\d\w*(?:[.,:/]\d+)*|(?:[^\W\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]|[\u0300-\u0dff])+"
    r"|[\w\u0e00-\u0eff$£¥%<>≤≥±\u20a0-\u20cf\u2600-\u27bf]"
)
_FEWEST_WORDS = 8
_SHORT = 100  # In a shorter text, one word may be all that the page is about.
_PHRASE = 8  # Any two texts share some phrases, but not of this many words.
_FEWEST_SHINGLES = 0.25  # As a share. Each edit spoils about six.
_CREDIT = 20  # A line that a copy adds, such as a credit, is no longer.
_LABEL = 2  # Such as "Advertisement" or "Read more".
_FILLED_IN = 3  # Such as a name and an outcome.
_BYLINE = 30  # Among the first words, a site that republishes puts its own date.
# Per unit of cosine given up. So at a threshold of 0.95:
_OWN_SHARE = 5  # the longer text may lack 25% of the shorter,
_SURROUNDING_SHARE = 9  # and have 45% besides, such as captions and comments;
_OWN_PASSAGE = 800  # texts that each have over 40 words of their own in one place are different.


class PageText(NamedTuple):
    text: str
    counts: Mapping[str, float]
    """Its terms."""
    title: str = ""
    site: str = ""


def replica_keys(text: str) -> list[int]:
    """A hash of the whole text, then its MinHash bands, as signed 64-bit numbers. Replicas are likely to share one."""
    shingles = _shingles(text)
    if len(shingles) < _FEWEST_WORDS:
        return []
    least = reduce(np.minimum, ((_PERMUTATIONS * part).min(axis=1) for part in _slices(shingles.astype(np.uint32))))
    bands = least.reshape(_BANDS, _ROWS) @ _RANDOM[:_ROWS] + _RANDOM[:_BANDS]
    keys: list[int] = np.append(shingles.sum(), bands).view(np.int64).tolist()
    return keys


def _shingles(text: str) -> NDArray[np.uint64]:
    """A hash of a fixed number of bytes from each word's start, which takes no loop over the words."""
    data = b" " + text.encode(errors="replace").translate(_FOLDED, _PUNCTUATION)
    letters = np.frombuffer(data, np.uint8)
    starts = np.flatnonzero((letters == ord(" ")) | (letters >= _FIRST_BYTE_OF_ASIAN_LETTERS))
    windows = np.ndarray(len(data), f"V{_SHINGLE_BYTES}", data + bytes(_SHINGLE_BYTES), strides=1)
    parts = (windows[some].view("<u8").reshape(len(some), -1) for some in _slices(starts))
    hashes: NDArray[np.uint64] = np.concatenate([part @ _RANDOM[: _SHINGLE_BYTES // 8] for part in parts])
    return hashes ^ (hashes >> np.uint64(32))


def _slices(values: NDArray[Any], size: int = 2**16) -> Iterator[NDArray[Any]]:
    """A page may have millions of words, and the work on each takes many bytes."""
    return (values[start : start + size] for start in range(0, len(values), size))


def is_replica(page: PageText, first: PageText, threshold: float = 0.95) -> bool:
    """Whether `page` has nearly the words of `first` in the same order, and says nothing of its own."""
    slack = 1 - threshold + 1e-9
    cosine = _cosine(page.counts, first.counts)
    if cosine < 1 - _SURROUNDING_SHARE * slack:
        return False
    title, first_title = set(_words(page.title)), set(_words(first.title))
    is_one_site = bool(page.site) and page.site == first.site
    if is_one_site and title & first_title and title - first_title and first_title - title:
        return False
    # Most pairs are decided here, before the slower reading word by word.
    fewer, more = sorted((_shingles(page.text), _shingles(first.text)), key=len)
    if page.text == first.text or (len(fewer) > _SHORT and np.isin(fewer, more).mean() < _FEWEST_SHINGLES):
        return page.text == first.text and len(fewer) >= _FEWEST_WORDS
    words, first_words = _words(page.text), _words(first.text)
    own, others = _own_passages(words, first_words)
    added, lacking = ([word for passage in side for word in passage.words] for side in (own, others))
    (shorter, missing), (longer, surrounding) = sorted([(len(words), len(added)), (len(first_words), len(lacking))])
    if (
        shorter < _FEWEST_WORDS
        or missing > _OWN_SHARE * slack * shorter
        or surrounding > _SURROUNDING_SHARE * slack * longer
    ):
        return False
    adds_little = cosine >= 1 - slack or (surrounding <= _CREDIT and not is_one_site)
    if shorter < _SHORT and (missing or (surrounding and not (adds_little and shorter > _SHORT // 4))):
        return False
    swaps = list(_swaps(own, others))
    # An editor adds and drops words. Where all keep their places and a few are swapped, a form was filled in.
    if len(words) == len(first_words) and 0 < sum(map(ne, words[_BYLINE:], first_words[_BYLINE:])) <= _FILLED_IN:
        return False
    if is_one_site:
        # A site copies its own text word for word. Where it swaps a word or adds a table, it has filled in a form.
        adds_much = len(added) > _CREDIT or sum(map(_is_figure, added)) > 1
        # A credit or a button stands before the text or after it. A sentence within it is the page's own.
        inserts = any(len(it.words) > _LABEL and it.start > _BYLINE and it.after is not None for it in own)
        return not (swaps or adds_much or inserts or _rewords_a_sentence(page.text, first.text))
    # Another site may edit here and there, but it leaves the figures and the subject as they are.
    lengths = [min(len(mine.words), len(theirs.words)) for mine, theirs in swaps]
    if max(lengths, default=0) > _OWN_PASSAGE * slack or (cosine < 1 - slack and sum(lengths) > 2 * slack * shorter):
        return False
    subjects = _subjects(words, title, {*first_words, *first_title})
    first_subjects = _subjects(first_words, first_title, {*words, *title})
    return not any(_fields(mine, theirs, subjects) & _fields(theirs, mine, first_subjects) for mine, theirs in swaps)


class _Passage(NamedTuple):
    """Words that the other text lacks. Its place is told by the shared phrases around it, None at a text's ends."""

    start: int
    words: list[str]
    before: int | None
    after: int | None


def _own_passages(one: list[str], other: list[str]) -> tuple[list[_Passage], list[_Passage]]:
    def phrases(words: list[str]) -> list[int]:
        return list(map(hash, zip(*(words[shift:] for shift in range(_PHRASE)), strict=False)))

    def passages(words: list[str], own: list[int], others: set[int]) -> Iterator[_Passage]:
        start, before = 0, None
        for at, phrase in enumerate(own):
            if phrase in others:
                if at > start:
                    yield _Passage(start, words[start:at], before, phrase)
                start, before = at + _PHRASE, phrase
        if start < len(words):
            yield _Passage(start, words[start:], before, None)

    mine, theirs = phrases(one), phrases(other)
    return list(passages(one, mine, set(theirs))), list(passages(other, theirs, set(mine)))


def _swaps(own: list[_Passage], others: list[_Passage]) -> Iterator[tuple[_Passage, _Passage]]:
    """The passages that stand in the same place, unless one only adds to the other."""
    following, preceding = {it.before: it for it in others}, {it.after: it for it in others}
    for mine in own:
        for theirs in filter(None, (following.pop(mine.before, None), preceding.get(mine.after))):
            fewer, more = sorted((mine.words, theirs.words), key=len)
            rest = iter(more)
            if not all(word in rest for word in fewer):
                yield mine, theirs
                break


def _rewords_a_sentence(one: str, other: str) -> bool:
    """As with a "not" that only one of them has."""
    mine, theirs = (set(map(str.strip, re.split(r"[\n.!?。]", text))) for text in (one, other))
    fewer, more = sorted((set(_words(" ".join(own))) for own in (mine - theirs, theirs - mine)), key=len)
    return bool(fewer) and fewer < more


def _subjects(words: list[str], title: set[str], other: set[str]) -> set[str]:
    """The words that the other text never uses, and that this one keeps using or has in its title."""
    counts = Counter(words)
    return {word for word in counts.keys() - other if counts[word] > 2 or word in title}


def _fields(passage: _Passage, other: _Passage, subjects: set[str]) -> set[tuple[object, bool]]:
    """The places where a passage has a figure or a subject that the other lacks, each told by the word before it."""
    own = set(passage.words).difference(other.words)
    return {
        (before, word in subjects and word.isalpha())
        for before, word in zip([passage.before, *passage.words], passage.words, strict=False)
        if word in own and (word in subjects or (passage.start > _BYLINE and _is_figure(word)))
    }


def _is_figure(word: str) -> bool:
    return any(map(str.isdigit, word))


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold().replace("−", "-").replace("–", "-"))


def _cosine(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    product = sum(one[term] * other[term] for term in one.keys() & other.keys())
    return product / (math.hypot(*one.values()) * math.hypot(*other.values())) if product else 0.0
