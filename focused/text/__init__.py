"""Words, stop words, stems and weights."""

from focused.text._analyzer import Analyzer
from focused.text._embedder import DEFAULT_MODEL, Embedder
from focused.text._rarity import RAREST
from focused.text._segmenting import split_unspaced
from focused.text._stemmers import STEMMERS, make_stemmer
from focused.text._stop_words import stop_words
from focused.text._word_embedder import WordEmbedder, word_embedder
from focused.text._words import chunks, fold, is_unspaced, words

__all__ = [
    "DEFAULT_MODEL",
    "RAREST",
    "STEMMERS",
    "Analyzer",
    "Embedder",
    "WordEmbedder",
    "chunks",
    "fold",
    "is_unspaced",
    "make_stemmer",
    "split_unspaced",
    "stop_words",
    "word_embedder",
    "words",
]
