"""From a word to its stem, by stemmer and language."""

import re
import sys
from collections.abc import Callable
from functools import lru_cache, partial
from typing import cast

import Stemmer

from focused.errors import missing_extra
from focused.text._nltk import nltk_stemmers
from focused.text._words import fold

STEMMERS = ("snowball", "porter", "lancaster", "lemmas", "none")
_CACHED_STEMS = 40_000
# Saved models and crawls hold NLTK's stems. PyStemmer is 20 times faster, and differs only on words such as these.
_LEFT_TO_NLTK = {
    "en": r"univers|inter|organ|emerg|past|later|even|strat|.ying|[aeo](.)\1|.*(?:ogist|izer|ization|ational)",
    "es": "$", "fr": "ni|.*(?:oux|ais)", "hu": "$", "it": ".*enz", "pt": ".*ivelmente", "ro": ".*(?:atia|ivitat)",
    "ru": "й|[^аеиоуыэюя]*$|.*(?:ъ|[ую]ющ|[a-z])",
}  # fmt: skip

_SNOWBALL_NAMES = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek", "en": "english",
    "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian", "fi": "finnish",
    "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian",
    "it": "italian", "lt": "lithuanian", "nb": "norwegian", "ne": "nepali", "nl": "dutch", "nn": "norwegian",
    "no": "norwegian", "pl": "polish", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian",
    "sv": "swedish", "ta": "tamil", "tr": "turkish", "yi": "yiddish",
}  # fmt: skip


one_copy: Callable[[str], str] = str if sys.version_info[:2] == (3, 12) else sys.intern
"""Dictionaries compare the same object without reading it. Python 3.12 would never free an interned string."""


@lru_cache(maxsize=64)
def make_stemmer(name: str, language: str) -> Callable[[str], str]:
    """A function from a lower-case word to its folded stem. Porter and Lancaster know only English."""
    return partial(_cached_stem, uncached_stemmer(name, language))


@lru_cache(maxsize=_CACHED_STEMS)
def _cached_stem(stem: Callable[[str], str], word: str) -> str:
    return stem(word)


@lru_cache(maxsize=64)
def uncached_stemmer(name: str, language: str) -> Callable[[str], str]:
    if name == "none":
        return fold
    if name == "lemmas":
        return _lemmatiser(language)
    stem: Callable[[str], str] | None
    if name == "porter" and language == "en":
        stem = nltk_stemmers()["porter"].PorterStemmer().stem
    elif name == "lancaster" and language == "en":
        stem = nltk_stemmers()["lancaster"].LancasterStemmer().stem
    else:
        stem = _snowball(language)
    if stem is None:
        return fold

    def stem_folded(word: str) -> str:
        # Fold first, so that a word has the same stem with and without its accents.
        folded = word if word.isascii() else fold(word)
        try:
            return stem(folded) or folded
        except IndexError:  # Some of NLTK's stemmers trip over very short words.
            return folded

    return stem_folded


def _snowball(language: str) -> Callable[[str], str] | None:
    name = _SNOWBALL_NAMES.get(language)
    if name is None:
        return None
    snowball = nltk_stemmers()["snowball"].SnowballStemmer
    if name not in snowball.languages:
        return _compiled(name) if name in Stemmer.algorithms() else None
    slow: Callable[[str], str] = snowball(name).stem
    if language not in _LEFT_TO_NLTK:
        return slow
    differs, fast = re.compile(_LEFT_TO_NLTK[language]).match, _compiled(name)
    return lambda word: slow(word) if differs(word) else fast(word)


def _compiled(name: str) -> Callable[[str], str]:
    """Threads may share it, as it never lets go of the interpreter's lock."""
    return cast(Callable[[str], str], Stemmer.Stemmer(name, 0).stemWord)


def _lemmatiser(language: str) -> Callable[[str], str]:
    try:
        import simplemma
    except ImportError:
        raise missing_extra("The stemmer `lemmas`", "lemmas") from None

    lemmatiser = simplemma.Lemmatizer(cache_max_size=0)
    try:
        lemmatiser.lemmatize("a", language)
    except ValueError:
        return uncached_stemmer("snowball", language)
    return lambda word: fold(lemmatiser.lemmatize(word, language))
