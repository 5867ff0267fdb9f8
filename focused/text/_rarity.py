"""How rare a term is in its language at large."""

import math
from collections.abc import Mapping
from functools import lru_cache

from focused.text._stemmers import one_copy, uncached_stemmer
from focused.text._words import chunks, is_unspaced, letter_pairs, words

# Rarity is the IDF that a word would have among pages of this many words, were it spread evenly over them.
_PAGE_WORDS = 300
_UNLISTED_FREQUENCY = 5e-7
RAREST = -math.log(_UNLISTED_FREQUENCY * _PAGE_WORDS)

_LIST_NAMES = {"no": "nb", "nn": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}


def word_bands(language: str) -> list[list[str]]:
    """The language's commonest words. The n-th band holds those whose frequency is 10 ** (-n / 100)."""
    import wordfreq

    path = wordfreq.available_languages("small").get(_LIST_NAMES.get(language, language))
    return wordfreq.read_cBpack(path) if path else []


# Room for every language that has a list: making one takes as long as reading twenty pages.
@lru_cache(maxsize=64)
def rarities(stemmer: str, language: str) -> Mapping[str, float]:
    """The terms of the language's 30,000 or so commonest words; none if it has no list."""
    stem = uncached_stemmer(stemmer, language)
    frequencies: dict[str, float] = {}
    for band, listed in enumerate(word_bands(language)):
        frequency = 10 ** (-band / 100)
        for word in words(b" ".join(chunks(" ".join(listed)))):
            for term in letter_pairs(word) if is_unspaced(word) else (stem(word),):
                frequencies[term] = frequencies.get(term, 0.0) + frequency
    # Terms of one frequency share one float, which saves memory.
    by_share = {share: -math.log(-math.expm1(-share * _PAGE_WORDS)) for share in set(frequencies.values())}
    return {one_copy(term): by_share[share] for term, share in frequencies.items()}
