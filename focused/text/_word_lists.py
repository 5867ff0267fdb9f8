"""A language's stop words, and how common its other words are."""

import gzip
import math
from collections.abc import Mapping
from functools import lru_cache
from importlib.metadata import distribution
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
