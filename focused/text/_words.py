"""Splitting text into words, and folding their case and accents."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence, Set
from functools import cache, partial
from itertools import groupby
from operator import add

# ASCII letters go to lower case and ASCII punctuation to spaces. Bytes of other scripts pass.
_ASCII_WORDS = bytes(
    byte if byte > 127 else ord(chr(byte).lower()) if chr(byte).isalnum() else ord(" ") for byte in range(256)
)
# Accents, and the vowel points of Hebrew and Arabic. Indic and Thai marks are letters in their own right.
_ACCENTS = re.compile("(?<!и)\u0306|[\u0300-\u0305\u0307-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "œ": "oe", "æ": "ae"})
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200c\u200d\u2060\ufeff"))
# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces, and Hangul joins particles to its words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0002ffff"
)
_UNSPACED_START = re.compile(f"[{_UNSPACED}]")
_WORD = rf"[{_UNSPACED}]+|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+"


def chunks(text: str) -> list[bytes]:
    """`text` in UTF-8, cut at ASCII spaces and punctuation. Much faster than a regex, and most chunks are words."""
    return spaced_chunks(text).split()


def spaced_chunks(text: str) -> bytes:
    return text.encode("utf-8", "replace").translate(_ASCII_WORDS)


@cache
def _finder(pattern: str) -> Callable[[str], list[str]]:
    import regex  # type: ignore[import-untyped, unused-ignore]  # Unlike `re`, it knows combining marks.

    # By default it lets go of the interpreter's lock and takes it back at once, which starves the event loop.
    return partial(regex.compile(pattern, regex.V1).findall, concurrent=False)


def words(chunk: bytes) -> list[str]:
    """The words of one or more chunks, in lower case. A run of a script without spaces comes whole."""
    text = chunk.decode()
    if text.isascii():
        return text.split()
    return _finder(_WORD)(unicodedata.normalize("NFKC", text.translate(_INVISIBLE)).lower())


def is_unspaced(word: str) -> bool:
    return _UNSPACED_START.match(word) is not None


def letters(run: str) -> Sequence[str]:
    """The characters of `run`, each with its marks."""
    return run if run.isalpha() else _finder(r"\P{M}\p{M}*")(run)


def letter_pairs(run: str, alone: Set[str] = frozenset()) -> Iterable[str]:
    """The overlapping pairs that stand in for words where there are no spaces, and any letter that is in `alone`."""
    parts = letters(run)
    pairs = map(add, parts, parts[1:])
    if not alone or alone.isdisjoint(parts):
        return pairs
    return [term for letter in parts for term in (letter if letter in alone else "", next(pairs, "")) if term]


def any_of(texts: Iterable[str]) -> str:
    """A pattern for the longest of `texts`. Shared beginnings are written once, so a long list is no slower.

    >>> any_of(["ab", "abc", "ad"])
    'a(?:b(?:c|)|d)'
    """
    branches = []
    for first, group in groupby(sorted(set(texts)), lambda text: text[:1]):
        rests = [text[1:] for text in group]
        branches.append(re.escape(first) + (any_of(rests) if len(rests) > 1 else re.escape(rests[0])))
    branches.sort(key=lambda branch: not branch)
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"


def fold(text: str) -> str:
    """`text` without case and accents.

    >>> fold("Musée"), fold("ΣΕΙΣΜΌΣ") == fold("σεισμος")
    ('musee', True)
    """
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_STROKED)
