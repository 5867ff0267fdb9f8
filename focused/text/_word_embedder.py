"""Static embeddings of whole English words, for short texts such as anchors."""

import re
from collections.abc import Container, Sequence
from functools import cache, cached_property
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import Stemmer

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_WORD = re.compile("[a-z]+")
_MAX_CHARACTERS = 1000


class WordEmbedder:
    """Turns short English texts into unit vectors: the sum of their words' vectors, the rarer words weighing more.

    It knows the 40,000 commonest words, from a table that `benchmarks/word_vectors.py` makes.
    """

    dimensions = 128

    def __init__(self) -> None:
        import numpy as np

        with (files("focused.text") / "word_vectors.npz").open("rb") as file, np.load(file) as table:
            self._vectors: NDArray[np.int8] = table["vectors"]
            self._weights: NDArray[np.float32] = table["weights"].astype(np.float32)
            self._rows = {word: row for row, word in enumerate(table["words"].tobytes().decode().split())}

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """A row of length 1 for each text, or of zeros if it has no known word."""
        import numpy as np

        each = [self.embed_rows(np.array([self.rows(text)], np.uint16)) for text in texts]
        return np.array(each, np.float32).reshape(-1, self.dimensions)

    def rows(self, text: str) -> list[int]:
        """The text's known words, the rarest first, as numbers under 65,536 that `embed_rows` takes."""
        return sorted(set(filter(None, map(self._rows.get, _WORD.findall(text[:_MAX_CHARACTERS].lower())))))[::-1]

    def embed_rows(self, rows: "NDArray[np.uint16]") -> "NDArray[np.float32]":
        """As `embed`, given a table of each text's `rows`, filled up with zeros."""
        import numpy as np

        weights = self._weights.take(rows) * (rows != 0)
        vectors: NDArray[np.float32] = (weights[:, None] @ self._vectors.take(rows, axis=0).astype(np.float32))[:, 0]
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + 1e-12)[:, None]
        return vectors

    def embed_terms(self, terms: Sequence[str], weights: "NDArray[Any]", but: Container[str] = ()) -> "NDArray[Any]":
        """The unit vector of a weighted sum of words or stems. A stem stands for its commonest word."""
        import numpy as np

        row_of = self._rows_of_terms.get
        rows = np.array([0 if term in but else row_of(term, 0) for term in terms], np.intp)
        vectors = self._vectors.take(rows, axis=0).astype(np.float32)
        vector = (weights[: len(rows)] * (rows != 0) / np.sqrt(np.vecdot(vectors, vectors))) @ vectors
        return np.asarray(vector / (float(vector @ vector) ** 0.5 or 1.0))

    @cached_property
    def _rows_of_terms(self) -> dict[str, int]:
        stems = Stemmer.Stemmer("english", 0).stemWords(list(self._rows))
        return self._rows | dict(zip(reversed(stems), reversed(self._rows.values()), strict=True))


word_embedder = cache(WordEmbedder)
