"""What a language's word lists tell: its stop words, how rare a term is, and where a word ends."""

import gzip
import math
from collections.abc import Mapping
from functools import lru_cache
from importlib.metadata import distribution
from itertools import groupby
from pathlib import Path

import msgpack

from focused.text._stemmers import make_stemmer
from focused.text._words import fold, is_unspaced, letter_pairs, spaced_chunks, words

# Function words only: the published English lists also hold "fire", "system", "computer" and "research".
_ENGLISH_STOP_WORDS = """
    about above across after again against all almost along already also although always am among an and another any
    are aren around as at be because been before being below between both but by can cannot could couldn did didn do
    does doesn doing don down during each either else etc even ever every few for from further had hadn has hasn have
    haven having he hence her here hers herself him himself his how however if in into is isn it its itself just ll
    many may me might more most much must my myself neither no nor not now of off often on once only onto or other
    others our ours ourselves out over own per quite rather re same shall she should shouldn since so some such than
    that the their theirs them themselves then there therefore these they this those though through throughout thus to
    too toward towards under until up upon us ve very via was wasn we were weren what whatever when where whereas
    whether which while who whom whose why will with within without would wouldn yet you your yours yourself yourselves
"""
_LIST_NAMES = {"no": "nb", "nn": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}
# Rarity is the IDF that a word would have among pages of this many words, were it spread evenly over them.
_PAGE_WORDS = 300
_UNLISTED_FREQUENCY = 5e-7
RAREST = -math.log(_UNLISTED_FREQUENCY * _PAGE_WORDS)
_LONGEST_WORD = 8
_UNLISTED_LETTER = 700
"""As a band of the word list: rarer than any word."""
_PARTICLES = frozenset("的了和与及或在是对把被从于我你想找要之其等中也都有不但为这那")
_PREFIXES, _SUFFIXES = frozenset("反非超微"), frozenset("化性器者学")


@lru_cache(maxsize=64)
def stop_words(language: str) -> frozenset[str]:
    """The folded stop words of a language, or none if it has no list."""
    if language == "en":
        return frozenset(_ENGLISH_STOP_WORDS.split())
    import stopwordsiso

    return frozenset(map(fold, stopwordsiso.stopwords({"nb": "no", "nn": "no"}.get(language, language))))


def word_bands(language: str) -> list[list[str]]:
    """The language's commonest words, if wordfreq lists them. Those of band n have the frequency 10 ** (-n / 100)."""
    # Importing wordfreq would load its tokenizers, for 0.2 s and 15 MB.
    folder = Path(str(distribution("wordfreq").locate_file("wordfreq/data")))
    path = folder / f"small_{_LIST_NAMES.get(language, language)}.msgpack.gz"
    return msgpack.unpackb(gzip.decompress(path.read_bytes()))[1:] if language.isalpha() and path.exists() else []


@lru_cache(maxsize=64)
def rarities(stemmer: str, language: str) -> Mapping[str, float]:
    """The IDF of the terms of the language's 30,000 or so commonest words."""
    stem = make_stemmer(stemmer, language)
    frequencies: dict[str, float] = {}
    for band, listed in enumerate(word_bands(language)):
        frequency = 10 ** (-band / 100)
        for word in words(spaced_chunks(" ".join(listed))):
            for term in letter_pairs(word) if is_unspaced(word) else (stem(word),):
                frequencies[term] = frequencies.get(term, 0.0) + frequency
    return {term: -math.log(-math.expm1(-frequency * _PAGE_WORDS)) for term, frequency in frequencies.items()}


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
