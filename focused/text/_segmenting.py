"""Splits a short text in a script without spaces into words."""

from itertools import groupby

from focused.text._word_lists import word_bands
from focused.text._words import is_unspaced

_LONGEST_WORD = 8
_UNLISTED_LETTER = 700
"""As a band of the word list: rarer than any word."""
_PARTICLES = frozenset("的了和与及或在是对把被从于我你想找要之其等中也都有不但为这那")
_PREFIXES, _SUFFIXES = frozenset("反非超微"), frozenset("化性器者学")


def split_unspaced(text: str, language: str) -> list[str]:
    """The likeliest words by the language's word frequencies. Without a list, as in Thai, a run stays whole.

    >>> split_unspaced("PHP的反序列化漏洞", "zh")
    ['PHP', '的', '反序列化', '漏洞']
    """
    runs = ["".join(run) for _, run in groupby(text, is_unspaced)]
    if not any(map(is_unspaced, runs)):
        return [text]
    listed = word_bands(language if language in ("ja", "ko", "th", "lo", "km", "my") else "zh")
    bands = {word: band for band, words in enumerate(listed) for word in words}
    return [word for run in runs for word in (_split(run, bands) if bands and is_unspaced(run) else [run])]


def _split(run: str, bands: dict[str, int]) -> list[str]:
    best: list[tuple[int, list[str]]] = [(0, [])]
    for end in range(1, len(run) + 1):
        words = (run[start:end] for start in range(max(0, end - _LONGEST_WORD), end))
        known = (word for word in words if word in bands or len(word) == 1)
        ways = ((best[end - len(word)], word) for word in known)
        best.append(min((cost + bands.get(word, _UNLISTED_LETTER), [*before, word]) for (cost, before), word in ways))
    # Stray letters in a row are a word that the list lacks.
    found: list[str] = []
    for is_stray, group in groupby(
        best[-1][1], lambda word: len(word) == 1 and "一" <= word <= "鿿" and word not in _PARTICLES
    ):
        for word in ["".join(group)] if is_stray else group:
            joins = found and found[-1] not in _PARTICLES and word not in _PARTICLES
            found.append(found.pop() + word if joins and (found[-1] in _PREFIXES or word in _SUFFIXES) else word)
    return found
