"""From a word to its stem, by stemmer and language."""

import re
import sys
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType

import Stemmer

from focused.errors import missing_extra
from focused.text._words import fold

Stem = Callable[[str], str]

STEMMERS = ("snowball", "porter", "lancaster", "lemmas", "none")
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
_IMPORTING = threading.Lock()


@lru_cache(maxsize=64)
def make_stemmer(name: str, language: str) -> Stem:
    """A function from a lower-case word to its folded stem. Snowball stands in where another lacks the language."""
    if name == "lemmas" and (lemma := _lemmatiser(language)):
        return lemma
    algorithm = _SNOWBALL_NAMES.get(language)
    slow: Stem
    if name in ("porter", "lancaster") and language == "en":
        slow = getattr(_nltk(name), f"{name.title()}Stemmer")().stem
    elif name != "none" and algorithm in _nltk("snowball").SnowballStemmer.languages:
        name, slow = "snowball", _nltk("snowball").SnowballStemmer(algorithm).stem
    elif name != "none" and algorithm in Stemmer.algorithms():
        slow = Stemmer.Stemmer(algorithm, 0).stemWord
    else:
        return fold
    # Threads may share PyStemmer, as it never lets go of the interpreter's lock.
    fast = Stemmer.Stemmer(algorithm, 0).stemWord if name == "snowball" and language in _LEFT_TO_NLTK else slow
    differs = re.compile(_LEFT_TO_NLTK.get(language, "")).match

    def stem(word: str) -> str:
        # Fold first, so that a word has the same stem with and without its accents.
        word = word if word.isascii() else fold(word)
        try:
            return (slow(word) if differs(word) else fast(word)) or word
        except IndexError:  # Some of NLTK's stemmers trip over very short words.
            return word

    return stem


def _lemmatiser(language: str) -> Stem | None:
    try:
        import simplemma

        lemmatiser = simplemma.Lemmatizer(cache_max_size=0)
        lemmatiser.lemmatize("a", language)
    except ImportError:
        raise missing_extra("The stemmer `lemmas`", "lemmas") from None
    except ValueError:
        return None
    return lambda word: fold(lemmatiser.lemmatize(word, language))


@cache
def _nltk(stemmer: str) -> ModuleType:
    """A module of `nltk.stem` alone. `import nltk` loads scikit-learn and SciPy, which would double the start-up."""
    with _IMPORTING:
        if "nltk" in sys.modules:
            return import_module(f"nltk.stem.{stemmer}")
        try:
            # Register the packages without running their __init__.py, which is what imports everything else.
            for spec in filter(None, map(find_spec, ("nltk", "nltk.stem", "nltk.corpus"))):
                sys.modules[spec.name] = module_from_spec(spec)
                vars(sys.modules[spec.name])["stopwords"] = None  # Snowball imports this name and we never use it.
            return import_module(f"nltk.stem.{stemmer}")
        finally:
            # A later `import nltk` by the user's code must get the whole toolkit.
            for name in [name for name in list(sys.modules) if name.partition(".")[0] == "nltk"]:
                del sys.modules[name]
