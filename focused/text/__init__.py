"""Words, stop words, stems and weights."""

from focused.text._analyzer import Analyzer
from focused.text._embedder import DEFAULT_MODEL, Embedder
from focused.text._stemmers import STEMMERS, make_stemmer
from focused.text._word_embedder import WordEmbedder, word_embedder
from focused.text._word_lists import RAREST, split_unspaced, stop_words, word_bands
from focused.text._words import chunks, fold, is_unspaced, words

__all__ = [
    "DEFAULT_MODEL", "RAREST", "STEMMERS", "Analyzer", "Embedder", "WordEmbedder", "chunks", "fold", "is_unspaced",
    "make_stemmer", "split_unspaced", "stop_words", "word_bands", "word_embedder", "words",
]  # fmt: skip
